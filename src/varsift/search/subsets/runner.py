"""Running a walk: in Python or compiled, on one thread or all, until it ends or is stopped."""

import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import ClassVar

lazy from numba import typeof

from varsift.jit import compiled, is_cached
from varsift.search.subsets.walks import Node, Walk, Walker
from varsift.threads import current, parallel_map, report

LABEL = "Searching subsets"
FIRST_NODES, NODES_PER_SLICE, NODES_PER_PYTHON_SLICE = 1000, 30_000, 20
MOST_PYTHON_COLUMNS = 24
PYTHON_SECONDS_PER_SEARCH = 2.0
LOADING_SECONDS, COMPILING_SECONDS = 0.05, 3.0  # of Python, in all, before either is worth it


class Runner:
    """A process's first small search, and its resamples, run in Python and wait for no compiler."""

    _loaded: ClassVar[set[type]] = set()
    _python_seconds: ClassVar[float] = 0.0

    def __init__(self, time_limit: float | None) -> None:
        started = time.perf_counter()
        self._deadline = started + (float("inf") if time_limit is None else time_limit)
        self._python_until, self._spent_before = (
            started + PYTHON_SECONDS_PER_SEARCH,
            Runner._python_seconds,
        )
        self.interrupted = False

    @property
    def stopped(self) -> bool:
        return self.interrupted or time.perf_counter() >= self._deadline

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Let Ctrl-C stop the search between slices, unless it is one of many in a larger job."""
        on_main = threading.current_thread() is threading.main_thread()
        if (
            not on_main
            or current().abandoned is not None
            or (signal.getsignal(signal.SIGINT) is not signal.default_int_handler)
        ):
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def run(self, walk: Walk, deferred: list[Node]) -> list[Walker]:
        """Walk until the end or a stop, and return the walkers that did not finish."""
        first = walk.walker(0)
        if type(walk) not in self._loaded:
            self._run_in_python(walk, first, deferred)
            if first.depth >= 0 and not self.stopped:
                self._load(walk)
        if first.depth >= 0 and not self.stopped:
            first.advance(compiled, FIRST_NODES)
            deferred.extend(walk.drain(first))
        walkers, display = [first], current().display

        def carry_on(thread: int) -> None:
            walker = walk.walker(thread) if thread else first
            if thread:
                walkers.append(walker)
            while walker.depth >= 0 and not self.stopped:
                walker.advance(compiled, NODES_PER_SLICE)
                deferred.extend(walk.drain(walker))
                report(LABEL)
                if display and not thread:
                    display(LABEL, walker.fraction_done())

        if first.depth >= 0 and not self.stopped:
            parallel_map(carry_on, range(current().threads))
        return [walker for walker in walkers if walker.depth >= 0]

    def _run_in_python(self, walk: Walk, walker: Walker, deferred: list[Node]) -> None:
        is_resample = current().abandoned is not None
        if len(walk.owners) > MOST_PYTHON_COLUMNS or not (
            self._spent_before < LOADING_SECONDS
            or (
                is_resample
                and self._spent_before < COMPILING_SECONDS
                and not is_cached(walk.kernel)
            )
        ):
            return
        started = time.perf_counter()
        while walker.depth >= 0 and not self.stopped and time.perf_counter() < self._python_until:
            walker.advance(lambda kernel: kernel, NODES_PER_PYTHON_SLICE)
            deferred.extend(walk.drain(walker))
        Runner._python_seconds += time.perf_counter() - started

    def _load(self, walk: Walk) -> None:
        """Compile on another thread, so that Ctrl-C and the time limit are still heard."""
        compiler = ThreadPoolExecutor(1)
        job = compiler.submit(walk.walker(0).advance, _compile_only, 0)
        compiler.shutdown(wait=False)
        while not self.stopped:
            if wait([job], timeout=0.05).done:
                job.result()
                self._loaded.add(type(walk))
                return
            report("Compiling the search (only the first time)")


def _compile_only(kernel: object) -> object:
    return lambda *arguments: compiled(kernel).compile(tuple(map(typeof, arguments)))  # type: ignore
