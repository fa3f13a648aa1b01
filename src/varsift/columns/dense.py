"""A NumPy array or memory map, of any numeric type and either order."""

import numpy as np

from varsift.arrays import Array, Floats, Indices, Ints, spans
from varsift.columns.protocol import ALL_ROWS, Columns
from varsift.columns.tiled import TILE_CELLS, Tiled
from varsift.threads import parallel_map

SMALL_CELLS = 2**19
FEW_VECTORS = 3  # BLAS takes so few faster one at a time, since it then repacks nothing


class Dense(Tiled):
    """With `rows`, the others are never read, and so may hold missing values."""

    def __init__(self, matrix: Array, rows: Ints | None = None) -> None:
        self.matrix, self.rows = np.asarray(matrix), rows
        self.shape = (len(matrix if rows is None else rows), matrix.shape[1])
        self.may_underflow = matrix.dtype.kind == "f" and matrix.dtype.itemsize >= 8
        self.by_rows = abs(matrix.strides[1]) <= abs(matrix.strides[0])
        self._blas_ready = (
            matrix.dtype == np.float64 and rows is None and matrix.itemsize in matrix.strides
        )

    def tile(self, rows: slice, columns: slice) -> Array:
        return self.matrix[rows if self.rows is None else self.rows[rows], columns]

    def tile_shape(self, with_squares: bool) -> tuple[int, int]:
        n, q = self.shape
        if n * q <= SMALL_CELLS or (self._blas_ready and not with_squares):
            return n, 2**15
        cells = 2 * TILE_CELLS
        if self.by_rows:
            width = min(q, 2**14 if with_squares else 1024)
            return cells // width, width
        height = min(n, 4096)
        return height, cells // height

    def dot(self, vectors: Floats) -> Floats:
        if self._blas_ready and self.matrix.size * max(len(vectors) // 32, 1) <= SMALL_CELLS:
            if len(vectors) <= FEW_VECTORS:
                return (vectors[:, None] @ self.matrix)[:, 0]
            return vectors @ self.matrix
        return super().dot(vectors)

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        columns = as_slice(indices)
        if self.rows is None and rows == ALL_ROWS and len(indices) * self.shape[0] > SMALL_CELLS:
            return self._gather(columns, len(indices))
        if self.rows is None:
            block = self.matrix[rows][:, columns]
        else:
            block = self.matrix[np.ix_(self.rows[rows], np.asarray(indices, dtype=np.int64))]
        return block.T.astype(np.float64, copy=False)

    def _gather(self, columns: slice | Ints, count: int) -> Floats:
        """A band of rows at a time, so that neighbouring columns find it still in the cache."""
        block = np.empty((count, self.shape[0]))

        def copy(rows: slice) -> None:
            block[:, rows] = self.matrix[rows][:, columns].T

        parallel_map(copy, spans(self.shape[0], max(TILE_CELLS // count, 64)))
        return block

    def subset(self, rows: Ints) -> Columns:
        rows = rows if self.rows is None else self.rows[rows]
        if len(rows) * self.shape[1] <= SMALL_CELLS:
            return type(self)(self.matrix[rows])
        return type(self)(self.matrix, rows)


def as_slice(indices: Indices) -> slice | Ints:
    """Consecutive indices as a slice, which gives a view."""
    positions = np.asarray(indices, dtype=np.int64)
    count = len(positions)
    if count == 1 or (
        count and positions[-1] - positions[0] == count - 1 and (np.diff(positions) == 1).all()
    ):
        return slice(positions[0], positions[-1] + 1)
    return positions
