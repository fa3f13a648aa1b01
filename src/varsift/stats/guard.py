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

from varsift.arrays import Floats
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
    r, s = _centred(residuals), directions
    statistics, peaks = _statistics(r, s)
    z, log_p = bernstein_z(np.abs(statistics), peaks), np.full(len(tests), PASSED)
    if not len(weak := (z < enough).nonzero()[0]):
        return log_p

    s = s * np.copysign(1.0, statistics)[:, None]
    wanted = np.multiply.outer(enough, [not is_shown, 1.0])
    # Ranks rescue a real relation that has one extreme row. Without an intercept a term may
    # carry the mean, which no order disturbs, but random signs do.
    for attempt in ("values", "ranks", "signs")[: 2 if intercept else 3]:
        if attempt == "values":
            pair = r[weak], s[weak]
        elif attempt == "ranks":
            scores = _normal_scores(np.concatenate([r[weak], s[weak]]))
            pair = _centred(scores[: len(weak)]), scores[len(weak) :]
        else:
            pair = _mirrored(residuals[weak], -1), _mirrored(directions[weak], 0)
        z[weak] = np.maximum(z[weak], _z(*pair, wanted[weak]))
        if not len(weak := (z < enough).nonzero()[0]):
            return log_p
    df, widths, _ = np.array(tests)[weak].T
    explained = np.minimum(z[weak] ** 2 / n, 1.0)
    log_p[weak] = log_p_of_fall(1 - explained, explained, df, widths)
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


def _centred(values: Floats) -> Floats:
    return values - values.sum(axis=1, keepdims=True) / values.shape[1]


def _scales(r: Floats, s: Floats) -> tuple[Floats, Floats]:
    """What brings r to variance 1, and s to length 1."""
    r_squares, s_squares = np.vecdot(r, r) + 1e-290, np.vecdot(s, s) + 1e-290
    return np.sqrt(r.shape[1] / r_squares), 1 / np.sqrt(s_squares)


def _statistics(r: Floats, s: Floats) -> tuple[Floats, Floats]:
    """T and max|r|·max|s|, with no scaled copy of what may be millions of rows."""
    scale = np.multiply(*_scales(r, s))
    return np.vecdot(r, s) * scale, np.abs(r).max(axis=1) * np.abs(s).max(axis=1) * scale


def _z(r: Floats, s: Floats, wanted: Floats) -> Floats:
    """The deviates. One that is well outside its `wanted` range is only rough."""
    r_scale, s_scale = _scales(r, s)
    r, s = r * r_scale[:, None], s * s_scale[:, None]
    return np.array(saddlepoint_z(r, s, np.vecdot(r, s), wanted))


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
