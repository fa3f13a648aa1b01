import time

import pytest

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
