"""A PLINK .bed file of genotypes, with each missing call set to its column's mean."""

from pathlib import Path

import numpy as np

from varsift.arrays import Array, Floats, Indices
from varsift.columns.protocol import ALL_ROWS
from varsift.columns.tiled import Tiled
from varsift.errors import InputError, import_extra

MISSING_CALL = -127
READ_CELLS = 2**20


class Plink(Tiled):
    may_underflow = False

    def __init__(self, path: Path) -> None:
        reader = import_extra("bed_reader", "plink")
        for companion in (path.with_suffix(".bim"), path.with_suffix(".fam")):
            if not companion.is_file():
                raise InputError(f"{str(path)!r} needs {companion.name!r} beside it")
        try:
            self.file = reader.open_bed(path, num_threads=1)
            self.shape = self.file.shape
            self.names: list[str] = self.file.sid.tolist()
        except ValueError as error:
            raise InputError(f"{str(path)!r} is not a readable PLINK file: {error}") from None
        expected = 3 + -(-self.shape[0] // 4) * self.shape[1]
        if path.stat().st_size != expected:
            raise InputError(
                f"{str(path)!r} is truncated or doesn't match its .bim and .fam: it has "
                f"{path.stat().st_size:,} bytes, and they call for {expected:,}"
            )

    def phenotype(self) -> Floats:
        """The last column of the .fam file, in which -9 is missing, and so is 0 among 1s and 2s."""
        text = np.char.replace(self.file.pheno, "NA", "nan")
        try:
            values = text.astype(float)
        except ValueError as error:
            raise InputError(
                f"the phenotypes in the .fam file are not all numbers: {error}"
            ) from None
        values[values == -9] = np.nan
        if set(values[~np.isnan(values)]) == {0, 1, 2}:
            values[values == 0] = np.nan
        return values

    def _read(self, columns: slice | Array) -> Floats:
        calls = self.file.read(np.s_[:, columns], dtype="int8", order="F", num_threads=1).T
        values = calls.astype(np.float64)
        if calls.size and calls.min() == MISSING_CALL:
            missing = calls == MISSING_CALL
            gaps = np.count_nonzero(missing, axis=1)
            means = (values.sum(axis=1) - MISSING_CALL * gaps) / np.maximum(self.shape[0] - gaps, 1)
            np.copyto(values, means[:, None], where=missing)
        return values

    def tile(self, rows: slice, columns: slice) -> Array:
        return self._read(columns).T[rows]

    def tile_shape(self, with_squares: bool) -> tuple[int, int]:
        return self.shape[0], READ_CELLS // self.shape[0] + 1

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        return self._read(np.asarray(indices, dtype=np.int64))[:, rows]
