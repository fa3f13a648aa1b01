"""The guard: would a column also beat its own values in random order?

The Gaussian P-value is exact for Gaussian noise. A real irrelevant column may be skewed, and one
extreme row that it shares with the response can carry it in. The chance of that is a
saddlepoint tail of T = rᵀs, where r is the residual and s the column's new direction.
Each function takes a stack of such pairs, one to a row, so that a graph tests many at once.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from varsift.arrays import Floats, Ints, squared_lengths
from varsift.stats.pvalues import log_p_of_fall
from varsift.stats.saddlepoint import saddlepoint_z

PASSED = -math.inf


def guard_log_p(
    residuals: Floats,
    directions: Floats,
    tests: list[tuple[int, int, float]],
    intercept: bool,
    is_shown: bool = True,
) -> Floats:
    """ln of the guard's single-column P-value, or PASSED where that is within the cutoff.

    Each test is the residual df, the term's width and the cutoff. Unless it `is_shown`, a value
    that clearly fails is only rough.
    """
    n = residuals.shape[1]
    enough = np.array([needed_z(n, *test) for test in tests])
    wanted = np.multiply.outer(enough, [not is_shown, 1.0])
    r, s = _standardise(residuals, directions)
    s *= np.copysign(1.0, np.vecdot(r, s))[:, None]
    z, log_p = _z(r, s, wanted), np.full(len(tests), PASSED)

    def retry(pair: Callable[[Ints], tuple[Floats, Floats]]) -> None:
        if len(weak := np.flatnonzero(z < enough)):
            z[weak] = np.maximum(z[weak], _z(*_standardise(*pair(weak)), wanted[weak]))

    # Ranks rescue a real relation that has one extreme row.
    retry(lambda weak: (_normal_scores(r[weak]), _normal_scores(s[weak])))
    if not intercept:  # a term may carry the mean, which no order disturbs, but random signs do
        retry(lambda weak: (_mirrored(residuals[weak], -1), _mirrored(directions[weak], 0)))
    if len(failed := np.flatnonzero(z < enough)):
        df, widths, _ = np.array(tests)[failed].T
        explained = np.minimum(np.maximum(z[failed], 0.0) ** 2 / n, 1.0)
        log_p[failed] = log_p_of_fall(1 - explained, explained, df, widths)
    return log_p


def _mirrored(values: Floats, sign: int) -> Floats:
    return np.hstack([values, sign * values])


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
