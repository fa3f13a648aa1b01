"""The guard for a search that runs on a factor. It reads the rows again only when it must."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from varsift.arrays import Floats
from varsift.linalg.extremes import Extremes
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.forward.loop import Fits, Offer, Run, Test
from varsift.search.layout import Layout
from varsift.stats.guard import PASSED, bernstein_z, guard_log_p, needed_z


@dataclass(frozen=True)
class ReducedGuard:
    factor: Factor
    extremes: Extremes
    layout: Layout
    map_rows: Callable[..., list[Floats]]

    def __call__(self, fits: Fits, tests: list[Test]) -> list[float]:
        return [self._log_p(test.run, test.offer, test.cutoff) for test in tests]

    def _log_p(self, run: Run, offer: Offer, cutoff: float) -> float:
        factor, n = self.factor, self.factor.n
        before = Solution(factor, self.layout.columns(run.terms))
        after = Solution(factor, before.kept + self.layout.columns([offer.term]))
        columns = [*after.kept, factor.width]
        # The residual r, and its projection s on the new term, as combinations of X and y.
        slopes = np.zeros((2, len(columns)))
        slopes[0, : before.rank], slopes[0, -1] = -before.coefficients, 1.0
        slopes[1, :-1] = after.coefficients + slopes[0, :-1]
        slopes /= factor.lengths[columns]
        means = factor.means[columns]
        (r_sum, r_peak), (s_sum, s_peak) = (
            self.extremes.of_combination(columns, row, means) for row in slopes
        )

        test = offer.df, offer.width, cutoff
        fall = float(np.sum(after.triangle[before.rank : -1, -1] ** 2))
        scale = math.sqrt(max(before.rss - r_sum**2 / n, 0.0) / n * fall)
        if scale:
            statistic = (fall - r_sum * s_sum / n) / scale
            peak = (r_peak + abs(r_sum) / n) * s_peak / scale
            if bernstein_z(statistic, peak) >= needed_z(n, *test):
                return PASSED
        r, s = np.hstack(self.map_rows(partial(_combine, slopes, means), after.kept))
        return float(guard_log_p(r[None], s[None], [test], factor.intercept)[0])


def _combine(
    slopes: Floats, means: Floats, values: Floats, y: Floats, weights: Floats | None
) -> Floats:
    combined = slopes @ (np.vstack([values, y]) - means[:, None])
    return combined if weights is None else combined * np.sqrt(weights)
