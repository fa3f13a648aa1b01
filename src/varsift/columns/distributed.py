"""A Dask array, on whatever scheduler is running. Only vectors and small factors travel."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
lazy import dask
lazy from dask import delayed
lazy from dask.callbacks import Callback

from varsift.arrays import Array, Floats, Indices, Ints, spans
from varsift.columns.dense import Dense
from varsift.columns.protocol import ALL_ROWS, Columns, Scanned
from varsift.threads import MERGED_AT_ONCE, Merge, report, working


def compute(tasks: list[Any], label: str) -> list[Any]:
    """Run Dask tasks, with progress where the scheduler is a local one."""

    def tick(_key: Any, _result: Any, _graph: Any, state: Any, _worker: Any) -> None:
        left = len(state["ready"]) + len(state["waiting"]) + len(state["running"])
        report(label, len(state["finished"]) / (len(state["finished"]) + left))

    report(label)
    with Callback(posttask=tick):
        return list(dask.compute(*tasks))


def merged(tasks: list[Any], merge: Merge[Any]) -> Any:
    """One task for the tasks' results, merged on the workers a few at a time."""
    while len(tasks) > 1:
        tasks = [delayed(merge)(tasks[part]) for part in spans(len(tasks), MERGED_AT_ONCE)]
    return tasks[0]


def _scan_block(
    block: Array, vectors: Floats, weights: Floats | None, with_squares: bool
) -> Floats:
    with working(threads=1):
        return Dense(block).scan(vectors, weights, with_squares)


def _reduce_block[Result](
    function: Callable[..., Result], merge: Merge[Result], block: Array, *vectors: Floats | None
) -> Result:
    with working(threads=1):
        return Dense(block).reduce_rows(function, merge, range(block.shape[1]), *vectors)


class Distributed(Scanned):
    def __init__(self, array: Any) -> None:
        self.array = array.compute_chunk_sizes() if np.isnan(array.shape).any() else array
        self.shape = self.array.shape
        self.may_underflow = array.dtype == np.float64

    def _row_blocks(self, array: Any, *vectors: Floats | None) -> list[tuple[Any, list[Any]]]:
        """Each row of blocks, with its parts of the vectors."""
        edges = pairwise(np.cumsum([0, *array.chunks[0]]))
        return [
            (
                blocks,
                [None if v is None else delayed(v[..., low:high], traverse=False) for v in vectors],
            )
            for blocks, (low, high) in zip(array.to_delayed(), edges, strict=True)
            if high > low
        ]

    def scan(self, vectors: Floats, weights: Floats | None, with_squares: bool) -> Floats:
        rows = [
            [delayed(_scan_block)(block, *parts, with_squares) for block in blocks]
            for blocks, parts in self._row_blocks(self.array, vectors, weights)
        ]
        sums = [merged(list(stack), sum) for stack in zip(*rows, strict=True)]
        return np.hstack(compute(sums, "Scanning columns"))

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        part = self.array[rows][:, np.asarray(indices, dtype=np.int64)]
        return compute([part], "Fetching columns")[0].T.astype(np.float64)

    def subset(self, rows: Ints) -> Columns:
        return Distributed(self.array[rows])

    def reduce_rows[Result](
        self,
        function: Callable[..., Result],
        merge: Merge[Result],
        indices: Indices,
        *vectors: Floats | None,
    ) -> Result:
        if not len(indices):
            return function(np.empty((0, self.shape[0])), *vectors)
        array = self.array[:, np.asarray(indices, dtype=np.int64)]
        if array.numblocks[1] > 1:
            array = array.rechunk({0: "auto", 1: -1})
        visit = delayed(partial(_reduce_block, function, merge))
        tasks = [visit(blocks[0], *parts) for blocks, parts in self._row_blocks(array, *vectors)]
        return compute([merged(tasks, merge)], "Reading rows")[0]
