"""Finding the rows that have every value that the plan needs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from varsift.arrays import Flags, Floats, spans
from varsift.data.plan import Plan
from varsift.data.table import Table
from varsift.errors import InputError, listing

INSPECTED_CELLS = 2**22


class Gaps(NamedTuple):
    complete: Flags
    missing: dict[str, int]  # by column
    zero_weights: int


def find_gaps(table: Table, plan: Plan, check_plain: bool) -> Gaps:
    """Without `check_plain` the plain candidates are taken to be complete, which spares a pass."""
    incomplete, missing = np.zeros(table.n, dtype=bool), {}

    def note(name: str, absent: Flags) -> None:
        if count := int(np.count_nonzero(absent)):
            missing[name] = count
            incomplete[absent] = True

    def note_numbers(name: str, values: Floats) -> None:
        if not np.isfinite(values).all():
            if (infinite := np.isinf(values)).any():
                raise InputError(
                    f"column {name!r} is infinite in {table.row_label(int(infinite.argmax()))}"
                )
            note(name, np.isnan(values))

    for source in plan.sources:  # an expression refuses such a column itself, if it needs numbers
        if source.is_column and source.text in table.problems.keys() - plan.categorical:
            raise InputError(table.problems[source.text])
    for name in plan.inputs:
        if name in table.texts:
            note(name, table.categories(name).codes < 0)
        else:
            note_numbers(name, table.number(name))
    plain = plan.positions[plan.positions >= 0]
    if table.texts or table.problems:  # only a later part of streamed data can differ from the plan
        for position in plain[table.slots[plain] < 0]:
            table.number(table.names[position])
    if check_plain and len(plain):
        with np.errstate(invalid="ignore", over="ignore"):
            sums = table.numbers.dot(np.ones((1, table.n)))[0]
        suspects = plain[~np.isfinite(sums[table.slots[plain]])]
        for part in spans(len(suspects), INSPECTED_CELLS // max(table.n, 1)):
            block = table.numbers.take(table.slots[suspects[part]])
            for position, values in zip(suspects[part], block, strict=True):
                note_numbers(table.names[position], values)

    zero_weights = 0
    if plan.weights is not None:
        weights = table.number(plan.weights)
        if (weights < 0).any():
            raise InputError(
                f"the weights are negative in {table.row_label(int((weights < 0).argmax()))}"
            )
        zero_weights = int(np.count_nonzero((weights == 0) & ~incomplete))
        incomplete |= weights == 0
    return Gaps(~incomplete, missing, zero_weights)


def empty_columns(missing: Mapping[str, int], rows: int, plan: Plan) -> dict[str, str]:
    needed = {*(plan.response.inputs if plan.response else ()), plan.weights}
    return {
        name: "no values" for name, count in missing.items() if count == rows and name not in needed
    }


def check_enough_rows(
    read: int, used: int, zero_weights: int, missing: Mapping[str, int], plan: Plan
) -> None:
    lost, worst = read - used - zero_weights, sorted(missing, key=lambda name: -missing[name])
    if missing and lost > read / 2:
        is_response = plan.response is not None and worst[0] in plan.response.inputs
        culprits = [name for name in worst if missing[name] >= missing[worst[0]] / 4]
        advice = f"the response {worst[0]!r} lacks {missing[worst[0]]:,}, so drop those rows first"
        if not is_response:
            advice = f"exclude {listing(culprits)}, or fill in the gaps"
        raise InputError(f"{lost:,} of the {read:,} rows have a missing value; {advice}")
    if used < plan.intercept + 2:
        raise InputError(
            f"too few rows: {used} can be used, and at least {plan.intercept + 2} are needed"
        )
