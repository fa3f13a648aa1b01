"""The exact search for the best subsets of whole terms."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from varsift.errors import InputError
from varsift.linalg.solution import Solution
from varsift.search.layout import Layout
from varsift.search.subsets.contest import Contest
from varsift.search.subsets.frames import MOST_COLUMNS
from varsift.search.subsets.tree import Outcome, Tree

MOST_TERMS_WITHOUT_MAX_SIZE = 25
MOST_PAIRED_COLUMNS = 20_000
MOST_ENUMERATED_MODELS = 1e12
MOST_LEVEL_CELLS = 5e8


def search_subsets(
    whole: Solution,
    layout: Layout,
    forced: Sequence[int],
    *,
    keep: int,
    max_size: int | None,
    criterion: str | None,
    variance: float,
    time_limit: float | None,
) -> Outcome:
    """`whole` is the fit of every column; `variance` matters only to the criterion Cp."""
    factor = whole.factor
    base = Solution(factor, layout.columns(forced)).rank if forced else 0
    most = min(whole.rank, factor.dimensions - 1, math.inf if max_size is None else max_size)
    if base > most:
        limit = f"max_size is {max_size}" if most == max_size else f"there are {factor.n} rows"
        raise InputError(f"the included terms have {base} columns, but {limit}")
    if whole.df == 0:
        _check_enumeration(layout, factor.n, forced, max_size, time_limit)
    sizes = np.arange(int(most) + 1)
    ranking = factor.sample.ranking(criterion, sizes, variance) if criterion else None
    return Tree(
        Contest(whole, layout, forced, int(most), keep, ranking), whole, time_limit
    ).search()


def check_size(
    layout: Layout, n: int, forced: Sequence[int], max_size: int | None, time_limit: float | None
) -> None:
    """The refusals that need no factor, and so can come at once."""
    if layout.size - len(layout.columns(forced)) > MOST_COLUMNS:
        _check_enumeration(layout, n, forced, max_size, time_limit)


def _check_enumeration(
    layout: Layout, n: int, forced: Sequence[int], max_size: int | None, time_limit: float | None
) -> None:
    """Refuse at once where nothing can be pruned and there are too many models to try."""
    columns, free = layout.size, layout.count - len(forced)
    room = max(
        min(columns, n - 1, columns if max_size is None else max_size)
        - len(layout.columns(forced)),
        0,
    )
    situation = f"with {columns:,} columns and {n:,} rows every model must be tried"
    if max_size is None and (free > MOST_TERMS_WITHOUT_MAX_SIZE or columns > MOST_COLUMNS):
        raise InputError(f"{situation}; give max_size (2 or 3 is quick), or use select")
    if room > 1 and (columns > MOST_PAIRED_COLUMNS or (room - 1) * columns**2 > MOST_LEVEL_CELLS):
        raise InputError(
            f"{situation}, and their products won't fit in memory; lower max_size, or use select"
        )
    if time_limit is None and not layout.parts:
        widths = Counter(layout.width(term) for term in range(layout.count) if term not in forced)
        counts = np.ones(1)
        for width, number in widths.items():
            ways = np.zeros(room + 1)
            ways[::width] = [min(math.comb(number, k), 1e100) for k in range(room // width + 1)]
            counts = np.convolve(counts, ways)[: room + 1]
        if counts.sum() > MOST_ENUMERATED_MODELS:
            raise InputError(
                f"{situation}, and there are {counts.sum():.0e} (the limit is "
                f"{MOST_ENUMERATED_MODELS:.0e}); lower max_size, give time_limit, or use select"
            )
