"""A fitted model's numbers, which hold nothing of the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from varsift.arrays import Floats, lengths
from varsift.columns.dense import Dense
from varsift.data.design import Design, MemoryDesign
from varsift.errors import InputError
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.forward.losses import LossModels
from varsift.search.forward.pool import Pool
from varsift.search.moves import member_log_p
from varsift.stats.criteria import Sample


@dataclass(frozen=True)
class Estimates:
    """The predictor is level + slopes·(x − means), over the `kept` columns; the rest are dependent.

    The level has error `level_error`, and the slopes have covariance root·rootᵀ.
    """

    loss: str
    sample: Sample
    rss: float
    kept: tuple[int, ...]
    means: Floats
    slopes: Floats
    root: Floats
    level: float
    level_error: float
    sigma: float
    member_log_p: Floats  # by term, for a single try
    deviance: float = math.nan  # of a logistic model

    @property
    def p(self) -> int:
        return len(self.kept) + self.sample.intercept

    @property
    def df(self) -> float:
        """For t quantiles. The other losses have only asymptotic errors."""
        return self.sample.n - self.p if self.loss == "squared" else math.inf

    def predictor(self, values: Floats) -> Floats:
        """`values` has a row for each of the model's columns."""
        return self.level + self.slopes @ self._centred(values)

    def predictor_errors(self, values: Floats) -> Floats:
        return np.hypot(self.level_error, lengths(self._centred(values).T @ self.root))

    def expected(self, predictor: Floats) -> Floats:
        return special.expit(predictor) if self.loss == "logistic" else predictor

    def residuals(self, values: Floats, y: Floats) -> Floats:
        if self.loss == "logistic":
            return y - self.expected(self.predictor(values))
        return (y - self.level) - self.slopes @ self._centred(values)

    def press(self, values: Floats, y: Floats, weights: Floats | None) -> float:
        """These rows' squared leave-one-out errors, in the sample's unit."""
        if not self.sigma:
            return 0.0
        weights = np.ones(len(y)) if weights is None else weights
        remaining = 1 - weights * (self.predictor_errors(values) / self.sigma) ** 2
        if remaining.min() < 1e-10:  # such a row is fitted exactly, and can't be left out
            return math.inf
        return float(weights @ (self.residuals(values, y) / self.sample.unit / remaining) ** 2)

    def _centred(self, values: Floats) -> Floats:
        return values[list(self.kept)] - self.means[:, None]


def estimate(
    design: Design,
    terms: Sequence[int],
    loss: str,
    factor: Factor | None = None,
    with_tests: bool = True,
) -> Estimates:
    """Fit terms that are in data order. Any `factor` covers all the design's columns."""
    columns, layout = design.layout.columns(terms), design.layout.narrowed(list(terms))
    if loss != "squared":
        return _estimate_by_loss(design, terms, loss, with_tests)
    solution = Solution(
        factor.narrowed(columns) if factor else design.factor(columns), range(len(columns))
    )
    log_p = member_log_p(solution, layout, range(len(terms) * with_tests))
    sigma = (
        solution.factor.sample.unit * math.sqrt(solution.rss / solution.df)
        if solution.df
        else math.nan
    )
    return _from_solution(solution, sigma, log_p)


def check_unchanged(design: Design, terms: Sequence[int], fitted: Estimates) -> None:
    """Refuse a large array that its owner has edited since the fit: it was used in place."""
    if not isinstance(design, MemoryDesign):
        return

    def squared_errors(values: Floats, y: Floats, weights: Floats | None) -> float:
        squares = (fitted.residuals(values, y) / fitted.sample.unit) ** 2
        return float(squares.sum() if weights is None else squares @ weights)

    rss = sum(design.map_rows(squared_errors, design.layout.columns(terms)))
    rounding = 1e-12 * (
        1 + np.abs(fitted.slopes / fitted.sample.unit * fitted.means).sum() * math.sqrt(design.n)
    )
    if not math.isclose(math.sqrt(rss), math.sqrt(fitted.rss), rel_tol=1e-4, abs_tol=rounding):
        raise InputError("the data has been changed since this model was fitted; fit it again")


def _from_solution(solution: Solution, sigma: float, log_p: Floats) -> Estimates:
    factor, kept = solution.factor, solution.kept
    units = factor.lengths[kept]
    return Estimates(
        "squared",
        factor.sample,
        solution.rss,
        tuple(kept),
        factor.means[kept],
        slopes=solution.coefficients * (factor.lengths[-1] / units),
        root=solution.inverse * (sigma / units)[:, None],
        level=float(factor.means[-1]),
        level_error=sigma / math.sqrt(factor.weight) if factor.intercept else 0.0,
        sigma=sigma,
        member_log_p=log_p,
    )


def _estimate_by_loss(
    design: Design, terms: Sequence[int], loss: str, with_tests: bool
) -> Estimates:
    """The coefficients are those that reproduce the fitted predictor, by weighted least squares."""
    data = design.in_memory()
    values, places = data.columns.take(data.layout.columns(terms)), range(len(terms))
    pool = Pool(Dense(values.T), data.y, None, data.intercept)
    models = LossModels(pool, data.layout.narrowed(list(terms)), data.y, loss)
    fit = models.settled(places)
    first, second = fit.loss.derivatives(fit.predictor)
    weights = fit.loss.working_weights(fit.predictor) if loss == "logistic" else None
    solution = Solution(
        Factor.of(values, fit.predictor, weights, data.intercept), range(len(values))
    )
    sigma = (
        1.0
        if loss == "logistic"
        else float(
            lengths(first[None])[0] / math.sqrt(max(solution.df, 1)) / max(second.mean(), 1e-300)
        )
    )
    return replace(
        _from_solution(
            solution, sigma, models.members(fit.loss, places, places if with_tests else [])[2]
        ),
        loss=loss,
        sample=Factor.of(values[:0], data.y, None, data.intercept).sample,
        rss=models.rss(fit),
        deviance=2 * fit.total if loss == "logistic" else math.nan,
    )
