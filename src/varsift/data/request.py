"""What a user asked for, and what was made of the data."""

import re
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

CODED_IN_FORMULA = re.compile(r"\b(?:C|factor)\(\s*`?([^()`]+?)`?\s*\)")


@dataclass(frozen=True)
class Hints:
    """What the reader of a table can't tell from the table."""

    text: Collection[str] = ()  # columns that stay text
    codes: Collection[str] = ()  # those that stay text if numbers would confuse 1.1 with 1.10
    every_row: bool = False  # a row of empty cells is a row, because its place matters


NO_HINTS = Hints()


@dataclass(frozen=True)
class Request:
    target: Any  # a name, a formula, a vector, or None for a graph
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weights: Any = None
    intercept: bool = True
    expand: tuple[Any, ...] = ()
    loss: str = "squared"
    sheet: str | None = None
    covariates: Any = None  # a frame of further columns, which are forced in

    @property
    def hints(self) -> Hints:
        coded = CODED_IN_FORMULA.findall(self.target) if isinstance(self.target, str) else []
        follows_rows = any(expansion.follows_rows for expansion in self.expand)
        return Hints(codes={*map(str, self.categorical), *coded}, every_row=follows_rows)

    def by_name(self, names: Container[str]) -> Request:
        """With each whole number j in a list of terms replaced by the column "j", or else "xj"."""

        def named(terms: tuple[Any, ...]) -> tuple[str, ...]:
            return tuple(
                str(t) if isinstance(t, str) or str(t) in names else f"x{t}" for t in terms
            )

        return replace(
            self,
            include=named(self.include),
            exclude=named(self.exclude),
            categorical=named(self.categorical),
        )


@dataclass(frozen=True)
class Reading:
    """What was read. `missing` counts each column's gaps, and `set_aside` gives reasons."""

    rows_read: int
    rows_used: int
    missing: Mapping[str, int] = field(default_factory=dict)
    categorical: tuple[str, ...] = ()
    set_aside: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    file: str = ""
