"""Exact best subsets."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from varsift.api.shared import Call, Shared, fit_whole, with_shared_help
from varsift.checks import check_choice, check_count, check_optional_count, check_positive
from varsift.data.design import Design
from varsift.results.analysis import Analysis, Procedure
from varsift.results.subsets import Subsets
from varsift.search.subsets import check_size, search_subsets
from varsift.search.subsets.tree import Outcome
from varsift.stats.criteria import CRITERIA, Criterion
from varsift.views.formats import CRITERION_NAMES

MOST_KEPT = 100_000


@with_shared_help
def best_subsets(
    data: Any,
    target: Any,
    *,
    keep: int = 1,
    max_size: int | None = None,
    time_limit: float | None = None,
    criterion: Criterion | None = None,
    **options: Unpack[Shared],
) -> Subsets:
    """Find the models of least RSS at every size, and prove that none is better.

    Options:
        keep: the number of models to keep at each size, or in all with `criterion`.
        max_size: the most columns in a model. It is needed with more columns than rows.
        time_limit: seconds of search, after which, as after Ctrl-C, the best so far are returned.
        criterion: seek only the best by "cp", "aic", "aicc", "bic" or "adjusted_r2". Much faster.
    """
    settings: dict[str, Any] = {
        "keep": check_count("keep", keep, 1, MOST_KEPT),
        "max_size": check_optional_count("max_size", max_size),
        "time_limit": None if time_limit is None else check_positive("time_limit", time_limit),
        "criterion": None if criterion is None else check_choice("criterion", criterion, CRITERIA),
    }
    call = Call.checked(best_subsets, data, target, options)

    def search(design: Design) -> Subsets:
        check_size(design.layout, design.n, design.forced, max_size, time_limit)
        analysis = call.analysis(design, settings, whole=fit_whole(design))
        return Subsets(analysis, _search(analysis, **settings), partial(_chooser, analysis))

    return call.run(search)


def _search(analysis: Analysis, criterion: str | None, **settings: Any) -> Outcome:
    assert analysis.whole is not None
    design = analysis.design
    variance = analysis.maximal.require_variance() if criterion == "cp" else math.nan
    return search_subsets(
        analysis.whole,
        design.layout,
        design.forced,
        criterion=criterion,
        variance=variance,
        **settings,
    )


def _chooser(analysis: Analysis, criterion: str | None, size: int | None) -> Procedure:
    settings: dict[str, Any] = {**analysis.settings, "keep": 1, "criterion": criterion}
    if size is not None:
        settings["max_size"] = size

    def choose(design: Design) -> tuple[int, ...]:
        outcome = _search(replace(analysis, design=design, whole=fit_whole(design)), **settings)
        return outcome.subsets[-1].terms

    aim = f"by {CRITERION_NAMES[criterion]}" if criterion else f"of size {size}"
    return Procedure(choose, f"the best subset {aim}")
