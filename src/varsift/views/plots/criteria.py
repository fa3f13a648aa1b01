"""A criterion against the size of the model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from varsift.arrays import Floats
from varsift.results.subsets import Subsets
from varsift.views.formats import CRITERION_NAMES
from varsift.views.plots.style import BLUE, GREY, ORANGE, finish, say


def draw_criterion(criterion: str, subsets: Subsets, ax: Axes) -> None:
    entries, name = subsets.entries, CRITERION_NAMES[criterion]
    best = subsets.position_of_best(criterion)
    p = entries.sizes + entries.sample.intercept
    values = entries.sample.value(criterion, entries.rss, p, subsets.analysis.maximal.variance)
    if not np.isfinite(values[best]):
        return say(ax, f"{name} is not finite: the fit is exact, or the rows are too few.")
    leaders = np.unique(p, return_index=True)[1]
    others = np.delete(np.arange(len(p)), leaders)

    ax.plot(p[leaders], values[leaders], "o-", color=BLUE, markersize=4, label="best of its size")
    if len(others):
        ax.plot(p[others], values[others], ".", color=GREY, markersize=5, zorder=1, rasterized=True)
    chosen = f"best by {name} (p = {p[best]})"
    ax.plot(p[best], values[best], "o", color=ORANGE, markersize=9, label=chosen)
    if criterion == "cp":
        ax.plot(p[[0, -1]], p[[0, -1]], "--", color=GREY, linewidth=1, zorder=1, label="Cp = p")

    sign = -1 if criterion == "adjusted_r2" else 1
    low, high = _window(sign * values[leaders], p if criterion == "cp" else p[:0])
    if margin := 0.06 * (high - low):
        ax.set_ylim(*sorted([sign * (low - margin), sign * (high + margin)]))
    if len(beyond := p[leaders][sign * values[leaders] > high + margin]):
        edge, arrow = np.full(len(beyond), sign * high), "^" if sign > 0 else "v"
        ax.plot(beyond, edge, arrow, color=GREY, markersize=5, label="off the scale")
    ax.set_xlim(p[0] - 0.6, p[-1] + 0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.ticklabel_format(axis="y", useOffset=False)
    which = "the subsets that were kept" if subsets.criterion else "the best subsets"
    title = f"{name} of {which}{'' if subsets.proved else ' (not proved)'}"
    finish(ax, title, "p, the number of coefficients", name)


def _window(scores: Floats, reference: Floats) -> tuple[float, float]:
    """The range in which models compete. Small ones can be so bad that they would flatten it."""
    scores = scores[np.isfinite(scores)]
    needed = np.concatenate([scores[scores.argmin() :], reference])
    low = needed.min()
    reach = max(2 * (needed.max() - low), 4 * (np.median(scores) - low))
    return low, min(low + (reach or np.inf), max(scores.max(), needed.max()))
