"""From a user's data and request to a design in memory."""

from dataclasses import replace
from typing import Any

import numpy as np

from varsift.data.catalog import Catalog
from varsift.data.design import MemoryDesign
from varsift.data.encoding import Encoding, find_levels
from varsift.data.expansions import Candidates, Lags, expand
from varsift.data.gaps import check_enough_rows, empty_columns, find_gaps
from varsift.data.inputs import read_table, read_vector
from varsift.data.names import NumberedNames
from varsift.data.plan import Plan, make_plan
from varsift.data.request import Reading, Request
from varsift.data.table import Table
from varsift.data.terms import Term
from varsift.errors import InputError
from varsift.linalg import NEGLIGIBLE
from varsift.search.layout import Layout

ALWAYS_CHECKED_CELLS = 2**16


class Builder:
    """Reads the data once. `design(check=False)` may skip the search for missing values."""

    def __init__(self, data: Any, request: Request) -> None:
        table = read_table(data, sheet=request.sheet, hints=request.hints)
        self.matrix_width = len(table.names) if isinstance(table.names, NumberedNames) else None
        if request.covariates is not None:
            covariates = read_table(request.covariates, hints=request.hints)
            table = table.beside(covariates)
            request = replace(request, include=(*request.include, *covariates.names[:]))
        self.table, self.request = table, request.by_name(table.names)
        self.target = self._name_of(request.target, "y", "response", data)
        self.weights = self._name_of(request.weights, "weights", "weights", data)

    def _name_of(self, given: Any, default: str, role: str, data: Any) -> str | None:
        """The column that was named, or that a vector becomes."""
        if given is None or isinstance(given, str):
            return given
        table = self.table
        if isinstance(given, int) and self.matrix_width is None and str(given) in table.names:
            return str(given)
        vector = read_vector(given, role, data, table.n)
        name = str(getattr(given, "name", None) or default)
        if name in table.names and hasattr(given, "name") and _is_same(vector, role, table, name):
            return name  # as in select(frame, frame["price"]): it must not be its own candidate
        is_settled = name in (*self.request.include, *self.request.exclude)
        if role == "response" and name in table.names and _is_named(given) and not is_settled:
            raise InputError(  # as np.log(frame["price"]) is, which must not be explained by price
                f"the response is named {name!r}, as is a column with other values; exclude that "
                "column if the response was made from it, or else rename the response"
            )
        while name in table.names:
            name += "_"
        self.table = table.beside(vector.renamed(role, name))
        return name

    def design(self, check: bool) -> MemoryDesign:
        table, request = self.table, self.request
        plan = make_plan(table, request, self.target, self.weights, {})
        is_small = table.n * len(plan.positions) <= ALWAYS_CHECKED_CELLS
        gaps = find_gaps(table, plan, check or is_small or bool(request.expand))
        if empty := empty_columns(gaps.missing, table.n, plan):
            plan = make_plan(table, request, self.target, self.weights, empty)
            gaps = find_gaps(table, plan, check_plain=True)
        rows = np.flatnonzero(gaps.complete)
        check_enough_rows(table.n, len(rows), gaps.zero_weights, gaps.missing, plan)

        used = table if len(rows) == table.n else table.only(rows)
        encoding = Encoding(used, plan, find_levels(used, plan), request.loss)
        y, weights = encoding.y(used), encoding.weights(used)
        found = Candidates(encoding.columns(used), encoding, encoding.layout, rows)
        if request.expand:
            is_series = encoding.outcome is not None and self.target not in request.exclude
            response = (y, Term.of(encoding.outcome)) if encoding.outcome and is_series else None
            found = expand(found, request.expand, table.n, response)
            kept = rows.searchsorted(found.rows)
            y, weights = y[kept], None if weights is None else weights[kept]
        if plan.response is not None:
            check_response(encoding.response.name, y.min(), y.max(), plan.intercept)

        notes = [f"{gaps.zero_weights:,} rows have weight 0"] * bool(gaps.zero_weights)
        notes += [f"{len(rows) - len(y):,} rows lack some of their lags"] * (len(y) < len(rows))
        reading = describe(table, encoding, table.n, len(y), gaps.missing, notes)
        return MemoryDesign(
            found.catalog,
            found.layout,
            *resolve_terms(found.catalog, found.layout, request, plan),
            plan.intercept,
            encoding.response,
            reading,
            found.columns,
            y,
            weights,
            found.rows,
            any(isinstance(expansion, Lags) for expansion in request.expand),
            self.matrix_width,
        )


def _is_named(vector: Any) -> bool:
    return bool(getattr(vector, "name", None))


def _is_same(vector: Table, role: str, table: Table, name: str) -> bool:
    if vector.is_number(role) and table.is_number(name):
        return np.array_equal(vector.number(role), table.number(name), equal_nan=True)
    return name in table.texts and set(vector.categories(role).used_levels()) == set(
        table.categories(name).used_levels()
    )


def check_response(name: str, low: float, high: float, intercept: bool) -> None:
    size = max(abs(low), abs(high))
    if (high - low if intercept else size) <= NEGLIGIBLE * size:
        raise InputError(f"the response {name!r} is constant, so there is nothing to explain")


def resolve_terms(
    catalog: Catalog, layout: Layout, request: Request, plan: Plan
) -> tuple[list[int], list[int]]:
    """The forced terms, with their parts, and the terms of an expansion that are excluded."""
    forced = sorted(layout.with_parts(catalog.index(name) for name in request.include))
    return forced, sorted({catalog.index(name) for name in plan.unmatched})


def describe(
    table: Table,
    encoding: Encoding,
    read: int,
    used: int,
    missing: dict[str, int],
    notes: list[str],
) -> Reading:
    categorical = tuple(source.text for source in encoding.levels)
    return Reading(
        read,
        used,
        missing,
        categorical,
        encoding.plan.set_aside,
        (*table.notes, *notes),
        table.origin,
    )
