"""Markdown tables, printed a row at a time. A peer that is not installed has NaN for its time."""

import math
from statistics import geometric_mean

disagreements = []


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds):
    if math.isnan(seconds):
        return "–"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def times(ratio):
    return "–" if math.isnan(ratio) else f"{ratio:,.{1 if ratio < 9.95 else 0}f}×"


def mean_times(ratios):
    return times(math.nan if any(map(math.isnan, ratios)) else geometric_mean(ratios))


def megabytes(size):
    return "–" if math.isnan(size) else f"{size / 1e6:,.0f} MB"


def verdict(agrees):
    """`agrees` is None where there was nothing to compare."""
    if agrees is None:
        return "–"
    if not agrees:
        disagreements.append(agrees)
    return "yes" if agrees else "NO"
