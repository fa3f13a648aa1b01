"""Read one sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection
from dataclasses import replace

import fastexcel
import polars as pl

from varsift.data.files.columns import Sheet, Typist
from varsift.data.files.header import HEAD_ROWS, find_header
from varsift.data.files.numerals import UNDECIDED
from varsift.data.files.table import Table
from varsift.errors import InputError, listing, unknown_name


def read_workbook(content: bytes, sheet: str | None, as_text: Collection[str]) -> Sheet:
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
    header = find_header([[(c or "").strip() for c in row] for row in text.head(HEAD_ROWS).rows()])
    columns = [
        _exact_text(*readings, is_label=name in as_text)
        for name, *readings in zip(header.names, text, values, truths, strict=True)
    ]
    header = replace(header, notes=(f"read sheet {sheet!r}", *header.notes))
    return Table(header, Typist(as_text)).sheet(pl.DataFrame(columns)[header.body :])


def _choose_sheet(book: fastexcel.ExcelReader, sheet: str | None) -> str:
    names = book.sheet_names
    if sheet is None and len(names) > 1:
        filled = [n for n in names if book.load_sheet(n, header_row=None, dtypes="string").height]
        if len(filled) > 1:
            raise InputError(f"it has several sheets ({listing(filled)}); choose one with sheet")
        names = filled or names
    if sheet is not None and sheet not in names:
        raise unknown_name("sheet", sheet, names)
    return sheet or names[0]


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
