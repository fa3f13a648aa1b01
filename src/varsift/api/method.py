"""The options that select and alternatives share, and the search that they call for."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from varsift.api.shared import Call
from varsift.checks import (
    check_choice,
    check_count,
    check_flag,
    check_fraction,
    check_optional_count,
    check_positive,
)
from varsift.columns.dense import Dense
from varsift.data.design import Design, MemoryDesign
from varsift.data.expansions import Expansion
from varsift.errors import InputError
from varsift.results.analysis import Analysis, Setting
from varsift.search.forward.loop import Guard, RowGuard, Rule, Run
from varsift.search.forward.losses import LossModels
from varsift.search.forward.pool import Pool
from varsift.search.forward.reduced_guard import ReducedGuard
from varsift.search.selection import Selector
from varsift.stats.thresholds import Threshold, rate_for

LossName = Literal["squared", "huber", "logistic"]
MOST_FALSE_POSITIVES = 200
MOST_REDUCED_COLUMNS = 2000
FEW_COLUMNS = 64
MANY_ROWS, MANY_ROWS_FOR_FEW_COLUMNS, MANY_ROWS_FOR_FACTORS = 2_000_000, 50_000, 5000


def run_details(run: Run) -> dict[str, Any]:
    return {
        "pool": run.pool,
        "steps": run.steps,
        "runner_up": run.runner_up,
        "stop_reason": run.stop_reason,
    }


@dataclass(frozen=True)
class Method:
    """The checked options of a selection."""

    rule: Rule
    pool: int | None
    false_positives: float | None
    expand: tuple[Expansion, ...]
    loss: str

    @classmethod
    def checked(
        cls,
        alpha: Any,
        guard: Any,
        prune: Any,
        min_steps: Any,
        max_steps: Any,
        pool: Any,
        false_positives: Any,
        expand: Any,
        loss: Any,
    ) -> Method:
        rule = Rule(
            Threshold(check_fraction("alpha", alpha)),
            RowGuard() if check_flag("guard", guard) else None,
            check_count("min_steps", min_steps),
            check_optional_count("max_steps", max_steps),
            check_flag("prune", prune),
        )
        if rule.min_steps > (math.inf if rule.max_steps is None else rule.max_steps):
            raise InputError(f"min_steps is {min_steps}, which is more than max_steps, {max_steps}")
        if false_positives is not None:
            false_positives = check_positive(
                "false_positives", false_positives, below=MOST_FALSE_POSITIVES
            )
            if alpha != 0.01:
                raise InputError("give alpha or false_positives, not both")
        if not isinstance(expand, list | tuple):
            expand = () if expand is None else (expand,)
        if not all(isinstance(expansion, Expansion) for expansion in expand):
            raise InputError(
                "expand must be Products(d), Lags(n), Waves(m) or Bumps(), or a list of them"
            )
        return cls(
            rule,
            pool,
            false_positives,
            tuple(expand),
            check_choice("loss", loss, ("squared", "huber", "logistic")),
        )

    def analysis(self, call: Call, design: Design, **more: Setting) -> Analysis:
        rule = self.rule
        settings: dict[str, Setting] = {"alpha": rule.threshold.alpha}
        if self.false_positives is not None:
            settings = {"false_positives": self.false_positives}
        settings |= {
            "guard": rule.guard is not None,
            "prune": rule.prune,
            "min_steps": rule.min_steps,
            "max_steps": rule.max_steps,
            "loss": self.loss,
            "expand": ", ".join(map(repr, self.expand)) or None,
        }
        return call.analysis(design, settings | more, pool=self.pool)

    def selector(self, design: Design) -> Selector:
        rule, competitors, losses = self.rule, self.pool or design.pool, None
        if self.false_positives is not None and competitors:
            df = design.dimensions - len(design.layout.columns(design.forced))
            rule = replace(
                rule, threshold=Threshold(rate=rate_for(self.false_positives, df, competitors))
            )
        if isinstance(design, MemoryDesign) and not (
            self.loss == "squared" and _is_better_reduced(design)
        ):
            pool = Pool(design.columns, design.y, design.weights, design.intercept)
            guard: Guard = RowGuard(design.intercept)
            if self.loss != "squared":
                losses = LossModels(pool, design.layout, design.y, self.loss)
        else:
            factor, extremes = design.reduction
            pool = Pool(
                Dense(factor.root[:-1].T), factor.root[-1], None, intercept=False, prescaled=True
            )
            guard = ReducedGuard(factor, extremes, design.layout, design.map_rows)
        return Selector(
            pool,
            design.layout,
            design.dimensions,
            design.forced,
            design.excluded,
            competitors,
            replace(rule, guard=guard) if rule.guard else rule,
            losses,
        )


def _is_better_reduced(design: Design) -> bool:
    """With very many rows, or factors to try at each step, the search is cheaper on the factor."""
    columns = design.layout.size
    many_rows = MANY_ROWS_FOR_FEW_COLUMNS if columns <= FEW_COLUMNS else MANY_ROWS
    if design.layout.groups:
        many_rows = MANY_ROWS_FOR_FACTORS
    return design.n >= max(many_rows, 4 * columns) and columns <= MOST_REDUCED_COLUMNS
