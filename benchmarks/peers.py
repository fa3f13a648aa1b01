"""Timing a call in R, by R's own clock, with the data already loaded."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.measure import MOST_RUNS, PATIENCE, Timing

SCRIPT = """
library({package})
X <- readBin("X", "double", {rows} * {columns})
dim(X) <- c({rows}, {columns})
y <- readBin("y", "double", {rows})
seconds <- c()
while (length(seconds) < {runs} && sum(seconds) < {patience}) {{
    started <- Sys.time()
    result <- {call}
    seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}}
writeBin(as.double(c(min(seconds), {answer})), "out")
"""


@cache
def is_installed(package):
    command = ["Rscript", "-e", f"library({package})"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def in_r(package, call, answer, X, y):
    """`answer` is an R expression that turns the call's `result` into numbers."""
    if not is_installed(package):
        return Timing()
    script = SCRIPT.format(
        package=package,
        rows=X.shape[0],
        columns=X.shape[1],
        runs=MOST_RUNS,
        patience=PATIENCE,
        call=call,
        answer=answer,
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.ascontiguousarray(X.T, dtype=float).tofile(folder / "X")
        np.asarray(y, dtype=float).tofile(folder / "y")
        (folder / "call.R").write_text(script)
        subprocess.run(["Rscript", "call.R"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        numbers = np.fromfile(folder / "out")
    return Timing(numbers[0], numbers[1:])
