"""The tail of Σ sᵢRᵢ, with each Rᵢ drawn from the values r, as a normal deviate.

With K(t) = Σᵢ ln meanₗ exp(t·sᵢ·rₗ) and t the root of K′(t) = T, the deviate is w + ln(v/w)/w,
where w² = 2(tT − K(t)) and v² = t²K″(t).
"""

import math

import numpy as np
from scipy import special

from varsift.arrays import Floats, spans

EXACT_EXTREMES = 32
BINS = 64
CACHE_CELLS = 2**16
MOST_ITERATIONS = 100
FINE_STEP, SHOWN_STEP, ROUGH_STEP = 0.01, 0.05, 0.2  # the last step, as a share of t
MOST_IN_SINGLE_PRECISION = 10_000  # exp is up to four times as fast, and adds n·10⁻⁸ to K


def saddlepoint_z(pairs: Floats, enough: list[float], is_shown: bool) -> list[float]:
    """A deviate for each row. One far from `enough` is only rough, unless it fails and is shown."""
    r, s, cumulants = pairs[0], pairs[1], _Cumulants(pairs)
    rows = zip(np.vecdot(r, s).tolist(), cumulants.skews.tolist(), enough, strict=True)
    roots = [_Root(*row, is_shown) for row in rows]
    going = []
    for row, greatest in enumerate(cumulants.greatest.tolist()):
        if roots[row].statistic < 1e-3:  # no evidence, and too near zero for the formula
            continue
        if roots[row].statistic < greatest * (1 - 1e-9):
            going.append(row)
        else:
            roots[row].z = _z_of_best_arrangement(s[row])
    for _ in range(MOST_ITERATIONS):
        if not going:
            break
        found = cumulants.at(going, [roots[row].t for row in going])
        going = [row for row, k in zip(going, found, strict=True) if roots[row].improve(*k)]
    return [root.z for root in roots]


def _z_of_best_arrangement(s: Floats) -> float:
    """At the greatest statistic there is no root, and the chance is that of one arrangement."""
    n, ones = len(s), np.count_nonzero(s > 0)
    log_chance = math.lgamma(ones + 1) + math.lgamma(n - ones + 1) - math.lgamma(n + 1)
    return float(-special.ndtri_exp(log_chance))


class _Root:
    """Halley's method for K′(t) = statistic, kept inside a bracket."""

    def __init__(self, statistic: float, skew: float, enough: float, is_shown: bool) -> None:
        self.statistic, self.enough, self.is_shown = statistic, enough, is_shown
        self.low, self.high, self.z = 0.0, math.inf, 0.0
        # The first guess solves t + skew·t²/2 = T.
        self.t = 2 * statistic / (1 + math.sqrt(1 + 2 * max(skew * statistic, 0.0)))

    def improve(self, value: float, slope: float, curvature: float, skew: float) -> bool:
        """Take a step, given K and three derivatives at t. True if another is needed."""
        t, shortfall, curvature = self.t, self.statistic - slope, max(curvature, 1e-100)
        newton, bend = shortfall / curvature, skew / (2 * curvature)
        step = newton / max(1 + newton * bend, 0.5)
        self.low, self.high = (t, self.high) if shortfall > 0 else (self.low, t)
        if not self.low <= t + step < min(self.high, 4 * t):
            step = min((self.low + self.high) / 2, 4 * t) - t
        self.t += step
        # The deviate at the new t comes from Taylor's series, which saves an evaluation.
        rise = step * (shortfall - step * (curvature / 2 + step * skew / 6))
        w = math.sqrt(max(2 * (t * self.statistic - value + rise), 1e-100))
        self.z = w + (math.log(self.t * math.sqrt(curvature) / w) + step * bend) / w
        loosest = SHOWN_STEP if self.is_shown and self.z < self.enough else ROUGH_STEP
        tolerance = min(max(abs(self.z - self.enough) / 2, FINE_STEP), loosest)
        return abs(newton) * max(1 / t, abs(bend)) > tolerance


class _Cumulants:
    def __init__(self, pairs: Floats) -> None:
        _, count, n = pairs.shape
        self.precision = np.float32 if n <= MOST_IN_SINGLE_PRECISION else np.float64
        points, counts = _summarise(pairs.reshape(-1, n))
        powers = np.empty((2 * count, 4, points.shape[1]))  # counts·points^k
        powers[:, 0] = counts
        for k in range(3):
            np.multiply(powers[:, k], points, out=powers[:, k + 1])
        self.r_powers, self.s_powers = powers[:count] / n, powers[count:]
        cubes = powers[:, 3].sum(axis=1)
        self.skews = cubes[:count] * cubes[count:] / n  # K‴(0)
        r, s = points[:count], points[count:]
        peaks = np.maximum(s * r.max(axis=1, keepdims=True), s * r.min(axis=1, keepdims=True))
        self.greatest = np.vecdot(peaks, self.s_powers[:, 0])
        # The exponents are t·(r·s − peak): with each largest one taken out, nothing overflows.
        self.left, self.right = np.empty((*r.shape, 2)), np.empty((count, 2, s.shape[1]))
        self.left[:, :, 0], self.left[:, :, 1], self.right[:, 0], self.right[:, 1] = r, 1, s, -peaks

    def at(self, rows: list[int], t: list[float]) -> list[list[float]]:
        """K and its first three derivatives, for each of these rows."""
        which = slice(None) if len(rows) == len(self.left) else np.array(rows)
        left, right = self.left[which], self.right[which] * np.array(t)[:, None, None]
        r_powers, sums = self.r_powers[which], np.empty((4, len(t), right.shape[2]))
        for part in spans(len(t), CACHE_CELLS // right.shape[2] ** 2):
            exponents = left[part] @ right[part]
            np.exp(exponents, out=exponents, dtype=self.precision)
            np.matmul(r_powers[part], exponents, out=sums[:, part].swapaxes(0, 1))
        # The moments of each row's tilted distribution are turned into its cumulants.
        mass, mean, second, third = sums[0], sums[1], sums[2], sums[3]
        sums[1:] /= mass
        square = mean * mean
        second -= square
        third -= mean * (square + 3 * second)
        np.subtract(np.log(mass), right[:, 1], out=mass)
        return np.vecdot(self.s_powers[which], sums.swapaxes(0, 1)).tolist()


def _summarise(values: Floats) -> tuple[Floats, Floats]:
    """Points and counts with the same extremes as `values`, and two moments right in each bin."""
    size = 2 * (EXACT_EXTREMES + BINS)
    if values.shape[1] <= size:
        return values, np.ones(1)
    points, counts = np.zeros((2, len(values), size))
    for row, ordered in enumerate(np.sort(values)):
        middle = ordered[EXACT_EXTREMES:-EXACT_EXTREMES]
        starts = np.unique(middle.searchsorted(np.linspace(middle[0], middle[-1], BINS + 1)[:-1]))
        sizes = np.diff(starts, append=len(middle))
        means = np.add.reduceat(middle, starts) / sizes
        spreads = np.sqrt(np.add.reduceat((middle - np.repeat(means, sizes)) ** 2, starts) / sizes)
        extremes = [ordered[:EXACT_EXTREMES], ordered[-EXACT_EXTREMES:]]
        used = slice(2 * (EXACT_EXTREMES + len(starts)))
        points[row, used] = np.concatenate([*extremes, means - spreads, means + spreads])
        counts[row, used] = np.concatenate([np.ones(2 * EXACT_EXTREMES), sizes / 2, sizes / 2])
    return points, counts
