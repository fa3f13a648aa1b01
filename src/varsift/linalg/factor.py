"""The triangular factor of [X y]: all that least squares needs to know about the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from varsift.arrays import SAFE_SQUARES, Floats, Indices, lengths, squared_lengths
from varsift.errors import NotFiniteError
from varsift.linalg import ZERO_RSS
from varsift.stats.criteria import Sample

# The Gram matrix is several times faster than reflections, and loses eps·κ².
GRAM_WORK = 500_000
GRAM_CONDITION = 1e5


@dataclass(frozen=True)
class Factor:
    """`root` has the inner products of the centred, weighted columns, each over its length.

    Its last row is the response. With more columns than rows it is simply those columns.
    """

    root: Floats
    lengths: Floats
    means: Floats
    n: int
    weight: float
    log_weights: float
    intercept: bool

    @classmethod
    def of(cls, columns: Floats, y: Floats, weights: Floats | None, intercept: bool) -> Factor:
        """Reduce a block of rows. `columns` has a row for each column, and is left unchanged."""
        count, n = len(columns) + 1, len(y)
        # Keeping the caller's layout makes the one copy a straight one.
        block = np.empty((count, n), order="F" if columns.strides[0] < columns.strides[1] else "C")
        weight = float(n if weights is None else weights.sum())
        means = np.zeros(count)
        if intercept:  # a value of the column's own comes off first, which is exact near it
            anchor = 0 if weights is None else weights.argmax()
            means[:-1], means[-1] = columns[:, anchor], y[anchor]
        with np.errstate(invalid="ignore"):  # a value that isn't finite is reported below
            np.subtract(columns, means[:-1, None], out=block[:-1])
            np.subtract(y, means[-1], out=block[-1])
            if intercept:
                rest = block @ (np.full(n, 1 / n) if weights is None else weights / weight)
                if not np.isfinite(rest).all():
                    raise NotFiniteError
                block -= rest[:, None]
                means += rest
        if weights is not None:
            block *= np.sqrt(weights)
        log_weights = 0.0 if weights is None else float(np.log(weights).sum())
        return cls._scaled(_compress(block), means, n, weight, log_weights, intercept)

    @classmethod
    def of_standardised(cls, columns: Floats, y: Floats, dimensions: int) -> Factor:
        """The factor of columns that are already centred, weighted and scaled."""
        root = np.pad(_compress(np.vstack([columns, y])), ((0, 0), (0, 1)))
        return cls(
            root, np.ones(len(root)), np.zeros(len(root)), dimensions, dimensions, 0.0, False
        )

    @classmethod
    def merge(cls, parts: Sequence[Factor]) -> Factor:
        """The factor of all the parts' rows together."""
        if len(parts) == 1:
            return parts[0]
        weights = np.array([part.weight for part in parts])
        shifts = np.stack([part.means - parts[0].means for part in parts], axis=1)
        shift = shifts @ (weights / weights.sum())
        between = (shifts - shift[:, None]) * np.sqrt(weights)
        within = [part.root * part.lengths[:, None] for part in parts]
        return cls._scaled(
            _compress(np.hstack([*within, between])),
            parts[0].means + shift,
            sum(part.n for part in parts),
            float(weights.sum()),
            sum(part.log_weights for part in parts),
            parts[0].intercept,
        )

    @classmethod
    def _scaled(
        cls, root: Floats, means: Floats, n: int, weight: float, log_weights: float, intercept: bool
    ) -> Factor:
        uncentred = np.hypot(lengths(root), means * math.sqrt(weight))
        if not math.isfinite(uncentred.max()):
            raise NotFiniteError
        scaled = np.zeros((len(root), root.shape[1] + 1))  # the spare zero gives an exact fit a row
        np.divide(root, np.maximum(uncentred, 1e-300)[:, None], out=scaled[:, :-1])
        return cls(scaled, uncentred, means, n, weight, log_weights, intercept)

    @property
    def width(self) -> int:
        """The number of columns of X, which is also the response's index."""
        return len(self.root) - 1

    @property
    def dimensions(self) -> int:
        """The largest rank that the rows allow."""
        return self.n - self.intercept

    @cached_property
    def sample(self) -> Sample:
        tss = float(self.root[-1] @ self.root[-1])
        return Sample(self.n, self.intercept, tss, float(self.lengths[-1]), self.log_weights)

    def narrowed(self, columns: Indices) -> Factor:
        """The factor of these columns and the response."""
        rows = [*columns, self.width]
        return replace(
            self, root=self.root[rows], lengths=self.lengths[rows], means=self.means[rows]
        )

    def rss(self, columns: Indices) -> float:
        """The RSS on columns that are known to be independent."""
        reflected = lapack.dgeqrf(self.root.take([*columns, -1], axis=0).T, overwrite_a=True)[0]
        rss = float(reflected[len(columns), len(columns)]) ** 2
        return rss if rss > ZERO_RSS else 0.0


def _compress(block: Floats) -> Floats:
    """A matrix with the same inner products between its rows, and no wider than it is tall."""
    count, n = block.shape
    if n <= count:
        return block
    if n * count * count > GRAM_WORK and (root := _cholesky(block)) is not None:
        return root
    return np.transpose(np.linalg.qr(block.T, mode="r"))


def _cholesky(block: Floats) -> Floats | None:
    """The factor by way of the Gram matrix, if that is accurate."""
    with np.errstate(over="ignore", invalid="ignore"):
        gram = block @ block.T
    squares = gram.diagonal()
    ordinary = (squares > SAFE_SQUARES[0]) & (squares < SAFE_SQUARES[1])
    if not ordinary.all() and block[~ordinary].any():
        return None
    scales = np.sqrt(np.where(ordinary, squares, 0.0))
    divisors = np.where(ordinary, scales, 1.0)
    gram /= divisors[:, None] * divisors
    np.fill_diagonal(gram, 1.0)
    lower, failed = lapack.dpotrf(gram, lower=True, overwrite_a=True)
    if failed or squared_lengths(lapack.dtrtri(lower, lower=True)[0]).sum() > GRAM_CONDITION:
        return None
    return lower * scales[:, None]
