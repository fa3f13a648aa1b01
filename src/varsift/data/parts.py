"""Data that comes in parts: a file's blocks, a folder of files, a lazy frame, a Dask frame."""

import copy
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import polars as pl
lazy from dask import delayed

from varsift.columns.distributed import compute, merged
from varsift.data.files import Sheet, find_parts, read_blocks, read_sheet, type_text
from varsift.data.frames import from_pandas, from_sheet
from varsift.data.matrices import is_instance
from varsift.data.request import NO_HINTS, Hints
from varsift.data.table import Table
from varsift.errors import InputError, listing
from varsift.threads import Merge, parallel_reduce, working

STREAMED_BYTES = 2**28  # of files on disk; compressed ones count four times
MOST_STREAMED_COLUMNS = 2000
BLOCK_CELLS = 2_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}


@contextmanager
def _running_query() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"the lazy frame can't be read: {str(error).splitlines()[0]}") from error


def read_whole(data: Any, sheet: str | None, hints: Hints) -> Table:
    if isinstance(data, pl.LazyFrame):
        with _running_query():
            return from_sheet(type_text(data.collect(), hints=hints))
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return from_pandas(data.compute(), hints)
    if hasattr(data, "read"):
        content = data.read()
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return from_sheet(read_sheet(stream, sheet=sheet, hints=hints))
    files = data.source if isinstance(data, Parts) else find_parts(Path(data).expanduser())
    if len(files) == 1:
        whole = read_sheet(files[0], sheet=sheet, hints=hints)
    elif sheet is not None or files[0].suffix.lower() in WORKBOOKS:
        raise InputError("a folder or pattern must hold CSV or Parquet parts, not workbooks")
    else:
        sheets = [sheet for sheet, _, _ in Parts(files, hints).sheets()]
        whole = Sheet(
            pl.concat([sheet.frame for sheet in sheets], how="vertical_relaxed"),
            sheets[0].set_aside,
            {name: problem for sheet in sheets[::-1] for name, problem in sheet.problems.items()},
            tuple(dict.fromkeys(*sheet.notes for sheet in sheets)),
        )
    return replace(
        from_sheet(whole), origin=files[0].name if len(files) == 1 else f"{len(files):,} files"
    )


def open_parts(data: Any, hints: Hints) -> Parts | DaskParts | None:
    """The parts of tall data that is worth streaming, and None for any other."""
    if isinstance(data, Parts):
        return type(data)(data.source, hints)
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return DaskParts(data, hints) if len(data.columns) <= MOST_STREAMED_COLUMNS else None
    if isinstance(data, pl.LazyFrame):
        parts = Parts(data, hints)
    else:
        files = find_parts(Path(data).expanduser())
        size = sum(f.stat().st_size * (4 if f.suffix in (".gz", ".parquet") else 1) for f in files)
        if size < STREAMED_BYTES or files[0].suffix.lower() in WORKBOOKS:
            return None
        parts = Parts(files, hints)
    return parts if len(parts.first().names) <= MOST_STREAMED_COLUMNS else None


class Parts:
    """Blocks of rows that all have the first block's columns, each of the same kind."""

    def __init__(self, source: Any, hints: Hints = NO_HINTS) -> None:
        """`source` is a list of files, or a lazy frame."""
        self.source = source
        first = next(self._blocks(hints), None)
        if first is None:
            raise InputError("the data has no rows")
        self._first = first[0]
        self._schema = dict(self._first.frame.schema)
        # Text stays text in a block whose values all happen to look like numbers.
        texts = {name for name, kind in self._schema.items() if kind == pl.String}
        self._hints = replace(hints, text={*hints.text, *texts.difference(self._first.problems)})

    def _blocks(self, hints: Hints) -> Iterator[tuple[Sheet, str]]:
        if isinstance(self.source, pl.LazyFrame):
            with _running_query():
                height = max(BLOCK_CELLS // max(len(self.source.collect_schema()), 1), 1)
                for frame in self.source.collect_batches(chunk_size=height):
                    yield type_text(frame, hints=hints), ""
            return
        for path in self.source:
            for sheet in read_blocks(path, cells=BLOCK_CELLS, hints=hints):
                yield sheet, path.name

    def of_file(self, path: Path) -> Parts:
        """One of the files, still held to the first block's columns."""
        one = copy.copy(self)
        one.source = [path]
        return one

    def first(self) -> Table:
        return from_sheet(self._first)

    def sheets(self) -> Iterator[tuple[Sheet, str, int]]:
        """Each block, with its file's name and the number of its first row there."""
        current, next_row = "", 1
        for sheet, name in self._blocks(self._hints):
            next_row, current = next_row if name == current else 1, name
            yield self._conform(sheet, name), name, next_row
            next_row += sheet.frame.height

    def _conform(self, sheet: Sheet, file: str) -> Sheet:
        frame = sheet.frame
        if frame.columns == list(self._schema) and frame.dtypes == list(self._schema.values()):
            return sheet
        check_same_columns(frame.columns, list(self._schema), repr(file))
        columns = []
        for name, kind in self._schema.items():
            column = frame.get_column(name)
            if column.dtype != kind and column.null_count() == len(column):
                column = column.cast(kind)
            columns.append(column)
        problems = dict(sheet.problems)
        for column in columns:
            if (column.dtype == pl.String) != (self._schema[column.name] == pl.String):
                cause = (
                    problems.get(column.name)
                    or f"column {column.name!r} holds text in some parts and not in others"
                )
                problems[column.name] = f"in {file!r}, {cause}"
        return replace(sheet, frame=pl.DataFrame(columns), problems=problems)

    def reduce[Result](self, function: Callable[[Table], Result], merge: Merge[Result]) -> Result:
        def visit(block: tuple[Sheet, str, int]) -> Result:
            return function(replace(from_sheet(block[0]), origin=block[1], first_row=block[2]))

        return parallel_reduce(visit, merge, self.sheets(), "Reading rows")


@dataclass(frozen=True)
class DaskParts:
    frame: Any
    hints: Hints

    def first(self) -> Table:
        heads = self.frame.partitions[:4].map_partitions(methodcaller("head", 2500))
        return from_pandas(heads.compute(), self.hints)

    def reduce[Result](self, function: Callable[[Table], Result], merge: Merge[Result]) -> Result:
        first = self.first()
        texts = [name for name in first.texts if name not in first.problems]
        hints = replace(self.hints, text=texts)
        visit = delayed(partial(_visit_partition, function, merge, first.names[:], hints))
        tasks = [visit(part, number) for number, part in enumerate(self.frame.to_delayed())]
        return compute([merged(tasks, merge)], "Reading rows")[0]


def _visit_partition[Result](
    function: Callable[[Table], Result],
    merge: Merge[Result],
    names: list[str],
    hints: Hints,
    frame: Any,
    number: int,
) -> Result:
    check_same_columns([str(name) for name in frame.columns], names, f"partition {number}")
    if not len(frame):
        return merge([])
    with working(threads=1):
        return function(replace(from_pandas(frame, hints), origin=f"partition {number}"))


def check_same_columns(found: list[str], expected: list[str], part: str) -> None:
    lacking, extra = sorted(set(expected) - set(found)), sorted(set(found) - set(expected))
    if lacking or extra:
        differences = [
            f"{verb} {listing(names)}"
            for verb, names in (("lacks", lacking), ("adds", extra))
            if names
        ]
        raise InputError(
            f"{part} has other columns than the first part: it {' and '.join(differences)}"
        )
