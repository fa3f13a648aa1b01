"""A search's steps, each with its P-value."""

import math

import numpy as np
from matplotlib.axes import Axes

from varsift.results.model import Model
from varsift.results.record import Step
from varsift.views.formats import probability
from varsift.views.plots.style import (
    BLUE,
    GREY,
    INK,
    MOST_ROWS,
    ORANGE,
    PALE,
    finish,
    name_rows,
    say,
    share_shown,
)

ACTIONS = {
    "add": ("added", "o", BLUE),
    "drop": ("dropped", "X", INK),
    "skip": ("skipped (○ guarded P)", "o", ORANGE),
    "reject": ("runner-up", "s", GREY),
}
LEVELS = {"alpha": ("α = ", "--"), "enter": ("enter at ", "--"), "remove": ("leave at ", ":")}


def draw_path(model: Model, ax: Axes) -> None:
    every_step = [*model.steps, *filter(None, [model.record.runner_up])]
    if not every_step:
        return say(ax, "This model was reached without any steps.")
    steps, settings = _abridged(every_step), model.record.settings
    levels = {name: float(settings[name] or 1) for name in LEVELS if name in settings}
    digits = np.array([-step.log10_p for step in steps])
    widest = max([3, *digits[np.isfinite(digits)], *(-math.log10(p) for p in levels.values())])
    digits = np.minimum(digits, 1.2 * widest)  # an exact fit has P = 0, and goes at the edge

    for action, (meaning, marker, colour) in ACTIONS.items():
        if rows := [row for row, step in enumerate(steps) if step.action == action]:
            ax.plot(digits[rows], rows, marker, color=colour, clip_on=False, label=meaning)
    for row, step in enumerate(steps):
        if step.guard_log10_p is not None:
            pair = [-step.guard_log10_p, digits[row]]
            ax.plot(pair, [row, row], "o-", color=ORANGE, mfc="white", zorder=1.9, clip_on=False)
        place = (1.02, row), None, ax.get_yaxis_transform()
        ax.annotate(probability(step.log10_p), *place, va="center", fontsize=8.5)
    for name, level in levels.items():
        meaning, dashes = LEVELS[name]
        ax.axvline(-math.log10(level), color=GREY, ls=dashes, zorder=1, label=f"{meaning}{level:g}")

    name_rows(ax, [step.term for step in steps])
    ax.grid(axis="y", color=PALE)
    _scale_by_digits(ax, 1.2 * widest)
    test = "F-test P" if model.record.method == "stepwise" else "Gaussian P"
    title = "The search, step by step" + share_shown(len(steps), len(every_step), "steps")
    finish(ax, title, f"{test} (stronger to the right)")


def _abridged(steps: list[Step]) -> list[Step]:
    """Of too many, early skips go first, and then the middle of the path."""
    early, late = steps[: -MOST_ROWS // 2], steps[-MOST_ROWS // 2 :]
    if len(steps) > MOST_ROWS:
        early = [step for step in early if step.action != "skip"]
    return early[: MOST_ROWS // 2] + late


def _scale_by_digits(ax: Axes, most: float) -> None:
    """x is −log₁₀ P, and is itself logarithmic past 0.01 so that 1e-1500 leaves room for α."""
    ax.set_xscale("symlog", linthresh=2, linscale=0.5)
    ax.set_xlim(0, most)
    factors = (1, 2, 5) if most < 150 else (1, 3) if most < 5000 else (1,)
    far = [factor * 10**power for power in range(10) for factor in factors]
    ticks = [digits for digits in far if 4 < digits <= most]
    near = {0: "1", 2: "0.01"} | ({1: "0.1", 3: "0.001"} if most < 20 else {})
    ax.set_xticks([*near, *ticks], [*near.values(), *(f"1e-{d}" for d in ticks)], fontsize=9)
    ax.set_xticks([], minor=True)
