"""Tell a file's format by its first bytes, and name the file in whatever goes wrong."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO, cast

from varsift.data.files.columns import Sheet
from varsift.data.files.delimited import read_delimited
from varsift.data.files.parquet import read_parquet
from varsift.data.request import NO_HINTS, Hints
from varsift.errors import InputError
lazy from varsift.data.files.workbook import read_workbook

GZIP = b"\x1f\x8b"
PARQUET = b"PAR1\x15"  # with the first byte of a page, since a column may be named PAR1
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheet(
    source: Path | BinaryIO, *, sheet: str | None = None, hints: Hints = NO_HINTS
) -> Sheet:
    """Read delimited text (gzipped or not), a workbook or Parquet."""
    for whole in _read(source, sheet, hints, cells=None):
        return whole
    raise _unreadable(source, "it has no rows of data")


def read_blocks(path: Path, *, cells: int = 4_000_000, hints: Hints = NO_HINTS) -> Iterator[Sheet]:
    """Read a file as `read_sheet` does, in bounded memory: about `cells` cells at a time.

    A file without rows, as one of many parts may be, yields nothing.
    """
    return _read(path, None, hints, cells)


def _read(
    source: Path | BinaryIO, sheet: str | None, hints: Hints, cells: int | None
) -> Iterator[Sheet]:
    try:
        blocks = _by_format(source, sheet, hints, cells)
        yield from (block for block in blocks if block.frame.height)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise _unreadable(source, f"it is truncated or damaged ({error})") from error
    except (InputError, OSError, UnicodeError, csv.Error) as error:
        raise _unreadable(source, getattr(error, "strerror", None) or error) from error


def _unreadable(source: Path | BinaryIO, reason: object) -> InputError:
    name = repr(str(source)) if isinstance(source, Path) else "the input"
    return InputError(f"can't read {name}: {reason}")


def _by_format(
    source: Path | BinaryIO, sheet: str | None, hints: Hints, cells: int | None
) -> Iterator[Sheet]:
    # A buffer would cost a second copy of the whole file.
    opened = (
        source.open("rb", buffering=0) if isinstance(source, Path) else io.BytesIO(source.read())
    )
    with opened if opened.seekable() else io.BytesIO(opened.read()) as stream:
        start = stream.read(8)
        stream.seek(0)
        if start.startswith(WORKBOOK):
            yield read_workbook(stream.read(), sheet, hints)
        elif sheet is not None:
            raise InputError(f"it is no workbook, so it has no sheet {sheet!r}")
        elif start.startswith(PARQUET):
            is_file = isinstance(source, Path) and source.is_file()
            yield from read_parquet(cast(Path, source) if is_file else stream.read(), hints, cells)
        elif start.startswith(GZIP):
            with gzip.open(stream) as text:
                yield from read_delimited(cast(IO[bytes], text), hints, cells)
        else:
            yield from read_delimited(stream, hints, cells)
