"""Arrays of every kind as tables."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from varsift.arrays import Array
from varsift.columns.dense import Dense
from varsift.columns.distributed import Distributed
from varsift.columns.int8 import Int8
from varsift.columns.plink import Plink
from varsift.columns.protocol import Columns
from varsift.columns.sparse import Sparse
from varsift.data.names import Names, NumberedNames
from varsift.data.table import Table, is_beyond_floats
from varsift.errors import InputError

SNAPSHOT_CELLS = 2**15
PHENOTYPE = "phenotype"


def is_instance(value: Any, module: str, *classes: str) -> bool:
    """isinstance, without importing a library that the caller isn't using."""
    library = sys.modules.get(module)  # it has no classes yet if another thread is importing it
    return isinstance(value, tuple(getattr(library, name, ()) for name in classes))


def dense_columns(array: Array) -> Columns:
    if array.size <= SNAPSHOT_CELLS:  # what a result computes later is then safe from later edits
        return Dense(np.array(array, dtype=np.float64))
    return Int8(array) if array.dtype == np.int8 else Dense(array)


def from_matrix(matrix: Any) -> Table:
    is_sparse = is_instance(matrix, "scipy.sparse", "sparray", "spmatrix")
    is_dask = is_instance(matrix, "dask.array", "Array")
    if not is_sparse and not is_dask:
        matrix = _as_array(matrix)
    if matrix.ndim != 2:
        raise InputError(f"the data must have rows and columns, but its shape is {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(
            f"a matrix must hold real numbers, not {matrix.dtype}; use a data frame for text"
        )
    big = {}
    columns: Columns
    if is_sparse or is_dask:
        columns = Sparse(matrix) if is_sparse else Distributed(matrix)
    else:
        columns = dense_columns(matrix)
        if matrix.dtype.kind in "iu" and matrix.dtype.itemsize == 8:
            big = {f"x{j}": matrix[:, j] for j in np.flatnonzero(is_beyond_floats(matrix))}
    count = columns.shape[1]
    return Table(NumberedNames(count), columns, np.arange(count), big_integers=big)


def _as_array(matrix: Any) -> Array:
    if is_instance(matrix, "numpy.ma", "MaskedArray"):
        return matrix.astype(float).filled(np.nan)
    try:
        array = np.asarray(matrix)
        if array.ndim == 0:
            raise TypeError(f"it is of type {type(matrix).__name__}")
        return array.astype(float) if array.dtype == object else array
    except (ValueError, TypeError) as error:
        raise InputError(
            f"the data must be a path, a data frame or a matrix of numbers: {error}"
        ) from None


def from_npy(path: Path) -> Table:
    try:
        return from_matrix(np.load(path, mmap_mode="r"))
    except InputError:
        raise
    except ValueError, EOFError, OSError:
        raise InputError(f"{str(path)!r} is truncated, or is not a .npy file of numbers") from None


def from_plink(path: Path) -> Table:
    """The variants, by their names in the .bim file. A repeated name gets its line's number."""
    genotypes = Plink(path)
    names, seen = genotypes.names, {PHENOTYPE}
    for line, name in enumerate(names):
        if name in seen:
            names[line] = f"{name}#{line + 1}"
        seen.add(name)
    variants = Table(Names(names), genotypes, np.arange(len(names)), origin=path.name)
    from_fam = Table(
        Names([PHENOTYPE]),
        Dense(genotypes.phenotype()[:, None]),
        np.zeros(1, np.int64),
        set_aside={PHENOTYPE: "the .fam file's phenotype"},
    )
    return variants.beside(from_fam)
