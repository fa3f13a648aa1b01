"""Read Parquet, whole or in blocks of rows."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from varsift.data.files.columns import Sheet, Typist, nan_as_null
from varsift.errors import InputError

PANDAS_INDEX = "__index_level_0__"


def read_parquet(
    source: Path | bytes, as_text: Collection[str], cells: int | None
) -> Iterator[Sheet]:
    """Yield blocks of about `cells` cells, or one block if that is None."""
    typist = Typist(as_text)
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        index = {PANDAS_INDEX: "row names"} if PANDAS_INDEX in names else {}
        rows = cells and max(1, cells // max(1, len(names)))
        for block in scan.collect_batches(chunk_size=rows) if rows else [scan.collect()]:
            columns = map(nan_as_null, block.get_columns())
            frame = pl.DataFrame(
                {c.name: c.cast(pl.String) if c.name in as_text else c for c in columns}
            )
            sheet = typist.sheet(frame)
            yield replace(sheet, set_aside=sheet.set_aside | index)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"it is truncated or damaged ({reason})") from error
