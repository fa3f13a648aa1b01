"""Products with the likely next winners, fetched together, so that most steps need no pass."""

import math

import numpy as np

from varsift.arrays import Floats, Indices, Ints, squared_lengths
from varsift.search.forward.pool import Pool

WORTHWHILE_CELLS = 2**20
MOST_CELLS = 2**25  # in the stored products, and again in the stored columns
SHORTLIST = 192
MOST_CANCELLATION = 300.0


class Lookahead:
    """A cache of columns and of their products with all the others. Runs on one pool share it."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.capacity = MOST_CELLS // max(pool.n, pool.width)
        self._blocks: list[Floats] = []
        self._slots: dict[int, tuple[int, int, float]] = {}  # block, row, centred length
        self._columns: dict[int, Floats] = {}

    @classmethod
    def if_worthwhile(cls, pool: Pool) -> Lookahead | None:
        is_large = pool.n * pool.width >= WORTHWHILE_CELLS
        fits = 4 * max(pool.n, pool.width) <= MOST_CELLS
        return cls(pool) if pool.source.shares_passes and is_large and fits else None

    def take(self, indices: Indices) -> Floats:
        if all(index in self._columns for index in indices):
            return np.array([self._columns[index] for index in indices])
        return self.pool.take(indices)[0]

    def lacks(self, columns: list[int]) -> bool:
        return any(column not in self._slots for column in columns)

    def fetch(self, needed: list[int], gains: Floats, basis: Floats, residual: Floats) -> None:
        """Make one pass, for the needed columns and those that would win among a shortlist."""
        pool = self.pool
        needed = [column for column in dict.fromkeys(needed) if column not in self._slots]
        if len(needed) > self.capacity:
            return
        if len(self._slots) + len(needed) + 1 > self.capacity:
            self._blocks, self._slots, self._columns = [], {}, {}
            return
        noise = 2 * math.log(pool.width) / pool.n  # the share of the RSS that the best noise takes
        shortlist = np.flatnonzero(gains > 0.35 * noise * (residual @ residual))
        longest = min(SHORTLIST, max(pool.width // 8, 16), self.capacity)
        if len(shortlist) > longest:
            shortlist = shortlist[np.argpartition(gains[shortlist], -longest)[-longest:]]
        listed = np.union1d(shortlist, needed).astype(np.int64)
        block = pool.take(listed)[0]
        likely = _rehearse(block, basis, residual, 0.9 * noise)
        fresh = [column for column in listed[likely].tolist() if column not in self._slots]
        columns = list(dict.fromkeys(needed + fresh))[: self.capacity - len(self._slots)]
        block = block[listed.searchsorted(columns)]
        for row, (column, square) in enumerate(zip(columns, squared_lengths(block), strict=True)):
            self._slots[column] = (len(self._blocks), row, math.sqrt(square))
            self._columns[column] = block[row]
        self._blocks.append(pool.dot(block))

    def products(self, columns: list[int], recipes: Floats) -> Floats | None:
        """The products of the vectors with these recipes, unless they would lose many digits."""
        if self.lacks(columns):
            return None
        blocks, rows, sizes = map(np.array, zip(*(self._slots[c] for c in columns), strict=True))
        if squared_lengths(recipes * sizes).max() > MOST_CANCELLATION**2:
            return None
        parts = []
        for block in set(blocks.tolist()):
            used = rows[blocks == block]
            mix = np.zeros((len(recipes), used.max() + 1))
            mix[:, used] = recipes[:, blocks == block]
            parts.append(mix @ self._blocks[block][: mix.shape[1]])
        return sum(parts[1:], parts[0])


def _rehearse(block: Floats, basis: Floats, residual: Floats, least_share: float) -> Ints:
    """The order in which a few columns would be chosen. It is a guess, so rounding is harmless."""
    inside = block @ basis.T
    gram, cross, rss = block @ block.T - inside @ inside.T, block @ residual, residual @ residual
    norms, floors = gram.diagonal().copy(), 1e-8 * squared_lengths(block) + 1e-300
    rows, order = np.empty_like(gram), list[int]()
    for step in range(len(block)):
        gains = cross * cross * (norms > floors) / np.maximum(norms, floors)
        best = int(gains.argmax())
        if not gains[best] > least_share * abs(rss):
            break
        length = math.sqrt(norms[best])
        row = rows[step] = (gram[best] - rows[:step, best] @ rows[:step]) / length
        cross, rss = cross - cross[best] / length * row, rss - gains[best]
        norms -= row * row
        order.append(best)
    return np.array(order, dtype=np.int64)
