import sys
import time
from types import ModuleType

import numpy as np
import pytest

import varsift as vs
from varsift.threads import MERGED_AT_ONCE, parallel_reduce, working


@pytest.mark.parametrize("threads", [1, 4])
def test_results_are_merged_in_order_and_few_are_held(threads):
    held = []

    def visit(number):
        time.sleep(number % 3 / 5000)
        return [number]

    def merge(lists):
        held.append(len(lists))
        return [number for numbers in lists for number in numbers]

    with working(threads):
        assert parallel_reduce(visit, merge, iter(range(100)), "") == list(range(100))
    assert max(held) <= MERGED_AT_ONCE + 1


@pytest.mark.parametrize("library", ["pandas", "polars", "dask.array"])
def test_a_call_works_while_another_thread_is_importing_a_library(library, monkeypatch):
    x = np.random.default_rng(0).normal(size=(50, 4))
    monkeypatch.setitem(sys.modules, library, ModuleType(library))  # listed, but still empty
    assert vs.select(x[:, 1:], 9 * x[:, 1] + x[:, 0]).terms == ("x0",)
