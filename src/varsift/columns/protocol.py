"""What forward selection and the factor need from a set of columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from varsift.arrays import Floats, Indices, Ints, spans
from varsift.threads import Merge, parallel_reduce

ALL_ROWS = slice(None)
BLOCK_CELLS = 2**18


class Columns(ABC):
    """A matrix that is never changed. Vectors and columns both travel as the rows of an array."""

    shape: tuple[int, int]
    shares_passes = False  # a product with many vectors costs little more than one with one
    may_underflow = True  # a column's squares may sum to zero though it is not zero

    @abstractmethod
    def dot(self, vectors: Floats) -> Floats:
        """Each vector's product with each column, in a new array."""

    @abstractmethod
    def squares(self, weights: Floats | None) -> Floats:
        """Each column's weighted sum of squares."""

    @abstractmethod
    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        """The values of some columns. It may be a view; if it owns its data, it is the caller's."""

    def moments(self, vectors: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        """`dot` and `squares`, in one pass where that is possible."""
        return self.dot(vectors), self.squares(weights)

    def subset(self, rows: Ints) -> Columns:
        """Just these rows, which may repeat."""
        return RowSubset(self, rows)

    def reduce_rows[Result](
        self,
        function: Callable[..., Result],
        merge: Merge[Result],
        indices: Indices,
        *vectors: Floats | None,
    ) -> Result:
        """Call `function(columns, *vectors)` on each block of rows, and merge the results."""

        def visit(rows: slice) -> Result:
            parts = (None if vector is None else vector[rows] for vector in vectors)
            return function(self.take(indices, rows), *parts)

        height = max(BLOCK_CELLS // (len(indices) + 1), 32 * len(indices), 2048)
        return parallel_reduce(visit, merge, spans(self.shape[0], height), "Reading rows")


class Scanned(Columns):
    """Columns whose products and squares come from one pass, however many vectors there are."""

    shares_passes = True

    @abstractmethod
    def scan(self, vectors: Floats, weights: Floats | None, with_squares: bool) -> Floats:
        """The vectors' products and then, if they are wanted, the squares."""

    def dot(self, vectors: Floats) -> Floats:
        return self.scan(vectors, None, with_squares=False)

    def squares(self, weights: Floats | None) -> Floats:
        return self.moments(np.empty((0, self.shape[0])), weights)[1]

    def moments(self, vectors: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        sums = self.scan(vectors, weights, with_squares=True)
        return sums[:-1], sums[-1]


class RowSubset(Columns):
    """Some rows of columns that have no missing values, with no copy."""

    def __init__(self, source: Columns, rows: Ints) -> None:
        self.source, self.rows = source, rows
        self.shape = (len(rows), source.shape[1])
        self.shares_passes, self.may_underflow = source.shares_passes, source.may_underflow

    def _scatter(self, vector: Floats | None) -> Floats:
        return np.bincount(self.rows, vector, self.source.shape[0]).astype(float, copy=False)

    def dot(self, vectors: Floats) -> Floats:
        return self.source.dot(np.array([self._scatter(vector) for vector in vectors]))

    def squares(self, weights: Floats | None) -> Floats:
        return self.source.squares(self._scatter(weights))

    def moments(self, vectors: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        scattered = np.array([self._scatter(vector) for vector in vectors])
        return self.source.moments(scattered, self._scatter(weights))

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        wanted = self.rows[rows]
        first = int(wanted.min())
        return self.source.take(indices, slice(first, int(wanted.max()) + 1))[:, wanted - first]
