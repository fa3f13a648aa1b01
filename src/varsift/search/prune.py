"""Replacing a selection by its valid subset of least RSS, or of least loss."""

import heapq
from collections.abc import Callable, Sequence

from varsift.arrays import Floats
from varsift.search.layout import Layout
from varsift.stats.criteria import as_tied
from varsift.stats.thresholds import Threshold

MOST_MEMBERS = 24
MOST_TRIES = 200

# Takes terms and some to test. Gives the loss, and for each of those the loss without it and ln P.
type Members = Callable[[Sequence[int], Sequence[int]], tuple[float, Floats, Floats]]
type Exhaustive = Callable[[list[int]], list[int]]


def prune(
    members: Members,
    layout: Layout,
    forced: Sequence[int],
    selected: Sequence[int],
    threshold: Threshold,
    pool: int,
    exhaustive: Exhaustive | None,
) -> list[int]:
    """Subsets are tried in order of loss, so the first valid one is the best.

    It is usually near. When it is not, `exhaustive` finds it; without that, the weakest member
    goes and the search restarts.
    """

    def examine(terms: Sequence[int]) -> tuple[bool, list[int], Floats, Floats]:
        tested = layout.removable([*forced, *terms], forced)
        if not tested:
            return True, tested, *members(forced, tested)[1:]
        _, without, log_p = members([*forced, *terms], tested)
        return (
            bool(log_p.max() <= threshold.log_cutoff(pool - len(terms) + 1)),
            tested,
            without,
            log_p,
        )

    def best_first(start: tuple[int, ...]) -> list[int] | None:
        queue, seen = [(0.0, start)], {start}
        for _ in range(MOST_TRIES):
            terms = heapq.heappop(queue)[1]
            is_valid, tested, without, _ = examine(terms)
            if is_valid:
                return list(terms)
            for member, loss in zip(tested, without.tolist(), strict=True):
                if (smaller := tuple(term for term in terms if term != member)) not in seen:
                    seen.add(smaller)
                    heapq.heappush(queue, (as_tied(loss), smaller))
        return exhaustive(list(start)) if exhaustive else None

    terms = sorted(selected)
    while True:
        if len(terms) <= MOST_MEMBERS and (best := best_first(tuple(terms))) is not None:
            return best
        is_valid, tested, _, log_p = examine(terms)
        if is_valid:
            return terms
        terms.remove(max(zip(log_p.tolist(), tested, strict=True))[1])
