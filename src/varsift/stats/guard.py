"""The guard: would a column also beat its own values in random order?

The Gaussian P-value is exact for Gaussian noise. A real irrelevant column may be skewed, and one
extreme row that it shares with the response can carry it in. The chance of that is a
saddlepoint tail of T = rᵀs, where r is the residual and s the column's new direction.
"""

import math

import numpy as np
from scipy import special

from varsift.arrays import Floats
from varsift.stats.pvalues import log_p_of_fall

EXACT_EXTREMES = 32
BINS = 64


def guard_log_p(residual: Floats, direction: Floats, df: int, width: int, enough: float) -> float:
    """ln of the guard's single-column P-value, or any bound on it that is at most `enough`."""
    r, s = _standardise(residual, direction)
    s *= math.copysign(1.0, r @ s)
    log_p = _log_p(r, s, df, width, enough)
    if log_p > enough:  # ranks rescue a real relation that has one extreme row
        scores = _standardise(_normal_scores(r), _normal_scores(s))
        log_p = min(log_p, _log_p(*scores, df, width, enough))
    return log_p


def bernstein_log_p(statistic: float, peak: float, n: int, df: int, width: int) -> float:
    """An upper bound on the guard's log P, where `peak` is at least max|r|·max|s|."""
    return _log_p_of_z(statistic / math.sqrt(1 + abs(statistic) * peak / 3), n, df, width)


def _standardise(residual: Floats, direction: Floats) -> tuple[Floats, Floats]:
    r = residual - residual.sum() / len(residual)
    r /= math.sqrt(r @ r / len(r)) or 1.0
    return r, direction / (math.sqrt(direction @ direction) or 1.0)


def _log_p(r: Floats, s: Floats, df: int, width: int, enough: float) -> float:
    statistic = float(r @ s)
    if statistic < 1e-3:
        return 0.0
    peak = max(r.max(), -r.min()) * max(s.max(), -s.min())
    bound = bernstein_log_p(statistic, peak, len(r), df, width)
    if bound <= enough:
        return bound
    return _log_p_of_z(saddlepoint_z(r, s, statistic), len(r), df, width)


def _log_p_of_z(z: float, n: int, df: int, width: int) -> float:
    explained = min(1.0, max(z, 0.0) ** 2 / n)
    return float(log_p_of_fall(1 - explained, explained, df, width))


def saddlepoint_z(r: Floats, s: Floats, statistic: float) -> float:
    """The normal deviate of P(Σ sᵢRᵢ ≥ statistic), with each Rᵢ drawn from r."""
    n = len(r)
    (r_values, r_counts), (s_values, s_counts) = _summarise(r), _summarise(s)
    best_partner = np.where(s_values > 0, r_values.max(), r_values.min())
    greatest = (s_values * best_partner) @ s_counts
    if statistic >= greatest * (1 - 1e-9):  # no root: this is the one best arrangement
        ones = int((s > 0).sum())
        log_chance = math.lgamma(ones + 1) + math.lgamma(n - ones + 1) - math.lgamma(n + 1)
        return float(-special.ndtri_exp(log_chance))

    # Each row's largest exponent is taken out, so nothing overflows however large t becomes.
    exponents = s_values[:, None] * (r_values - best_partner[:, None])
    powers = np.stack([r_counts, r_counts * r_values, r_counts * r_values**2], axis=1) / n
    first, second = s_counts * s_values, s_counts * s_values**2
    low, high, t = 0.0, math.inf, statistic
    for _ in range(100):
        mass, mean, square = (np.exp(np.maximum(t * exponents, -500.0)) @ powers).T
        mean = mean / mass
        excess, curvature = first @ mean - statistic, second @ (square / mass - mean**2)
        if abs(excess) <= 1e-6 * t * curvature:
            break
        low, high = (low, t) if excess > 0 else (t, high)
        newton = t - excess / max(curvature, 1e-300)
        t = newton if low < newton < min(high, 4 * t) else min((low + high) / 2, 4 * t)
    cumulant = s_counts @ np.log(mass) + t * greatest
    w = math.sqrt(max(2 * (t * statistic - cumulant), 1e-300))
    return w + math.log(t * math.sqrt(max(curvature, 1e-300)) / w) / w


def _summarise(values: Floats) -> tuple[Floats, Floats]:
    """Points and counts with the same extremes as `values`, and two moments right in each bin."""
    n = len(values)
    if n <= 2 * (EXACT_EXTREMES + BINS):
        return values, np.ones(n)
    ordered = np.sort(values)
    middle = ordered[EXACT_EXTREMES:-EXACT_EXTREMES]
    starts = np.unique(np.searchsorted(middle, np.linspace(middle[0], middle[-1], BINS + 1)[:-1]))
    counts = np.diff(starts, append=len(middle))
    means = np.add.reduceat(middle, starts) / counts
    spreads = np.sqrt(np.add.reduceat((middle - np.repeat(means, counts)) ** 2, starts) / counts)
    extremes = [ordered[:EXACT_EXTREMES], ordered[-EXACT_EXTREMES:]]
    points = np.concatenate([*extremes, means - spreads, means + spreads])
    return points, np.concatenate([np.ones(2 * EXACT_EXTREMES), counts / 2, counts / 2])


def _normal_scores(values: Floats) -> Floats:
    """Φ⁻¹ of the mid-ranks. Values that differ only by rounding are ties."""
    order = np.argsort(values)
    ordered = values[order]
    apart = np.diff(ordered, prepend=-np.inf) > 1e-12 * (ordered[-1] - ordered[0])
    starts = np.flatnonzero(apart)
    counts = np.diff(starts, append=len(values))
    scores = np.empty(len(values))
    scores[order] = np.repeat(special.ndtri((starts + counts / 2) / len(values)), counts)
    return scores
