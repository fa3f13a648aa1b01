"""Lags 1 to `most` of several series. The first `most` rows, which lack some, are left out."""

import numpy as np

from varsift.arrays import Floats, Indices
from varsift.columns.protocol import ALL_ROWS, Columns


class LagColumns(Columns):
    """Column s·most + l − 1 is series s at lag l."""

    def __init__(self, series: Floats, most: int) -> None:
        self.series, self.most = np.ascontiguousarray(series), most
        self.shape = (series.shape[1] - most, len(series) * most)

    def _correlate(self, vectors: Floats, series: Floats) -> Floats:
        products = np.empty((len(vectors), len(series), self.most))
        for lag in range(1, self.most + 1):
            products[:, :, lag - 1] = vectors @ series[:, self.most - lag : -lag].T
        return products.reshape(len(vectors), self.shape[1])

    def dot(self, vectors: Floats) -> Floats:
        return self._correlate(vectors, self.series)

    def squares(self, weights: Floats | None) -> Floats:
        weights = np.ones(self.shape[0]) if weights is None else weights
        with np.errstate(over="ignore", invalid="ignore"):
            return self._correlate(weights[None], self.series**2)[0]

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        series, earlier = np.divmod(np.asarray(indices, dtype=np.int64), self.most)
        windows = np.lib.stride_tricks.sliding_window_view(self.series, self.shape[0], axis=1)
        return windows[:, :, rows][series, self.most - 1 - earlier]
