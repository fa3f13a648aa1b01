"""A Dask array, on whatever scheduler is running. Only vectors and small factors travel."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from varsift.arrays import Array, Floats, Indices, Ints
from varsift.columns.dense import Dense
from varsift.columns.protocol import ALL_ROWS, Columns, Result
from varsift.threads import report, working


def compute(tasks: list[Any], label: str) -> list[Any]:
    """Run Dask tasks, with progress where the scheduler is a local one."""
    import dask
    from dask.callbacks import Callback

    def tick(key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        left = len(state["ready"]) + len(state["waiting"]) + len(state["running"])
        report(label, len(state["finished"]) / (len(state["finished"]) + left))

    report(label)
    with Callback(posttask=tick):
        return list(dask.compute(*tasks))


def _scan_block(
    block: Array, vectors: Floats, weights: Floats | None, with_squares: bool
) -> Floats:
    with working(threads=1):
        if with_squares:
            return np.vstack(Dense(block).moments(vectors, weights))
        return Dense(block).dot(vectors)


def _visit_block(
    function: Callable[..., Result], block: Array, *vectors: Floats | None
) -> list[Result]:
    with working(threads=1):
        return Dense(block).map_rows(function, range(block.shape[1]), *vectors)


class Distributed(Columns):
    shares_passes = True

    def __init__(self, array: Any) -> None:
        self.array = array.compute_chunk_sizes() if np.isnan(array.shape).any() else array
        self.shape = self.array.shape
        self.may_underflow = array.dtype == np.float64

    def _row_blocks(self, array: Any, *vectors: Floats | None) -> list[tuple[Any, list[Any]]]:
        """Each row of blocks, with its parts of the vectors."""
        from dask import delayed

        edges = pairwise(np.cumsum([0, *array.chunks[0]]))
        return [
            (
                blocks,
                [None if v is None else delayed(v[..., low:high], traverse=False) for v in vectors],
            )
            for blocks, (low, high) in zip(array.to_delayed(), edges, strict=True)
            if high > low
        ]

    def _scan(self, vectors: Floats, weights: Floats | None, with_squares: bool) -> Floats:
        from dask import delayed

        rows = [
            [delayed(_scan_block)(block, *parts, with_squares) for block in blocks]
            for blocks, parts in self._row_blocks(self.array, vectors, weights)
        ]
        while len(rows) > 1:  # add up on the workers, a few at a time
            groups = (rows[start : start + 8] for start in range(0, len(rows), 8))
            rows = [
                [delayed(sum)(list(stack)) for stack in zip(*group, strict=True)]
                for group in groups
            ]
        return np.hstack(compute(rows[0], "Scanning columns"))

    def dot(self, vectors: Floats) -> Floats:
        return self._scan(vectors, None, with_squares=False)

    def squares(self, weights: Floats | None) -> Floats:
        return self.moments(np.empty((0, self.shape[0])), weights)[1]

    def moments(self, vectors: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        sums = self._scan(vectors, weights, with_squares=True)
        return sums[:-1], sums[-1]

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        part = self.array[rows][:, np.asarray(indices, dtype=np.int64)]
        return compute([part], "Fetching columns")[0].T.astype(np.float64)

    def subset(self, rows: Ints) -> Columns:
        return Distributed(self.array[rows])

    def map_rows(
        self, function: Callable[..., Result], indices: Indices, *vectors: Floats | None
    ) -> list[Result]:
        from dask import delayed

        if not len(indices):
            return [function(np.empty((0, self.shape[0])), *vectors)]
        array = self.array[:, np.asarray(indices, dtype=np.int64)]
        if array.numblocks[1] > 1:
            array = array.rechunk({0: "auto", 1: -1})
        visit = delayed(partial(_visit_block, function))
        tasks = [visit(blocks[0], *parts) for blocks, parts in self._row_blocks(array, *vectors)]
        return [result for results in compute(tasks, "Reading rows") for result in results]
