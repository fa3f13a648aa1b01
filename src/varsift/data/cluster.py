"""Files that a Dask cluster's workers read for themselves, from paths that they all share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

lazy import dask.array
lazy from dask import delayed

from varsift.columns.distributed import compute, merged
from varsift.data.files import find_parts
from varsift.data.matrices import from_npy
from varsift.data.parts import Parts
from varsift.data.table import Table
from varsift.errors import InputError
from varsift.threads import Merge, working

CHUNK_CELLS = 2**24


class ClusterParts(Parts):
    """Each file is one task, and is read by the same rules as on one machine."""

    def reduce[Result](self, function: Callable[[Table], Result], merge: Merge[Result]) -> Result:
        visit = delayed(partial(_visit_file, self, function, merge))
        tasks = [visit(path) for path in self.source]
        return compute([merged(tasks, merge)], "Reading files")[0]


def _visit_file[Result](
    parts: Parts, function: Callable[[Table], Result], merge: Merge[Result], path: Path
) -> Result:
    with working(threads=1):
        return Parts.reduce(parts.of_file(path), function, merge)


def read_on_cluster(path: Path) -> Any:
    files = [file.resolve() for file in find_parts(path)]
    if path.suffix == ".bed":
        raise InputError("a PLINK file is read on one machine; leave out --scheduler")
    if path.suffix != ".npy":
        return ClusterParts(files)
    n, q = from_npy(files[0]).numbers.shape
    chunks = (n, max(CHUNK_CELLS // n, 1)) if q > n else (max(CHUNK_CELLS // q, 1), q)
    layout = dask.array.core.normalize_chunks(chunks, (n, q))
    return dask.array.map_blocks(partial(_read_chunk, files[0]), chunks=layout, dtype=float)


def _read_chunk(path: Path, block_info: Any = None) -> Any:
    rows, columns = (slice(*span) for span in block_info[None]["array-location"])
    return from_npy(path).numbers.take(range(columns.start, columns.stop), rows).T
