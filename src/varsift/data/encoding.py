"""Turning a plan into recipes, and the recipes into columns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from varsift.arrays import Array, Floats
from varsift.columns.dense import Dense
from varsift.columns.joined import Joined
from varsift.columns.protocol import Columns
from varsift.data.catalog import Catalog
from varsift.data.names import Names
from varsift.data.plan import Plan, spelling, term_name
from varsift.data.table import Categories, Table
from varsift.data.terms import Category, Number, Source, Term
from varsift.errors import InputError, listing
from varsift.search.layout import Layout

MOST_TERM_COLUMNS = 5000
MOST_BUILT_CELLS = 2**31
type Levels = Mapping[Source, tuple[str, ...]]


@dataclass(frozen=True)
class Response:
    """With `classes`, the response is 1 for the second of them and 0 for the first."""

    name: str
    offset: int = 0
    classes: tuple[str, ...] = ()
    weights: str | None = None  # the name of the weights


def find_levels(table: Table, plan: Plan) -> Levels:
    """The levels that occur in the table, for each source that is categorical."""
    levels = {}
    for source in dict.fromkeys(*term for term in plan.built.values()):
        is_text = source.text in table.texts or source.text in plan.categorical
        if is_text or not (source.is_column or source.expression.learns):
            values = source.evaluate(table, as_categories=is_text)
            if isinstance(values, Categories):
                levels[source] = values.used_levels()
    return levels


class Encoding(Catalog):
    """The recipes for a plan. `table` is a sample of complete rows that transforms learn from."""

    def __init__(self, table: Table, plan: Plan, levels: Levels, loss: str) -> None:
        self.plan, self.levels, self.count = plan, levels, len(plan.positions)
        self.names: Names = table.names
        self._numbers: dict[Source, Number] = {}
        self.built = {index: self._learn(table, factors) for index, factors in plan.built.items()}
        if sum(len(term.labels) for term in self.built.values()) * table.n > MOST_BUILT_CELLS:
            raise InputError(
                f"the categorical and formula terms would have over {MOST_BUILT_CELLS:,} cells; "
                "exclude those with the most levels"
            )
        self.outcome: Number | Category | None = None
        self.response = Response("")
        if plan.response is not None:
            self._learn_response(table, plan.response, loss)

    @cached_property
    def _places(self) -> dict[frozenset[Source], int]:
        """Every term by its factors. Only formulas need this."""
        plain = {
            frozenset([Source(self.names[j])]): at
            for at, j in enumerate(self.plan.positions)
            if j >= 0
        }
        return plain | {frozenset(factors): index for index, factors in self.plan.built.items()}

    def _learn(self, table: Table, sources: tuple[Source, ...]) -> Term:
        factors: list[Number | Category] = []
        for source in sources:
            if source not in self.levels:
                factors.append(self._number(table, source, is_alone=len(sources) == 1))
                continue
            # As in R, the first level is left out when the rest of the term stands for it.
            levels, rest = self.levels[source], frozenset(sources) - {source}
            has_base = len(levels) > 1 and (rest in self._places if rest else self.plan.intercept)
            is_text = any(name in table.texts for name in source.inputs)
            factors.append(Category(source, levels, levels[has_base:], is_text))
        width = math.prod(len(factor.labels) for factor in factors)
        if width > MOST_TERM_COLUMNS:
            raise InputError(
                f"{term_name(sources)!r} would have {width:,} columns, "
                f"and the limit is {MOST_TERM_COLUMNS:,}; exclude it"
            )
        return Term(term_name(sources), tuple(factors))

    def _number(self, table: Table, source: Source, is_alone: bool) -> Number:
        if source.is_column:
            is_huge = is_alone and self.plan.intercept and source.text in table.big_integers
            return Number(
                source, int(table.picked(table.big_integers[source.text])[0]) if is_huge else 0
            )
        if source not in self._numbers:
            values = source.evaluate(table, as_categories=False)
            if isinstance(values, Categories):
                raise InputError(f"{source.text} is categorical, and can't be used here")
            self._numbers[source] = Number(source, width=len(values))
        return self._numbers[source]

    def _learn_response(self, table: Table, source: Source, loss: str) -> None:
        classes: tuple[str, ...] = ()
        if loss == "logistic":
            values = source.evaluate(table, as_categories=True)
            found = values if isinstance(values, Categories) else Categories.of_numbers(values[0])
            if len(classes := found.used_levels()) != 2:
                count = (
                    "is constant"
                    if len(classes) == 1
                    else f"has {len(classes):,}: {listing(classes, 4)}"
                )
                raise InputError(
                    f"loss='logistic' needs a response with two values, but {source.text!r} {count}"
                )
            is_coded = isinstance(values, Categories)
            self.outcome = (
                Category(source, classes, classes[1:], source.text in table.texts)
                if is_coded
                else Number(source)
            )
        elif source.text in table.texts and source.text not in table.set_aside:
            raise InputError(
                f"the response {source.text!r} is text; for one with two values, "
                "use select with loss='logistic'"
            )
        else:
            self.outcome = self._number(table, source, is_alone=True)
            if self.outcome.width > 1:
                raise InputError(f"the response {source.text} has several columns")
        offset = self.outcome.offset if isinstance(self.outcome, Number) else 0
        self.response = Response(source.text, offset, classes, self.plan.weights)

    @cached_property
    def layout(self) -> Layout:
        parts = {}
        for index, factors in self.plan.built.items():
            subsets = (
                frozenset(c) for size in range(1, len(factors)) for c in combinations(factors, size)
            )
            if present := frozenset(
                self._places[subset] for subset in subsets if subset in self._places
            ):
                parts[index] = present
        widths = np.ones(self.count, np.int64)
        widths[list(self.built)] = [len(term.labels) for term in self.built.values()]
        return Layout.of_widths(widths, parts)

    def term(self, index: int) -> Term:
        return self.built.get(index) or Term.of(Number(Source(self.name(index))))

    def name(self, index: int) -> str:
        return (
            self.built[index].name
            if index in self.built
            else self.names[self.plan.positions[index]]
        )

    def find(self, name: str) -> int | None:
        position = self.names.find(name)
        if position is not None and len(matches := np.flatnonzero(self.plan.positions == position)):
            return int(matches[0])
        exact = (index for index, term in self.built.items() if term.name == name)
        loose = (
            index
            for index, term in self.built.items()
            if position is None and spelling(term.name) == spelling(name)
        )
        return next(exact, next(loose, None))

    def columns(self, table: Table) -> Columns:
        """The candidates' columns, on the table's chosen rows."""
        numbers = table.numbers if table.rows is None else table.numbers.subset(table.rows)
        picks = table.slots[self.plan.positions]
        if not self.built:
            return Joined.picked(numbers, picks)
        blocks = [_finite(term.values(table), term.name, table) for term in self.built.values()]
        is_built = np.zeros(self.count, dtype=bool)
        is_built[list(self.built)] = True
        if self.layout.starts is not None:
            widths = np.diff(self.layout.starts)
            picks, is_built = np.repeat(picks, widths), np.repeat(is_built, widths)
        picks[is_built] = numbers.shape[1] + np.arange(is_built.sum())
        return Joined([numbers, Dense(np.concatenate(blocks).T)], picks)

    def y(self, table: Table) -> Floats:
        if self.outcome is None:
            return np.zeros(table.n)
        y = np.array(_finite(self.outcome.values(table), self.response.name, table)[0], dtype=float)
        return (y == y.max()).astype(float) if self.response.classes else y

    def weights(self, table: Table) -> Floats | None:
        return None if self.plan.weights is None else table.number(self.plan.weights).copy()


def _finite(values: Array, name: str, table: Table) -> Array:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        row = int(np.isfinite(values).all(axis=0).argmin())
        raise InputError(f"{name} is infinite or undefined in {table.row_label(row)}")
    return values
