"""Every column's fall in RSS, kept up to date cheaply. It only nominates: QR decides."""

import numpy as np

from varsift.arrays import Floats, Indices, Ints, spans
from varsift.search.forward.pool import Pool, summarise
from varsift.threads import parallel_map

CACHE_CELLS, TASK_CELLS = 2**15, 2**19


class Screen:
    """A row for each run. A column that is out of the running has an infinite norm."""

    def __init__(self, pool: Pool, cross: Floats, consume: bool) -> None:
        """With `consume`, the pool's own arrays are used up, which spares their copies."""
        self.pool, self.cross = pool, cross
        self.norms = pool.norms[None] if consume else pool.norms[None].repeat(len(cross), axis=0)
        self.floors = pool.floors[None]
        self._shares_floors = not consume
        self.gains, self._worn = np.empty_like(cross), list[int]()

    def keep(self, slots: Indices) -> None:
        self.cross = self.cross[slots]
        self.norms = self.norms[slots]
        if len(self.floors) > 1:
            self.floors = self.floors[slots]

    def update(self, products: Floats, moves: Floats) -> None:
        """Allow for new directions in each run, along which its residual has moved.

        `products` is by run, direction and column. It is used up, and its memory holds the gains.
        """
        count, directions, width = products.shape
        is_worn = np.zeros(count, dtype=bool)

        def update_rows(band: slice) -> None:
            for rows in spans(band.stop, CACHE_CELLS // width, band.start):
                for columns in spans(width, CACHE_CELLS):
                    cross, norms = self.cross[rows, columns], self.norms[rows, columns]
                    for direction in range(directions):
                        part = products[rows, direction, columns]
                        cross -= moves[rows, direction, None] * part
                        norms -= np.multiply(part, part, out=part)
                    floors = self.floors[rows if len(self.floors) > 1 else 0, columns]
                    if np.count_nonzero(below := norms < floors):
                        is_worn[rows] |= below.any(axis=1)
                    _score(cross, norms, out=products[rows, 0, columns])

        parallel_map(update_rows, spans(count, TASK_CELLS // width))
        self.gains, self._worn = products[:, 0], is_worn.nonzero()[0].tolist()

    def worn(self) -> list[tuple[int, Ints]]:
        """Each run's columns whose norms have lost six digits."""
        floors = np.broadcast_to(self.floors, self.norms.shape) if self._worn else self.floors
        return [(slot, np.flatnonzero(self.norms[slot] < floors[slot])) for slot in self._worn]

    def score(self, slots: slice = slice(None)) -> None:
        _score(self.cross[slots], self.norms[slots], out=self.gains[slots])

    def renew(self, slot: int, columns: Ints, basis: Floats, residual: Floats) -> None:
        if self._shares_floors:
            self.floors, self._shares_floors = np.tile(self.floors, (len(self.norms), 1)), False
        for batch in self.pool.batches(columns):
            block, units = self.pool.take(batch)
            for _ in range(2):
                block -= (block @ basis.T) @ basis
            fresh = summarise(block, units, residual)
            self.norms[slot, batch], self.floors[slot, batch], self.cross[slot, batch] = fresh
        self.score(slice(slot, slot + 1))


@np.errstate(divide="ignore", invalid="ignore")  # a worn norm may be 0 until it is renewed
def _score(cross: Floats, norms: Floats, out: Floats) -> None:
    np.divide(np.multiply(cross, cross, out=out), norms, out=out)
