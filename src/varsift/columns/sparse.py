"""A SciPy sparse matrix, which is never made dense."""

from typing import Any

import numpy as np
lazy from scipy import sparse

from varsift.arrays import Floats, Indices, Ints
from varsift.columns.protocol import ALL_ROWS, Columns


class Sparse(Columns):
    def __init__(self, matrix: Any) -> None:
        self.matrix = sparse.csc_array(matrix, dtype=np.float64)
        if not self.matrix.has_canonical_format:  # repeated entries add up before they are squared
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()
        self.shape = self.matrix.shape

    def dot(self, vectors: Floats) -> Floats:
        return np.array([self.matrix.T @ vector for vector in vectors])

    def squares(self, weights: Floats | None) -> Floats:
        matrix = self.matrix
        with np.errstate(over="ignore"):
            squared = type(matrix)((matrix.data**2, matrix.indices, matrix.indptr), self.shape)
        return squared.T @ (np.ones(self.shape[0]) if weights is None else weights)

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        return self.matrix[:, np.asarray(indices, dtype=np.int64)][rows].T.toarray()

    def subset(self, rows: Ints) -> Columns:
        return Sparse(self.matrix[rows])
