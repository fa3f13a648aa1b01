"""Classic stepwise regression, by a criterion or by F tests."""

import math
from collections.abc import Sequence

import numpy as np

from varsift.arrays import Floats
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.layout import Layout
from varsift.search.moves import Moves, Step, additions, removals
from varsift.stats.criteria import TIE
from varsift.stats.pvalues import log_p_of_fall
from varsift.threads import report


class Stepwise:
    def __init__(
        self, factor: Factor, layout: Layout, forced: Sequence[int], direction: str
    ) -> None:
        self.factor, self.layout, self.forced, self.direction = factor, layout, forced, direction
        self.terms = list(forced)
        if direction == "backward":
            self.terms += sorted(set(range(layout.count)) - set(forced))
        self.solution = Solution(factor, layout.columns(self.terms))
        self._moves: list[tuple[str, int, float, float, int, int]] = []

    @property
    def steps(self) -> list[Step]:
        if not self._moves:
            return []
        actions, terms, before, change, df, widths = zip(*self._moves, strict=True)
        after = [*before[1:], self.solution.rss]
        log_p = log_p_of_fall(np.minimum(before, after), change, df, widths).tolist()
        return list(map(Step, actions, terms, after, log_p, strict=True))

    def by_criterion(self, criterion: str, variance: float) -> str:
        """Make the move that improves the criterion most until none does, and say why it ended."""
        sizes = np.arange(min(self.factor.width, self.factor.dimensions) + 1)
        slope, offset = self.factor.sample.ranking(criterion, sizes, variance)
        while True:
            rank = self.solution.rank
            best_score, best = (slope[rank] * self.solution.rss + offset[rank]) * (1 - TIE), None
            for action, sign, moves in (
                ("drop", -1, self._removals()),
                ("add", 1, self._additions()),
            ):
                if moves is None:
                    continue
                sizes = rank + sign * moves.widths
                scores = slope[sizes] * moves.rss + offset[sizes]
                if action == "drop" and not moves.change.all():  # it adds nothing, so it just goes
                    best = action, moves, int(np.flatnonzero(moves.change == 0)[-1])
                    break
                place = _best(scores, last=action == "drop")
                if scores[place] < best_score:
                    best_score, best = scores[place] * (1 - TIE), (action, moves, place)
            if best is None:
                return "no single move improves the criterion"
            self._make(*best)

    def by_tests(self, enter: float, remove: float) -> str:
        """Add the best term whose P is below `enter`, then drop any above `remove`."""
        visited = {frozenset(self.terms)}
        while True:
            action, moves = "drop", self._removals()
            if moves is not None:
                log_p = log_p_of_fall(
                    self.solution.rss, moves.change, self.solution.df, moves.widths
                )
                place = _best(-log_p, last=True)
            if moves is None or log_p[place] <= math.log(remove):
                action, moves = "add", self._additions()
                if moves is not None:
                    log_p = log_p_of_fall(
                        moves.rss, moves.change, self.solution.df - moves.widths, moves.widths
                    )
                    place = _best(log_p, last=False)
                if moves is None or log_p[place] >= math.log(enter):
                    return "no term passes the test to enter or to leave"
            following = frozenset(self.terms) ^ {int(moves.terms[place])}
            if following in visited:
                return "the next move would return to an earlier model"
            visited.add(following)
            self._make(action, moves, place)

    def _additions(self) -> Moves | None:
        if self.direction == "backward" or not self.solution.rss:
            return None
        moves = additions(self.solution, self.layout, self.terms, range(self.layout.count))
        return moves if len(moves.terms) else None

    def _removals(self) -> Moves | None:
        terms = (
            [] if self.direction == "forward" else self.layout.removable(self.terms, self.forced)
        )
        return removals(self.solution, self.layout, sorted(terms)) if terms else None

    def _make(self, action: str, moves: Moves, place: int) -> None:
        term, width, before = int(moves.terms[place]), int(moves.widths[place]), self.solution
        self.terms = (
            [*self.terms, term] if action == "add" else [t for t in self.terms if t != term]
        )
        self.solution = Solution(self.factor, self.layout.columns(self.terms))
        df = min(before.df, self.solution.df)
        self._moves.append((action, term, before.rss, float(moves.change[place]), df, width))
        report(f"Stepwise: move {len(self._moves)}")


def _best(scores: Floats, last: bool) -> int:
    """The least score. Earlier columns win ties: they enter first, and go last."""
    least = scores.min()
    tied = np.flatnonzero(scores <= (least + TIE * abs(least) if math.isfinite(least) else least))
    return int(tied[-1 if last else 0])
