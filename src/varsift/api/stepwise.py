"""Classic stepwise regression."""

import math
from dataclasses import replace
from typing import Any, Literal, Unpack

from varsift.api.shared import Call, Shared, fit_whole, with_shared_help
from varsift.checks import check_choice, check_fraction
from varsift.data.design import Design
from varsift.errors import InputError
from varsift.results.analysis import Analysis, Procedure, Setting
from varsift.results.model import Model, Origin
from varsift.results.record import make_record
from varsift.search.stepwise import Stepwise
from varsift.stats.criteria import CRITERIA, Criterion
from varsift.views.formats import CRITERION_NAMES


@with_shared_help
def stepwise(
    data: Any,
    target: Any,
    *,
    criterion: Criterion | Literal["p"] = "bic",
    direction: Literal["both", "forward", "backward"] = "both",
    enter: float = 0.05,
    remove: float = 0.1,
    **options: Unpack[Shared],
) -> Model:
    """Make the best single move until none helps, as R's `step` does.

    Options:
        criterion: "cp", "aic", "aicc", "bic", "adjusted_r2", or "p" for F tests.
        direction: "both" and "forward" start with no terms, and "backward" with all.
        enter: with criterion "p", a term enters below this P-value.
        remove: with criterion "p", a term leaves above this P-value.
    """
    settings: dict[str, Setting] = {
        "criterion": check_choice("criterion", criterion, (*CRITERIA, "p")),
        "direction": check_choice("direction", direction, ("both", "forward", "backward")),
    }
    levels = {"enter": check_fraction("enter", enter), "remove": check_fraction("remove", remove)}
    if criterion == "p":
        settings |= levels
    call = Call.checked(stepwise, data, target, options)

    def walk(analysis: Analysis) -> tuple[Stepwise, str]:
        design, whole = analysis.design, analysis.whole
        assert whole is not None
        if direction == "backward" and not whole.df:
            raise InputError(
                f"too few rows: with {design.n:,}, the model of all {design.layout.size:,} "
                "columns has no residual; use direction='forward'"
            )
        search = Stepwise(whole.factor, design.layout, design.forced, direction)
        if criterion == "p":
            return search, search.by_tests(**levels)
        return search, search.by_criterion(
            criterion, analysis.maximal.require_variance() if criterion == "cp" else math.nan
        )

    def search(design: Design) -> Model:
        analysis = call.analysis(design, settings, whole=fit_whole(design))
        found, reason = walk(analysis)
        terms = sorted(found.terms)
        again = Procedure(
            lambda other: walk(replace(analysis, design=other, whole=fit_whole(other)))[0].terms,
            f"stepwise selection by {CRITERION_NAMES[criterion]}",
        )
        return Model(
            make_record(analysis, terms, steps=found.steps, stop_reason=reason),
            Origin(analysis, terms, again),
        )

    return call.run(search)
