"""Fits by Huber's or the logistic loss, for the forward search and for pruning."""

import math
from collections.abc import Sequence

import numpy as np

from varsift.arrays import Floats, lengths
from varsift.linalg import ZERO_RSS
from varsift.linalg.basis import Bases
from varsift.linalg.loss_fit import LossFit, minimise, with_settled_scale
from varsift.search.forward.loop import EXACT_FIT, NO_DEGREES, SEPARATED, Offer, Run, Skipped, Test
from varsift.search.forward.pool import Pool
from varsift.search.forward.squares import SquaredFits
from varsift.search.layout import Layout
from varsift.stats.criteria import TIE
from varsift.stats.losses import Huber, Logistic, Loss

SHORTLIST = 16


class LossModels:
    """Fits of any set of terms, on an unweighted pool."""

    def __init__(self, pool: Pool, layout: Layout, y: Floats, kind: str) -> None:
        self.pool, self.layout, self.y, self.kind = pool, layout, y, kind
        self._columns: dict[int, Floats] = {}

    def basis(self, terms: Sequence[int], base: Floats | None = None) -> Floats:
        """Orthonormal vectors for the intercept and these terms, or for `base` and these terms."""
        pool = self.pool
        if base is None:
            base = np.empty((0, pool.n)) if pool.constant is None else pool.constant[None]
        if not terms:
            return base
        block = np.concatenate([self._take(term) for term in terms])
        for _ in range(2):
            block -= (block @ base.T) @ base
        directions = Bases(1, pool.n, pool.constant).extension(block[None]).directions[0]
        return np.concatenate([base, directions[directions.any(axis=1)]])

    def _take(self, term: int) -> Floats:
        if term not in self._columns:
            if len(self._columns) > 256:
                self._columns.clear()
            self._columns[term] = self.pool.take(self.layout.columns([term]))[0]
        return self._columns[term]

    def first_loss(self) -> Loss:
        return Logistic(self.y) if self.kind == "logistic" else Huber.starting(self.y)

    def fit(self, loss: Loss, basis: Floats) -> LossFit:
        start = (basis @ self.y) @ basis if isinstance(loss, Huber) else np.zeros(len(self.y))
        return minimise(loss, basis, start)

    def settled(self, terms: Sequence[int]) -> LossFit:
        """The fit of these terms, with a scale of its own."""
        basis = self.basis(terms)
        return with_settled_scale(
            self.fit(self.first_loss(), basis), basis, self.pool.n - len(basis)
        )

    def rss(self, fit: LossFit) -> float:
        """The squared errors of the fitted values, as a share of the response's squares."""
        errors, whole = lengths(np.array([self.y - fit.loss.expected(fit.predictor), self.y]))
        return float(errors / whole) ** 2 if whole else 0.0

    def members(
        self, loss: Loss, terms: Sequence[int], tested: Sequence[int]
    ) -> tuple[float, Floats, Floats]:
        """The least loss; and for each tested member, the loss without it and its log P."""
        basis = self.basis(terms)
        fit = self.fit(loss, basis)
        bases = [self.basis([term for term in terms if term != member]) for member in tested]
        fits = [self.fit(loss, smaller) for smaller in bases]
        log_p = [f.log_p_of(fit, len(basis) - len(b)) for f, b in zip(fits, bases, strict=True)]
        return fit.total, np.array([smaller.total for smaller in fits]), np.array(log_p)


class LossFits:
    """One run. A weighted scan of the score ranks the columns, and the best few are refitted."""

    def __init__(self, models: LossModels, run: Run) -> None:
        self.models, self.run = models, run
        self.basis = models.basis(run.terms)
        self.fit = models.fit(models.first_loss(), self.basis)
        if run.terms:
            self.fit = with_settled_scale(self.fit, self.basis, self.df)

    @property
    def df(self) -> int:
        return self.models.pool.n - len(self.basis)

    def endings(self) -> list[str | None]:
        if self.fit.separates:
            return [SEPARATED]
        is_exact = self.models.rss(self.fit) <= 100 * ZERO_RSS
        return [EXACT_FIT if is_exact else NO_DEGREES if self.df <= 1 else None]

    def best(self, skipped: Skipped) -> Sequence[Sequence[Offer | None]]:
        if not skipped[0]:
            self._scan()
        shortlist = self._scores.shortlist(0, skipped[0], SHORTLIST)
        ranked = sorted(shortlist, key=lambda offer: offer.log_p)
        offers = [offer for o in ranked[:SHORTLIST] if (offer := self._refit(o.term)).width]
        least = min((offer.log_p for offer in offers), default=0.0)
        tied = (offer for offer in offers if math.isclose(offer.log_p, least, rel_tol=100 * TIE))
        return [[min(tied, key=lambda offer: offer.term, default=None)]]

    def _scan(self) -> None:
        pool, loss, predictor = self.models.pool, self.fit.loss, self.fit.predictor
        weights = loss.working_weights(predictor)
        working_response = -loss.derivatives(predictor)[0] / weights
        intercept = pool.constant is not None
        weighted = Pool(pool.source, working_response, weights / weights.max(), intercept)
        self._scores = SquaredFits(
            weighted, self.models.layout, pool.n - intercept, [self.run], consume=True
        )
        self._offers: dict[int, Offer] = {}

    def _refit(self, term: int) -> Offer:
        if term not in self._offers:
            basis = self.models.basis([term], self.basis)
            fit = minimise(self.fit.loss, basis, self.fit.predictor)
            width = len(basis) - len(self.basis)
            log_p = self.fit.log_p_of(fit, width)
            self._offers[term] = Offer(
                term, width, self.df - width, self.models.rss(fit), log_p, fit
            )
        return self._offers[term]

    def guard_vectors(self, tests: list[Test]) -> tuple[Floats, Floats]:
        residual = -self.fit.loss.derivatives(self.fit.predictor)[0]
        residual /= np.abs(residual).max()
        added = self.models.basis([tests[0].offer.term], self.basis)[len(self.basis) :]
        return residual[None], (added @ residual)[None] @ added

    def advance(self, accepted: dict[int, Offer]) -> None:
        if not accepted:
            return
        self.basis = self.models.basis([accepted[0].term], self.basis)
        self.fit = with_settled_scale(accepted[0].fit, self.basis, self.df)
