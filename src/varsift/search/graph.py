"""A selection for every column from all the others, many columns to each matrix product."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from varsift.arrays import Floats, Ints, spans, squared_lengths
from varsift.linalg import ZERO_RSS
from varsift.search.selection import Selector
from varsift.threads import current, parallel_map

NODES_PER_TASK, CELLS_PER_TASK = 768, 7 * 2**19
SCREEN_TILE = 512


class Edge(NamedTuple):
    node: int
    neighbour: int
    log_p: float  # for a single column
    competitors: int


def find_edges(selector: Selector, columns: Floats, nodes: Ints, repeat: bool) -> list[Edge]:
    """`columns` are the selector's own, standardised. A forced term is no node."""
    nodes = nodes[squared_lengths(columns)[nodes] > ZERO_RSS]
    if not selector.forced:
        nodes = nodes[_may_have_a_neighbour(columns[nodes], selector)]

    def search(part: slice) -> list[Edge]:
        edges, excluded = [], {node: [node] for node in nodes[part].tolist()}
        while excluded:
            runs = [selector.start(barred) for barred in excluded.values()]
            selector.select(runs, columns[list(excluded)])
            for node, run in zip(list(excluded), runs, strict=True):
                competitors = run.pool - run.added + 1
                edges += [
                    Edge(node, *member, competitors)
                    for member in zip(run.selected, run.member_log_p, strict=True)
                ]
                excluded[node] += run.selected
                if not (repeat and run.added):
                    del excluded[node]
        return edges

    share = math.ceil(len(nodes) / current().threads)
    tasks = spans(len(nodes), min(NODES_PER_TASK, share, max(CELLS_PER_TASK // len(columns), 16)))
    return sorted(
        edge for edges in parallel_map(search, tasks, "Finding neighbours") for edge in edges
    )


def _may_have_a_neighbour(columns: Floats, selector: Selector) -> Ints:
    """The columns whose greatest correlation could pass a first step. Single precision will do."""
    count, n = columns.shape
    cutoff = selector.rule.threshold.cutoff(selector.competitors - 1)
    needed = np.sqrt(special.betainccinv(0.5, (selector.dimensions - 1) / 2, cutoff))
    needed -= (n + 2) * np.finfo(np.float32).eps
    unit = (columns / np.sqrt(squared_lengths(columns))[:, None]).astype(np.float32)

    def scan(rows: slice) -> Ints:
        passing = np.zeros(count, dtype=bool)
        for others in spans(count, SCREEN_TILE, rows.start):
            correlations = unit[rows] @ unit[others].T
            if others == rows:
                np.fill_diagonal(correlations, 0.0)
            strong = np.flatnonzero(np.abs(correlations, out=correlations) >= needed)
            own, other = np.divmod(strong, correlations.shape[1])
            passing[rows][own] = passing[others][other] = True
        return np.flatnonzero(passing)

    found = parallel_map(scan, spans(count, SCREEN_TILE), "Correlating columns")
    return np.unique(np.concatenate([np.empty(0, np.int64), *found]))
