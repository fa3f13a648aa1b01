"""The least-squares fit of some of a factor's columns, by QR."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from varsift.arrays import Flags, Floats, Indices, squared_lengths
from varsift.linalg import ZERO_RSS
from varsift.linalg.factor import Factor


class Solution:
    """Of `columns`, those that depend on earlier ones are left out, and the others are `kept`."""

    def __init__(self, factor: Factor, columns: Indices) -> None:
        self.factor, self.columns = factor, list(columns)
        most = min(factor.dimensions, factor.root.shape[1] - 1)
        remaining = self.columns
        while (independent := self._decompose(remaining[:most])) < self.rank:
            self._decompose(remaining[:independent])
            rest = np.array(remaining[independent + 1 :], dtype=np.int64)
            remaining = self.kept + rest[self.residualise(rest)[1]].tolist()
        rss = float(self.triangle[-1, -1]) ** 2
        self.rss = rss if rss > ZERO_RSS and self.rank < factor.dimensions else 0.0

    def _decompose(self, columns: list[int]) -> int:
        """Factorise these columns, and count the leading ones that are independent."""
        self.kept, self.rank = columns, len(columns)
        block = self.factor.root.take([*columns, -1], axis=0).T
        self._reflected, self._scalars, _, _ = lapack.dgeqrf(
            block, lwork=64 * len(block.T), overwrite_a=True
        )
        places = np.arange(self.rank + 1)
        self.triangle = self._reflected[: self.rank + 1] * (places[:, None] >= places).T
        if not columns:
            self.inverse = np.empty((0, 0))
            return 0
        self.inverse, zero_at = lapack.dtrtri(self.triangle[:-1, :-1])
        if zero_at:
            leading = self.triangle[: zero_at - 1, : zero_at - 1]
            inverse = lapack.dtrtri(leading)[0] if zero_at > 1 else leading
        else:
            inverse = self.inverse
        # A column of the inverse is as long as one over the singular value that its column adds.
        sound = squared_lengths(inverse.T) < 1 / ZERO_RSS
        return len(sound) if sound.all() else int(sound.argmin())

    @property
    def df(self) -> int:
        return self.factor.dimensions - self.rank

    @property
    def dependent(self) -> list[int]:
        kept = set(self.kept)
        return [column for column in self.columns if column not in kept]

    @cached_property
    def coefficients(self) -> Floats:
        """Of the kept columns, on the factor's scale."""
        if not self.rank:
            return np.empty(0)
        return lapack.dtrtrs(self.triangle[:-1, :-1], self.triangle[:-1, -1])[0]

    def residualise(self, columns: Indices) -> tuple[Floats, Flags]:
        """What the fit leaves of other columns, and which of them are independent of it."""
        block = self.factor.root.take(columns, axis=0)
        if not self.rank or not len(block):
            return block[:, self.rank :], squared_lengths(block) > ZERO_RSS
        reflectors, scalars = self._reflected[:, : self.rank], self._scalars[: self.rank]
        work = 64 * len(block) + 4160
        rotated = lapack.dormqr("L", "T", reflectors, scalars, block.T, work, overwrite_c=True)[0].T
        left = rotated[:, self.rank :]
        rounding = 1 + squared_lengths(rotated[:, : self.rank] @ self.inverse.T)
        return left, squared_lengths(left) > ZERO_RSS * rounding

    def additions(self, columns: Indices) -> tuple[Floats, Floats, Flags]:
        """For each column added alone: the new RSS, its fall, and whether the rank grows."""
        left, independent = self.residualise([*columns, self.factor.width])
        left, residual, independent = left[:-1], left[-1], independent[:-1]
        cross = left @ residual
        slopes = cross * independent / np.maximum(squared_lengths(left), ZERO_RSS)
        falls = slopes * cross
        rss = self.rss - falls
        if falls.max(initial=0.0) > self.rss / 2:  # the difference has lost digits
            rss = squared_lengths(residual - slopes[:, None] * left)
            rss[rss <= ZERO_RSS] = 0.0
        return rss, falls, independent

    def removals(self, groups: list[list[int]]) -> tuple[Floats, list[int]]:
        """For each group of columns taken out alone: the rise in RSS, and the rank that goes."""
        if self.rank < len(self.columns):  # a dependent column may step in for one that leaves
            fits = [self._without(set(group)) for group in groups]
            rises = [max(fit.rss - self.rss, 0.0) * (fit.rank < self.rank) for fit in fits]
            return np.array(rises), [self.rank - fit.rank for fit in fits]
        position = {column: place for place, column in enumerate(self.kept)}
        singles = self.coefficients**2 / squared_lengths(self.inverse)
        costs = singles[[position[group[0]] for group in groups]]
        for place, group in enumerate(groups):
            if len(group) > 1:
                span = np.linalg.qr(self.inverse[[position[column] for column in group]].T)[0]
                costs[place] = squared_lengths(self.triangle[:-1, -1] @ span)
        if not self.rss:
            costs[costs <= ZERO_RSS] = 0.0
        return costs, [len(group) for group in groups]

    def _without(self, columns: set[int]) -> Solution:
        return Solution(self.factor, [column for column in self.columns if column not in columns])
