"""The cores that a call may use, and the progress that it reports.

BLAS is held to one thread throughout a call, and the work is split here instead. NumPy and SciPy
each bring a BLAS pool whose idle threads spin, which would starve one another and the kernels.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

type Display = Callable[[str, float | None], None]
type Merge[Result] = Callable[[list[Result]], Result]
MERGED_AT_ONCE = 16


@dataclass(frozen=True)
class Scope:
    threads: int
    display: Display | None = None
    abandoned: threading.Event | None = None  # only inside a parallel_map


class _AbandonedError(Exception):
    """Ends a worker whose result is no longer wanted."""


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def current() -> Scope:
    return _scope.get() or Scope(available_cores())


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)

    return ThreadpoolController().select(user_api="blas")


@cache
def _let_malloc_keep_pages() -> None:
    """Fresh pages can cost ten times the arithmetic on them. glibc hands freed blocks back to the
    system until it has seen a larger one freed, up to 32 MiB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(31 << 20)


class _OneBlasThread:
    """The limit is process-wide, so overlapping calls share it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._before = [library.num_threads for library in _blas().lib_controllers]
                self._set([1] * len(self._before))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._set(self._before)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(_blas().lib_controllers, counts, strict=True):
            library.set_num_threads(count)


one_blas_thread = _OneBlasThread()


@contextmanager
def _entered(scope: Scope) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


@contextmanager
def working(threads: int | None = None, display: Display | None = None) -> Iterator[None]:
    """Set the threads and the progress display, unless an outer call already has."""
    _let_malloc_keep_pages()
    with one_blas_thread, _entered(_scope.get() or Scope(threads or available_cores(), display)):
        yield


def report(label: str, fraction: float | None = None) -> None:
    """Say how far the work is. This is also where an abandoned worker stops."""
    scope = _scope.get()
    if scope is None:
        return
    if scope.abandoned is not None and scope.abandoned.is_set():
        raise _AbandonedError
    if scope.display is not None:
        scope.display(label, fraction)


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None
) -> list[Result]:
    """Apply `function` on the scope's threads, keeping order. Items are drawn as they are needed.

    The caller is one of the workers, so Ctrl-C reaches it; the first error abandons the others.
    """
    outer = current()
    total = len(items) if isinstance(items, Sized) else None
    if total is not None and total <= 1:
        return [function(item) for item in items]
    inner = Scope(1, None, outer.abandoned or threading.Event())
    queue, lock = enumerate(items), threading.Lock()
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def work() -> None:
        try:
            while not errors:
                with lock:
                    entry = next(queue, None)
                if entry is None:
                    return
                with _entered(inner):
                    report("")
                    results[entry[0]] = function(entry[1])
                if label:
                    report(label, len(results) / total if total else None)
        except BaseException as error:
            fail(error)

    def fail(error: BaseException) -> None:
        errors.append(error)
        if outer.abandoned is None and inner.abandoned is not None:
            inner.abandoned.set()

    count = min(outer.threads, total or outer.threads)
    helpers = [threading.Thread(target=work) for _ in range(count - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
    except BaseException as error:
        fail(error)
    if errors:
        raise errors[0]
    return [results[position] for position in range(len(results))]


def parallel_reduce[Item, Result](
    function: Callable[[Item], Result], merge: Merge[Result], items: Iterable[Item], label: str
) -> Result:
    """As `parallel_map`, but merging the results as they come, in a fixed order."""
    early: dict[int, Result] = {}
    held: list[Result] = []
    lock, taken = threading.Lock(), 0

    def visit(entry: tuple[int, Item]) -> None:
        nonlocal taken
        result = function(entry[1])
        with lock:
            early[entry[0]] = result
            while taken in early:
                held.append(early.pop(taken))
                taken += 1
                if len(held) > MERGED_AT_ONCE:
                    held[:] = [merge(held)]

    numbered = enumerate(items)
    parallel_map(visit, list(numbered) if isinstance(items, Sized) else numbered, label)
    return merge(held)
