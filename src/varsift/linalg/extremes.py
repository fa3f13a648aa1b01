"""The ranges of [X y], which bound any residual without another look at the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Indices


class Extremes(NamedTuple):
    """The response comes last. `roots` are the square roots of the weights."""

    lows: Floats
    highs: Floats
    root_sums: Floats  # Σ root·x
    roots_total: float
    largest_root: float

    @classmethod
    def of(cls, columns: Floats, y: Floats, weights: Floats | None) -> Extremes:
        roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
        lows = np.append(columns.min(axis=1), y.min())
        highs = np.append(columns.max(axis=1), y.max())
        return cls(lows, highs, np.append(columns @ roots, y @ roots), roots.sum(), roots.max())

    @classmethod
    def merge(cls, parts: Sequence[Extremes]) -> Extremes:
        lows, highs, sums, totals, roots = (np.array(values) for values in zip(*parts, strict=True))
        return cls(lows.min(axis=0), highs.max(axis=0), sums.sum(axis=0), totals.sum(), roots.max())

    def of_combination(
        self, columns: Indices, slopes: Floats, means: Floats
    ) -> tuple[float, float]:
        """The sum of root·slopes·(x − means) over the rows, and a bound on its size in any one."""
        reach = np.maximum(self.highs[columns] - means, means - self.lows[columns])
        total = slopes @ (self.root_sums[columns] - self.roots_total * means)
        return float(total), float(self.largest_root * (np.abs(slopes) @ reach))
