"""Other selections that do nearly as well."""

from typing import Any, Literal, Unpack

import numpy as np

from varsift.api.method import LossName, Method, run_details
from varsift.api.shared import Call, Shared, with_shared_help
from varsift.checks import check_choice, check_count, check_optional_count
from varsift.data.design import Design
from varsift.data.expansions import Expansion
from varsift.results.models import Entries, Models
from varsift.search.alternatives import branching, disjoint


@with_shared_help
def alternatives(
    data: Any,
    target: Any,
    *,
    method: Literal["disjoint", "branching"] = "disjoint",
    limit: int | None = None,
    depth: int = 1,
    alpha: float = 0.01,
    guard: bool = True,
    prune: bool = True,
    min_steps: int = 0,
    max_steps: int | None = None,
    pool: int | None = None,
    false_positives: float | None = None,
    expand: Expansion | list[Expansion] | None = None,
    loss: LossName = "squared",
    **options: Unpack[Shared],
) -> Models:
    """Select again and again, leaving out terms that were selected. It takes select's options too.

    Options:
        method: "disjoint" leaves out all that was selected; "branching", each member in turn.
        limit: the most models to return.
        depth: the levels of branching.
    """
    own: dict[str, Any] = {
        "method": check_choice("method", method, ("disjoint", "branching")),
        "limit": check_optional_count("limit", limit, least=1),
        "depth": check_count("depth", depth),
    }
    selection = Method.checked(
        alpha, guard, prune, min_steps, max_steps, pool, false_positives, expand, loss
    )
    call = Call.checked(alternatives, data, target, options).expanded(selection.expand, loss)

    def search(design: Design) -> Models:
        analysis, selector = selection.analysis(call, design, **own), selection.selector(design)
        runs = (
            disjoint(selector, limit) if method == "disjoint" else branching(selector, depth, limit)
        )
        sizes = np.array([design.dimensions - run.df for run in runs], np.int64)
        rss = np.array([run.rss for run in runs])
        entries = Entries(
            design.factor([]).sample,
            sizes,
            rss,
            lambda at: runs[at].terms,
            lambda at: run_details(runs[at]),
        )
        return Models(analysis, entries)

    return call.run(search)
