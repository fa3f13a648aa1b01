"""Columns that are read a tile at a time, so that a pass needs no copy of the whole."""

from abc import abstractmethod

import numpy as np

from varsift.arrays import Array, Floats, spans, squared_lengths
from varsift.columns.protocol import Scanned
from varsift.threads import current, parallel_map

TILE_CELLS = 2**16  # read once from memory, and then again from the core's own cache
THREADED_CELLS = 2**20


class Tiled(Scanned):
    @abstractmethod
    def tile(self, rows: slice, columns: slice) -> Array:
        """Part of the matrix, as rows by columns."""

    @abstractmethod
    def tile_shape(self, with_squares: bool) -> tuple[int, int]:
        """The most rows and columns to read at once."""

    def accumulate(
        self,
        tile: Array,
        vectors: Floats,
        weights: Floats | None,
        products: Floats,
        squares: Floats | None,
    ) -> None:
        """Add one tile's share of the products and, if they are wanted, of the squares."""
        tile = tile.astype(np.float64, copy=False)
        if squares is None:
            products += vectors @ tile
            return
        for vector, sums in zip(vectors, products, strict=True):  # for so few, the faster way
            sums += vector @ tile
        if weights is None:
            squares += squared_lengths(tile.T)
        else:
            squares += weights @ (tile * tile)

    def scan(self, vectors: Floats, weights: Floats | None, with_squares: bool) -> Floats:
        """Threads take bands of rows of a tall matrix, and bands of columns of any other."""
        (n, q), (height, width) = self.shape, self.tile_shape(with_squares)
        count = len(vectors)
        bands = (
            1
            if n * q * max(count // 8, 1) < THREADED_CELLS
            else max(current().threads, n * q >> 24)
        )
        by_rows = bands > 1 and n > 8 * q
        sums = np.zeros((bands if by_rows else 1, count + with_squares, q))

        def scan_band(band: int) -> None:
            rows, columns = slice(0, n), slice(0, q)
            if by_rows:
                rows = slice(n * band // bands, n * (band + 1) // bands)
            else:
                columns = slice(q * band // bands, q * (band + 1) // bands)
            with np.errstate(over="ignore", invalid="ignore"):
                for part in spans(columns.stop, width, columns.start):
                    out = sums[band * by_rows, :, part]
                    for some in spans(rows.stop, height, rows.start):
                        self.accumulate(
                            self.tile(some, part),
                            vectors[:, some],
                            None if weights is None else weights[some],
                            out[:count],
                            out[count] if with_squares else None,
                        )

        parallel_map(scan_band, range(bands), "Scanning columns")
        with np.errstate(over="ignore", invalid="ignore"):
            return sums.sum(axis=0) if by_rows else sums[0]
