"""Read one sheet of an Excel or OpenDocument workbook."""

from dataclasses import replace

import fastexcel
import polars as pl

from varsift.data.files.columns import Sheet, Typist
from varsift.data.files.header import HEAD_ROWS, find_header
from varsift.data.files.numerals import UNDECIDED
from varsift.data.files.table import Table
from varsift.data.request import Hints
from varsift.errors import InputError, listing, unknown_name


def read_workbook(content: bytes, sheet: str | None, hints: Hints) -> Sheet:
    try:
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, sheet)
        text, values, truths = (
            book.load_sheet(sheet, header_row=None, dtypes=dtype).to_polars()
            for dtype in ("string", "float", "boolean")
        )
    except fastexcel.FastExcelError as error:
        raise InputError(
            "it is truncated or damaged, or it is a zip archive and no workbook"
        ) from error
    head = [[(cell or "").strip() for cell in row] for row in text.head(HEAD_ROWS).rows()]
    header = find_header(head, hints.every_row)
    columns = [
        _exact_text(*readings, is_label=name in hints.text)
        for name, *readings in zip(header.names, text, values, truths, strict=True)
    ]
    header = replace(header, notes=(f"read sheet {sheet!r}", *header.notes))
    return Table(header, Typist(hints)).sheet(pl.DataFrame(columns)[header.body :])


def _choose_sheet(book: fastexcel.ExcelReader, sheet: str | None) -> str:
    names = book.sheet_names
    if sheet is None and len(names) > 1:
        filled = [n for n in names if book.load_sheet(n, header_row=None, dtypes="string").height]
        filled = [name for name in filled if _has_numbers(book, name)] or filled
        if len(filled) > 1:
            raise InputError(
                f"it has several sheets ({listing(filled)}); choose one with sheet (--sheet)"
            )
        names = filled or names
    if sheet is not None and sheet not in names:
        raise unknown_name("sheet", sheet, names)
    return sheet or names[0]


def _has_numbers(book: fastexcel.ExcelReader, sheet: str) -> bool:
    """False for a sheet of notes, which is no rival to one of data."""
    cells = book.load_sheet(sheet, header_row=None, n_rows=HEAD_ROWS, dtypes="float").to_polars()
    return any(column.count() for column in cells)


def _exact_text(
    text: pl.Series, values: pl.Series, truths: pl.Series, *, is_label: bool
) -> pl.Series:
    """A column as text, with all the digits of its numbers: fastexcel writes nine decimals."""
    # Text such as "1.200" has a value too, but only a stored number has a truth value as well.
    is_fraction = (truths.is_not_null() & (values != values.floor())).fill_null(False)
    digits = values.cast(pl.String)
    if not is_label:  # 1.2340 can't be taken for a thousand and more
        digits = digits.str.replace(UNDECIDED, "${0}0")
    return digits.zip_with(is_fraction, text)
