"""Answers from R, NIST and exact arithmetic, kept beside the checkout."""

import csv
import json
import runpy

import pytest

from varsift.stats.pvalues import LOG_TEN, log_best_of, log_p_of_fall

GROUPS = "subsets factors stepwise select family expansions losses hard nist reported"


@pytest.mark.parametrize("group", GROUPS.split())
def test_reference_cases(reference, group):
    check = runpy.run_path(str(reference / "check.py"))["check"]
    cases = json.loads((reference / "cases" / f"{group}.json").read_text())
    assert cases
    for case in cases:
        try:
            check(case)
        except AssertionError as error:
            pytest.fail(f"{case['name']}: {error}")


def test_far_tail_p_values(reference):
    rows = list(csv.DictReader((reference / "pvalues.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        n, k, q, d = (int(row[name]) for name in "nkqd")
        left, taken = float(row["B"]), float(row["one_minus_B"])
        log_p = log_p_of_fall(left, taken, n - k - d, d)
        for competitors, column in (1, "log10_p_single"), (q, "log10_p_best_of_q"):
            found = log_best_of(log_p, competitors) / LOG_TEN
            assert found == pytest.approx(float(row[column]), rel=1e-10, abs=1e-10), row
