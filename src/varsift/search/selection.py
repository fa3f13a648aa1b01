"""Selection as a whole: the forward search, and then pruning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from varsift.arrays import Floats
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.forward.lookahead import Lookahead
from varsift.search.forward.loop import Rule, Run, forward
from varsift.search.forward.losses import LossFits, LossModels
from varsift.search.forward.pool import Pool
from varsift.search.forward.squares import SquaredFits
from varsift.search.layout import Layout
from varsift.search.moves import removals
from varsift.search.prune import prune
from varsift.search.valid import find_valid
from varsift.stats.pvalues import log_p_of_fall

MOST_BATCH_CELLS = 2**22


@dataclass
class Selector:
    """`competitors` is the pool's size before any run's own exclusions."""

    pool: Pool
    layout: Layout
    dimensions: int
    forced: list[int]
    excluded: list[int]
    competitors: int
    rule: Rule
    losses: LossModels | None = None

    @cached_property
    def lookahead(self) -> Lookahead | None:
        return Lookahead.if_worthwhile(self.pool)

    def start(self, excluded: Sequence[int] = ()) -> Run:
        return Run(self.competitors - len(excluded), self.forced[:], [*self.excluded, *excluded])

    def select_once(self) -> Run:
        """A single selection, which uses the pool up."""
        run = self.start()
        self.select([run], consume=True)
        return run

    def select(
        self, runs: list[Run], responses: Floats | None = None, consume: bool = False
    ) -> None:
        """Complete the runs. With `responses`, each has its own, standardised as the pool's is."""
        if self.losses is not None:
            for run in runs:
                fits = LossFits(self.losses, run)
                forward(fits, [run], self.rule)
                self._prune_by_loss(run, fits, self.losses)
            return
        batch = max(MOST_BATCH_CELLS // max(self.pool.width, 16 * self.pool.n), 1)
        for first in range(0, len(runs), batch):
            some = runs[first : first + batch]
            own = None if responses is None else responses[first : first + batch]
            lookahead = self.lookahead if responses is None else None
            forward(
                SquaredFits(
                    self.pool,
                    self.layout,
                    self.dimensions,
                    some,
                    lookahead=lookahead,
                    responses=own,
                    consume=consume,
                ),
                some,
                self.rule,
            )
        for place, run in enumerate(runs):
            if self.rule.prune and run.added and not self._is_plainly_valid(run):
                self._prune_by_squares(
                    run, self.pool.response if responses is None else responses[place]
                )

    def _is_plainly_valid(self, run: Run) -> bool:
        cutoff = self.rule.threshold.log_cutoff(run.pool - run.added + 1)
        return bool(run.member_log_p) and max(run.member_log_p) <= cutoff

    def _prune_by_squares(self, run: Run, response: Floats) -> None:
        terms = sorted(run.terms)
        layout, place = self.layout.narrowed(terms), {term: at for at, term in enumerate(terms)}
        factor = Factor.of_standardised(
            self.pool.take(self.layout.columns(terms))[0], response, self.dimensions
        )
        forced = [place[term] for term in self.forced]

        def members(present: Sequence[int], tested: Sequence[int]) -> tuple[float, Floats, Floats]:
            solution = Solution(factor, layout.columns(present))
            moves = removals(solution, layout, tested)
            return (
                solution.rss,
                moves.rss,
                log_p_of_fall(solution.rss, moves.change, solution.df, moves.widths),
            )

        def exhaustive(free: list[int]) -> list[int]:
            valid = find_valid(factor, layout, forced, free, self.rule.threshold, run.pool)
            return valid.members(0) if len(valid.masks) else []

        selected = [place[term] for term in run.terms[len(forced) :]]
        kept = set(
            prune(members, layout, forced, selected, self.rule.threshold, run.pool, exhaustive)
        )
        while leaving := layout.removable([*forced, *selected], [*forced, *kept]):
            _, rss, log_p = members([*forced, *selected], leaving)
            weakest = int(log_p.argmax())
            selected.remove(leaving[weakest])
            run.drop(terms[leaving[weakest]], float(rss[weakest]), float(log_p[weakest]))
        run.df = Solution(factor, layout.columns([*forced, *selected])).df
        run.member_log_p = members([*forced, *selected], selected)[2].tolist()

    def _prune_by_loss(self, run: Run, fits: LossFits, losses: LossModels) -> None:
        members, forced = partial(losses.members, fits.fit.loss), self.forced
        run.rss, run.df = losses.rss(fits.fit), fits.df
        if not self.rule.prune or not run.added:
            return
        kept = prune(
            members,
            self.layout,
            forced,
            run.terms[len(forced) :],
            self.rule.threshold,
            run.pool,
            None,
        )
        while leaving := self.layout.removable(run.terms, [*forced, *kept]):
            log_p = members(run.terms, leaving)[2]
            weakest = leaving[int(np.argmax(log_p))]
            rss = losses.rss(losses.settled([term for term in run.terms if term != weakest]))
            run.drop(weakest, rss, float(log_p.max()))
            run.df = losses.pool.n - len(losses.basis(run.terms))
