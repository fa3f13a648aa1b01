"""A model's table of coefficients, in the data's own units."""

from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, lengths
from varsift.results.estimates import Estimates
from varsift.results.record import Record
from varsift.stats.pvalues import LOG_TEN, log_p_of_chi_square, log_p_of_fall

INTERCEPT = "Intercept"


class Coefficients(NamedTuple):
    """By column, the intercept first. A column that depends on others has NaN."""

    names: list[str]
    terms: list[str | None]
    values: Floats
    errors: Floats
    log10_p: Floats


def coefficients_of(record: Record) -> Coefficients:
    fit = record.estimates
    names = [*term.labels for term in record.terms]
    owners: list[str | None] = [term.name for term in record.terms for _ in term.labels]
    values, errors = np.full((2, len(names)), np.nan)
    values[list(fit.kept)], errors[list(fit.kept)] = fit.slopes, lengths(fit.root)
    if fit.sample.intercept:
        origin = -offsets(record)
        names.insert(0, f"({INTERCEPT})" if INTERCEPT in names else INTERCEPT)
        owners.insert(0, None)
        values = np.append(fit.predictor(origin) + float(record.response.offset), values)
        errors = np.append(fit.predictor_errors(origin), errors)
    return Coefficients(names, owners, values, errors, _log_p(fit, values, errors) / LOG_TEN)


def offsets(record: Record) -> Floats:
    """What was taken off each of the model's columns, in a row of its own."""
    return np.array([float(term.offset) for term in record.terms for _ in term.labels])[:, None]


def _log_p(fit: Estimates, values: Floats, errors: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        squares = (values / errors) ** 2
    finite = np.nan_to_num(squares, posinf=1e300)
    if fit.loss == "squared":
        log_p = log_p_of_fall(fit.df, finite, fit.df)
    else:
        log_p = np.array([log_p_of_chi_square(square, 1) for square in finite])
    log_p[np.isinf(squares)], log_p[np.isnan(squares)] = -np.inf, np.nan
    return log_p
