"""pandas and Polars frames as tables."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from varsift.arrays import Array, Ints
from varsift.columns.joined import Joined
from varsift.data.files import Sheet, type_text
from varsift.data.matrices import dense_columns
from varsift.data.names import Names
from varsift.data.request import NO_HINTS, Hints
from varsift.data.table import Categories, Table, is_beyond_floats
from varsift.errors import InputError

WIDE_INTEGERS = {pl.Int64, pl.UInt64}


def as_polars(data: Any) -> pl.DataFrame:
    """A Polars frame, an Arrow table, or a mapping of names to columns or to one row's values."""
    if isinstance(data, pl.DataFrame):
        return data
    try:
        return pl.DataFrame(dict(data) if isinstance(data, Mapping) else data, strict=False)
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise InputError(f"the columns don't make a table: {str(error).splitlines()[0]}") from None


def from_polars(frame: pl.DataFrame, hints: Hints = NO_HINTS) -> Table:
    return from_sheet(type_text(frame, hints=hints))


def from_sheet(sheet: Sheet) -> Table:
    frame, set_aside = sheet.frame, dict(sheet.set_aside)
    names, dtypes = frame.columns, frame.dtypes
    types: list[Any] = list(map(type, dtypes))  # comparing dtypes themselves is slow
    holds_numbers = {kind: kind.is_numeric() or kind in (pl.Boolean, pl.Null) for kind in {*types}}
    is_number = np.array([holds_numbers[kind] for kind in types], dtype=bool)
    texts = {}
    for place in np.flatnonzero(~is_number).tolist():
        name, dtype = names[place], dtypes[place]
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            set_aside[name] = "values that are neither numbers nor text"
        elif dtype.is_temporal():
            set_aside[name] = "dates"
        if not dtype.is_nested() and dtype not in (pl.Binary, pl.Object, pl.Duration):
            texts[name] = cache(partial(_categories, frame.to_series(place)))

    numbers = frame if is_number.all() else frame[:, np.flatnonzero(is_number).tolist()]
    kinds = {kind for kind, holds in holds_numbers.items() if holds}
    if not kinds <= {pl.Float64, pl.Int64} and kinds not in ({pl.Float32}, {pl.Int8}):
        numbers = numbers.select(pl.all().cast(pl.Float64))
    block = numbers.to_numpy() if numbers.width else np.empty((frame.height, 0))
    slots = np.where(is_number, np.cumsum(is_number) - 1, -1)
    is_wide = [kind in WIDE_INTEGERS for kind in types]
    big = {
        names[place]: frame.to_series(place).fill_null(strategy="min").to_numpy()
        for place in _beyond_floats(block, slots, is_wide)
    }
    return Table(
        Names(names),
        dense_columns(block),
        slots,
        texts,
        big,
        set_aside,
        sheet.problems,
        sheet.notes,
    )


def _beyond_floats(block: Array, slots: Ints, is_wide: list[bool]) -> list[int]:
    """The places of those 64-bit integer columns that floats may round."""
    wide = np.flatnonzero(is_wide)
    if not len(wide):
        return []
    part = block if len(wide) == block.shape[1] else block[:, slots[wide]]
    return wide[is_beyond_floats(part)].tolist()


def _categories(series: pl.Series) -> Categories:
    """Levels keep an Enum's own order, and are sorted otherwise."""
    if not isinstance(series.dtype, pl.Enum):
        series = series.cast(pl.String)
        series = series.cast(pl.Enum(series.drop_nulls().unique().sort()))
    assert isinstance(series.dtype, pl.Enum)
    codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return Categories(codes, tuple(series.dtype.categories))


def from_pandas(frame: Any, hints: Hints = NO_HINTS) -> Table:
    """A frame of floats is used where it lies. Text is typed as a file's would be."""
    names, dtypes = Names(frame.columns.tolist()), frame.dtypes.tolist()
    kind_of = {dtype: getattr(dtype, "kind", "O") for dtype in set(dtypes)}
    is_plain = np.array([kind_of[dtype] in "biuf" for dtype in dtypes], dtype=bool)
    plain = frame if is_plain.all() else frame.iloc[:, is_plain]
    if len(kind_of) == 1 and isinstance(dtypes[0], np.dtype) and is_plain.all():
        block = plain.to_numpy()
    else:
        block = plain.to_numpy(dtype=np.float64, na_value=np.nan)
    slots, big = np.where(is_plain, np.cumsum(is_plain) - 1, -1), {}
    wide = {dtype for dtype, kind in kind_of.items() if kind in "iu" and dtype.itemsize == 8}
    for place in _beyond_floats(block, slots, [dtype in wide for dtype in dtypes] if wide else []):
        column, kind = frame.iloc[:, place], kind_of[dtypes[place]]
        big[names[place]] = column.fillna(column.min()).to_numpy(dtype=f"{kind}8")
    if is_plain.all():
        return Table(names, dense_columns(block), slots, big_integers=big)

    # Dates are turned into text only if they are asked for as levels.
    is_date = np.array([kind_of[dtype] in "mM" or hasattr(dtype, "freq") for dtype in dtypes])
    dates = {
        names[j]: cache(partial(_date_categories, frame.iloc[:, j]))
        for j in np.flatnonzero(is_date).tolist()
    }
    others = np.flatnonzero(~is_plain & ~is_date).tolist()
    rest = from_polars(
        pl.DataFrame([_to_polars(frame.iloc[:, j], names[j]) for j in others]), hints
    )
    slots[others] = np.where(rest.slots < 0, -1, rest.slots + block.shape[1])
    numbers = dense_columns(block)
    if rest.numbers.shape[1]:
        numbers = Joined([numbers, rest.numbers])
    texts, big = dict(rest.texts), {**big, **rest.big_integers}
    texts.update(dates)
    set_aside = {**rest.set_aside, **dict.fromkeys(dates, "dates")}
    return Table(names, numbers, slots, texts, big, set_aside, rest.problems, rest.notes)


def _date_categories(column: Any) -> Categories:
    return _categories(_to_polars(column, ""))


def _to_polars(column: Any, name: str) -> pl.Series:
    """By way of the distinct values, which is quick and needs no Arrow library."""
    is_coded = column.dtype == "category"
    codes, values = (
        (column.cat.codes.to_numpy(), column.cat.categories) if is_coded else column.factorize()
    )
    levels = [str(value) for value in values.tolist()]
    if values.dtype.kind == "M":
        levels = [level.removesuffix(" 00:00:00") for level in levels]
    if is_coded and values.dtype.kind == "f":
        levels = [level.removesuffix(".0") for level in levels]
    text = pl.Series(name, [*levels, None], dtype=pl.String).gather(
        np.where(codes < 0, len(levels), codes)
    )
    return text.cast(pl.Enum(list(dict.fromkeys(levels)))) if is_coded else text
