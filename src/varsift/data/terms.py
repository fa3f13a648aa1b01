"""Terms as recipes: all that is needed to make a model's columns from raw rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import product
from typing import Any

import numpy as np

from varsift.arrays import Array, Floats
from varsift.columns.bumps import bump
from varsift.columns.waves import wave
from varsift.data.expressions import Expression
from varsift.data.table import Categories, Table
from varsift.errors import InputError, listing


@dataclass(frozen=True)
class Source:
    """A column, by its name, or else an expression."""

    text: str
    is_column: bool = True
    states: dict[str, Any] = field(default_factory=dict, compare=False)

    @cached_property
    def expression(self) -> Expression:
        return Expression(self.text)

    @property
    def inputs(self) -> list[str]:
        return [self.text] if self.is_column else self.expression.inputs

    def evaluate(self, table: Table, as_categories: bool) -> Floats | Categories:
        if not self.is_column:
            return self.expression.evaluate(table, self.states)
        return table.categories(self.text) if as_categories else table.number(self.text)[None]


@dataclass(frozen=True)
class Number:
    """`offset` comes off a column of huge integers. `width` is above 1 for splines and the like."""

    source: Source
    offset: int = 0
    width: int = 1

    @property
    def labels(self) -> list[str]:
        text = self.source.text
        return [text] if self.width == 1 else [f"{text}[{j + 1}]" for j in range(self.width)]

    def values(self, table: Table) -> Array:
        if self.offset:
            return table.number(self.source.text, self.offset)[None]
        values = self.source.evaluate(table, as_categories=False)
        assert not isinstance(values, Categories)
        return values


@dataclass(frozen=True)
class Category:
    """An indicator column for each of the `coded` levels. `is_text` is how the data held them."""

    source: Source
    levels: tuple[str, ...]
    coded: tuple[str, ...]
    is_text: bool

    @property
    def labels(self) -> list[str]:
        mark = "T." if self.levels[0] not in self.coded else ""
        return [f"{self.source.text}[{mark}{level}]" for level in self.coded]

    def values(self, table: Table) -> Array:
        found = self.source.evaluate(table, as_categories=True)
        assert isinstance(found, Categories)
        if unseen := [level for level in found.used_levels() if level not in self._known]:
            row = int((found.codes == found.levels.index(unseen[0])).argmax())
            raise InputError(
                f"{self.source.text!r} is {unseen[0]!r} in {table.row_label(row)}, a level that "
                f"the model has not seen; it knows {listing(self.levels)}"
            )
        code_of = {level: code for code, level in enumerate(found.levels)}
        indicators = (
            found.codes == np.array([code_of.get(level, -2) for level in self.coded])[:, None]
        )
        if found.codes.min(initial=0) < 0:
            return np.where(found.codes < 0, np.nan, indicators)
        return indicators.view(np.int8)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.levels)


@dataclass(frozen=True)
class Lagged:
    """A single column, some rows earlier."""

    variable: Number | Category
    lag: int

    @property
    def labels(self) -> list[str]:
        return [f"{self.variable.labels[0]}_lag{self.lag}"]

    def values(self, table: Table) -> Array:
        earlier = np.append(np.full(min(self.lag, table.n), np.nan), self.variable.values(table)[0])
        return earlier[None, : table.n]


@dataclass(frozen=True)
class Wave:
    index: int
    n: int

    @property
    def labels(self) -> list[str]:
        return [f"{'cos' if self.index % 2 else 'sin'}{self.index // 2 + 1}"]

    def values(self, table: Table) -> Array:
        return wave(self.index, np.arange(table.n) + table.first_row, self.n)[None]


@dataclass(frozen=True)
class Bump:
    first: int
    last: int

    @property
    def labels(self) -> list[str]:
        return [f"bump{self.first}_{self.last}"]

    def values(self, table: Table) -> Array:
        return bump(self.first, self.last, np.arange(table.n) + table.first_row)[None]


type Variable = Number | Category | Lagged | Wave | Bump


@dataclass(frozen=True)
class Term:
    """The products of its factors' columns, which enter and leave a model together."""

    name: str
    factors: tuple[Variable, ...]

    @classmethod
    def of(cls, variable: Variable) -> Term:
        return cls(variable.labels[0], (variable,))

    @cached_property
    def labels(self) -> list[str]:
        labels = [":".join(parts) for parts in product(*(factor.labels for factor in self.factors))]
        has_powers = len(set(self.factors)) < len(self.factors)
        return [self.name] if has_powers else labels

    @property
    def _data_factors(self) -> list[Number | Category]:
        variables = (f.variable if isinstance(f, Lagged) else f for f in self.factors)
        return [variable for variable in variables if isinstance(variable, Number | Category)]

    @property
    def inputs(self) -> list[str]:
        """The columns that it is made from."""
        return [*factor.source.inputs for factor in self._data_factors]

    @property
    def text_inputs(self) -> list[str]:
        texts = (f for f in self._data_factors if isinstance(f, Category) and f.is_text)
        return [*factor.source.inputs for factor in texts]

    @property
    def offset(self) -> int:
        """What was taken off the term's one column."""
        first = self.factors[0]
        return first.offset if isinstance(first, Number) else 0

    def values(self, table: Table) -> Array:
        def multiply(left: Array, right: Array) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                return (left[:, None] * right).reshape(len(left) * len(right), table.n)

        return reduce(multiply, (factor.values(table) for factor in self.factors))

    def singles(self) -> list[Term]:
        """A term for each of its columns."""
        options = []
        for factor in self.factors:
            if isinstance(factor, Category):
                options.append([replace(factor, coded=(level,)) for level in factor.coded])
            elif len(factor.labels) == 1:
                options.append([factor])  # type: ignore[list-item]
            else:
                raise InputError(f"{self.name} has several columns, so it can't be expanded")
        return [
            Term(label, factors)
            for label, factors in zip(self.labels, product(*options), strict=True)
        ]
