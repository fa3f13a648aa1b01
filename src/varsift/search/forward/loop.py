"""The forward search. Several runs advance in step, so that they share each matrix product."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from varsift.arrays import Floats
from varsift.search.moves import Step
from varsift.stats.guard import guard_log_p
from varsift.stats.thresholds import Threshold
from varsift.threads import report

MOST_SKIPS = 20

NO_BETTER_THAN_NOISE = "the best remaining term does no better than noise"
GUARDED = "the guard kept out every remaining term that beats Gaussian noise"
STEP_LIMIT = "max_steps was reached"
EXACT_FIT = "the fit is exact"
SEPARATED = "the selected terms separate the classes"
NO_CANDIDATES = "no remaining term adds anything"
NO_DEGREES = "only one degree of freedom is left"


class Offer(NamedTuple):
    """A term that could enter. `fit` is whatever its source needs in order to add it."""

    term: int
    width: int
    df: int
    rss: float
    log_p: float
    fit: Any


@dataclass
class Run:
    """`pool` counts the terms that compete; `terms` starts with those that are forced in."""

    pool: int
    terms: list[int]
    excluded: Sequence[int] = ()
    steps: list[Step] = field(default_factory=list)
    added: int = 0
    stop_reason: str = ""
    runner_up: Step | None = None
    rss: float = math.nan
    df: int = 0
    member_log_p: list[float] = field(default_factory=list)  # of `selected`, where it comes cheaply

    @property
    def selected(self) -> list[int]:
        return self.terms[len(self.terms) - self.added :]

    def drop(self, term: int, rss: float, log_p: float) -> None:
        self.steps.append(Step("drop", term, rss, log_p, self.pool - self.added + 1))
        self.terms.remove(term)
        self.added, self.rss = self.added - 1, rss


class Fits(Protocol):
    """The current fits of the runs that are still going, each in a numbered slot."""

    def endings(self) -> list[str | None]:
        """For each slot, why it can go no further, if that is so."""

    def best(self) -> Sequence[Offer | None]: ...

    def next_best(self, slot: int, skipped: list[int]) -> Offer | None: ...

    def guard_vectors(self, slot: int, offer: Offer) -> tuple[Floats, Floats]:
        """The residual, and its projection on what the term adds."""

    def advance(self, accepted: dict[int, Offer]) -> None:
        """Add these terms. The runs that get none are finished, and the other slots renumbered."""


Guard = Callable[[Fits, int, Run, Offer, float], float]


def guard_on_rows(fits: Fits, slot: int, run: Run, offer: Offer, enough: float) -> float:
    return guard_log_p(*fits.guard_vectors(slot, offer), offer.df, offer.width, enough)


@dataclass(frozen=True)
class Rule:
    threshold: Threshold
    guard: Guard | None = guard_on_rows
    min_steps: int = 0
    max_steps: int | None = None
    prune: bool = True


def forward(fits: Fits, runs: list[Run], rule: Rule) -> None:
    """Take each run as far as the rule allows."""
    while runs:
        for run, ending in zip(runs, fits.endings(), strict=True):
            run.stop_reason = ending or (STEP_LIMIT if run.added == rule.max_steps else "")
        accepted = {}
        if not all(run.stop_reason for run in runs):
            for slot, (run, offer) in enumerate(zip(runs, fits.best(), strict=True)):
                if not run.stop_reason and (offer := _decide(fits, slot, run, offer, rule)):
                    accepted[slot] = offer
        report(f"Selecting: step {runs[0].added}")
        fits.advance(accepted)
        runs = [runs[slot] for slot in accepted]


def _decide(fits: Fits, slot: int, run: Run, offer: Offer | None, rule: Rule) -> Offer | None:
    """Record and return the term that enters, or record why the run stops."""
    competitors = max(run.pool - run.added, 1)
    cutoff, skipped = rule.threshold.log_cutoff(competitors), []
    while offer is not None:
        step = Step("add", offer.term, offer.rss, offer.log_p, competitors)
        is_forced = run.added < rule.min_steps
        if not is_forced and offer.log_p > cutoff:
            run.runner_up = step
            break
        if (
            is_forced
            or not rule.guard
            or (log_p := rule.guard(fits, slot, run, offer, cutoff)) <= cutoff
        ):
            run.steps.append(step)
            run.terms.append(offer.term)
            run.added += 1
            return offer
        run.steps.append(step._replace(action="skip", guard_log_p=log_p))
        skipped.append(offer.term)
        if len(skipped) == MOST_SKIPS:
            run.stop_reason = f"the guard kept out the {MOST_SKIPS} best remaining terms"
            return None
        offer = fits.next_best(slot, skipped)
    run.stop_reason = GUARDED if skipped else NO_BETTER_THAN_NOISE if offer else NO_CANDIDATES
    return None
