"""Give each column of text its type: numbers, truth values, dates or levels."""

import math
from dataclasses import dataclass, field, replace

import polars as pl

from varsift.data.files import numerals
from varsift.data.request import NO_HINTS, Hints
from varsift.errors import listing

MISSING = ["", "NA", "NaN", "nan", "#N/A"]
MISSING_NUMBER = ["N/A", "n/a", "null", "NULL", "?", "."]  # among words, these may be levels
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-[01]\d"
    rf"|(\d\d?\.?[- ]?)?{MONTH}[- ]?(\d\d?,? )?(\d\d|\d{{4}}))(,?[T ]\d\d?:\d\d.*)?$"
    r"|^\d\d?:\d\d:\d\d"
)
FIGURE = rf"(?i)^(\W*|{MONTH}\W*)\d"
# Most text is words that need no work, and one search shows it.
NEEDS_WORK = rf"{FIGURE}|\p{{M}}|^\s|\s$|^({'|'.join(MISSING)}|true|false|[-+]?inf(inity)?)$"


@dataclass(frozen=True)
class Sheet:
    """A table as it was read, and what there is to say about it."""

    frame: pl.DataFrame
    set_aside: dict[str, str]
    """Why a column is no data, such as row numbers or dates. It stays in `frame`."""
    problems: dict[str, str]
    """The error to raise if a column, which stays text, is used as numbers."""
    notes: tuple[str, ...]


def type_text(frame: pl.DataFrame, *, hints: Hints = NO_HINTS) -> Sheet:
    """Type the text columns of a frame as those of a file are typed."""
    if pl.String not in set(map(type, frame.dtypes)):
        return Sheet(frame, {}, {}, ())
    sheet = Typist(hints).sheet(frame)
    kinds = zip(frame.schema.items(), sheet.frame.dtypes, strict=True)
    if numbers := [name for (name, old), new in kinds if old == pl.String and new.is_numeric()]:
        note = f"read the text in {listing(numbers)} as numbers; for levels, use categorical"
        return replace(sheet, notes=(*sheet.notes, note))
    return sheet


def nan_as_null(column: pl.Series) -> pl.Series:
    if column.dtype.is_float() and math.isnan(column.sum()):
        return column.alias("").fill_nan(None).alias(column.name)
    return column


class NotNumbersError(Exception):
    """A column looks numeric, but some cells are in the way."""

    def __init__(self, in_the_way: pl.Series, why: str) -> None:
        self.row, self.why = in_the_way.arg_true()[0], why


@dataclass
class Typist:
    """Types the blocks of one table, and reads all their numbers by the same conventions."""

    hints: Hints
    points_may_group: bool = False  # whether a lone 1.234 may be over a thousand
    parsed_mark: str = "."  # the decimal mark of the columns that arrive as floats
    rows: int = 0
    marks: set[str] = field(default_factory=set)  # decimal marks that some column has proved
    column_marks: dict[str, str] = field(default_factory=dict)
    column_units: dict[str, str | None] = field(default_factory=dict)

    def sheet(self, frame: pl.DataFrame) -> Sheet:
        """Type the next block."""
        columns = {column.name: column for column in frame.get_columns()}
        set_aside, problems, numeric = {}, {}, {}
        for name, column in columns.items():
            if column.dtype.is_float():
                self._prove(name, self.parsed_mark)
            if column.dtype != pl.String:
                continue
            cells = column.alias("")  # Polars would take a name like ^a$ or * for a pattern
            if cells.null_count() < len(cells) and not cells.str.contains(NEEDS_WORK).any():
                continue
            columns[name] = cells = _tidy(cells)
            if name in self.hints.text:
                continue
            columns[name] = cells = self._plain(name, _without_missing_numbers(cells))
            if cells.dtype == pl.String and cells.str.contains(FIGURE).any():
                if _mostly(cells, DATE):
                    set_aside[name] = "dates"
                elif written := self._written_numbers(name, cells):
                    numeric[name] = written
        # Every column has had its say on the decimal mark. Those with commas need it most.
        for name in sorted(numeric, key=lambda name: numeric[name][0].str.contains(",").any()):
            try:
                columns[name] = self._numbers(name, *numeric[name])
            except NotNumbersError as error:
                problems[name] = (
                    f"column {name!r} looks numeric, but {columns[name][error.row]!r} in data row "
                    f"{self.rows + error.row + 1:,} {error.why}; correct it, or list the column "
                    "in exclude or categorical"
                )
        for name in columns.keys() & set(self.hints.codes):
            if frame.schema[name] == pl.String and columns[name].dtype.is_numeric():
                columns[name] = _unless_confused(columns[name], frame.get_column(name))
        self.rows += frame.height
        return Sheet(pl.DataFrame(columns), set_aside, problems, self._notes())

    def _plain(self, name: str, cells: pl.Series) -> pl.Series:
        """Read a column that has only one reading, or leave it as it is."""
        if cells.null_count() == len(cells):
            return pl.Series(dtype=pl.Null).clear(len(cells))
        if (values := numerals.parse_plain(cells)) is not None:
            if values.dtype == pl.Int64:
                return values
            if _shows_a_point(cells) and self._prove(name, "."):
                return nan_as_null(values)
        elif cells.str.contains("(?i)^(true|false)$").all():
            return cells.str.to_lowercase() == "true"
        return cells

    def _written_numbers(
        self, name: str, cells: pl.Series
    ) -> tuple[pl.Series, pl.Series, set[str]] | None:
        """The numbers, units and possible decimal marks of a column, if it looks numeric."""
        numbers, units = numerals.bare(cells)
        marks = numerals.fitting_marks(numbers)
        if len(marks) == 1:
            self._prove(name, *marks)
        looks_numeric = marks or _mostly(numbers, rf"^[<>~≤≥]? ?({numerals.NUMBER})$")
        return (numbers, units, marks) if looks_numeric else None

    def _prove(self, name: str, mark: str) -> bool:
        """Record a column's decimal mark, and say whether its earlier blocks agree."""
        self.marks.add(mark)
        return self.column_marks.setdefault(name, mark) == mark

    def _numbers(
        self, name: str, numbers: pl.Series, units: pl.Series, marks: set[str]
    ) -> pl.Series:
        present = numbers.is_not_null()
        unit = self.column_units.setdefault(name, units.filter(present).mode().sort()[0])
        if (odd := present & ~numbers.str.contains("(?i)[0-9]|inf")).any():
            raise NotNumbersError(odd, "is no number")
        if (odd := present & units.ne_missing(pl.Series([unit], dtype=pl.String))).any():
            raise NotNumbersError(odd, "differs from the other cells in its unit")
        fits = {m: numbers.str.contains(pattern) for m, pattern in numerals.WRITTEN_WITH.items()}
        mark = self.column_marks.get(name) or max(fits, key=lambda m: fits[m].sum())
        if len(marks) == 2 and name not in self.column_marks:
            mark = self._usual_mark(name, numbers)
        values = numerals.parse(numbers, mark) if mark in marks else None
        if values is None:
            odd = ~fits[mark]
            raise NotNumbersError(odd if odd.any() else present, "is no number like the others")
        return values

    def _usual_mark(self, name: str, numbers: pl.Series) -> str:
        """The decimal mark of a column that does not show its own."""
        undecided = numbers.str.contains(numerals.UNDECIDED)
        if not undecided.any():
            return "."
        if len(self.marks) == 1:
            return self.column_marks.setdefault(name, *self.marks)
        if not (self.points_may_group or numbers.str.contains(",").any()):
            self._prove(name, ".")
            return "."
        raise NotNumbersError(undecided, "may have a decimal mark or a thousands mark")

    def _notes(self) -> tuple[str, ...]:
        notes = ["decimal commas"] if "," in self.marks else []
        if with_units := [name for name, unit in self.column_units.items() if unit]:
            notes.append(f"read {listing(with_units)} without the unit in each cell")
        return tuple(notes)


def _tidy(cells: pl.Series) -> pl.Series:
    cell = pl.first().str.strip_chars().str.normalize("NFC")
    return cells.to_frame().select(pl.when(~cell.is_in(MISSING)).then(cell)).to_series()


def _unless_confused(numbers: pl.Series, text: pl.Series) -> pl.Series:
    """Codes as numbers or, if some that differ would then be equal, as they were written."""
    text = _tidy(text.alias("")).scatter(numbers.is_null().arg_true(), None)
    return numbers if numbers.n_unique() == text.n_unique() else text


def _without_missing_numbers(cells: pl.Series) -> pl.Series:
    if not (is_marked := cells.is_in(MISSING_NUMBER).fill_null(False)).any():
        return cells
    rest = cells.clone().scatter(is_marked.arg_true(), None)
    return rest if numerals.fitting_marks(numerals.bare(rest)[0]) else cells


def _shows_a_point(cells: pl.Series) -> bool:
    """Whether some plain number, such as 1.5, has a point that can't be a thousands mark."""
    return cells.str.contains(r"[eEiI]|(^[-+]?0?|\d{4})\.|\.(\d{0,2}|\d{4,})$").any()


def _mostly(cells: pl.Series, pattern: str) -> bool:
    """Whether half the cells match, or half the distinct ones, since a "?" may fill the rest."""
    cells = cells.drop_nulls()
    return any(
        2 * some.str.contains(pattern).sum() >= len(some) for some in (cells, cells.unique())
    )
