"""A model's predictions for raw rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from varsift.arrays import Floats
from varsift.data.inputs import narrowed, read_table, read_vector
from varsift.data.names import NumberedNames
from varsift.data.request import Hints
from varsift.data.table import Table
from varsift.errors import InputError
from varsift.results.record import Record


def read_rows(record: Record, rows: Any, start: int, sheet: str | None, weights: Any) -> Table:
    if isinstance(rows, np.ndarray | list | tuple) and len(rows) and np.ndim(rows[0]) == 0:
        rows = (
            [rows]
            if not isinstance(rows[0], dict)
            else {key: [row.get(key) for row in rows] for key in rows[0]}
        )
    elif getattr(rows, "ndim", 2) == 1 and hasattr(rows, "to_dict"):  # one row of a pandas frame
        rows = rows.to_dict()
    wanted = [*term.inputs for term in record.terms]
    weights = weights if isinstance(weights, str) else record.response.weights
    rows = narrowed(rows, wanted + [weights] * (weights is not None))
    text = {*term.text_inputs for term in record.terms}
    table = read_table(rows, sheet=sheet, hints=Hints(text, every_row=True))
    if (
        isinstance(table.names, NumberedNames)
        and record.terms
        and len(table.names) != record.matrix_width
    ):
        width = record.matrix_width
        fitted = "named columns" if width is None else f"{width:,} columns"
        raise InputError(
            f"the model was fitted on {fitted}, "
            f"but this matrix has {len(table.names):,} without names"
        )
    return replace(table, first_row=start)


def column_values(record: Record, table: Table) -> Floats:
    """A row for each of the model's columns, with NaN where a value is missing or undefined."""
    for name in {*term.inputs for term in record.terms}:
        if table.is_number(name) and (infinite := np.isinf(table.number(name))).any():
            raise InputError(
                f"column {name!r} is infinite in {table.row_label(int(infinite.argmax()))}"
            )
    values = np.concatenate(
        [np.empty((0, table.n)), *(term.values(table) for term in record.terms)]
    )
    values[:, ~np.isfinite(values).all(axis=0)] = np.nan
    return values


def predict(
    record: Record, table: Table, interval: str | None, level: float, weights: Any
) -> dict[str, Floats]:
    estimates, values = record.estimates, column_values(record, table)
    predictor = estimates.predictor(values)
    columns = {"prediction": predictor}
    if interval is not None:
        errors = estimates.predictor_errors(values)
        if interval == "prediction":
            errors = np.hypot(errors, _noise(record, table, weights))
        reach = t_quantile(estimates.df, (1 - level) / 2) * errors
        columns |= {"lower": predictor - reach, "upper": predictor + reach}
    return {
        name: estimates.expected(column) + float(record.response.offset)
        for name, column in columns.items()
    }


def t_quantile(df: float, tail: Any) -> Any:
    return -special.ndtri(tail) if np.isinf(df) else -special.stdtrit(df, tail)


def _noise(record: Record, table: Table, weights: Any) -> Any:
    """The standard deviation of a new response about its mean."""
    if record.estimates.loss != "squared":
        raise InputError(
            f"loss={record.estimates.loss!r} has no prediction intervals; use interval='confidence'"
        )
    name = record.response.weights
    if weights is None and name is None:
        return record.estimates.sigma
    if weights is None and name not in table.names:
        raise InputError(
            "a weighted model's prediction intervals need the new rows' weights, "
            f"in {name!r} or weights="
        )
    if weights is None or isinstance(weights, str):
        values = table.number(weights or str(name))
    else:
        values = read_vector(
            np.full(table.n, weights) if np.isscalar(weights) else weights, "weights", None, table.n
        ).number("weights")
    if (values <= 0).any():
        raise InputError(
            f"the weight is not positive in {table.row_label(int((values <= 0).argmax()))}"
        )
    return record.estimates.sigma / np.sqrt(values)
