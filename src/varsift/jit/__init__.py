"""Kernels: functions that run as they are in Python, and also compile with Numba.

A small job runs the Python function and never imports Numba. `compiled` makes the fast copy.
Loops over `chunks` act on whole NumPy slices in Python, and on SIMD registers once compiled.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
lazy import numba

LANES = 8
_inlined: dict[Callable[..., Any], bool] = {}
_lock = threading.RLock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function as a kernel. Kernels may call each other, and may not allocate."""
    _inlined[function] = False
    return function


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a kernel that is compiled into its callers, because passing its arrays would cost."""
    _inlined[function] = True
    return function


def chunks(start: int, stop: int) -> Any:
    """Indices for vector arithmetic. Compiled, the last one runs on to a multiple of LANES."""
    return (slice(start, stop),)


def zeros() -> Any:
    """An accumulator for a loop over chunks."""
    return 0.0


def maximum(first: Any, second: Any) -> Any:
    return np.maximum(first, second)


def total(values: Any) -> float:
    return np.add.reduce(values, axis=None)


def largest(values: Any) -> float:
    return np.maximum.reduce(values, axis=None)


def padded(count: int) -> int:
    """The least whole number of chunks that holds `count` values."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> Any:
    """Zeros with padded rows, each starting on a cache line so that no chunk straddles two."""
    shape = (*shape[:-1], padded(shape[-1]))
    size = 1
    for extent in shape:
        size *= extent
    buffer = np.zeros(size + LANES)
    start = -buffer.__array_interface__["data"][0] // 8 % LANES
    return buffer[start : start + size].reshape(shape)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The Numba copy of a kernel. It compiles, or loads from Numba's cache, when first called."""
    with _lock:
        return _dispatcher(function, True)


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether an earlier process has compiled this kernel."""
    dispatcher: Any = compiled(function)
    folder = dispatcher.stats.cache_path
    return bool(folder) and any(Path(folder).glob(f"*.{dispatcher.py_func.__qualname__}-*.nbc"))


def _callees(function: Any) -> Iterator[tuple[str, Any]]:
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType) and value in _inlined:
            yield name, value


def _source_files(function: Any) -> set[Path]:
    files = {Path(function.__code__.co_filename), Path(__file__).with_name("simd.py")}
    return files.union(*(_source_files(callee) for _, callee in _callees(function)))


@cache
def _dispatcher(function: Any, is_entry: bool) -> Any:
    from varsift.jit import simd  # noqa: F401  (teaches Numba the vector types)

    callees = {name: _dispatcher(callee, False) for name, callee in _callees(function)}
    copy = FunctionType(function.__code__, function.__globals__ | callees)
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc", "nsz"},
        "_nrt": False,  # no reference counts: they would cost an atomic operation for each view
        "no_cfunc_wrapper": True,
    }
    if not is_entry:
        options |= {"forceinline": _inlined[function], "no_cpython_wrapper": True}
        return numba.njit(copy, **options)
    # Numba's cache watches only the entry's own file, so the others are hashed into its name.
    sources = b"".join(path.read_bytes() for path in sorted(_source_files(function)))
    copy.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:8]
    try:
        return numba.njit(copy, cache=True, **options)
    except RuntimeError:  # no folder is writable
        return numba.njit(copy, **options)
