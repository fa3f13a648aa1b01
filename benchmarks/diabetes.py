"""Every size of the 64-column diabetes problem, beside the prototype where that is at hand."""

import math
import sys
from functools import partial
from importlib import import_module

import numpy as np

import varsift as vs
from benchmarks.measure import once, warm_up
from benchmarks.problems import REFERENCE, quadratic_diabetes
from benchmarks.subsets import agrees
from benchmarks.tables import duration, heading, row, times, verdict

PROTOTYPE = REFERENCE.parent / "prototypes" / "best_subsets.py"


def run():
    warm_up()
    heading("Diabetes, 64 columns", "", "varsift", "prototype", "ratio", "reference RSS")
    X, y = quadratic_diabetes(64)
    ours = once(partial(vs.best_subsets, X, y))
    theirs, expected = math.nan, None
    if PROTOTYPE.exists():
        sys.path.append(str(PROTOTYPE.parent))  # Numba's cache needs a module that it can import
        search = import_module(PROTOTYPE.stem).least_rss_by_size
        search(X[:, :12], y)
        theirs = once(partial(search, X, y)).seconds
        expected = np.loadtxt(REFERENCE / "diabetes64_rss.txt")
    same = verdict(ours.answer.proved and agrees(ours.answer.table()["rss"], expected))
    row("every size", duration(ours.seconds), duration(theirs), times(theirs / ours.seconds), same)
