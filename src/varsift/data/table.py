"""Any input as named columns: one block of numbers, and text beside it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from varsift.arrays import Array, Floats, Ints
from varsift.columns.joined import Joined
from varsift.columns.protocol import Columns
from varsift.data.names import Names
from varsift.errors import InputError, unknown_name

EXACT_INTEGERS = 2**53


class Categories(NamedTuple):
    codes: Array  # positions in `levels`; -1 where the value is missing
    levels: tuple[str, ...]

    @classmethod
    def of_numbers(cls, values: Array) -> Categories:
        distinct, codes = np.unique(values, return_inverse=True)
        codes[np.isnan(values)] = -1
        known = distinct[~np.isnan(distinct)].tolist()
        return cls(codes, tuple(str(int(v)) if v % 1 == 0 else repr(v) for v in known))

    def used_levels(self) -> tuple[str, ...]:
        counts = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        return tuple(level for level, count in zip(self.levels, counts, strict=True) if count)


@dataclass(frozen=True)
class Table:
    """`slots` gives each name's column of `numbers`, or -1. `rows` picks rows without a copy."""

    names: Names
    numbers: Columns
    slots: Ints
    texts: Mapping[str, Callable[[], Categories]] = field(default_factory=dict)
    big_integers: Mapping[str, Array] = field(default_factory=dict)  # floats would round these
    set_aside: Mapping[str, str] = field(default_factory=dict)  # name → reason
    problems: Mapping[str, str] = field(default_factory=dict)  # name → why it isn't numbers
    notes: tuple[str, ...] = ()
    origin: str = ""  # the file's name
    first_row: int = 1
    rows: Ints | None = None

    @property
    def n(self) -> int:
        return self.numbers.shape[0] if self.rows is None else len(self.rows)

    def position(self, name: str) -> int:
        if (position := self.names.find(name)) is None:
            raise unknown_name("column", name, self.names)
        return position

    def is_number(self, name: str) -> bool:
        return self.slots[self.position(name)] >= 0

    def only(self, rows: Ints | None) -> Table:
        return replace(self, rows=rows)

    def picked(self, values: Array) -> Array:
        return values if self.rows is None else values[self.rows]

    def row_label(self, row: int) -> str:
        number = (row if self.rows is None else self.rows[row]) + self.first_row
        return f"row {number}" + (f" of {self.origin!r}" if self.origin else "")

    def number(self, name: str, offset: int = 0) -> Floats:
        """A column's values, less an offset that comes off before they are rounded to floats."""
        slot = self.slots[self.position(name)]
        if slot < 0:
            held = self.set_aside.get(name, "text")
            raise InputError(
                self.problems.get(name) or f"column {name!r} holds {held}, not numbers"
            )
        values = self.numbers.take([slot])[0]
        if offset and name in self.big_integers:
            integers = self.big_integers[name]
            high, low = (integers >> 32).astype(float), (integers & 0xFFFFFFFF).astype(float)
            shifted = (high - (offset >> 32)) * 2.0**32 + (low - (offset & 0xFFFFFFFF))
            return self.picked(np.where(np.isnan(values), np.nan, shifted))
        return self.picked(values - offset if offset else values)

    def categories(self, name: str) -> Categories:
        if name in self.texts:
            codes, levels = self.texts[name]()
            return Categories(self.picked(codes), levels)
        if name in self.big_integers:
            codes, levels = Categories.of_numbers(self.picked(self.big_integers[name]))
            return Categories(np.where(np.isnan(self.number(name)), -1, codes), levels)
        return Categories.of_numbers(self.number(name))

    def renamed(self, old: str, new: str) -> Table:
        """A table of one column, under another name."""
        fields = ("texts", "big_integers", "set_aside", "problems")
        moved = {name: {new: held[old]} for name in fields if old in (held := getattr(self, name))}
        return replace(self, names=Names([new]), **moved)  # type: ignore[arg-type]

    def beside(self, other: Table) -> Table:
        """This table's columns and then the other's."""
        if other.n != self.n:
            raise InputError(
                f"the included columns have {other.n:,} rows, but the data has {self.n:,}"
            )
        later_slots = np.where(other.slots < 0, -1, other.slots + self.numbers.shape[1])
        return replace(
            self,
            names=self.names.followed_by(other.names),
            numbers=Joined([self.numbers, other.numbers]),
            slots=np.concatenate([self.slots, later_slots]),
            texts={**self.texts, **other.texts},
            big_integers={**self.big_integers, **other.big_integers},
            set_aside={**self.set_aside, **other.set_aside},
            problems={**self.problems, **other.problems},
        )


def is_beyond_floats(integers: Array) -> Array:
    """For each column of integers, whether a float may round some of its values. NaN is ignored."""
    high, low = np.fmax.reduce(integers, initial=0), np.fmin.reduce(integers, initial=0)
    return (high >= EXACT_INTEGERS) | (low <= -EXACT_INTEGERS)
