"""Minimising a loss over the span of some columns."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from varsift.arrays import Floats
from varsift.stats.losses import Huber, Logistic, Loss
from varsift.stats.pvalues import log_p_of_chi_square

MOST_ITERATIONS = 200
CONVERGED = 1e-13
SEPARATED_LOSS = 1e-3  # with separated classes there is no minimum, so stop at finite coefficients


@dataclass(frozen=True)
class LossFit:
    loss: Loss
    predictor: Floats
    total: float

    @property
    def separates(self) -> bool:
        return isinstance(self.loss, Logistic) and self.loss.separates(self.predictor)

    def log_p_of(self, larger: LossFit, width: int) -> float:
        """ln of the asymptotic chance that `width` noise columns do as well as `larger`."""
        first, second = self.loss.derivatives(self.predictor)
        # Without a very strong term no residual is inside Huber's corner, and the curvature is 0.
        curvature = max(second.sum(), larger.loss.derivatives(larger.predictor)[1].sum() / 2)
        spread = float(first @ first)
        statistic = 2 * (self.total - larger.total) * curvature / spread if spread else 0.0
        return log_p_of_chi_square(statistic, width)


def minimise(loss: Loss, basis: Floats, start: Floats) -> LossFit:
    """Newton's method from `start`, a predictor in the span of the orthonormal `basis`."""
    predictor, total = start, loss.total(start)
    for _ in range(MOST_ITERATIONS if len(basis) else 0):
        first, second = loss.derivatives(predictor)
        # A trace of the working weights keeps the matrix definite where the loss is flat.
        curvature = second + 1e-6 * loss.working_weights(predictor)
        gradient = basis @ first
        _, step, failed = lapack.dposv((basis * curvature) @ basis.T, gradient)
        promise = 0.0 if failed else gradient @ step
        direction, length = step @ basis, 1.0
        while promise > 0 and length > 1e-12:
            trial = predictor - length * direction
            if (lower := loss.total(trial)) <= total - 1e-4 * length * promise + 1e-15 * total:
                predictor, total = trial, lower
                break
            length /= 2
        else:
            break
        if promise < CONVERGED * (1 + total) or (
            isinstance(loss, Logistic) and total < SEPARATED_LOSS
        ):
            break
    return LossFit(loss, predictor, total)


def with_settled_scale(fit: LossFit, basis: Floats, df: int) -> LossFit:
    """Iterate Huber's scale with the fit. Other losses have no scale."""
    for _ in range(MOST_ITERATIONS):
        if not isinstance(fit.loss, Huber):
            break
        loss = fit.loss.rescaled(fit.predictor, max(df, 1))
        if loss.scale <= 1e-13 * np.abs(loss.y).max():
            break
        settled = math.isclose(loss.scale, fit.loss.scale, rel_tol=1e-6)
        fit = minimise(loss, basis, fit.predictor)
        if settled:
            break
    return fit
