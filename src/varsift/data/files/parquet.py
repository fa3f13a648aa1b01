"""Read Parquet, whole or in blocks of rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from varsift.arrays import spans
from varsift.data.files.columns import Sheet, Typist
from varsift.data.request import Hints
from varsift.errors import InputError

PANDAS_INDEX = "__index_level_0__"
BLOCKS_PER_READ = 6


def read_parquet(source: Path | bytes, hints: Hints, cells: int | None) -> Iterator[Sheet]:
    """Yield blocks of about `cells` cells, or one block if that is None."""
    typist = Typist(hints)
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        index = {PANDAS_INDEX: "row names"} if PANDAS_INDEX in names else {}
        rows = cells and max(1, cells // max(1, len(names)))
        scan = scan.cast({name: pl.String for name in names if name in hints.text})
        has_text = pl.String in scan.collect_schema().dtypes()
        for block in _blocks(scan, rows) if rows else [scan.collect()]:
            sheet = typist.sheet(block) if has_text else Sheet(block, {}, {}, ())
            yield replace(sheet, set_aside=sheet.set_aside | index)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"it is truncated or damaged ({reason})") from error


def _blocks(scan: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    """By slices, because Polars' own batches run a gigabyte ahead of a slow reader."""
    for part in spans(scan.select(pl.len()).collect().item(), BLOCKS_PER_READ * rows):
        yield from scan[part].collect().iter_slices(rows)
