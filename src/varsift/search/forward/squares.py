"""Least-squares fits for the forward search."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Ints, spans, squared_lengths
from varsift.linalg import ZERO_RSS
from varsift.linalg.basis import Bases, Extension, Slots
from varsift.search.forward.lookahead import Lookahead
from varsift.search.forward.loop import EXACT_FIT, NO_DEGREES, Offer, Run, Skipped, Test
from varsift.search.forward.pool import KEPT_SHARE, Pool
from varsift.search.forward.screen import Screen
from varsift.search.layout import Layout
from varsift.stats.criteria import TIE
from varsift.stats.pvalues import log_p_of_fall

DOUBT = 1e-6  # screened gains closer than this are told apart exactly
NO_GAIN = 1e-14  # of the RSS
FEW_ROWS, FEW_COLUMNS = 200, 2**14
AFTER_A_SKIP = 4


class Trials(NamedTuple):
    """Terms of equal width, tried together. An offer's `fit` is these and its place in them."""

    extension: Extension
    moves: Floats
    residuals: Floats
    rss: Floats


class SquaredFits:
    """All runs have the same forced terms, and the pool's response or else `responses`."""

    def __init__(
        self,
        pool: Pool,
        layout: Layout,
        dimensions: int,
        runs: list[Run],
        *,
        lookahead: Lookahead | None = None,
        responses: Floats | None = None,
        consume: bool = False,
    ) -> None:
        self.pool, self.layout, self.runs, self.lookahead = pool, layout, runs, lookahead
        count = len(runs)
        if responses is None:
            self.residuals = pool.response[None].repeat(count, axis=0)
            cross = pool.cross[None] if consume else pool.cross[None].repeat(count, axis=0)
        else:
            self.residuals, cross = responses, pool.dot(responses)
        self.screen, self.bases = Screen(pool, cross, consume), Bases(count, pool.n, pool.constant)
        self.rss = squared_lengths(self.residuals)
        self.rss_when_scanned, self.df = self.rss.copy(), np.full(count, dimensions)
        self.moves = np.empty((count, 0))  # the response's coordinates in each basis
        self.columns: list[list[int]] = [[] for _ in runs]  # behind each basis vector; -1 for none
        if layout.groups:  # they are always tried exactly
            self.screen.norms[:, layout.columns(layout.groups)] = np.inf
        for slot, run in enumerate(runs):
            self.screen.norms[slot, layout.columns(run.excluded)] = np.inf
        self.screen.score()
        if forced := layout.columns(runs[0].terms):
            offers = self._try(slice(None), [0] * count, [forced] * count)
            self._add(offers, [forced] * count)

    def endings(self) -> list[str | None]:
        return [
            EXACT_FIT if rss <= ZERO_RSS else NO_DEGREES if df <= 1 else None
            for rss, df in zip(self.rss.tolist(), self.df.tolist(), strict=True)
        ]

    def best(self, skipped: Skipped) -> Sequence[Sequence[Offer | None]]:
        if self.layout.starts is not None or self.layout.parts or not self.pool.width:
            return [[self._best_exactly(*entry)] for entry in skipped.items()]
        if len(skipped) == 1 and self.df[0] <= FEW_ROWS and self.pool.width <= FEW_COLUMNS:
            [(slot, terms)] = skipped.items()
            if terms:
                return [self._next_few(slot, terms)]
        slots = slice(None) if len(skipped) == len(self.runs) else np.array(list(skipped))
        gains, rows = self.screen.gains[slots], np.arange(len(skipped))
        for row, terms in enumerate(skipped.values()):
            if terms:
                gains[row, terms] = 0.0
        winners = gains.argmax(axis=1)
        tops, gains[rows, winners] = gains[rows, winners], 0.0
        seconds = gains[rows, gains.argmax(axis=1)]  # quicker than max
        is_clear = np.maximum(seconds, NO_GAIN * self.rss[slots]) < tops * (1 - DOUBT)
        gains[rows, winners] = tops
        offers = self._try(slots, winners.tolist(), winners[:, None])
        return [
            [offer if clear and offer.width else self._best_exactly(*entry)]
            for entry, offer, clear in zip(skipped.items(), offers, is_clear.tolist(), strict=True)
        ]

    def _next_few(self, slot: int, skipped: list[int]) -> list[Offer | None]:
        """Skips come in runs, and on small data several tests cost as little as one."""
        pairs = pairwise(self.shortlist(slot, skipped, AFTER_A_SKIP + 1))
        untied = takewhile(lambda pair: pair[0].rss * (1 + TIE) < pair[1].rss, pairs)
        return [offer for offer, _ in untied] or [self._best_exactly(slot, skipped)]

    def _best_exactly(self, slot: int, skipped: list[int]) -> Offer | None:
        offers = self.shortlist(slot, skipped)
        if not offers:
            return None
        best = min(offers, key=lambda offer: (offer.log_p, offer.width, offer.rss))
        tied = (o for o in offers if o.width == best.width and o.rss <= best.rss * (1 + TIE))
        return min(tied, key=lambda offer: offer.term)

    def shortlist(self, slot: int, skipped: list[int], count: int = 1) -> list[Offer]:
        """Exact offers: every group, the `count` best single columns, and any that may tie."""
        layout, run = self.layout, self.runs[slot]
        waiting = [*skipped, *layout.locked(run.terms)]
        offers: list[Offer] = []
        while not offers and len(columns := self._contenders(slot, layout.columns(waiting), count)):
            for batch in self.pool.batches(columns):
                terms = [layout.term_of(column) for column in batch.tolist()]
                tried = self._try(slot, terms, batch[:, None])
                dependent = batch[[not offer.width for offer in tried]]
                self.screen.norms[slot, dependent], self.screen.gains[slot, dependent] = np.inf, 0.0
                offers = sorted(offers + [o for o in tried if o.width], key=lambda o: o.rss)
                offers = _drop_beaten(offers, count)
        by_width: dict[int, list[int]] = {}
        for term in sorted(
            set(layout.groups).difference(waiting, run.terms, run.excluded) if layout.groups else ()
        ):
            by_width.setdefault(layout.width(term), []).append(term)
        for terms in by_width.values():
            offers += self._try(slot, terms, [layout.columns([term]) for term in terms])
        return [offer for offer in offers if offer.width and offer.df >= 1]

    def _contenders(self, slot: int, barred: list[int], count: int) -> Ints:
        gains = self.screen.gains[slot]
        hidden, gains[barred] = gains[barred], 0.0
        least = gains.max(initial=0.0) if count == 1 else np.sort(gains)[-count:][0]
        negligible = NO_GAIN * self.rss[slot]
        columns = np.flatnonzero(gains > max(least * (1 - DOUBT), negligible))
        gains[barred] = hidden
        if len(columns):
            return columns
        alive = np.isfinite(self.screen.norms[slot])  # they all tie, at no gain
        alive[barred] = False
        return np.flatnonzero(alive)[:1]

    def _try(self, slots: Slots, terms: list[int], columns: Ints | list[list[int]]) -> list[Offer]:
        """Fit terms of one width exactly: all in one slot, or else one in each of several."""
        wanted = np.asarray(columns).ravel()
        block = (
            self.lookahead.take(wanted.tolist()) if self.lookahead else self.pool.take(wanted)[0]
        )
        extension = self.bases.extension(block.reshape(len(terms), -1, self.pool.n), slots)
        which = slice(slots, slots + 1) if isinstance(slots, int) else slots
        before = self.residuals[which, None]
        moves = before @ extension.directions.swapaxes(1, 2)
        residuals, moves = (before - moves @ extension.directions)[:, 0], moves[:, 0]
        rss = np.vecdot(residuals, residuals)
        rss[rss <= ZERO_RSS] = 0.0
        widths = extension.widths
        df = self.df[which] - widths
        log_p = log_p_of_fall(rss, np.vecdot(moves, moves), np.maximum(df, 1), widths)
        trials = Trials(extension, moves, residuals, rss)
        fits = [(trials, place) for place in range(len(terms))]
        numbers = widths.tolist(), df.tolist(), rss.tolist(), log_p.tolist()
        return list(map(Offer, terms, *numbers, fits, strict=True))

    def guard_vectors(self, tests: list[Test]) -> tuple[Floats, Floats]:
        trials = _gather([test.offer for test in tests], self.bases.size)
        residuals = self.residuals.take([test.slot for test in tests], axis=0)
        return residuals, (trials.moves[:, None] @ trials.extension.directions)[:, 0]

    def advance(self, accepted: dict[int, Offer]) -> None:
        if len(accepted) < len(self.runs):
            self._finish([slot for slot in range(len(self.runs)) if slot not in accepted])
            if not accepted:
                return
            slots = list(accepted)
            self.runs = [self.runs[s] for s in slots]
            self.columns = [self.columns[s] for s in slots]
            self.rss_when_scanned, self.moves = self.rss_when_scanned[slots], self.moves[slots]
            self.bases.keep(slots)
            self.screen.keep(slots)
            self.screen.gains = self.screen.gains[slots if self.lookahead else slice(0)]
        offers = list(accepted.values())
        self._add(offers, [self.layout.columns([offer.term]) for offer in offers])

    def _finish(self, slots: list[int]) -> None:
        """Give these runs their RSS and, if their members are single columns, those members' P."""
        runs, rss = [self.runs[slot] for slot in slots], self.rss[slots]
        for run, value, df in zip(runs, rss.tolist(), self.df[slots].tolist(), strict=True):
            run.rss, run.df = value, df
        if runs[0].added and self.layout.starts is None:
            recipes = self.bases.recipes(slots)[:, :, -runs[0].added :]
            coefficients = (self.moves[slots, None] @ recipes)[:, 0]
            rises = coefficients**2 / squared_lengths(recipes.swapaxes(1, 2))
            rises[rises <= ZERO_RSS] = 0.0
            log_p = log_p_of_fall(rss[:, None], rises, self.df[slots, None])
            for run, values in zip(runs, log_p.tolist(), strict=True):
                run.member_log_p = values

    def _add(self, offers: list[Offer], columns: list[list[int]]) -> None:
        trials = _gather(offers, self.bases.size)
        width = trials.moves.shape[1]
        self.bases.append(trials.extension)
        self.residuals, self.rss = trials.residuals, trials.rss
        self.moves = np.concatenate([self.moves, trials.moves], axis=1)
        self.df = np.array([offer.df for offer in offers])
        for slot, added in enumerate(columns):
            self.columns[slot] += added + [-1] * (width - len(added))
            self.screen.norms[slot, added] = np.inf
        for part in self._affordable(width):
            self.screen.update(self._products(trials.extension, part), trials.moves[:, part])

        stale = ((self.rss < KEPT_SHARE * self.rss_when_scanned) & (self.rss > 0)).nonzero()[0]
        if len(stale):
            self.screen.cross[stale] = self.pool.dot(self.residuals[stale])
            self.rss_when_scanned[stale] = self.rss[stale]
            self.screen.score()
        for slot, worn in self.screen.worn():
            self.screen.renew(slot, worn, self.bases.vectors(slot), self.residuals[slot])

    def _affordable(self, width: int) -> list[slice]:
        return spans(width, 2**24 // (len(self.runs) * self.pool.width))

    def _products(self, extension: Extension, part: slice) -> Floats:
        """Of the new directions with every column: (runs, directions, columns)."""
        directions, cache = extension.directions[:, part], self.lookahead
        if cache is None:
            self.screen.gains = np.empty((0, 0))  # with millions of columns, these are the memory
            return self.pool.dot(directions.reshape(-1, self.pool.n)).reshape(
                *directions.shape[:2], -1
            )
        products = []
        for slot, columns in enumerate(self.columns):
            real = [place for place, column in enumerate(columns) if column >= 0]
            used = [columns[place] for place in real]
            if cache.lacks(used):
                cache.fetch(
                    used, self.screen.gains[slot], self.bases.vectors(slot), self.residuals[slot]
                )
            cached = cache.products(used, extension.recipes[slot, part][:, real])
            products.append(self.pool.dot(directions[slot]) if cached is None else cached)
        return products[0][None] if len(products) == 1 else np.array(products)


def _drop_beaten(offers: list[Offer], count: int) -> list[Offer]:
    """Of offers in order of RSS, the first `count` and the earliest that ties with the best."""
    tied = [offer for offer in offers[count:] if offer.rss <= offers[0].rss * (1 + TIE)]
    return offers[:count] + sorted(tied, key=lambda offer: offer.term)[:1]


def _gather(offers: list[Offer], size: int) -> Trials:
    """The offers' trials as one stack, with the narrower terms padded by zero vectors."""
    first = offers[0].fit[0]
    if all(offer.fit[0] is first for offer in offers):
        places = [offer.fit[1] for offer in offers]
        if places == list(range(len(first.rss))):
            return first
        extension = Extension(*(part[places] for part in first.extension))
        return Trials(extension, *(part[places] for part in first[1:]))
    count, rows = len(offers), first.residuals.shape[1]
    width = max(offer.fit[0].moves.shape[1] for offer in offers)
    directions, recipes = np.zeros((count, width, rows)), np.zeros((count, width, size + width))
    moves, residuals = np.zeros((count, width)), np.empty((count, rows))
    for slot, (trials, place) in enumerate(offer.fit for offer in offers):
        own = trials.moves.shape[1]
        directions[slot, :own] = trials.extension.directions[place]
        moves[slot, :own] = trials.moves[place]
        recipes[slot, :own, : size + own] = trials.extension.recipes[place]
        residuals[slot] = trials.residuals[place]
    rss = np.array([offer.rss for offer in offers])
    return Trials(Extension(directions, recipes), moves, residuals, rss)
