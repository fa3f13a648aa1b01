"""The top of the search tree, where every node is factorised afresh by QR.

Gram arithmetic loses eps·κ², so a node goes to a kernel only once it is well conditioned. Until
then it is split on the term that is most to blame: in one half that term is fixed, and in the
other it is dropped. Dependent columns, nearly dependent ones and exact fits all end that way.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from varsift.arrays import Floats, Ints, squared_lengths
from varsift.linalg.solution import Solution
from varsift.search.moves import additions
from varsift.search.subsets.contest import Contest, Subset
from varsift.search.subsets.frames import MOST_COLUMNS
from varsift.search.subsets.runner import LABEL, Runner
from varsift.search.subsets.walks import Node, OneSidedWalk, TwoSidedWalk, Walk
from varsift.stats.criteria import TIE
from varsift.threads import report

EPSILON = float(np.finfo(float).eps)
WIDEST_MARGIN = 1e-4
MOST_IDLE_COLUMNS = 12  # columns that change nothing tie in every combination


@dataclass(frozen=True)
class Outcome:
    """`lower_bounds` is infinite at each size where nothing was left unsearched."""

    subsets: list[Subset]
    lower_bounds: Floats
    interrupted: bool


class Tree:
    def __init__(self, contest: Contest, whole: Solution, time_limit: float | None) -> None:
        self.contest, self.whole, self.runner = contest, whole, Runner(time_limit)
        self.factor, self.layout = contest.factor, contest.layout
        self.lower_bounds = np.full(contest.most + 1, np.inf)
        self.pending: list[Node] = []
        self._has_greedy_models = False

    def search(self) -> Outcome:
        forced = sorted(self.contest.forced)
        free = [term for term in range(self.layout.count) if term not in self.contest.forced]
        with self.runner.catching_interrupts():
            if self.whole.rank < len(self.whole.columns) or len(free) > MOST_COLUMNS:
                self._enter_greedy_path(forced, free)
            self._explore(forced, free)
            while self.pending and not self.runner.stopped:
                report(LABEL)
                self._explore(*self.pending.pop())
        if self.pending:
            self._leave_open(self._solve(forced).rank + 1, self.contest.most, self.whole.rss)
        if np.isfinite(self.lower_bounds).any() and not self._has_greedy_models:
            self._enter_greedy_path(forced, free)
        return Outcome(self.contest.winners(), self.lower_bounds, self.runner.interrupted)

    def _solve(self, terms: list[int]) -> Solution:
        columns = self.layout.columns(terms)
        return self.whole if columns == self.whole.columns else Solution(self.factor, columns)

    def _leave_open(self, low: int, high: int, least_rss: float) -> None:
        sizes = slice(low, high + 1)
        bounds = self.lower_bounds[sizes]
        np.minimum(bounds, least_rss, out=bounds, where=self.contest.ceiling[sizes] >= least_rss)

    def _enter_greedy_path(self, terms: list[int], free: list[int]) -> None:
        """Forward selection gives every size a model, however early the search is stopped."""
        self._has_greedy_models = True
        while (solution := self._solve(terms)).rank <= self.contest.most:
            self.contest.enter(terms, solution)
            moves = additions(solution, self.layout, terms, free)
            if solution.rank == self.contest.most or not len(moves.terms):
                return
            terms = [*terms, int(moves.terms[(moves.change / moves.widths).argmax()])]

    def _explore(self, fixed: list[int], free: list[int]) -> None:
        contest, smallest = self.contest, self._solve(fixed)
        contest.enter(fixed, smallest)
        if not free or smallest.rank >= contest.most:
            return
        largest = self._solve(fixed + free)
        if not contest.wants(slice(smallest.rank + 1, largest.rank + 1), largest.rss):
            return
        if largest.rank < len(largest.columns):
            columns, owners = self._useful_columns(smallest, free)
            free = list(dict.fromkeys(owners))
            if len(smallest.kept + columns) < len(largest.columns):
                largest = Solution(self.factor, smallest.kept + columns)
        else:
            columns = largest.kept[smallest.rank :]
            owners = [term for term in free for _ in range(self.layout.width(term))]
        if smallest.rss <= largest.rss * (1 + TIE):
            self._enter_earliest(fixed, free, min(largest.rank, contest.most))
            return

        room = contest.most - smallest.rank
        saturated = largest.df == 0 and len(columns) > 2
        if saturated or len(columns) > MOST_COLUMNS or (room <= 2 and len(columns) > 24):
            self._walk(self._one_sided(fixed, smallest, columns, np.array(owners), largest.rss))
        elif largest.rank < len(largest.columns):
            self._split(fixed, free, self.layout.term_of(largest.dependent[0]))
        else:
            self._walk_or_split(fixed, free, smallest.rank, largest, np.array(owners))

    def _useful_columns(self, given: Solution, free: list[int]) -> tuple[list[int], list[int]]:
        """The columns by which each free term, alone, would raise the rank; and their terms."""
        layout = self.layout
        singles = [term for term in free if layout.width(term) == 1]
        left, independent = given.residualise(layout.columns(singles))
        useful = {t: layout.columns([t]) for t, ok in zip(singles, independent, strict=True) if ok}
        if self.contest.keep == 1 and not layout.parts:
            for copy in self._later_copies(given, left[independent], list(useful)):
                del useful[copy]
        for term in free:
            if layout.width(term) > 1:
                together = Solution(self.factor, given.kept + layout.columns([term]))
                useful[term] = together.kept[given.rank :]
        pairs = [(column, term) for term in sorted(useful) for column in useful[term]]
        return [column for column, _ in pairs], [term for _, term in pairs]

    def _later_copies(self, given: Solution, left: Floats, terms: list[int]) -> list[int]:
        """Terms that only repeat an earlier one, and so lose every tie to it."""
        probe = np.sin(np.arange(1.0, left.shape[1] + 1) ** 2)
        prints = np.abs(left @ probe) / np.sqrt(squared_lengths(left))
        order = np.argsort(prints)
        copies = []
        if len(order) and np.diff(prints[order]).min(initial=1.0) < 1e-12:
            for alike in np.split(order, np.flatnonzero(np.diff(prints[order]) >= 1e-12) + 1):
                first, *others = sorted(terms[place] for place in alike)
                for other in others:
                    pair = Solution(self.factor, given.kept + self.layout.columns([first, other]))
                    copies += [other] * (pair.rank == given.rank + 1)
        return copies

    def _enter_earliest(self, fixed: list[int], free: list[int], most: int) -> None:
        """Every model of this node has the same RSS, so the earliest of each size win."""
        stack, seen = [(fixed, self._solve(fixed).rank, 0)], Counter[int]()
        while stack:
            if self.runner.stopped:
                self.pending.append((fixed, free))
                return
            terms, size, position = stack.pop()
            reachable = reachable_sizes([self.layout.width(term) for term in free[position:]])
            if self.layout.starts is not None and self.whole.rank < len(self.whole.columns):
                reachable = (1 << reachable.bit_length()) - 1
            if not any(
                reachable >> extra & 1 and seen[size + extra] < self.contest.keep
                for extra in range(1, most - size + 1)
            ):
                continue
            stack.append((terms, size, position + 1))
            if self.layout.parts.get(free[position], frozenset()) & set(free) <= set(terms):
                larger = [*terms, free[position]]
                if (subset := self.contest.enter(larger)) is not None:
                    seen[subset.size] += 1
                    stack.append((larger, subset.size, position + 1))

    def _split(self, fixed: list[int], free: list[int], term: int) -> None:
        parts = self.layout.parts
        self.pending.append(
            (fixed, [t for t in free if t != term and term not in parts.get(t, ())])
        )
        joining = self.layout.with_parts([term])
        self.pending.append((sorted({*fixed, *joining}), [t for t in free if t not in joining]))

    def _walk_or_split(
        self, fixed: list[int], free: list[int], base: int, largest: Solution, owners: Ints
    ) -> None:
        triangle = largest.triangle[base:, base:]
        scales = np.sqrt(squared_lengths(triangle.T))
        root = largest.inverse[base:, base:] * scales[:-1, None]
        beta, variances = largest.coefficients[base:] * scales[:-1], squared_lengths(root)
        losses = beta**2 / variances
        if not largest.rss or (losses <= TIE * largest.rss).sum() > MOST_IDLE_COLUMNS:
            self._split(fixed, free, int(owners[losses.argmax()]))
            return
        scales[-1] = 1.0
        unit = triangle / scales
        gram = unit.T @ unit
        # The diagonal of the inverse correlation matrix of [X y]; its sum is at least 1/λ_min.
        blame = variances + beta**2 / largest.rss
        condition = (blame.sum() + gram[-1, -1] / largest.rss) * np.abs(gram[:-1, :-1]).sum(0).max()
        margin = 2 * TIE + 10 * EPSILON * condition
        if margin > WIDEST_MARGIN:
            self._split(fixed, free, int(owners[blame.argmax()]))
            return
        # QR itself loses eps·κ, and fixed columns count towards that.
        rounding = np.sqrt((1 + largest.coefficients @ largest.coefficients) / largest.rss)
        margin += min(10 * EPSILON * rounding, WIDEST_MARGIN)

        self.contest.enter(fixed + free, largest)
        order = self._by_importance(owners, losses)
        with_response = np.append(order, len(order))
        root = root[order]
        self._walk(
            TwoSidedWalk(
                self.contest,
                fixed,
                base,
                owners[order],
                gram[with_response][:, with_response],
                root @ root.T,
                beta[order],
                largest.rss,
                margin,
            )
        )
        is_root = len(free) + len(self.contest.forced) == self.layout.count
        self._has_greedy_models |= is_root and bool(self.contest.hopefuls)  # from the warm start

    def _one_sided(
        self, fixed: list[int], given: Solution, columns: list[int], owners: Ints, least_rss: float
    ) -> OneSidedWalk:
        left = given.residualise([*columns, self.factor.width])[0]
        order = self._by_importance(
            owners, (left[:-1] @ left[-1]) ** 2 / squared_lengths(left[:-1])
        )
        return OneSidedWalk(
            self.contest, fixed, given.rank, owners[order], left[order], left[-1], least_rss
        )

    def _by_importance(self, owners: Ints, importance: Floats) -> Ints:
        """An order of the columns that keeps terms together, and parts before interactions."""
        if self.layout.starts is None and not self.layout.parts:
            return np.argsort(-importance)
        by_term = np.bincount(owners, importance, self.layout.count)
        degree = np.zeros(self.layout.count)
        for term, parts in self.layout.parts.items():
            by_term[list(parts)] = np.maximum(by_term[list(parts)], by_term[term])
            degree[term] = len(parts)
        return np.lexsort((owners, degree[owners], -by_term[owners]))

    def _walk(self, walk: Walk) -> None:
        if walk.terms.grouped and self.whole.rank == len(self.whole.columns):
            self._close_unreachable_sizes()
        for walker in self.runner.run(walk, self.pending):
            for low, high, least_rss in walker.unexplored():
                self._leave_open(walk.base + low, walk.base + high, least_rss)

    def _close_unreachable_sizes(self) -> None:
        """A size that no terms add up to would get no ceiling, and so keep every node open."""
        forced = self.contest.forced
        widths = [self.layout.width(t) for t in range(self.layout.count) if t not in forced]
        reachable = reachable_sizes(widths) << len(self.layout.columns(forced))
        for size in range(self.contest.most + 1):
            if not reachable >> size & 1:
                self.contest.ceiling[size] = -1.0


def reachable_sizes(widths: list[int]) -> int:
    """Bit s is set if some of the widths add up to s."""
    reachable = 1
    for width in widths:
        reachable |= reachable << width
    return reachable
