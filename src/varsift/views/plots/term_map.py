"""Which terms are in which models."""

import math
from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from varsift.results.models import Models
from varsift.results.subsets import Subsets
from varsift.views.formats import CRITERION_NAMES, counted
from varsift.views.plots.style import (
    BLUE,
    MOST_ROWS,
    ORANGE,
    PALE,
    finish,
    name_rows,
    say,
    share_shown,
)

MOST_MODELS, MOST_TICKS = 40, 20


def draw_map(models: Models, ax: Axes) -> None:
    if isinstance(models, Subsets):
        criterion = models.criterion or "bic"
        best = models.position_of_best(criterion)
        positions = _around_the_best(models, best)
        ticks, x_label = models.entries.sizes[positions].tolist(), "number of columns"
        title = f"Terms in the best subsets{'' if models.proved else ', not proved'}"
        size = counted(models.entries.sizes[best], "column")
        ax.plot([], [], "s", color=ORANGE, label=f"best by {CRITERION_NAMES[criterion]} ({size})")
    else:
        best, positions = -1, _first_that_fit(models)
        ticks, x_label = [at + 1 for at in positions], "model, in the order of the table"
        title = "Terms in each model"
    members = [models.names(position) for position in positions]
    counts = Counter(*model for model in members)
    if not counts:
        return say(ax, "No model has any terms.")
    commonest = dict(counts.most_common(MOST_ROWS))
    terms = [term for term in counts if term in commonest]  # in order of first appearance
    cells = np.array([[term in model for model in members] for term in terms])
    ax.pcolormesh(
        np.arange(len(members) + 1) - 0.5,
        np.arange(len(terms) + 1) - 0.5,
        cells * np.where(np.equal(positions, best), 2, 1),
        cmap=ListedColormap([PALE, BLUE, ORANGE]),
        clim=(0, 2),
        edgecolors="white",
        linewidth=1,
    )
    name_rows(ax, terms)
    numbers, places = np.unique(ticks, return_index=True)  # a size is written under its best model
    every = math.ceil(len(numbers) / MOST_TICKS)
    ax.set_xticks(places[::every], map(str, numbers[::every]), fontsize=9)
    ax.spines[:].set_visible(False)
    title += share_shown(len(terms), len(counts), "terms")
    finish(ax, title, x_label + share_shown(len(members), len(models), "models"))


def _around_the_best(subsets: Subsets, best: int) -> list[int]:
    """Of too many, only the best of each size; and of too many sizes, those nearest the best."""
    positions = np.arange(len(subsets))
    if len(subsets) > MOST_MODELS and not subsets.criterion:
        positions = np.union1d(np.unique(subsets.entries.sizes, return_index=True)[1], [best])
    return sorted(positions[np.abs(positions - best).argsort()[:MOST_MODELS]].tolist())


def _first_that_fit(models: Models) -> list[int]:
    terms: set[str] = set()
    positions = list(range(min(len(models), MOST_MODELS)))
    for position in positions:
        terms.update(models.names(position))
        if position and len(terms) > MOST_ROWS:
            return positions[:position]
    return positions
