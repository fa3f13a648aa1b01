"""One call's data and settings, which its results share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from varsift.data.design import Design
from varsift.errors import InputError
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.stats.criteria import Maximal
from varsift.threads import working

type Setting = bool | int | float | str | None

CHEAP_WORK = 2e10
MOST_MAXIMAL_RANK = 10_000


class Procedure(NamedTuple):
    """A rule that makes the same kind of choice on other rows."""

    choose: Callable[[Design], Sequence[int]]
    description: str


@dataclass(frozen=True, eq=False)
class Analysis:
    """`whole` is the fit of every candidate, where the search has already made it."""

    design: Design
    method: str
    settings: Mapping[str, Setting] = field(default_factory=dict)
    loss: str = "squared"
    sigma2: float | None = None
    pool: int | None = None
    threads: int | None = None
    whole: Solution | None = None

    @property
    def competitors(self) -> int:
        return self.design.pool if self.pool is None else self.pool

    @property
    def factor(self) -> Factor | None:
        return self.whole.factor if self.whole else None

    @property
    def is_maximal_cheap(self) -> bool:
        n, q = self.design.n, self.design.layout.size
        return (
            self.whole is not None
            or "maximal" in self.__dict__
            or n * min(n, q) * min(q, 2 * n) <= CHEAP_WORK
            or "reduction" in self.design.__dict__
        )

    @cached_property
    def maximal(self) -> Maximal:
        if self.loss != "squared":
            return Maximal()
        with working(self.threads):
            whole = self.whole or fit_everything(self.design)
            unit = (whole.factor if whole else self.design.factor([])).sample.unit
        known = math.nan if self.sigma2 is None else (math.sqrt(self.sigma2) / unit) ** 2
        if whole is None:
            return Maximal(variance=known)
        estimated = whole.rss / whole.df if whole.rss else math.nan
        return Maximal(
            whole.rss,
            whole.rank + self.design.intercept,
            estimated if self.sigma2 is None else known,
        )


def fit_everything(design: Design) -> Solution | None:
    """The maximal model. Of very many columns, only enough are read to fill the rows."""
    n, count = design.n, design.layout.size
    if min(n, count) > MOST_MAXIMAL_RANK:
        if count >= n:
            return None
        raise InputError(
            f"Cp needs a fit of all {count:,} columns, and the limit is {MOST_MAXIMAL_RANK:,}"
        )
    excluded, step = design.layout.columns(design.excluded), max(2 * n, 1000)
    kept: list[int] = []
    for start in range(0, max(count, 1), step):
        columns = kept + np.setdiff1d(np.arange(start, min(start + step, count)), excluded).tolist()
        solution = Solution(design.factor(columns), range(len(columns)))
        if not solution.df:
            break
        kept = [columns[place] for place in solution.kept]
    return solution
