"""Array types, and the array chores that every layer has."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Array = NDArray[Any]
type Indices = Sequence[int] | Ints

# Sums of squares outside this range have overflowed or underflowed, or soon would.
SAFE_SQUARES = (1e-200, 1e200)


@np.errstate(over="ignore", invalid="ignore")
def squared_lengths(vectors: Floats) -> Floats:
    """The sum of squares along the last axis."""
    if vectors.strides[-1] == vectors.itemsize:
        return np.vecdot(vectors, vectors)
    return np.einsum("...i,...i->...", vectors, vectors)


def lengths(vectors: Floats) -> Floats:
    """The length of each row, at any scale that a float can hold."""
    squares = squared_lengths(vectors)
    result = np.sqrt(squares)
    low, high = SAFE_SQUARES
    if np.count_nonzero(safe := (squares > low) & (squares < high)) < squares.size:
        result[~safe] = np.hypot.reduce(vectors[~safe], axis=-1, initial=0.0)
    return result


def spans(stop: int, width: int, start: int = 0) -> list[slice]:
    """Cut range(start, stop) into slices of at most `width`."""
    width = max(1, width)
    return [slice(first, min(first + width, stop)) for first in range(start, stop, width)]
