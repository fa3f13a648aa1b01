"""A design whose rows are never all in memory: one pass reduces them to a factor."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from varsift.arrays import Indices
from varsift.data.build import Builder, check_response, describe, resolve_terms
from varsift.data.design import (
    Design,
    MemoryDesign,
    concatenate,
    merge_reductions,
    reduce_block,
)
from varsift.data.encoding import Encoding, Levels, find_levels
from varsift.data.gaps import Gaps, check_enough_rows, empty_columns, find_gaps
from varsift.data.inputs import MATRIX_FILES, is_lazy, is_path
from varsift.data.plan import Plan, make_plan
from varsift.data.request import Request
from varsift.data.table import Table
from varsift.data.terms import Source
from varsift.errors import InputError, NotFiniteError
from varsift.linalg.extremes import Extremes
from varsift.linalg.factor import Factor
from varsift.threads import Merge
lazy from varsift.data.parts import open_parts

MOST_LOADED_CELLS = 10**9


class Blocks(Protocol):
    def first(self) -> Table: ...

    def reduce[Result](
        self, function: Callable[[Table], Result], merge: Merge[Result]
    ) -> Result: ...


@dataclass(frozen=True, eq=False)
class StreamedDesign(Design):
    blocks: Blocks
    encoding: Encoding
    builder: Callable[[], Builder]

    @property
    def n(self) -> int:
        return self.reading.rows_used

    def reduce_rows[Result](
        self, function: Callable[..., Result], merge: Merge[Result], columns: Indices
    ) -> Result:
        # A block may have no complete row, so its result travels in a list of one or none.
        def merge_present(lists: list[list[Result]]) -> list[Result]:
            return [merge(present)] if (present := concatenate(lists)) else []

        visit = partial(_visit, self.encoding, function, merge, list(columns))
        return self.blocks.reduce(visit, merge_present)[0]

    def in_memory(self) -> MemoryDesign:
        if self.n * self.layout.size > MOST_LOADED_CELLS:
            raise InputError(
                "this needs all the rows in memory, "
                f"and they have over {MOST_LOADED_CELLS:,} cells; use a sample"
            )
        return self.builder().design(check=True)


class Digest(NamedTuple):
    """What one block contributes. It has no reduction if it has levels that the encoding lacks."""

    rows: int
    used: int
    zero_weights: int
    missing: dict[str, int]
    levels: Levels
    reduction: tuple[Factor, Extremes] | None


def streamed_design(data: Any, request: Request) -> StreamedDesign | None:
    """None where the data is small or wide, or the request needs the rows in memory."""
    is_file = is_path(data) and Path(data).suffix not in MATRIX_FILES
    is_named = isinstance(request.target, str) and isinstance(request.weights, str | None)
    is_plain = request.loss == "squared" and not request.expand and request.covariates is None
    if not ((is_file or is_lazy(data)) and is_named and is_plain and request.sheet is None):
        return None

    blocks = open_parts(data, request.hints)
    if blocks is None:
        return None
    first = blocks.first()
    request = request.by_name(first.names)
    plan = make_plan(first, request, request.target, request.weights, {})
    if any(not source.is_column and source.expression.learns for source in plan.sources):
        return None
    return _reduce(blocks, first, plan, request, partial(Builder, data, request))


def _reduce(
    blocks: Blocks, first: Table, plan: Plan, request: Request, builder: Callable[[], Builder]
) -> StreamedDesign:
    """The pass is repeated if it finds empty columns, or levels that the first block lacks."""
    sample = _complete(first, find_gaps(first, plan, check_plain=True))
    levels = find_levels(sample, plan)
    while True:
        known = {source: found or ("",) for source, found in levels.items()}
        encoding = Encoding(first, plan, known, request.loss)
        digest = blocks.reduce(partial(_digest, encoding), _merge_digests)
        read, used, zero_weights, missing, _, reduction = digest
        if empty := empty_columns(missing, read, plan):
            narrower = make_plan(first, request, request.target, request.weights, empty)
            if narrower.set_aside.keys() - plan.set_aside.keys():
                return _reduce(blocks, first, narrower, request, builder)
        check_enough_rows(read, used, zero_weights, missing, plan)
        levels = {source: _in_order(source, first, set(digest.levels[source])) for source in known}
        if levels == known:
            break

    assert reduction is not None
    factor, extremes = reduction
    check_response(encoding.response.name, extremes.lows[-1], extremes.highs[-1], plan.intercept)
    notes = [f"{zero_weights:,} rows have weight 0"] * bool(zero_weights)
    design = StreamedDesign(
        encoding,
        encoding.layout,
        *resolve_terms(encoding, encoding.layout, request, plan),
        plan.intercept,
        encoding.response,
        describe(first, encoding, read, used, missing, notes),
        blocks,
        encoding,
        builder,
    )
    design.__dict__["reduction"] = factor, extremes
    return design


def _in_order(source: Source, first: Table, levels: set[str]) -> tuple[str, ...]:
    """In the order that the whole table would give them."""
    texts = [name for name in source.inputs if name in first.texts]
    if not texts:
        return tuple(sorted(levels, key=float))
    declared = first.categories(texts[0]).levels
    return (
        tuple(level for level in declared if level in levels)
        if levels <= set(declared)
        else tuple(sorted(levels))
    )


def _complete(table: Table, gaps: Gaps) -> Table:
    return table if gaps.complete.all() else table.only(np.flatnonzero(gaps.complete))


def _digest(encoding: Encoding, table: Table) -> Digest:
    """Most blocks are complete. The reduction notices one that is not, which saves a pass."""
    gaps = find_gaps(table, encoding.plan, check_plain=False)
    if gaps.complete.all():
        with suppress(NotFiniteError, InputError):
            if (digest := _digest_rows(encoding, table, gaps)).reduction:
                return digest
    return _digest_rows(encoding, table, find_gaps(table, encoding.plan, check_plain=True))


def _digest_rows(encoding: Encoding, table: Table, gaps: Gaps) -> Digest:
    plan = encoding.plan
    used = _complete(table, gaps)
    levels, reduction = find_levels(used, plan) if used.n else {}, None
    if used.n and all(
        set(found) <= set(encoding.levels[source]) for source, found in levels.items()
    ):
        reduce, columns = partial(reduce_block, plan.intercept), range(encoding.layout.size)
        reduction = _reduce_rows(encoding, reduce, merge_reductions, columns, used)
    return Digest(table.n, used.n, gaps.zero_weights, gaps.missing, levels, reduction)


def _merge_digests(digests: list[Digest]) -> Digest:
    missing, levels = Counter[str](), dict[Source, tuple[str, ...]]()
    for digest in digests:
        missing.update(digest.missing)
        for source, found in digest.levels.items():
            levels[source] = tuple({*levels.get(source, ()), *found})
    reductions = [digest.reduction for digest in digests if digest.reduction]
    return Digest(
        sum(digest.rows for digest in digests),
        sum(digest.used for digest in digests),
        sum(digest.zero_weights for digest in digests),
        dict(missing),
        levels,
        merge_reductions(reductions) if reductions else None,
    )


def _visit[Result](
    encoding: Encoding,
    function: Callable[..., Result],
    merge: Merge[Result],
    columns: Indices,
    table: Table,
) -> list[Result]:
    used = _complete(table, find_gaps(table, encoding.plan, check_plain=True))
    return [_reduce_rows(encoding, function, merge, columns, used)] if used.n else []


def _reduce_rows[Result](
    encoding: Encoding,
    function: Callable[..., Result],
    merge: Merge[Result],
    columns: Indices,
    used: Table,
) -> Result:
    y, weights = encoding.y(used), encoding.weights(used)
    return encoding.columns(used).reduce_rows(function, merge, columns, y, weights)
