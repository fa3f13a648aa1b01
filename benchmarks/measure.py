"""Wall time and memory."""

import math
import multiprocessing
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

MOST_RUNS, PATIENCE = 100, 4.0  # repeat until there are so many runs, or they took so many seconds


class Timing(NamedTuple):
    seconds: float = math.nan
    answer: Any = None


def once(function):
    started = time.perf_counter()
    answer = function()
    return Timing(time.perf_counter() - started, answer)


def fastest(function, runs=MOST_RUNS, patience=PATIENCE):
    timings = [once(function)]
    while len(timings) < runs and sum(timing.seconds for timing in timings) < patience:
        timings.append(once(function))
    return min(timings, key=lambda timing: timing.seconds)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def warm_up():
    """Compile or load the kernels, so that no timing includes that."""
    import numpy as np

    import varsift as vs

    for shape in (60, 30), (20, 60):
        X = np.random.default_rng(0).standard_normal(shape)
        vs.best_subsets(X[:, 1:], X[:, 0], max_size=3)


def _answer_through(pipe, function):
    pipe.send(function())


def in_fresh_process(function):
    """The function's result, and the process's peak memory without mapped files (Linux only)."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_answer_through, args=(theirs, function))
    process.start()
    theirs.close()
    status, samples = Path(f"/proc/{process.pid}/status"), []
    while not ours.poll(0.005):
        if status.exists():
            samples += re.findall(r"RssAnon:\s*(\d+) kB", status.read_text())
    result = ours.recv()
    process.join()
    return result, 1024 * max(map(int, samples), default=math.nan)
