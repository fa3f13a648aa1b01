"""What adding or removing each single term would do to a fit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.linalg.solution import Solution
from varsift.search.layout import Layout
from varsift.stats.pvalues import log_p_of_fall


class Moves(NamedTuple):
    """By term: the RSS after the move, the size of its change, and the change in rank."""

    terms: Ints
    rss: Floats
    change: Floats
    widths: Ints


class Step(NamedTuple):
    """One line of a search's trace. P-values are single-column ones, among `competitors`."""

    action: str
    term: int
    rss: float
    log_p: float
    competitors: int = 1
    guard_log_p: float | None = None


def additions(
    solution: Solution, layout: Layout, present: Sequence[int], candidates: Iterable[int]
) -> Moves:
    """The terms that may enter, raise the rank, and leave a residual degree of freedom."""
    barred = {*present, *layout.locked(present)}
    terms = np.array([term for term in candidates if term not in barred], dtype=np.int64)
    leads = terms if layout.starts is None else layout.starts[terms]
    rss, falls, independent = solution.additions(leads)
    widths = independent.astype(np.int64)
    for place in np.flatnonzero(np.isin(terms, layout.groups)) if layout.groups else ():
        larger = Solution(solution.factor, solution.kept + layout.columns([terms[place]]))
        explained = larger.triangle[solution.rank : -1, -1]
        rss[place], falls[place] = larger.rss, explained @ explained
        widths[place] = larger.rank - solution.rank
    useful = (widths > 0) & (widths < solution.df)
    return Moves(terms[useful], rss[useful], falls[useful], widths[useful])


def removals(solution: Solution, layout: Layout, terms: Sequence[int]) -> Moves:
    rises, widths = solution.removals([layout.columns([term]) for term in terms])
    return Moves(np.array(terms, np.int64), solution.rss + rises, rises, np.array(widths, np.int64))


def member_log_p(solution: Solution, layout: Layout, terms: Sequence[int]) -> Floats:
    """ln of each member's single-column P-value, which is that of its F test."""
    moves = removals(solution, layout, terms)
    return log_p_of_fall(solution.rss, moves.change, solution.df or np.nan, moves.widths)
