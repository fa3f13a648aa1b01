"""When a term counts as better than noise."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Threshold:
    """Either a level `alpha` for the best-of-many P-value, or a `rate` of noise columns."""

    alpha: float = 0.01
    rate: float | None = None

    def cutoff(self, competitors: int) -> float:
        """The largest single-column P-value that passes among so many competitors."""
        competitors = max(competitors, 1)
        if self.rate is not None:
            return min(self.rate / competitors, 1 - 1e-12)
        return -math.expm1(math.log1p(-self.alpha) / competitors)

    def log_cutoff(self, competitors: int) -> float:
        return math.log(self.cutoff(competitors))


@lru_cache(maxsize=64)
def rate_for(false_positives: float, df: int, competitors: int) -> float:
    """The rate at which a search of pure noise admits about `false_positives` columns.

    It is lower than that number, most of all with few rows, because each step reshuffles the
    other columns' P-values and so gives them a fresh chance.
    """
    low, high = 0.0, false_positives
    if _expected_admissions(high, df, competitors) <= false_positives:
        return high
    for _ in range(12):
        rate = (low + high) / 2
        too_many = _expected_admissions(rate, df, competitors) > false_positives
        low, high = (low, rate) if too_many else (rate, high)
    return low


def _expected_admissions(rate: float, df: int, competitors: int) -> float:
    """The number of columns past the threshold is a Markov chain; the search ends when it is 0.

    A step takes one of them. The others stay if their correlation with the new residual is still
    past the threshold, and newcomers arrive so as to keep the expected number at `rate`.
    """
    p = min(rate / competitors, 0.999)
    explained = special.betainccinv(0.5, max(df - rate / 2, 1) / 2, p)
    persistence = math.sqrt(1 - explained)
    slope = math.sqrt((1 - persistence) / (1 + persistence))
    leaves = 4 * special.owens_t(-special.ndtri(p / 2), slope) / p

    counts = np.arange(int(rate + 8 * math.sqrt(rate)) + 10)
    others, stayers = counts[:-1, None], counts[None, :]
    stay = special.comb(others, stayers) * (1 - leaves) ** stayers
    stay *= leaves ** np.maximum(others - stayers, 0)
    arrive = np.triu(_poisson(np.abs(stayers - counts[:, None]), rate * leaves))
    moves = (stay @ arrive)[:, 1:]
    steps_from = np.linalg.solve(np.eye(len(moves)) - moves * (1 - 1e-9), np.ones(len(moves)))
    return float(_poisson(counts[1:], rate) @ steps_from)


def _poisson(counts: np.ndarray, mean: float) -> np.ndarray:
    return np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1))
