"""Gaussian covariate P-values, as natural logarithms: values near 1e-1500 are ordinary."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from varsift.arrays import Floats

LOG_TEN = math.log(10)
FAR_TAIL = 1e-200


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def log_p_of_fall(rss: ArrayLike, fall: ArrayLike, df: ArrayLike, width: ArrayLike = 1) -> Any:
    """ln of the chance that `width` noise columns lower the RSS by `fall`, leaving `rss`.

    `df` is the residual degrees of freedom of the larger fit. No fall at all has chance 1.
    """
    log_p = np.log(special.fdtrc(width, df, np.divide(fall, rss) * np.divide(df, width)))
    if np.count_nonzero(log_p > math.log(FAR_TAIL)) < log_p.size:
        log_p = _mend_extremes(*map(np.array, np.broadcast_arrays(log_p, rss, fall, df, width)))
    return log_p


def _mend_extremes(log_p: Floats, rss: Floats, fall: Floats, df: Floats, width: Floats) -> Floats:
    log_p[(rss + fall == 0) | (width == 0)] = 0.0
    far = (log_p <= math.log(FAR_TAIL)) & (rss > 0)
    log_p[far] = _log_far_tail(df[far] / 2, width[far] / 2, rss[far], fall[far])
    return log_p


def _log_far_tail(a: Floats, b: Floats, rss: Floats, fall: Floats) -> Floats:
    """The incomplete beta function by an asymptotic series, cut off before it diverges."""
    left, taken = rss / (rss + fall), fall / (rss + fall)  # each from the sums: 1 - x loses digits
    term, series, odds = np.ones_like(a), np.ones_like(a), left / taken
    j = 0
    while term.any():
        j += 1
        term *= (b - j) / (a + j) * odds
        series += term
        term[np.abs(term) < 1e-17 * series] = 0.0
    log_left = np.where(left < 0.5, np.log(left), np.log1p(-taken))
    return a * log_left + (b - 1) * np.log(taken) - np.log(a / series) - special.betaln(a, b)


def log_p_of_chi_square(statistic: float, width: int) -> float:
    """ln P(χ² > statistic) on `width` degrees of freedom."""
    if statistic <= 0 or width == 0:
        return 0.0
    p = special.chdtrc(width, statistic)
    if p > FAR_TAIL:
        return math.log(p)
    shape, x = width / 2, statistic / 2
    term, series, j = 1.0, 1.0, 1
    while abs(term) > 1e-17 * series:
        term *= (shape - j) / x
        series, j = series + term, j + 1
    return (shape - 1) * math.log(x) - x - math.lgamma(shape) + math.log(series)


def log_best_of(log_p: ArrayLike, competitors: ArrayLike) -> Any:
    """ln of the chance that the best of several independent tries does as well as one did."""
    with np.errstate(divide="ignore"):
        p = np.exp(log_p)
        ordinary = np.log(-np.expm1(np.multiply(competitors, np.log1p(-p))))
        return np.where(p > FAR_TAIL, ordinary, np.add(log_p, np.log(competitors)))
