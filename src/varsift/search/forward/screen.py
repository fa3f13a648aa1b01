"""Every column's fall in RSS, kept up to date cheaply. It only nominates: QR decides."""

import numpy as np

from varsift.arrays import Floats, Indices, Ints, spans
from varsift.search.forward.pool import Pool, summarise

CACHE_CELLS = 2**15


class Screen:
    """A row for each run. A column that is out of the running has an infinite norm."""

    def __init__(self, pool: Pool, cross: Floats, consume: bool) -> None:
        """With `consume`, the pool's own arrays are used up, which spares their copies."""
        self.pool, self.cross = pool, cross
        self.norms = pool.norms[None] if consume else np.tile(pool.norms, (len(cross), 1))
        self.floors = pool.floors[None]
        self._shares_floors = not consume
        self.gains = np.empty((0, 0))

    def keep(self, slots: Indices) -> None:
        self.cross, self.norms = self.cross[slots], self.norms[slots]
        if len(self.floors) > 1:
            self.floors = self.floors[slots]

    def score(self) -> None:
        self.gains = self.cross * self.cross
        self.gains /= self.norms

    def update(self, products: Floats, moves: Floats) -> None:
        """Allow for a new direction in each run, along which its residual has moved."""
        count, width = products.shape
        for rows in spans(count, CACHE_CELLS // width):
            for columns in spans(width, CACHE_CELLS):
                part = products[rows, columns]
                self.cross[rows, columns] -= moves[rows, None] * part
                self.norms[rows, columns] -= np.multiply(part, part, out=part)

    def worn(self) -> list[tuple[int, Ints]]:
        """Each run's columns whose norms have lost six digits."""
        worn = self.norms < self.floors
        slots = np.flatnonzero(worn.any(axis=1)).tolist()
        return [(slot, np.flatnonzero(worn[slot])) for slot in slots]

    def renew(self, slot: int, columns: Ints, basis: Floats, residual: Floats) -> None:
        if self._shares_floors:
            self.floors, self._shares_floors = np.tile(self.floors, (len(self.norms), 1)), False
        for batch in self.pool.batches(columns):
            block, units = self.pool.take(batch)
            for _ in range(2):
                block -= (block @ basis.T) @ basis
            fresh = summarise(block, units, residual)
            self.norms[slot, batch], self.floors[slot, batch], self.cross[slot, batch] = fresh
