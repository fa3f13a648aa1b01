"""Sequences of models. Each is fitted in full only when it is asked for."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
lazy import pandas as pd

from varsift.arrays import Array, Floats
from varsift.checks import check_choice
from varsift.data.request import Reading
from varsift.errors import InputError, listing
from varsift.results.analysis import Analysis, Procedure
from varsift.results.base import Result, frame, plain
from varsift.results.model import Model, Origin
from varsift.results.record import Record, make_record
from varsift.stats.criteria import CRITERIA, TIE, Sample
from varsift.threads import working

MOST_LISTED = 10_000


@dataclass(frozen=True)
class Entries:
    """`terms` gives a model's terms by its position, so that millions need no lists."""

    sample: Sample
    sizes: Array
    rss: Floats
    terms: Callable[[int], Sequence[int]]
    details: Callable[[int], dict[str, Any]] | None = None  # the rest of its record


class Models(Result, Sequence[Model]):
    analysis: Analysis
    entries: Entries
    _records: dict[int, Record]

    def __init__(self, analysis: Analysis, entries: Entries) -> None:
        self._set(analysis=analysis, entries=entries, _records={})

    def __len__(self) -> int:
        return len(self.entries.rss)

    @overload
    def __getitem__(self, position: int) -> Model: ...

    @overload
    def __getitem__(self, position: slice) -> list[Model]: ...

    def __getitem__(self, position: int | slice) -> Model | list[Model]:
        places = range(len(self))[position]
        return (
            [self._model(place) for place in places]
            if isinstance(places, range)
            else self._model(places)
        )

    def __iter__(self) -> Iterator[Model]:
        return map(self._model, range(len(self)))

    def _model(self, position: int, procedure: Procedure | None = None) -> Model:
        terms, details = sorted(self.entries.terms(position)), self.entries.details
        if (record := self._records.get(position)) is None:
            with working(self.analysis.threads):
                record = make_record(self.analysis, terms, **(details(position) if details else {}))
            if len(self._records) < MOST_LISTED:
                self._records[position] = record
        return Model(record, Origin(self.analysis, terms, procedure))

    @property
    def reading(self) -> Reading:
        return self.analysis.design.reading

    @cached_property
    def dependent(self) -> tuple[str, ...]:
        """The candidates with a column that is constant, or a combination of earlier ones."""
        whole, design = self.analysis.whole, self.analysis.design
        if whole is None or not whole.df:  # with more columns than rows, most would be listed
            return ()
        return design.names(sorted({design.layout.term_of(column) for column in whole.dependent}))

    def names(self, position: int) -> tuple[str, ...]:
        return self.analysis.design.names(sorted(self.entries.terms(position)))

    def columns(self, stop: int | None = None) -> dict[str, Any]:
        """The table's columns, for the first `stop` models."""
        sample, sizes, rss = self.entries.sample, self.entries.sizes[:stop], self.entries.rss[:stop]
        columns = {"size": sizes, "rss": sample.in_own_units(rss), "r2": sample.r2(rss)}
        variance = self.analysis.maximal.variance if self.analysis.is_maximal_cheap else math.nan
        p = sizes.astype(np.int64) + sample.intercept
        for criterion in (
            ("adjusted_r2", "cp", "aic", "aicc", "bic") if self.analysis.loss == "squared" else ()
        ):
            columns[criterion] = sample.value(criterion, rss, p, variance)
        return columns | {"terms": [self.names(position) for position in range(len(rss))]}

    def table(self) -> pd.DataFrame:
        return frame(self.columns())

    def to_dict(self) -> dict[str, Any]:
        """`count` is the number of models, of which the first 10,000 are listed."""
        analysis, columns = self.analysis, self.columns(MOST_LISTED)
        return plain(
            {
                "method": analysis.method,
                "response": analysis.design.response.name,
                "settings": analysis.settings,
                "n": analysis.design.n,
                "count": len(self),
                "models": [
                    dict(zip(columns, row, strict=True))
                    for row in zip(*columns.values(), strict=True)
                ],
                "dependent": self.dependent,
                "reading": self.reading,
            }
        )

    def best(self, criterion: str | None = None, *, size: int | None = None) -> Model:
        """The best by a criterion (BIC by default), or the one of least RSS at a size."""
        return self._model(self.position_of_best(criterion, size))

    def position_of_best(self, criterion: str | None, size: int | None = None) -> int:
        sizes, rss = self.entries.sizes, self.entries.rss
        if criterion is not None and size is not None:
            raise InputError("give best a criterion or a size, not both")
        if not len(self):
            raise InputError("there are no models to choose from")
        if size is not None:
            if not (sizes == size).any():
                raise InputError(
                    f"no model has size {size!r}; "
                    f"the sizes are {listing(np.unique(sizes).tolist(), 40)}"
                )
            return int(np.argmax((sizes == size) & (rss <= rss[sizes == size].min() * (1 + TIE))))
        criterion = check_choice("criterion", criterion or "bic", CRITERIA)
        if self.analysis.loss != "squared":
            raise InputError(
                f"the criteria rank least-squares fits, and these used loss={self.analysis.loss!r}"
            )
        variance = self.analysis.maximal.require_variance() if criterion == "cp" else math.nan
        return best_position(self.entries.sample, criterion, sizes, rss, variance)


def best_position(
    sample: Sample, criterion: str, sizes: Array, rss: Floats, variance: float
) -> int:
    """Among ties the smaller model wins, and then the earlier one."""
    slope, offset = sample.ranking(criterion, np.arange(sizes.max() + 1), variance)
    scores = slope[sizes] * rss + offset[sizes]
    tied = np.flatnonzero(scores <= scores.min() * (1 + TIE))
    return int(tied[sizes[tied].argmin()])
