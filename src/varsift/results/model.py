"""One fitted model."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, overload

import numpy as np
lazy import pandas as pd

from varsift.arrays import Floats
from varsift.checks import check_choice, check_count, check_fraction
from varsift.data.request import Reading
from varsift.errors import InputError
from varsift.results.analysis import Analysis, Procedure
from varsift.results.base import Result, frame, plain, series
from varsift.results.coefficients import Coefficients, coefficients_of
from varsift.results.estimates import check_unchanged
from varsift.results.prediction import predict, read_rows, t_quantile
from varsift.results.record import Record, Step
from varsift.results.refit import refit
from varsift.results.saved import load_record, save_record
from varsift.stats.criteria import Maximal
from varsift.stats.pvalues import LOG_TEN, log_best_of
from varsift.stats.thresholds import Threshold
from varsift.threads import working


class Origin(NamedTuple):
    """A model's link to its data. A model that was loaded or unpickled has none."""

    analysis: Analysis
    terms: Sequence[int]
    procedure: Procedure | None = None


class Model(Result):
    """A regression on some terms, with how they were chosen."""

    record: Record
    origin: Origin | None

    def __init__(self, record: Record, origin: Origin | None = None) -> None:
        self._set(record=record, origin=origin)

    def __reduce__(self) -> tuple[type, tuple[Record]]:
        return Model, (self._full_record(),)

    @property
    def terms(self) -> tuple[str, ...]:
        """The terms' names, in data order."""
        return tuple(term.name for term in self.record.terms)

    @property
    def size(self) -> int:
        """The number of independent columns, without the intercept."""
        return len(self.record.estimates.kept)

    @property
    def n(self) -> int:
        return self.record.estimates.sample.n

    @property
    def reading(self) -> Reading:
        """The rows used and dropped, and the columns that were categorical or set aside."""
        return self.record.reading

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.record.steps

    @property
    def stop_reason(self) -> str:
        return self.record.stop_reason

    @property
    def dependent(self) -> tuple[str, ...]:
        """The model's columns that are combinations of earlier ones, and so have no coefficient."""
        found = self.coefficient_arrays
        return tuple(
            name for name, value in zip(found.names, found.values, strict=True) if math.isnan(value)
        )

    @property
    def rss(self) -> float:
        return float(self.record.estimates.sample.in_own_units(self.record.estimates.rss))

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.nan if self.record.estimates.loss == "logistic" else self.record.estimates.sigma

    @property
    def deviance(self) -> float:
        """Of a logistic model, and otherwise NaN."""
        return self.record.estimates.deviance

    @property
    def residuals(self) -> Floats:
        """The response less the fitted value, for each row that was used."""
        fit = self.record.estimates
        return np.concatenate(self.map_rows(lambda values, y, _: fit.residuals(values, y)))

    @property
    def r2(self) -> float:
        return self.record.estimates.sample.r2(self.record.estimates.rss)

    def _criterion(self, name: str) -> float:
        fit = self.record.estimates
        if fit.loss == "squared" or name == "adjusted_r2":
            return float(fit.sample.value(name, fit.rss, fit.p))
        return float(fit.deviance + fit.sample.penalty(name, fit.p))

    @property
    def adjusted_r2(self) -> float:
        return self._criterion("adjusted_r2")

    @property
    def aic(self) -> float:
        return self._criterion("aic")

    @property
    def aicc(self) -> float:
        return self._criterion("aicc")

    @property
    def bic(self) -> float:
        return self._criterion("bic")

    @cached_property
    def _maximal(self) -> Maximal:
        if self.origin is None:
            return self.record.maximal
        analysis = self.origin.analysis
        return (analysis if analysis.whole else self.live().analysis).maximal

    @property
    def cp(self) -> float:
        """Mallows' Cp. It is NaN where the model with every candidate leaves no residual."""
        fit = self.record.estimates
        return fit.sample.cp(fit.rss, fit.p, self._maximal.variance)

    @property
    def f(self) -> float:
        """This model against the one with every candidate. Without sigma2, Cp = p + q(F − 1)."""
        fit = self.record.estimates
        return fit.sample.f(fit.rss, fit.p, self._maximal)

    @property
    def risk(self) -> float:
        """The estimated sum of squared errors on new responses at the same rows."""
        fit = self.record.estimates
        return float(fit.sample.risk(fit.rss, fit.p, self._maximal.variance))

    @cached_property
    def press(self) -> float:
        """The sum of squared leave-one-out errors, with the terms held fixed."""
        fit = self.record.estimates
        if self.origin is None or fit.loss != "squared":
            return self.record.press
        return float(fit.sample.in_own_units(sum(self.map_rows(fit.press))))

    @cached_property
    def coefficient_arrays(self) -> Coefficients:
        return coefficients_of(self.record)

    @property
    def coefficients(self) -> pd.Series:
        return series(self.coefficient_arrays.values, self.coefficient_arrays.names, "coefficient")

    @property
    def std_errors(self) -> pd.Series:
        return series(self.coefficient_arrays.errors, self.coefficient_arrays.names, "std_error")

    @property
    def p_values(self) -> pd.Series:
        """The ordinary P-values, which are optimistic for terms that a search has chosen."""
        return series(10**self.coefficient_arrays.log10_p, self.coefficient_arrays.names, "p_value")

    def _competitors(self, term: str | None) -> int:
        """The number of noise terms that a member must beat. A forced one had no rivals."""
        record = self.record
        if term is None or term in record.included:
            return 1
        return max(record.pool - len(record.terms) + len(record.included) + 1, 1)

    @property
    def log10_gaussian_p(self) -> dict[str, float]:
        """By term. It stays finite where `gaussian_p` underflows."""
        log_p = log_best_of(
            self.record.estimates.member_log_p, [self._competitors(t) for t in self.terms]
        )
        return dict(zip(self.terms, (log_p / LOG_TEN + 0.0).tolist(), strict=True))

    @property
    def gaussian_p(self) -> pd.Series:
        """For each term, the chance that the best of so many noise terms would do as well."""
        return series(
            [10**value for value in self.log10_gaussian_p.values()], self.terms, "gaussian_p"
        )

    def intervals(self, alpha: float | None = None) -> pd.DataFrame:
        """Coefficient intervals that allow for the search, at its alpha or else 0.01."""
        if alpha is not None and check_fraction("alpha", alpha) > 0.5:
            raise InputError(f"alpha is the chance of a miss; did you mean {1 - alpha:.3g}?")
        alpha = alpha or float(self.record.settings.get("alpha") or 0.01)
        found = self.coefficient_arrays
        tails = np.array(
            [Threshold(alpha).cutoff(self._competitors(term)) / 2 for term in found.terms]
        )
        reach = t_quantile(self.record.estimates.df, tails) * found.errors
        return frame({"lower": found.values - reach, "upper": found.values + reach}, found.names)

    def table(self) -> pd.DataFrame:
        found, gaussian = self.coefficient_arrays, self.log10_gaussian_p
        columns = {"term": found.terms, "coefficient": found.values, "std_error": found.errors}
        columns |= {name: bounds.to_numpy() for name, bounds in self.intervals().items()}
        columns["p_value"] = 10**found.log10_p
        columns["gaussian_p"] = [
            math.nan if term is None else 10 ** gaussian[term] for term in found.terms
        ]
        return frame(columns, found.names)

    def to_dict(self) -> dict[str, Any]:
        """Cp, F and risk are None here if they would take a fit of thousands of columns."""
        record = self._full_record()
        found = self.coefficient_arrays
        gaussian = self.log10_gaussian_p
        names = (
            "terms size n rss sigma deviance r2 adjusted_r2 cp f risk aic aicc bic press steps "
            "stop_reason dependent reading"
        )
        detached = Model(record)
        return plain(
            {"method": record.method, "response": record.response.name, "settings": record.settings}
            | {name: getattr(detached, name) for name in names.split()}
            | {
                "coefficients": dict(zip(found.names, found.values, strict=True)),
                "std_errors": dict(zip(found.names, found.errors, strict=True)),
                "p_values": dict(zip(found.names, 10**found.log10_p, strict=True)),
                "gaussian_p": {term: 10**value for term, value in gaussian.items()},
                "log10_gaussian_p": gaussian,
            }
        )

    @overload
    def predict(self, rows: Any, *, start: int = ..., sheet: str | None = ...) -> Floats: ...

    @overload
    def predict(
        self,
        rows: Any,
        *,
        interval: Literal["confidence", "prediction"],
        level: float = ...,
        weights: Any = ...,
        start: int = ...,
        sheet: str | None = ...,
    ) -> pd.DataFrame: ...

    def predict(
        self,
        rows: Any,
        *,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        start: int = 1,
        sheet: str | None = None,
    ) -> Any:
        """Predict raw rows, in their order: an array or, with `interval`, a frame with its bounds.

        Only the columns of the model's terms are needed, and a row that lacks one gets NaN. A
        logistic model gives the probability of its second class. Lags need the rows in time order;
        for waves and bumps, `start` is the first row's number.
        """
        columns, _ = self.predict_with_notes(rows, interval, level, weights, start, sheet)
        if interval is None:
            return columns["prediction"]
        return frame(columns, rows.index if hasattr(rows, "iloc") and rows.ndim == 2 else None)

    def predict_with_notes(
        self,
        rows: Any,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        start: int = 1,
        sheet: str | None = None,
    ) -> tuple[dict[str, Floats], tuple[str, ...]]:
        """The columns of `predict`, and what was noticed in reading the rows."""
        if interval is not None:
            check_choice("interval", interval, ("confidence", "prediction"))
        table = read_rows(self.record, rows, check_count("start", start, least=1), sheet, weights)
        return predict(
            self.record, table, interval, check_fraction("level", level), weights
        ), table.notes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, with no training rows, for `varsift.load`."""
        save_record(self._full_record(), path)

    def to_statsmodels(self) -> Any:
        """The same fit by statsmodels, for its diagnostics. Its P-values ignore the search."""
        return refit(self.record, self.map_rows(lambda *block: block))

    def live(self) -> Origin:
        """The link to the data, which is not copied and so must not have changed since the fit."""
        if self.origin is None:
            raise InputError("this needs the data, which a saved or pickled model doesn't hold")
        analysis, terms, _ = self.origin
        with working(analysis.threads):
            check_unchanged(analysis.design, terms, self.record.estimates)
        return self.origin

    def map_rows[Value](self, function: Callable[..., Value]) -> list[Value]:
        """Call `function(values, y, weights)` on each block of the rows that were fitted."""
        analysis, terms, _ = self.live()
        with working(analysis.threads):
            return analysis.design.map_rows(function, analysis.design.layout.columns(terms))

    def _full_record(self) -> Record:
        if self.origin is None:
            return self.record
        maximal = self._maximal if self.origin.analysis.is_maximal_cheap else Maximal()
        return replace(self.record, maximal=maximal, press=self.press)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` or `--save` wrote."""
    return Model(load_record(path))
