"""Telling what kind of data a user has given, and reading it whole or in parts."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from varsift.data.matrices import from_matrix, from_npy, from_plink, is_instance
from varsift.data.names import Names
from varsift.data.request import NO_HINTS, Hints
from varsift.data.table import Table
from varsift.errors import InputError
lazy from varsift.data import frames, parts  # arrays need no Polars

FEW_COLUMNS = 50
MATRIX_FILES = {".npy": from_npy, ".bed": from_plink}


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def is_lazy(data: Any) -> bool:
    return (
        is_instance(data, "polars", "LazyFrame")
        or is_instance(data, "dask.dataframe", "DataFrame")
        or is_instance(data, "varsift.data.parts", "Parts")
    )


def is_frame(data: Any) -> bool:
    return (
        isinstance(data, Mapping)
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "polars", "DataFrame")
    )


def read_table(data: Any, *, sheet: str | None = None, hints: Hints = NO_HINTS) -> Table:
    """Any data as one table in memory."""
    is_file = is_path(data) or hasattr(data, "read")
    if sheet is not None and not is_file:
        raise InputError("sheet applies only to a workbook")
    if (
        is_path(data)
        and (path := Path(data).expanduser()).suffix in MATRIX_FILES
        and path.is_file()
    ):
        return MATRIX_FILES[path.suffix](path)
    if not (is_file or is_lazy(data) or is_frame(data) or hasattr(data, "column_names")):
        return from_matrix(data)

    if is_file or is_lazy(data):
        return parts.read_whole(data, sheet, hints)
    if is_instance(data, "pandas", "DataFrame"):
        return frames.from_pandas(data, hints)
    return frames.from_polars(frames.as_polars(data), hints)


def narrowed(data: Any, names: list[str]) -> Any:
    """Just these columns of a frame that has them all, so that no others are converted."""
    is_pandas = is_instance(data, "pandas", "DataFrame")
    if not (is_pandas or is_instance(data, "polars", "DataFrame")):
        return data
    columns = data.columns
    names = list(dict.fromkeys(names)) or list(columns[:1])  # one, to count the rows by
    if len(columns) <= FEW_COLUMNS or not all(name in columns for name in names):
        return data
    return data[names] if is_pandas else type(data)([data.get_column(name) for name in names])


def _check_index(own: Any, rows: Any, role: str) -> None:
    """Values are paired by position, so labels must agree, unless one side only counts its rows."""
    if own.equals(rows):
        return
    is_counted = any(np.array_equal(index, np.arange(len(index))) for index in (own, rows))
    if not is_counted or own.isin(rows).all():
        raise InputError(
            f"the index of the {role} is not the data's, or is in another order; "
            "reindex it, or pass its values"
        )


def read_vector(values: Any, role: str, data: Any, n: int) -> Table:
    """A response or weights, given apart from the data, as a table of one column named `role`."""
    if is_instance(values, "dask.array", "Array") or is_instance(
        values, "dask.dataframe", "Series"
    ):
        values = values.compute()
    is_series = is_instance(values, "pandas", "Series")
    if is_series and is_instance(data, "pandas", "DataFrame") and len(values) == n:
        _check_index(values.index, data.index, role)
    if is_instance(values, "numpy.ma", "MaskedArray"):
        values = values.astype(float).filled(np.nan)
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"the {role} must be a column's name or one value for each row, "
            f"not of shape {array.shape}"
        )
    if len(array) != n:
        raise InputError(f"there are {len(array):,} values of the {role}, but {n:,} rows of data")
    if array.dtype.kind in "biuf":
        table = from_matrix(array[:, None].copy())
        big = dict.fromkeys([role] if table.big_integers else [], array)
        return replace(table, names=Names([role]), big_integers=big)
    present = [
        None if value is None or str(value) in ("<NA>", "nan") else str(value)
        for value in array.tolist()
    ]
    return read_table({role: present})
