"""The models that may be among the best, and the final choice between them by QR."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.linalg import ZERO_RSS
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.layout import Layout
from varsift.search.subsets.board import Board, tighten
from varsift.stats.criteria import TIE

UNBOUNDED = 1e300


class Subset(NamedTuple):
    size: int
    terms: tuple[int, ...]
    rss: float


class Contest:
    """Keeps the best `keep` of each size or, given a criterion's ranking, of all sizes together."""

    def __init__(
        self,
        whole: Solution,
        layout: Layout,
        forced: Iterable[int],
        most: int,
        keep: int,
        ranking: tuple[Floats, Floats] | None,
    ) -> None:
        self.factor: Factor = whole.factor
        self.layout, self.forced, self.most, self.keep = layout, set(forced), most, keep
        self._independent = whole.rank == len(whole.columns)
        self._slope, self._offset = ranking or (np.ones(most + 1), np.zeros(most + 1))
        self._contest = np.zeros(most + 1, np.int64) if ranking else np.arange(most + 1)
        self.ceiling = np.full(most + 1, UNBOUNDED)
        self._brackets: dict[int, Floats] = {}
        self._scored: dict[tuple[int, ...], Subset | None] = {}
        self.hopefuls: list[tuple[int, float, Iterable[int]]] = []
        self._own_board = self.board(0, 0, 0, most, 0)

    def board(self, thread: int, base: int, columns: int, room: int, capacity: int) -> Board:
        """A kernel's view of the sizes base..base + room, with space to record models."""
        if thread not in self._brackets:
            self._brackets[thread] = np.full((2, self._contest[-1] + 1, self.keep), np.inf)
        sizes = slice(base, base + room + 1)
        return Board(
            self.ceiling[sizes],
            self._contest[sizes],
            self._slope[sizes],
            self._offset[sizes],
            lows=self._brackets[thread][0],
            highs=self._brackets[thread][1],
            path=np.zeros(columns, np.int64),
            found=np.empty((capacity, columns + 1), np.int64),
            found_rss=np.empty(capacity),
            recorded=np.zeros(1, np.int64),
        )

    def wants(self, sizes: slice | Ints, least_rss: float) -> bool:
        """Whether a model with this RSS could still win at any of these sizes."""
        return bool((self.ceiling[sizes] >= least_rss * (1 - TIE) - ZERO_RSS).any())

    def note(self, size: int, least_rss: float, terms: Iterable[int]) -> None:
        """Remember a kernel's model. It costs a QR only if it is still a hopeful at the end."""
        self.hopefuls.append((size, least_rss, terms))

    def enter(self, terms: Iterable[int], solution: Solution | None = None) -> Subset | None:
        """Score a model by QR now, and let it lower the ceilings."""
        subset = self._score(terms, solution)
        if subset is not None:
            # Wide enough to overlap a kernel's bracket for the same model, or to hold its ties.
            error = subset.rss * 2 * TIE + ZERO_RSS
            tighten(self._own_board, subset.size, subset.rss - error, subset.rss + error)
        return subset

    def _score(self, terms: Iterable[int], solution: Solution | None = None) -> Subset | None:
        """None if the model is too large, or has a term that adds nothing to the others."""
        key = tuple(sorted(self.layout.with_parts(terms)))
        if key not in self._scored:
            columns = self.layout.columns(key)
            if solution is None and self._independent:
                size, rss = len(columns), self.factor.rss(columns)
            else:
                solution = solution or Solution(self.factor, columns)
                size, rss = solution.rank, solution.rss
            sound = size <= self.most and (size == len(columns) or not self._is_padded(key, size))
            self._scored[key] = Subset(size, key, rss) if sound else None
        return self._scored[key]

    def _is_padded(self, terms: tuple[int, ...], size: int) -> bool:
        return any(
            Solution(self.factor, self.layout.columns(t for t in terms if t != term)).rank == size
            for term in reversed(self.layout.removable(terms, self.forced))
        )

    def winners(self) -> list[Subset]:
        """By size, then RSS. The choice doesn't depend on the order in which models were found."""
        ceiling = self.ceiling.tolist()
        for size, least_rss, terms in self.hopefuls:
            if least_rss <= ceiling[size]:
                self._score(terms)
        contests = defaultdict(list)
        slope, offset, contest = self._slope.tolist(), self._offset.tolist(), self._contest.tolist()
        for subset in filter(None, self._scored.values()):
            score = slope[subset.size] * subset.rss + offset[subset.size]
            contests[contest[subset.size]].append((score, subset))
        chosen = [best for entries in contests.values() for best in leading(entries, self.keep)]
        return sorted(chosen, key=lambda subset: subset.size)


def leading(entries: list[tuple[float, Subset]], count: int) -> list[Subset]:
    """The best `count` by score. Among ties the smaller model wins, and then the earlier terms."""
    entries, chosen = sorted(entries), list[Subset]()
    while entries and len(chosen) < count:
        tied = 1
        while tied < len(entries) and entries[tied][0] <= entries[0][0] * (1 + TIE):
            tied += 1
        chosen.append(entries.pop(min(range(tied), key=lambda place: entries[place][1]))[1])
    return chosen
