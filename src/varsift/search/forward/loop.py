"""The forward search. Several runs advance in step, so that they share each matrix product."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from varsift.arrays import Floats
from varsift.search.moves import Step
from varsift.stats.guard import PASSED, guard_log_p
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

    @property
    def competitors(self) -> int:
        return max(self.pool - self.added, 1)

    def step(self, action: str, offer: Offer, guard_log_p: float | None = None) -> Step:
        return Step(action, offer.term, offer.rss, offer.log_p, self.competitors, guard_log_p)

    def add(self, offer: Offer) -> None:
        self.steps.append(self.step("add", offer))
        self.terms.append(offer.term)
        self.added += 1

    def stop_at(self, offer: Offer | None, has_skipped: bool) -> None:
        """End on an offer that does no better than noise, or on the lack of one."""
        self.runner_up = self.step("reject", offer) if offer else None
        ending = NO_BETTER_THAN_NOISE if offer else NO_CANDIDATES
        self.stop_reason = GUARDED if has_skipped else ending

    def drop(self, term: int, rss: float, log_p: float) -> None:
        self.steps.append(Step("drop", term, rss, log_p, self.pool - self.added + 1))
        self.terms.remove(term)
        self.added, self.rss = self.added - 1, rss


class Test(NamedTuple):
    """An offer that beats Gaussian noise, with the single-column P-value that it had to reach."""

    slot: int
    run: Run
    offer: Offer
    cutoff: float


type Skipped = dict[int, list[int]]  # by slot, the terms that the guard has kept out in this step


class Fits(Protocol):
    """The current fits of the runs that are still going, each in a numbered slot."""

    def endings(self) -> list[str | None]:
        """For each slot, why it can go no further, if that is so."""

    def best(self, skipped: Skipped) -> Sequence[Sequence[Offer | None]]:
        """For each of these slots, the best of its other terms, and perhaps the next few."""

    def guard_vectors(self, tests: list[Test]) -> tuple[Floats, Floats]:
        """The residuals, and their projections on what the terms add."""

    def advance(self, accepted: dict[int, Offer]) -> None:
        """Add these terms. The runs that get none are finished, and the other slots renumbered."""


type Guard = Callable[[Fits, list[Test]], list[float]]


@dataclass(frozen=True)
class RowGuard:
    intercept: bool = True
    is_shown: bool = True

    def __call__(self, fits: Fits, tests: list[Test]) -> list[float]:
        sizes = [(test.offer.df, test.offer.width, test.cutoff) for test in tests]
        log_p = guard_log_p(*fits.guard_vectors(tests), sizes, self.intercept, self.is_shown)
        return log_p.tolist()


@dataclass(frozen=True)
class Rule:
    threshold: Threshold
    guard: Guard | None
    min_steps: int = 0
    max_steps: int | None = None
    prune: bool = True


def forward(fits: Fits, runs: list[Run], rule: Rule) -> None:
    """Take each run as far as the rule allows."""
    while runs:
        for run, ending in zip(runs, fits.endings(), strict=True):
            run.stop_reason = ending or (STEP_LIMIT if run.added == rule.max_steps else "")
        accepted = _take_step(fits, runs, rule)
        report(f"Selecting: step {runs[0].added}")
        fits.advance(accepted)
        runs = [runs[slot] for slot in accepted]


def _take_step(fits: Fits, runs: list[Run], rule: Rule) -> dict[int, Offer]:
    """For each run, record and return the term that enters, or record why it stops."""
    skipped: Skipped = {slot: [] for slot, run in enumerate(runs) if not run.stop_reason}
    accepted = {}
    while skipped:  # a slot leaves it once its step is settled
        tests, rejected = _against_noise(fits, runs, skipped, rule)
        verdicts = [PASSED] * len(tests)
        if tests and rule.guard and tests[0].run.added >= rule.min_steps:
            verdicts = rule.guard(fits, tests)
        for (slot, run, offer, _), log_p in zip(tests, verdicts, strict=True):
            if slot not in skipped:
                continue
            if log_p == PASSED:
                run.add(offer)
                accepted[slot] = offer
                del skipped[slot]
                continue
            run.steps.append(run.step("skip", offer, log_p))
            skipped[slot].append(offer.term)
            if len(skipped[slot]) == MOST_SKIPS:
                run.stop_reason = f"the guard kept out the {MOST_SKIPS} best remaining terms"
                del skipped[slot]
        for slot in rejected.keys() & skipped.keys():
            runs[slot].stop_at(rejected[slot], has_skipped=bool(skipped[slot]))
            del skipped[slot]
    return dict(sorted(accepted.items()))


def _against_noise(
    fits: Fits, runs: list[Run], skipped: Skipped, rule: Rule
) -> tuple[list[Test], dict[int, Offer | None]]:
    """The offers that beat Gaussian noise and, by slot, the first that does not."""
    tests, rejected = [], {}
    for slot, offers in zip(skipped, fits.best(skipped), strict=True):
        run = runs[slot]
        cutoff = rule.threshold.cutoff(run.competitors)
        for offer in offers:
            if not (offer and (run.added < rule.min_steps or offer.log_p <= math.log(cutoff))):
                rejected[slot] = offer
                break
            tests.append(Test(slot, run, offer, cutoff))
    return tests, rejected
