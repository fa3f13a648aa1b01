"""The candidates as the search sees them: weighted, centred and of a safe size, with no copy."""

import math

import numpy as np

from varsift.arrays import SAFE_SQUARES, Floats, Indices, Ints, lengths, spans, squared_lengths
from varsift.columns.protocol import Columns
from varsift.errors import NotFiniteError
from varsift.linalg import ZERO_RSS

KEPT_SHARE = 1e-6  # a sum of squares that falls below this share of itself is computed afresh
FRAGILE_SHARE = 1e-17  # with less of its raw squares left, a column is renewed at every step
TAKE_CELLS = 2**18


class Pool:
    """Making one takes the first pass over the columns.

    `take` gives columns over their uncentred lengths. `dot`, `norms` and `cross` are in the
    source's own units, except that a column of extreme size is divided by its length there too.
    """

    def __init__(
        self,
        source: Columns,
        y: Floats,
        weights: Floats | None,
        intercept: bool,
        prescaled: bool = False,
    ) -> None:
        """`prescaled` says that the columns and y are already scaled as a factor's are."""
        self.source, (self.n, self.width) = source, source.shape
        self.roots = None if weights is None else np.sqrt(weights)
        self.constant = None
        if intercept:
            roots = np.ones(self.n) if self.roots is None else self.roots
            self.constant = roots / math.sqrt(roots @ roots)
        self._prescaled = prescaled
        self.response = self._standardise(y[None])[0][0]
        vectors = [self.response] if self.constant is None else [self.response, self.constant]
        products, squares = source.moments(self._weighted(np.array(vectors)), weights)
        self.cross, self.floors = products[0], squares
        self._extreme, self._extreme_lengths = np.empty(0, np.int64), np.empty(0)
        with np.errstate(over="ignore", invalid="ignore"):
            self.norms = squares.copy()
            if intercept:
                self.norms -= np.square(products[1], out=products[1])
        self._settle_doubtful_columns()

    def _weighted(self, vectors: Floats) -> Floats:
        return vectors if self.roots is None else vectors * self.roots

    def _standardise(self, values: Floats) -> tuple[Floats, Floats]:
        block = values if values.base is None and values.flags.c_contiguous else values.copy()
        if self._prescaled:
            return block, np.ones(len(block))
        uncentred = lengths(self._weighted(block))
        if np.count_nonzero(np.isfinite(uncentred)) < len(block):
            raise NotFiniteError
        if self.constant is not None:  # exact for values near it, so an offset costs no digits
            block -= block[:, 0 if self.roots is None else self.roots.argmax()].copy()[:, None]
        block = self._weighted(block)
        if self.constant is not None:
            level = self.constant[0] if self.roots is None else self.constant
            block -= (block @ self.constant)[:, None] * level
        block /= np.maximum(uncentred, 1e-300)[:, None]
        return block, uncentred

    def take(self, indices: Indices) -> tuple[Floats, Floats]:
        """Standardised columns, and the factors that bring them to the units of `dot`."""
        block, units = self._standardise(self.source.take(indices))
        if len(self._extreme):
            units[np.isin(indices, self._extreme)] = 1.0
        return block, units

    def dot(self, vectors: Floats) -> Floats:
        """Products with vectors that are themselves centred."""
        products = self.source.dot(self._weighted(vectors))
        if len(self._extreme):
            products[:, self._extreme] /= self._extreme_lengths
        return products

    def batches(self, indices: Ints) -> list[Ints]:
        """The indices in groups that are small enough to take at once."""
        return [indices[part] for part in spans(len(indices), TAKE_CELLS // self.n)]

    def _settle_doubtful_columns(self) -> None:
        """Recompute the columns that overflowed, underflowed, or lost six digits to their mean."""
        squares, (low, high) = self.floors, SAFE_SQUARES
        extreme = ~((squares > low) & (squares < high))
        squares *= KEPT_SHARE
        doubtful = np.flatnonzero(extreme | (self.norms < squares))
        if not len(doubtful):
            return
        empty = squares[doubtful] == 0
        if empty.any() and self.source.may_underflow:
            probe = np.sin(np.arange(1.0, self.n + 1) ** 2)
            empty &= self.source.dot(probe[None])[0, doubtful] == 0
        self.norms[doubtful[empty]], self.cross[doubtful[empty]] = np.inf, 0.0
        rescaled, their_lengths = [self._extreme], [self._extreme_lengths]
        for batch in self.batches(doubtful[~empty]):
            block, units = self.take(batch)
            rescaled.append(batch[extreme[batch]])
            their_lengths.append(np.maximum(units[extreme[batch]], 1e-300))
            units[extreme[batch]] = 1.0
            self.norms[batch], self.floors[batch], self.cross[batch] = summarise(
                block, units, self.response
            )
        self._extreme = np.concatenate(rescaled)
        self._extreme_lengths = np.concatenate(their_lengths)


def summarise(block: Floats, units: Floats, residual: Floats) -> tuple[Floats, Floats, Floats]:
    """The norms, floors and cross products of columns in hand. One with nothing left gets inf."""
    squares = squared_lengths(block)
    norms = squares * units**2
    floors = np.where(squares > FRAGILE_SHARE, KEPT_SHARE * norms, np.inf)
    return np.where(squares > ZERO_RSS, norms, np.inf), floors, block @ residual * units
