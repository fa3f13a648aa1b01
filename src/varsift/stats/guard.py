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

from varsift.arrays import Flags, Floats
from varsift.stats.pvalues import log_p_of_fall
from varsift.stats.saddlepoint import saddlepoint_z

PASSED = -math.inf
MOST_RANKED_FIRST = 10_000  # with so few rows, ranking costs less than a saddlepoint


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
    # Ranks rescue a real relation that has one extreme row. Without an intercept a term may
    # carry the mean, which no order disturbs, but random signs do.
    attempts = ["ranks", "values"] if n <= MOST_RANKED_FIRST else ["values", "ranks"]
    for attempt in attempts if intercept else [*attempts, "signs"]:
        is_light = None
        if attempt == "values":
            pair = r[weak], s[weak]
        elif attempt == "ranks":
            scores, is_untied = _normal_scores(np.concatenate([r[weak], s[weak]]))
            pair = _centred(scores[: len(weak)]), scores[len(weak) :]
            is_light = is_untied[: len(weak)]
        else:
            pair = _mirrored(residuals[weak], -1), _mirrored(directions[weak], 0)
        least = z if is_shown else enough
        z[weak] = np.maximum(z[weak], _z(*pair, least[weak], enough[weak], is_light))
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


def _z(r: Floats, s: Floats, least: Floats, enough: Floats, is_light: Flags | None) -> Floats:
    """The deviates. One that is well below `least`, or above `enough`, is only rough.

    Where r has lighter tails than a Gaussian, as normal scores with no ties do, K(t) ≤ t²/2, and
    so T is itself a lower bound.
    """
    r_scale, s_scale = _scales(r, s)
    z = np.vecdot(r, s) * r_scale * s_scale
    is_open = z > 0 if is_light is None else (z > 0) & ~(is_light & (z >= enough))
    if len(rows := is_open.nonzero()[0]):
        which = slice(None) if len(rows) == len(z) else rows
        r, s = r[which] * r_scale[which, None], s[which] * s_scale[which, None]
        z[which] = saddlepoint_z(r, s, z[which], least[which], enough[which])
    return z


def _normal_scores(values: Floats) -> tuple[Floats, Flags]:
    """Φ⁻¹ of the mid-ranks in each row, and which rows have no ties, even to within rounding."""
    count, n = values.shape
    order = (np.argsort(values) + n * np.arange(count)[:, None]).ravel()
    ordered, apart = values.ravel()[order].reshape(count, n), np.ones(count * n + 1, dtype=bool)
    is_gap = ordered[:, 1:] - ordered[:, :-1] > 1e-12 * (ordered[:, -1:] - ordered[:, :1])
    apart[:-1].reshape(count, n)[:, 1:] = is_gap
    edges = apart.nonzero()[0]
    ties, scores = edges[1:] - edges[:-1], np.empty(count * n)
    scores[order] = special.ndtri((edges[:-1] % n + ties / 2) / n).repeat(ties)
    return scores.reshape(count, n), is_gap.all(axis=1)
