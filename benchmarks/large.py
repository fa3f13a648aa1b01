"""Data larger than a peer can hold, at full size and at a tenth. It needs 10 GB of disk."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import varsift as vs
from benchmarks.measure import fastest, in_fresh_process
from benchmarks.tables import duration, heading, megabytes, row, times, verdict

TRUE = 10
EXPECTED = tuple(f"x{j}" for j in range(TRUE))


def write_tall(compression, folder, random, rows):
    import pyarrow.parquet

    def block():
        X = random.standard_normal((50, 250_000))
        y = X[:TRUE].sum(axis=0) + random.standard_normal(X.shape[1])
        return pl.DataFrame({f"x{j}": x for j, x in enumerate(X)} | {"y": y}).to_arrow()

    options = {"compression": compression, "use_dictionary": False}
    with pyarrow.parquet.ParquetWriter(folder / "X", block().schema, **options) as file:
        for _ in range(rows // 250_000):
            file.write_table(block())


def write_genotypes(folder, random, columns):
    X = np.lib.format.open_memmap(folder / "X", "w+", np.int8, (2000, columns))
    for person in X:
        person[:] = random.integers(3, size=columns, dtype=np.int8)
    np.save(folder / "y", X[:, :TRUE].sum(axis=1) + random.standard_normal(len(X)))


def write_sparse(folder, random, columns):
    X = sparse.random_array((100_000, columns), density=1e-4, format="csc", rng=random)
    sparse.save_npz(folder / "X", X, compressed=False)
    np.save(folder / "y", 30 * X[:, :TRUE].sum(axis=1) + random.standard_normal(X.shape[0]))


def open_tall(folder):
    def add_up():
        return pl.scan_parquet(folder / "X").sum().collect(engine="streaming")

    return folder / "X", "y", add_up


def open_genotypes(folder):
    X = np.load(folder / "X", mmap_mode="r")
    return X, np.load(folder / "y.npy"), X.max


def open_sparse(folder):
    X, y = sparse.load_npz(folder / "X.npz"), np.load(folder / "y.npy")
    return X, y, lambda: X.T @ y


def time_selection(open_data, folder):
    data, target, _ = open_data(folder)
    return fastest(lambda: vs.select(data, target).terms, runs=2, patience=60)


def time_one_pass(open_data, folder):
    return fastest(open_data(folder)[2], runs=3, patience=60).seconds


CASES = {
    "Parquet, {:,} × 50": (partial(write_tall, "zstd"), open_tall, 20_000_000),  # Polars' default
    "Parquet, uncompressed, {:,} × 50": (partial(write_tall, "none"), open_tall, 20_000_000),
    "int8 on disk, 2,000 × {:,}": (write_genotypes, open_genotypes, 1_000_000),
    "sparse at 0.01%, 100,000 × {:,}": (write_sparse, open_sparse, 1_000_000),
}


def run():
    heading("Large data", "data", "`select`", "one pass", "passes", "peak memory", "all 10 found")
    for name, (write, open_data, full) in CASES.items():
        for size in full // 10, full:
            with tempfile.TemporaryDirectory() as path:
                write(Path(path), np.random.default_rng(0), size)
                one_pass, _ = in_fresh_process(partial(time_one_pass, open_data, Path(path)))
                ours, memory = in_fresh_process(partial(time_selection, open_data, Path(path)))
            row(
                name.format(size),
                duration(ours.seconds),
                duration(one_pass),
                times(ours.seconds / one_pass),
                megabytes(memory),
                verdict(ours.answer == EXPECTED),
            )
