"""Read CSV and its relatives, whole or in blocks of rows."""

import io
import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path
from typing import IO

import polars as pl

from varsift.data.files.columns import MISSING, Sheet, Typist, nan_as_null
from varsift.data.files.dialect import find_separator, split
from varsift.data.files.header import HEAD_ROWS, find_header
from varsift.data.files.table import FOOTNOTE, Table, blank_rows
from varsift.data.files.text import mapped_if_plain, utf8_pieces
from varsift.data.request import Hints
from varsift.errors import InputError

type Text = bytes | mmap.mmap
type Schema = list[type[pl.DataType]]

HEAD_BYTES = 1 << 20
INTEGERS = re.compile(r"([-+]?[0-9]+\n)+")
DECIMALS = re.compile(r"([-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?\n)+")
SURE_POINT = re.compile(r"(?<![0-9.,])(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))(?![0-9.,])")
DECIMAL_COMMA = re.compile(r"[0-9],[0-9]")
CONTENT = re.compile(rb"[^\s,;|]")
COMMENTS = re.compile(rb"(#[#\s][^\n]*\n(?=#))+")  # the last may be the header
TEN_LINES = re.compile(rb"(?:[^\n]*+\n){10}")


def read_delimited(stream: IO[bytes], hints: Hints, cells: int | None) -> Iterator[Sheet]:
    """Yield blocks of about `cells` cells, or one block if that is None."""
    mapped = None if cells else mapped_if_plain(stream)
    pieces = utf8_pieces(stream, HEAD_BYTES if cells or mapped else -1)
    start = next(pieces, b"")
    while not TEN_LINES.match(start) and (more := next(pieces, b"")):
        start += more
    reader = _Reader(start, hints)
    blocks: Iterable[tuple[Text, bool]] = [(mapped or start, True)]
    if cells:
        blocks = _blocks(chain([start], pieces), reader, cells)
    for block, is_last in blocks:
        if is_last:
            reader.check_ending(block)
        yield reader.table.sheet(reader.cells(block, stream), is_last=is_last)


class _Reader:
    """What the first lines of a file say about how to read the rest."""

    def __init__(self, start: bytes, hints: Hints) -> None:
        lines = _head(start)
        declared = re.match(r'"?sep=([ -~\t])"?\W*$', lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        self.separator = declared[1] if declared else find_separator(lines)
        records = list(split(lines, self.separator))
        self.every_row = hints.every_row
        header = find_header([row for _, row in records], self.every_row)
        self.lines_to_skip = records[header.body - 1][0] if header.body else 0
        self.lines_read = 0
        self.width = len(header.names)
        self.sample = [row for _, row in records[header.body :] if any(row)]
        self.head_bytes = sum(map(len, islice(io.BytesIO(start), len(lines))))
        self.line_bytes = self.head_bytes // len(lines)
        self.pads_quotes = self.separator != " " and f'{self.separator} "' in "".join(lines)
        body = "".join(lines[self.lines_to_skip :])
        self.body_start = self.head_bytes - len(body.encode())
        self.mark = "," if self.separator != "," and "," in body and "." not in body else "."
        self.table = Table(header, Typist(hints, self.separator == ";", self.mark))
        self.schemas = self._schemas(hints)

    def _schemas(self, hints: Hints) -> list[Schema]:
        """Column types to try in turn. Polars parses plain numbers; the rest is typed as text."""
        samples = list(zip_longest(*self.sample, fillvalue=""))
        texts = ["".join(f"{cell}\n" for cell in cells if cell not in MISSING) for cells in samples]
        texts = [text.replace(self.mark, ".") for text in texts]
        decimal = [bool(DECIMALS.fullmatch(text)) for text in texts]
        others = "".join(text for text, plain in zip(texts, decimal, strict=True) if not plain)
        points_are_decimal = not DECIMAL_COMMA.search(others)
        hopeful: Schema = [pl.String] * self.width
        for at, (name, text) in enumerate(zip(self.table.header.names, texts, strict=False)):
            if decimal[at] and name not in hints.text and name not in hints.codes:
                if INTEGERS.fullmatch(text):
                    hopeful[at] = pl.Int64
                elif SURE_POINT.search(text) or (points_are_decimal and self.separator == ","):
                    hopeful[at] = pl.Float64
        no_integers = [pl.String if dtype is pl.Int64 else dtype for dtype in hopeful]
        schemas: list[Schema] = [hopeful, no_integers, [pl.String] * self.width]
        return [schema for schema, _ in groupby(schemas)]

    def cells(self, block: Text, file: IO[bytes]) -> pl.DataFrame:
        """The cells of the next block, in columns named by their position."""
        skip, self.lines_to_skip = self.lines_to_skip, 0
        # Told of decimal commas, Polars still takes a point, even a thousands mark, for one.
        has_both_marks = self.mark == "," and block.find(b".", self.body_start if skip else 0) >= 0
        schemas = self.schemas[-1:] if has_both_marks else self.schemas
        for dtypes in [] if self.pads_quotes else schemas:
            has_numbers = set(dtypes) != {pl.String}
            with suppress(pl.exceptions.PolarsError, OSError):
                cells = pl.read_csv(
                    block if isinstance(block, bytes) else Path(file.name),
                    glob=False,
                    has_header=False,
                    separator=self.separator,
                    decimal_comma=self.mark == ",",
                    skip_lines=skip,
                    schema={str(at): dtype for at, dtype in enumerate(dtypes)},
                    null_values=MISSING if has_numbers else None,
                )
                # A row of NA is data and a blank row is not, but only their text tells them apart.
                has_blanks = blank_rows(cells).any()
                if has_blanks and self.every_row and self.width > 1:
                    break  # nor does Polars tell an empty line from a row of empty cells
                if not (has_numbers and has_blanks and re.search(b"N/?A|[Nn]a[Nn]", block)):
                    self.lines_read += skip + cells.height
                    return pl.DataFrame(list(map(nan_as_null, cells.get_columns())))
        return self._irregular_cells(block[:], skip)

    def _irregular_cells(self, block: bytes, skip: int) -> pl.DataFrame:
        """Split rows with stray quotes, aligned columns or uneven lengths, or say what is wrong."""
        lines = io.StringIO(block.decode(), newline=None).readlines()
        rows, line = [], self.lines_read + skip + 1
        for lines_read, row in split([*lines[skip:], "\n"], self.separator):
            if any(row[self.width :]):
                raise InputError(
                    f"line {line:,} has {len(row)} fields, not {self.width}; "
                    f"put quotes around a value that holds {self.separator!r}"
                )
            if skip + lines_read > len(lines) and row:
                raise InputError(f"the quote that opens in line {line:,} is never closed")
            if len(row) > 1 or any(row) or self.width == 1:
                rows.append(row[: self.width] + [""] * (self.width - len(row)))
            line = self.lines_read + skip + lines_read + 1
        self.lines_read += len(lines)
        schema = {str(at): pl.String for at in range(self.width)}
        return pl.DataFrame(rows[:-1] if self.width == 1 else rows, schema=schema, orient="row")

    def check_ending(self, block: Text) -> None:
        """Refuse a last line that lacks fields, unless it is a note or this file's habit."""
        line = block[block.rfind(b"\n", 0, -1) + 1 :].decode()
        fields = len(next(split([line.rstrip("\r\n")], self.separator))[1])
        if not line.strip() or line.count('"') % 2 or (FOOTNOTE.match(line) and fields == 1):
            return
        lengths = [len(row) for row in self.sample[:-1]] or [self.width]
        is_habit = line.endswith("\n") and min(lengths) < self.width
        if self.sample and fields < min(self.width, max(lengths)) and not is_habit:
            raise InputError(f"it is truncated: its last line has {fields} of {self.width} fields")


def _head(start: bytes) -> list[str]:
    """The first lines, and few if they are long. Comments are blank, but for the last one."""
    comments = found[0].count(b"\n") if (found := COMMENTS.match(start)) else 0
    lines = ["\n"] * comments
    text = io.BytesIO(start)
    for line in islice(text, comments, comments + HEAD_ROWS):
        lines.append(line.decode())
        if text.tell() > HEAD_BYTES // 2 and len(lines) >= comments + 8:
            break
    return lines


def _blocks(pieces: Iterator[bytes], reader: _Reader, cells: int) -> Iterator[tuple[bytes, bool]]:
    """Regroup the text into blocks that end with a row, and say which is the last."""
    size = min(cells * reader.line_bytes // reader.width, 10 * cells)  # long cells count for more
    at_least = max(size, reader.head_bytes)
    text = bytearray()
    for piece in pieces:
        text += piece
        while end := _row_end(text, at_least, reader.separator):
            if not CONTENT.search(text, end):
                break  # the last block must hold the last row
            yield bytes(memoryview(text)[:end]), False
            del text[:end]
            at_least = size
    yield bytes(text), True


def _row_end(text: bytearray, start: int, separator: str) -> int:
    """The first line end from `start` on that is outside quotes, or 0 if none has been read."""
    end = text.find(b"\n", start) + 1
    if not end or text.find(b'"', 0, end) < 0:
        return end
    # A quote opens a field only at its start: elsewhere it is an inch mark.
    mark = re.escape(separator.encode())
    field = rb'(?: *+"[^"]*+(?:""[^"]*+)*+"|(?! *"))[^%b\n]*+' % mark
    row = re.compile(rb"%b(?:%b%b)*+\n" % (field, mark, field))
    end = 0
    while end <= start and (found := row.match(text, end)):
        end = found.end()
    if end <= start and len(text) > 2 * start + HEAD_BYTES:
        raise InputError("a quote opens a field and is never closed")
    return end if end > start else 0
