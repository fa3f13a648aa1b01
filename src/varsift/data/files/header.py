"""Find the column names among the first rows of a table."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from varsift.data.files.columns import MISSING, MISSING_NUMBER
from varsift.errors import InputError, listing

HEAD_ROWS = 60
JUDGED_COLUMNS = 40
GAPS = {*MISSING, *MISSING_NUMBER}
LETTER = re.compile(r"^\D*+\d.*[^\W\deE]")  # after a digit: "2019 sales", but not 1e5
FIGURE = re.compile(r"\W*\d|[-+]?inf$", re.IGNORECASE)  # a number or a date, however written


@dataclass(frozen=True)
class Header:
    names: list[str]  # one for each column, and empty where the file gives none
    body: int  # the index of the first row of data
    notes: tuple[str, ...]


def find_header(rows: list[list[str]], every_row: bool) -> Header:
    """Tell titles, names and units from data. Cells are stripped; rows may differ in length."""
    filled = {index: row for index, row in enumerate(rows) if any(row)}
    if not filled:
        raise InputError("it is empty")
    at, is_header, has_units = _locate(filled)
    notes = [f"skipped {at} title row{'s' * (at > 1)}"] if at > min(filled) else []
    below = [index for index in filled if index > at]
    width = Counter(len(filled[index]) for index in below or [at]).most_common(1)[0][0]
    if not is_header:
        notes.append("no header, so the columns are named x0, x1, ...")
        return Header([f"x{column}" for column in range(width)], at, tuple(notes))
    last = at
    if has_units:
        notes.append("skipped a row of units under the header")
        last = below.pop(0)
    names = [unicodedata.normalize("NFC", name) for name in rows[at]]
    names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    if len(names) == width - 1 and any(any(rows[index][width - 1 :]) for index in below):
        row_names = [rows[index][0] for index in below]
        if len(set(row_names)) < len(row_names):
            raise InputError(f"its header has {len(names)} names, but its rows have {width} fields")
        names.insert(0, "")  # R gives its row names no header
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"duplicate column names: {listing(repeated)}; rename them")
    body = below[0] if below and width > 1 and not every_row else last + 1
    return Header(names + [""] * (width - len(names)), body, tuple(notes))


def _locate(filled: dict[int, list[str]]) -> tuple[int, bool, bool]:
    """The table's first row, whether it is a header, and whether a row of units follows it."""
    rows = {index: row[:JUDGED_COLUMNS] for index, row in filled.items()}
    columns = list(zip_longest(*list(rows.values())[len(rows) // 2 :], fillvalue=""))
    numeric = [at for at, column in enumerate(columns) if _holds_figures(column)]
    used = sum(map(any, columns))
    lettered = {at for at in numeric if any(map(LETTER.search, columns[at]))}

    def kinds(index: int) -> list[str]:
        """What a row holds in the columns of figures."""
        row = rows[index]
        return [_kind(row[at], at in lettered) for at in numeric if at < len(row)]

    def words(index: int) -> int:
        return kinds(index).count("word")

    def rank(index: int) -> tuple[bool, int, bool, int]:
        row = rows[index]
        gaps_above = index - list(rows).index(index)
        return not row[0].startswith("#"), len(set(row) - {""}), gaps_above > 0, words(index)

    # A title fills few columns. So may a header, if it leaves out the name of the row names.
    full = [i for i, row in rows.items() if 2 * sum(map(bool, row)) > used - (not row[0])]
    full = full or list(rows)
    data = next((i for i, j in pairwise(full) if not words(i) and not words(j)), full[-1])
    above = [index for index in full if index < data and words(index)]
    if not above:
        first = rows[full[0]]
        named = "figure" not in kinds(full[0]) or _counts_up(first)
        return full[0], named, False
    at = max(above, key=rank)
    after = next(index for index in rows if index > at)
    return at, True, words(after) > 1 and "figure" not in kinds(after)


def _kind(cell: str, figures_have_letters: bool) -> str:
    if cell in GAPS:
        return "gap"
    is_figure = FIGURE.match(cell) and (figures_have_letters or not LETTER.search(cell))
    return "figure" if is_figure else "word"


def _holds_figures(column: tuple[str, ...]) -> bool:
    cells = [cell for cell in column if cell not in GAPS][:9]
    return 2 * sum(bool(FIGURE.match(cell)) for cell in cells) > len(cells)


def _counts_up(row: list[str]) -> bool:
    """Whether a row of numbers names columns: pandas' 0, 1, 2, or years, or wavelengths."""
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(steps) != 1 or min(steps) <= 0 or len(numbers) < len(row) - 2:
        return False
    return numbers[0] in range(1900, 2100) or (len(row) > 2 and numbers[0] not in range(1, 100))
