"""Small jobs, the command's start, and reading files."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.linear_model import LinearRegression

import varsift as vs
from benchmarks.measure import fastest, once, python, warm_up
from benchmarks.problems import REFERENCE, ROOT, regression
from benchmarks.tables import duration, heading, row, times
from varsift.data.inputs import read_table


def beside(name, ours, theirs):
    row(
        name, duration(ours.seconds), duration(theirs.seconds), times(ours.seconds / theirs.seconds)
    )


def small_jobs():
    heading("300 × 15", "call", "varsift", "one `LinearRegression` fit", "cost")
    X, y = regression(300, 15, 5, seed=0)
    for function in vs.select, vs.best_subsets, vs.stepwise:
        calls = partial(function, X, y), partial(LinearRegression().fit, X, y)
        beside(f"`{function.__name__}`", *(fastest(call, runs=200) for call in calls))


def command():
    file, target = REFERENCE / "data" / "hitters.csv", "Salary"
    if not file.exists():
        file, target = ROOT / "examples" / "diabetes.csv", "progression"
    heading(
        f"The command on {file.name}", "verb", "varsift", "`import pandas, scipy.stats`", "cost"
    )
    imports = fastest(partial(python, "-c", "import pandas, scipy.stats"))
    for verb in "select", "subsets":
        call = partial(python, "-m", "varsift", verb, file, "--target", target)
        beside(f"`{verb}`", fastest(call), imports)
    with tempfile.TemporaryDirectory() as empty:
        beside("`subsets`, nothing compiled", once(partial(call, NUMBA_CACHE_DIR=empty)), imports)


def reading():
    heading("Reading a CSV file", "rows × columns", "varsift", "`polars.read_csv`", "cost")
    for rows, columns in (1_000_000, 20), (200, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            pl.DataFrame(regression(rows, columns, 0, seed=0)[0]).write_csv(path, float_precision=6)
            timings = (fastest(partial(read, path)) for read in (read_table, pl.read_csv))
            beside(f"{rows:,} × {columns:,}", *timings)


def run():
    warm_up()
    small_jobs()
    command()
    reading()
