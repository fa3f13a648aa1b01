"""Everything that a model knows without its data. This is what `save` writes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from varsift.data.design import Design, MemoryDesign
from varsift.data.encoding import Response
from varsift.data.request import Reading
from varsift.data.terms import Term
from varsift.results.analysis import Analysis, Setting
from varsift.results.estimates import Estimates, estimate
from varsift.search import moves
from varsift.stats.criteria import Maximal
from varsift.stats.pvalues import LOG_TEN, log_best_of


@dataclass(frozen=True)
class Step:
    """A term that was added, dropped, or skipped by the guard, and the RSS that went with that."""

    action: str
    term: str
    rss: float
    log10_p: float
    guard_log10_p: float | None = None


@dataclass(frozen=True)
class Record:
    """`runner_up` is the best term that stayed out. Saving fills in `maximal` and `press`."""

    method: str
    settings: Mapping[str, Setting]
    response: Response
    reading: Reading
    terms: tuple[Term, ...]
    included: tuple[str, ...]
    pool: int
    estimates: Estimates
    steps: tuple[Step, ...] = ()
    runner_up: Step | None = None
    stop_reason: str = ""
    matrix_width: int | None = None
    maximal: Maximal = field(default_factory=Maximal)
    press: float = math.nan


def make_record(
    analysis: Analysis,
    terms: Sequence[int],
    *,
    pool: int | None = None,
    steps: Sequence[moves.Step] = (),
    runner_up: moves.Step | None = None,
    stop_reason: str = "",
) -> Record:
    design = analysis.design
    estimates = estimate(design, terms, analysis.loss, analysis.factor)
    named = _name_steps(design, estimates, [*steps, *filter(None, [runner_up])])
    return Record(
        analysis.method,
        analysis.settings,
        design.response,
        design.reading,
        terms=tuple(design.catalog.term(term) for term in terms),
        included=design.names(design.forced),
        pool=analysis.competitors if pool is None else pool,
        estimates=estimates,
        steps=tuple(named[: len(steps)]),
        runner_up=named[-1] if runner_up else None,
        stop_reason=stop_reason,
        matrix_width=design.matrix_width if isinstance(design, MemoryDesign) else None,
    )


def _name_steps(design: Design, estimates: Estimates, steps: list[moves.Step]) -> list[Step]:
    if not steps:
        return []
    both = [[step.log_p for step in steps], [step.guard_log_p or 0.0 for step in steps]]
    log10_p, guarded = (
        log_best_of(both, [step.competitors for step in steps]) / LOG_TEN + 0.0
    ).tolist()
    unit = estimates.sample.unit
    return [
        Step(
            step.action,
            design.catalog.name(step.term),
            step.rss * unit * unit,
            own,
            None if step.guard_log_p is None else guard,
        )
        for step, own, guard in zip(steps, log10_p, guarded, strict=True)
    ]
