"""The guard: would a column also beat its own values in random order?

The Gaussian P-value is exact for Gaussian noise. A real irrelevant column may be skewed, and one
extreme row that it shares with the response can carry it in. The chance of that is a
saddlepoint tail of T = rᵀs, where r is the residual and s the column's new direction.
Each function takes a stack of such pairs, one to a row, so that a graph tests many at once.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from varsift.arrays import Floats, squared_lengths
from varsift.stats.pvalues import log_p_of_fall
from varsift.stats.saddlepoint import saddlepoint_z

PASSED = -math.inf


def guard_log_p(
    residuals: Floats,
    directions: Floats,
    df: list[int],
    widths: list[int],
    cutoffs: list[float],
    is_shown: bool = True,
) -> Floats:
    """ln of the guard's single-column P-value, or PASSED where that is within the cutoff.

    Unless it `is_shown`, a value that clearly fails is only rough.
    """
    n = residuals.shape[1]
    enough = np.array([needed_z(n, *test) for test in zip(df, widths, cutoffs, strict=True)])
    r, s = _standardise(residuals, directions)
    s *= np.copysign(1.0, np.vecdot(r, s))[:, None]
    wanted = np.multiply.outer(enough, [not is_shown, 1.0])
    z = _z(r, s, wanted)
    log_p = np.full(len(z), PASSED)
    if len(weak := np.flatnonzero(z < enough)):  # ranks rescue a real relation with an extreme row
        scores = _standardise(_normal_scores(r[weak]), _normal_scores(s[weak]))
        z[weak] = np.maximum(z[weak], _z(*scores, wanted[weak]))
        failed = np.flatnonzero(z < enough)
        explained = np.minimum(np.maximum(z[failed], 0.0) ** 2 / n, 1.0)
        log_p[failed] = log_p_of_fall(
            1 - explained, explained, np.take(df, failed), np.take(widths, failed)
        )
    return log_p


@lru_cache(maxsize=4096)
def needed_z(n: int, df: int, width: int, cutoff: float) -> float:
    """The least normal deviate that passes."""
    return math.sqrt(n * special.betainccinv(width / 2, df / 2, cutoff))


def bernstein_z(statistic: Any, peak: Any) -> Any:
    """A lower bound on the deviate, where `peak` is at least max|r|·max|s|."""
    return statistic / np.sqrt(1 + np.abs(statistic) * peak / 3)


def _standardise(residuals: Floats, directions: Floats) -> tuple[Floats, Floats]:
    n = residuals.shape[1]
    r = residuals - residuals.sum(axis=1, keepdims=True) / n
    r *= np.sqrt(n / np.maximum(squared_lengths(r), 1e-290))[:, None]
    return r, directions / np.sqrt(np.maximum(squared_lengths(directions), 1e-290))[:, None]


def _z(r: Floats, s: Floats, wanted: Floats) -> Floats:
    """The deviates. One that is well outside its `wanted` range is only rough."""
    statistics = np.vecdot(r, s)
    z = bernstein_z(statistics, np.abs(r).max(axis=1) * np.abs(s).max(axis=1))
    if len(open_ := np.flatnonzero((z < wanted[:, 1]) & (statistics > 1e-3))):
        z[open_] = saddlepoint_z(r[open_], s[open_], statistics[open_], wanted[open_])
    return z


def _normal_scores(values: Floats) -> Floats:
    """Φ⁻¹ of the mid-ranks in each row. Values that differ only by rounding are ties."""
    count, n = values.shape
    order = (np.argsort(values) + n * np.arange(count)[:, None]).ravel()
    ordered, apart = values.ravel()[order].reshape(count, n), np.ones(count * n + 1, dtype=bool)
    gaps = ordered[:, 1:] - ordered[:, :-1]
    apart[:-1].reshape(count, n)[:, 1:] = gaps > 1e-12 * (ordered[:, -1:] - ordered[:, :1])
    edges = np.flatnonzero(apart)
    ties, scores = edges[1:] - edges[:-1], np.empty(count * n)
    scores[order] = np.repeat(special.ndtri((edges[:-1] % n + ties / 2) / n), ties)
    return scores.reshape(count, n)
