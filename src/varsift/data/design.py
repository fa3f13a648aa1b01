"""A design: the candidates, the response and the rows, ready for any search."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from varsift.arrays import Floats, Indices, Ints
from varsift.columns.protocol import Columns
from varsift.data.catalog import Catalog
from varsift.data.encoding import Response
from varsift.data.request import Reading
from varsift.errors import InputError
from varsift.linalg.extremes import Extremes
from varsift.linalg.factor import Factor
from varsift.search.layout import Layout
from varsift.threads import Merge

MOST_FACTOR_CELLS = 2**28


@dataclass(frozen=True, eq=False)
class Design(ABC):
    """`excluded` are terms of an expansion, which stay in the layout but don't compete."""

    catalog: Catalog
    layout: Layout
    forced: list[int]
    excluded: list[int]
    intercept: bool
    response: Response
    reading: Reading

    @property
    @abstractmethod
    def n(self) -> int: ...

    @abstractmethod
    def reduce_rows[Result](
        self, function: Callable[..., Result], merge: Merge[Result], columns: Indices
    ) -> Result:
        """Call `function(values, y, weights)` on each block of rows, and merge the results."""

    @abstractmethod
    def in_memory(self) -> MemoryDesign: ...

    def map_rows[Result](self, function: Callable[..., Result], columns: Indices) -> list[Result]:
        """Each block's result, in order."""
        return self.reduce_rows(lambda *block: [function(*block)], concatenate, columns)

    @property
    def dimensions(self) -> int:
        return self.n - self.intercept

    @property
    def pool(self) -> int:
        """The number of terms that compete."""
        return self.layout.count - len(self.forced) - len(self.excluded)

    @cached_property
    def reduction(self) -> tuple[Factor, Extremes]:
        """All the columns in one pass, with what the guard needs."""
        reduce = partial(reduce_block, self.intercept)
        return self.reduce_rows(reduce, merge_reductions, range(self.layout.size))

    def factor(self, columns: Indices) -> Factor:
        if "reduction" in self.__dict__:
            return self.reduction[0].narrowed(columns)
        if len(columns) * min(len(columns), self.n) > MOST_FACTOR_CELLS:
            raise InputError(
                f"{len(columns):,} columns and {self.n:,} rows are too many to fit at once "
                "(columns times "
                f"the lesser of the two may be {MOST_FACTOR_CELLS:,}); use select"
            )
        return self.reduce_rows(partial(Factor.of, intercept=self.intercept), Factor.merge, columns)

    def names(self, terms: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.catalog.name(term) for term in terms)


@dataclass(frozen=True, eq=False)
class MemoryDesign(Design):
    """`rows` are the positions of its rows in the data as given, where some were left out."""

    columns: Columns
    y: Floats
    weights: Floats | None
    rows: Ints | None = None
    is_lagged: bool = False
    matrix_width: int | None = None  # where the data was a matrix, whose columns have no names

    @property
    def n(self) -> int:
        return len(self.y)

    def reduce_rows[Result](
        self, function: Callable[..., Result], merge: Merge[Result], columns: Indices
    ) -> Result:
        return self.columns.reduce_rows(function, merge, columns, self.y, self.weights)

    def in_memory(self) -> MemoryDesign:
        return self

    def subset(self, rows: Ints) -> MemoryDesign:
        weights = None if self.weights is None else self.weights[rows]
        return replace(
            self, columns=self.columns.subset(rows), y=self.y[rows], weights=weights, rows=None
        )


def concatenate[Result](lists: list[list[Result]]) -> list[Result]:
    return [*items for items in lists]


def reduce_block(
    intercept: bool, values: Floats, y: Floats, weights: Floats | None
) -> tuple[Factor, Extremes]:
    return Factor.of(values, y, weights, intercept), Extremes.of(values, y, weights)


def merge_reductions(parts: Sequence[tuple[Factor, Extremes]]) -> tuple[Factor, Extremes]:
    return Factor.merge([part[0] for part in parts]), Extremes.merge([part[1] for part in parts])
