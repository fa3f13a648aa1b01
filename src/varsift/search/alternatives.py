"""Other selections that do nearly as well, found by leaving terms out."""

from varsift.search.forward.loop import Run
from varsift.search.selection import Selector
from varsift.stats.criteria import as_tied


def disjoint(selector: Selector, limit: int | None) -> list[Run]:
    """Select, exclude what was selected, and repeat until nothing is."""
    found: list[Run] = []
    excluded: list[int] = []
    while len(found) != limit:
        run = selector.start(excluded)
        selector.select([run])
        if not run.added:
            break
        found.append(run)
        excluded += run.selected
    return found


def branching(selector: Selector, depth: int, limit: int | None) -> list[Run]:
    """From each selection, select again without each of its members. Distinct results, by RSS."""
    found: dict[frozenset[int], Run] = {}
    level: list[frozenset[int]] = [frozenset()]
    for _ in range(depth + 1):
        runs = [selector.start(sorted(excluded)) for excluded in level]
        selector.select(runs)
        for run in runs:
            if run.added:
                found.setdefault(frozenset(run.terms), run)
        level = list(
            dict.fromkeys(
                excluded | {member}
                for excluded, run in zip(level, runs, strict=True)
                for member in run.selected
            )
        )
    return sorted(found.values(), key=lambda run: (as_tied(run.rss), sorted(run.terms)))[:limit]
