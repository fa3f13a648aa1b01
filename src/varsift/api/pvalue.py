"""The Gaussian covariate P-value by itself."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from varsift.errors import InputError
from varsift.stats.pvalues import LOG_TEN, log_best_of, log_p_of_fall


def gaussian_pvalue(
    rss_with: ArrayLike,
    rss_without: ArrayLike,
    *,
    df: ArrayLike,
    competitors: ArrayLike = 1,
    columns: ArrayLike = 1,
    log10: bool = False,
) -> Any:
    """The chance that the best of `competitors` noise terms lowers the RSS as far as this one did.

    `df` is the residual degrees of freedom with the term in, and `columns` its number of columns.
    Arrays broadcast. With `log10`, the result stays finite however small the P-value is.
    """
    try:
        given = (rss_with, rss_without, df, competitors, columns)
        after, before, df, competitors, columns = np.broadcast_arrays(
            *(np.asarray(v, dtype=float) for v in given)
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the arguments must be numbers, or arrays of matching shapes: {error}"
        ) from None
    for name, is_right, rule in (
        ("rss_without", (before > 0) & np.isfinite(before), "be above 0 and finite"),
        (
            "rss_with",
            (after >= 0) & (after <= before * (1 + 1e-10)),
            "lie between 0 and rss_without",
        ),
        ("df", (df > 0) & np.isfinite(df), "be above 0"),
        ("competitors", competitors >= 1, "be at least 1"),
        ("columns", columns >= 1, "be at least 1"),
    ):
        if not is_right.all():
            raise InputError(f"{name} must {rule}")
    log_p = log_best_of(
        log_p_of_fall(after, np.maximum(before - after, 0.0), df, columns), competitors
    )
    result = log_p / LOG_TEN + 0.0 if log10 else np.exp(log_p)
    return result if result.ndim else float(result)
