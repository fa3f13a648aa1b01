"""Find the separator of delimited text, and split text that Polars would refuse."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from varsift.data.files.numerals import NUMBER

SEPARATORS = "\t;|, "
NO_SEPARATOR = "\x1f"  # for a file of one column
is_number = re.compile(NUMBER).fullmatch


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's stripped cells, after the number of lines that have been read with it."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, list(map(str.strip, row))


def find_separator(lines: list[str]) -> str:
    """The separator that makes the most regular table of a file's first lines.

    `csv.Sniffer` is misled by titles, decimal commas and R's short header, so each is tried.
    """
    lines = [line for line in lines if line.strip()]
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    scores = {mark: _regularity(lines, mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    if best not in scores or not scores[best][0]:
        return NO_SEPARATOR
    # Under a single name, 1,5 is one number and New York is one town.
    cut = [line.strip() for line in lines if best in line]
    are_whole = all(map(is_number, cut)) or (best == " " and not scores[best][2])
    return NO_SEPARATOR if are_whole and best not in lines[0] else best


def _regularity(lines: list[str], separator: str) -> tuple[int, bool, int]:
    """The longest run of like rows. Spaces lose a tie; otherwise intact numbers decide it."""
    try:
        rows = [row for _, row in split(lines, separator)]
    except csv.Error:  # a wide line, left in one piece, is too long a field
        return 0, False, 0
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    runs = groupby(rows, lambda row: max(2, width - 1) <= len(row) <= width)
    longest = max((len(list(run)) for alike, run in runs if alike), default=0)
    digits = sum(len(cell) for row in rows[-3:] for cell in row[:40] if is_number(cell))
    return longest, separator != " ", digits
