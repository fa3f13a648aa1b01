"""The graph of which columns select which."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from varsift.api.shared import Call, Shared, with_shared_help
from varsift.checks import check_flag, check_fraction
from varsift.columns.dense import Dense
from varsift.data.design import Design
from varsift.errors import InputError
from varsift.results.graph import Graph
from varsift.search.forward.loop import RowGuard, Rule
from varsift.search.forward.pool import Pool
from varsift.search.graph import find_edges
from varsift.search.layout import Layout
from varsift.search.selection import Selector
from varsift.stats.thresholds import Threshold

MOST_CELLS = 2**29


@with_shared_help
def graph(
    data: Any,
    *,
    alpha: float = 0.01,
    guard: bool = True,
    repeat: bool = False,
    **options: Unpack[Shared],
) -> Graph:
    """Select for each column from all the others. Included columns are only adjusted for.

    Options:
        alpha: the chance of any false edge in the whole graph.
        guard: also ask that a neighbour beat its own values in random order.
        repeat: at each node, leave out the neighbours that were found and select again.
    """

    settings = {
        "alpha": check_fraction("alpha", alpha),
        "guard": check_flag("guard", guard),
        "repeat": check_flag("repeat", repeat),
    }
    call = Call.checked(graph, data, None, options)

    def search(given: Design) -> Graph:
        design, layout = given.in_memory(), given.layout
        if design.n * layout.size > MOST_CELLS:
            raise InputError(
                f"a graph's data may have {MOST_CELLS:,} cells, "
                f"and this has {design.n * layout.size:,}"
            )
        factors = [term for term in layout.groups if term not in design.forced]
        nodes = np.setdiff1d(np.arange(layout.count), [*design.forced, *factors]).astype(np.int64)
        if len(nodes) < 2:
            raise InputError("a graph needs at least two columns of numbers")
        reasons = dict.fromkeys(
            design.names(factors), "more than two levels, so it can't be a node"
        )
        design = replace(
            design,
            reading=replace(design.reading, set_aside={**design.reading.set_aside, **reasons}),
        )

        raw = Pool(design.columns, design.y, design.weights, design.intercept)
        wanted = np.array(layout.columns([*nodes.tolist(), *design.forced]))
        columns = np.concatenate([raw.take(batch)[0] for batch in raw.batches(wanted)])
        pool = Pool(Dense(columns.T), design.y, None, intercept=False, prescaled=True)
        verdict_only = RowGuard(design.intercept, is_shown=False) if guard else None
        per_node = Rule(Threshold(alpha / len(nodes)), verdict_only)
        covariates = list(range(len(nodes), len(columns)))
        selector = Selector(
            pool, Layout(len(columns)), design.dimensions, covariates, [], len(nodes), per_node
        )
        terms = nodes.tolist()
        edges = [
            edge._replace(node=terms[edge.node], neighbour=terms[edge.neighbour])
            for edge in find_edges(selector, columns, np.arange(len(nodes)), repeat)
        ]
        return Graph(call.analysis(design, settings), terms, edges)

    return call.run(search)
