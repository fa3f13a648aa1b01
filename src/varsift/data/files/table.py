"""Turn the cells under a header into a sheet, for delimited text and workbooks alike."""

import re

import polars as pl

from varsift.data.files.columns import Sheet, Typist
from varsift.data.files.header import Header
from varsift.errors import InputError

TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)
FOOTNOTE = re.compile(r"```|[#*]+ |\D.*: |(\S+ ){3}|\(\d+ rows")


class Table:
    """One table, whose cells may arrive in several blocks."""

    def __init__(self, header: Header, typist: Typist) -> None:
        self.header, self.typist = header, typist
        self.kept: list[int] = []
        self.row_labels: dict[str, str] = {}

    def sheet(self, cells: pl.DataFrame, *, is_last: bool = True) -> Sheet:
        """Name and type the next block, which has a column for each name of the header."""
        names, notes = self.header.names, self.header.notes
        if cells.width == 1:  # here a blank row is a missing value, unless nothing follows
            cells = _without_last_blanks(cells) if is_last else cells
        elif not self.typist.hints.every_row and (blank := blank_rows(cells)).any():
            cells = cells.filter(~blank)
        while is_last and cells.height > 1 and (footer := _footer(cells)):
            cells = _without_last_blanks(cells.head(-1))
            notes = (*notes, f"skipped {footer} under the table")

        is_first = not self.kept
        kept = [at for at, name in enumerate(names) if name or not blank_rows(cells[:, [at]]).all()]
        self.kept = self.kept or kept
        if unexpected := set(kept) - set(self.kept):
            raise InputError(f"column {min(unexpected) + 1} has values, but no name in the header")
        frame = cells[:, self.kept] if len(self.kept) < cells.width else cells
        frame.columns = [names[at] or _spare_name(at, names) for at in self.kept]
        sheet = self.typist.sheet(frame)
        if is_first and names[self.kept[0]] in ("", "Unnamed: 0"):
            self.row_labels = _row_labels(sheet.frame.to_series())
        problems = {
            name: why for name, why in sheet.problems.items() if name not in self.row_labels
        }
        return Sheet(sheet.frame, sheet.set_aside | self.row_labels, problems, notes + sheet.notes)


def blank_rows(cells: pl.DataFrame) -> pl.Series:
    blank = pl.Series([True]).new_from_index(0, cells.height)
    for at in range(cells.width):
        column = cells.to_series(at)
        if column.dtype == pl.String:
            blank &= column.str.contains(r"^\s*$").fill_null(True)
        else:
            blank &= column.is_null()
        if not blank.any():
            break
    return blank


def _without_last_blanks(cells: pl.DataFrame) -> pl.DataFrame:
    filled = (~blank_rows(cells)).arg_true()
    return cells.head(filled[-1] + 1 if len(filled) else 0)


def _footer(cells: pl.DataFrame) -> str | None:
    """What the last row is, if it is no data."""
    filled = [(at, cell) for at, cell in enumerate(cells.row(-1)) if cell not in (None, "")]
    if not filled or not isinstance(label := filled[0][1], str):
        return None
    if TOTAL.fullmatch(label.strip()) and (cells.to_series(filled[0][0]) == label).sum() == 1:
        return "a row of totals"
    return "a note" if len(filled) == 1 < cells.width and FOOTNOTE.match(label) else None


def _spare_name(at: int, names: list[str]) -> str:
    name = f"column_{at + 1}"
    while name in names:
        name += "_"
    return name


def _row_labels(column: pl.Series) -> dict[str, str]:
    """Set an unnamed first column aside if it only tells the rows apart."""
    if column.dtype == pl.Int64:
        return {column.name: "row numbers"}
    return {column.name: "row names"} if column.n_unique() == len(column) else {}
