"""The guard: would a column also beat its own values in random order?

The Gaussian P-value is exact for Gaussian noise. A real irrelevant column may be skewed, and one
extreme row that it shares with the response can carry it in. The chance of that is a
saddlepoint tail of T = rᵀs, where r is the residual and s the column's new direction.
`pairs` is a stack of r and a stack of s, with a row for each test: a graph makes many at once.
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
MOST_TRIED_TOGETHER = 200  # with so few rows, two saddlepoints cost as little as one
MOST_RANKED_FIRST = 10_000  # with more, ranking costs more than a saddlepoint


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
    pairs = _standardised(np.array([residuals, directions]))
    statistics, peaks = np.vecdot(pairs[0], pairs[1]), np.abs(pairs).max(axis=2)
    z = bernstein_z(np.abs(statistics), peaks[0] * peaks[1])
    if len(weak := (z < enough).nonzero()[0]):
        pairs[1] *= np.copysign(1.0, statistics)[:, None]

    for attempts in _rounds(n, intercept):
        if not len(weak):
            break
        own, found, needed = pairs.take(weak, axis=1), z[weak], enough[weak]
        tried = [own] if "values" in attempts else []
        if "ranks" in attempts:
            scores, bounds = _ranked(own)
            tried.append(scores)
            found = np.maximum(found, bounds)
        if "signs" in attempts:
            tried.append(_mirrored(residuals[weak], directions[weak]))
        _raise_to_saddlepoints(found, tried, needed, is_shown)
        z[weak], weak = found, weak[found < needed]

    log_p = np.array([PASSED] * len(tests))
    if len(weak):
        df, widths, _ = np.array(tests)[weak].T
        explained = np.minimum(z[weak] ** 2 / n, 1.0)
        log_p[weak] = log_p_of_fall(1 - explained, explained, df, widths)
    return log_p


@lru_cache(maxsize=4096)
def needed_z(n: int, df: int, width: int, cutoff: float) -> float:
    """The least normal deviate that passes."""
    return math.sqrt(n * special.betainccinv(width / 2, df / 2, cutoff))


def bernstein_z(statistic: Any, peak: Any) -> Any:
    """A lower bound on the deviate, where `peak` is at least max|r|·max|s|."""
    return statistic / np.sqrt(1 + np.abs(statistic) * peak / 3)


def _rounds(n: int, intercept: bool) -> list[list[str]]:
    """A term needs to pass only one attempt, so they come in the order that costs least.

    Ranks rescue a real relation that has one extreme row. Without an intercept a term may carry
    the mean, which no order disturbs, but random signs do.
    """
    rounds = [["ranks"], ["values"]] if n <= MOST_RANKED_FIRST else [["values"], ["ranks"]]
    if n <= MOST_TRIED_TOGETHER:
        rounds = [["values", "ranks"]]
    return rounds if intercept else [*rounds, ["signs"]]


def _raise_to_saddlepoints(z: Floats, tried: list[Floats], enough: Floats, is_shown: bool) -> None:
    """Where `z` is not yet enough, raise it to the greatest deviate of the pairs that are tried."""
    if len(short := (z < enough).nonzero()[0]):
        stack = np.concatenate([pairs.take(short, axis=1) for pairs in tried], axis=1)
        deviates = np.array(saddlepoint_z(stack, enough[short].tolist() * len(tried), is_shown))
        z[short] = np.maximum(z[short], deviates.reshape(len(tried), -1).max(axis=0))


def _standardised(pairs: Floats) -> Floats:
    """Centre r, and scale in place so that T is √n times a correlation."""
    n = pairs.shape[2]
    pairs[0] -= pairs[0].sum(axis=1, keepdims=True) / n
    pairs *= np.sqrt(math.sqrt(n) / (np.vecdot(pairs, pairs) + 1e-290))[..., None]
    return pairs


def _mirrored(r: Floats, s: Floats) -> Floats:
    return _standardised(np.array([np.hstack([r, -r]), np.hstack([s, 0 * s])]))


def _ranked(pairs: Floats) -> tuple[Floats, Floats]:
    """The normal scores, and lower bounds on their deviates.

    Scores with no ties have lighter tails than a Gaussian. Then K(t) ≤ t²/2, and T is the bound.
    """
    _, count, n = pairs.shape
    scores, is_untied = _normal_scores(pairs.reshape(-1, n))
    scores = _standardised(scores.reshape(pairs.shape))
    return scores, np.vecdot(scores[0], scores[1]) * is_untied[:count]


def _normal_scores(values: Floats) -> tuple[Floats, Flags]:
    """Φ⁻¹ of the mid-ranks in each row, and which rows have no ties, even to within rounding."""
    count, n = values.shape
    order = values.argsort() + np.arange(0, count * n, n)[:, None]
    ordered, scores = values.take(order), np.empty(count * n)
    is_gap = ordered[:, 1:] - ordered[:, :-1] > 1e-12 * (ordered[:, -1:] - ordered[:, :1])
    scores[order] = special.ndtri(np.arange(0.5, n) / n)
    is_untied = is_gap.all(axis=1)
    if len(tied := (~is_untied).nonzero()[0]):
        apart = np.ones(len(tied) * n + 1, dtype=bool)
        apart[:-1].reshape(-1, n)[:, 1:] = is_gap[tied]
        edges = apart.nonzero()[0]
        ties = edges[1:] - edges[:-1]
        scores[order[tied].ravel()] = special.ndtri((edges[:-1] % n + ties / 2) / n).repeat(ties)
    return scores.reshape(count, n), is_untied
