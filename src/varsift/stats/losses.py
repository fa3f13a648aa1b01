"""Losses other than squares, each a function of the linear predictor."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from varsift.arrays import Floats

# E ψ(Z)² for a standard normal Z, with ψ clipped at 1.
HUBER_CONSISTENCY = 1 - 2 * math.exp(-0.5) / math.sqrt(2 * math.pi)


class Loss(Protocol):
    def total(self, predictor: Floats) -> float: ...

    def expected(self, predictor: Floats) -> Floats:
        """The fitted values, on the response's own scale."""

    def derivatives(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Each row's first and second derivative."""

    def working_weights(self, predictor: Floats) -> Floats:
        """A positive stand-in for the second derivative, for ranking columns."""


@dataclass(frozen=True)
class Logistic:
    """The negative log-likelihood of a response of zeros and ones."""

    y: Floats

    def total(self, predictor: Floats) -> float:
        wrong = (1 - 2 * self.y) * predictor
        return float((np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong)))).sum())

    def derivatives(self, predictor: Floats) -> tuple[Floats, Floats]:
        sign = 1 - 2 * self.y
        miss = special.expit(sign * predictor)
        return sign * miss, miss * (1 - miss)

    def working_weights(self, predictor: Floats) -> Floats:
        return np.maximum(self.derivatives(predictor)[1], 1e-10)

    def expected(self, predictor: Floats) -> Floats:
        return special.expit(predictor)

    def separates(self, predictor: Floats) -> bool:
        return bool(((2 * self.y - 1) * predictor > 0).all())


@dataclass(frozen=True)
class Huber:
    """Squares within one `scale` of the fit, and absolute values beyond."""

    y: Floats
    scale: float

    @classmethod
    def starting(cls, y: Floats) -> Huber:
        deviation = np.median(np.abs(y - np.median(y))) / special.ndtri(0.75)
        return cls(y, float(deviation or y.std(ddof=1) or np.abs(y).max() or 1.0))

    def total(self, predictor: Floats) -> float:
        distance = np.abs(self.y - predictor) / self.scale
        inner = np.minimum(distance, 1.0)
        return float(inner @ (distance - inner / 2))

    def derivatives(self, predictor: Floats) -> tuple[Floats, Floats]:
        scaled = (predictor - self.y) / self.scale
        return np.clip(scaled, -1, 1) / self.scale, (np.abs(scaled) <= 1) / self.scale**2

    def working_weights(self, predictor: Floats) -> Floats:
        return 1 / (self.scale * np.maximum(np.abs(self.y - predictor), self.scale))

    def expected(self, predictor: Floats) -> Floats:
        return predictor

    def rescaled(self, predictor: Floats, df: int) -> Huber:
        """One turn of the iteration that makes the scale consistent for Gaussian errors."""
        clipped = np.clip(self.y - predictor, -self.scale, self.scale)
        return Huber(self.y, math.sqrt(clipped @ clipped / (df * HUBER_CONSISTENCY)))
