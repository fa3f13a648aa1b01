"""Mallows' Cp and the other criteria, from a model's RSS and its number of coefficients."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.errors import InputError

Criterion = Literal["cp", "aic", "aicc", "bic", "adjusted_r2"]
CRITERIA: tuple[str, ...] = get_args(Criterion)
TIE = 1e-10  # sums of squares within this relative distance are equal, and earlier columns win


def as_tied(rss: float) -> float:
    """A sort key, rounded so that sums which differ only by rounding are equal."""
    return float(f"{rss:.10e}")


@dataclass(frozen=True)
class Maximal:
    """The model with every candidate, which gives Cp its variance. NaN where there is none."""

    rss: float = math.nan
    p: float = math.nan
    variance: float = math.nan

    def require_variance(self) -> float:
        if math.isnan(self.variance):
            raise InputError(
                "Cp needs the error variance, and the model with every column leaves no residual "
                "to estimate it; give sigma2= or use another criterion, such as 'bic'"
            )
        return self.variance


@dataclass(frozen=True)
class Sample:
    """What all models of one response share.

    Sums of squares are in multiples of `unit`², so that a response near 1e160 doesn't overflow.
    In the methods, p counts coefficients with the intercept, and arrays work as well as numbers.
    """

    n: int
    intercept: bool
    tss: float
    unit: float
    log_weights: float = 0.0

    def in_own_units(self, squares: Any) -> Any:
        with np.errstate(over="ignore"):
            return squares * self.unit * self.unit

    def r2(self, rss: Any) -> Any:
        return 1 - rss / self.tss

    def adjusted_r2(self, rss: Any, p: Any) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return 1 - np.divide(rss, self.n - p) * (self.n - self.intercept) / self.tss

    def cp(self, rss: Any, p: Any, variance: float) -> Any:
        return rss / variance - self.n + 2 * p

    def f(self, rss: float, p: int, maximal: Maximal) -> float:
        left_out = maximal.p - p
        return max(rss - maximal.rss, 0) / (left_out * maximal.variance) if left_out else math.nan

    def risk(self, rss: float, p: int, variance: float) -> float:
        return self.in_own_units(rss + 2 * p * variance)

    def penalty(self, criterion: str, parameters: Any) -> Any:
        """What AIC, AICc or BIC adds to minus twice the log-likelihood."""
        if criterion == "bic":
            return parameters * math.log(self.n)
        if criterion == "aic":
            return 2.0 * parameters
        with np.errstate(divide="ignore"):
            return np.divide(2.0 * parameters * self.n, np.maximum(self.n - parameters - 1, 0))

    def information(self, criterion: str, rss: Any, p: Any) -> Any:
        """AIC, AICc or BIC, counting the variance as a parameter as R does."""
        penalty = self.penalty(criterion, p + 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_variance = np.log(rss) + 2 * math.log(self.unit) - math.log(self.n)
            deviance = self.n * (math.log(2 * math.pi) + log_variance + 1) - self.log_weights
            return np.where(np.isinf(penalty), np.inf, deviance + penalty)[()]

    def value(self, criterion: str, rss: Any, p: Any, variance: float = math.nan) -> Any:
        if criterion == "cp":
            return self.cp(rss, p, variance)
        if criterion == "adjusted_r2":
            return self.adjusted_r2(rss, p)
        return self.information(criterion, rss, p)

    def ranking(self, criterion: str, sizes: Ints, variance: float) -> tuple[Floats, Floats]:
        """Slopes and offsets such that slope·RSS + offset is least for the criterion's best."""
        p = sizes + self.intercept
        if criterion == "cp":
            return np.ones(len(p)), 2.0 * p * variance
        if criterion == "adjusted_r2":
            return self.n / np.maximum(self.n - p, 1e-100), np.zeros(len(p))
        exponents = self.penalty(criterion, p + 1) / self.n
        barred = np.isinf(exponents)
        return np.exp(np.minimum(exponents, 200.0)), np.where(barred, 1e200, 0.0)
