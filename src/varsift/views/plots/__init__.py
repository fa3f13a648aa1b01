"""The plots that each result has. Each is a function that draws a result on an Axes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from varsift.checks import check_choice
from varsift.errors import InputError
from varsift.results.base import Result
from varsift.results.graph import Graph
from varsift.results.model import Model
from varsift.results.models import Models
from varsift.results.subsets import Subsets
from varsift.results.validation import CrossValidation, Stability
from varsift.views.plots.criteria import draw_criterion
from varsift.views.plots.graph import draw_graph
from varsift.views.plots.path import draw_path
from varsift.views.plots.residuals import draw_residuals
from varsift.views.plots.term_map import draw_map
from varsift.views.plots.validation import draw_errors, draw_rates

type Drawing = Callable[[Any, Axes], None]
WIDTH, USUAL_HEIGHT, MARGINS, ROW_HEIGHT = 7.5, 3.8, 1.3, 0.2  # inches
LEAST_HEIGHTS: dict[Drawing, float] = {draw_graph: 6.4, draw_path: 2.8, draw_errors: 2.4}


def drawings(result: Result) -> dict[str, Drawing]:
    """By kind, the default first."""
    match result:
        case Subsets():
            first = result.criterion or ("cp" if "cp" in result.winners() else "bic")
            criteria = first, "cp", "bic", "aic", "aicc", "adjusted_r2"
            return {name: partial(draw_criterion, name) for name in criteria} | {"map": draw_map}
        case Models():
            return {"map": draw_map}
        case Model() if result.steps:
            return {"path": draw_path, "residuals": draw_residuals}
        case Model():
            return {"residuals": draw_residuals, "path": draw_path}
        case Stability():
            return {"rates": draw_rates}
        case CrossValidation():
            return {"errors": draw_errors}
        case Graph():
            return {"graph": draw_graph}
    raise TypeError(f"{type(result).__name__} is not a result")


def plot(result: Result, kind: str | None = None, ax: Axes | None = None) -> Axes:
    kinds = drawings(result)
    draw = kinds[check_choice("kind", next(iter(kinds)) if kind is None else kind, list(kinds))]
    if isinstance(ax, Axes):
        draw(result, ax)
        return ax
    if ax is not None:
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")

    figure = pyplot.figure()
    try:
        return fill(figure, result, draw)
    except InputError:
        pyplot.close(figure)
        raise


def fill(figure: Figure, result: Result, draw: Drawing) -> Axes:
    """Draw on an empty figure, and make it as tall as its rows need."""
    ax = figure.add_subplot()
    draw(result, ax)
    least = LEAST_HEIGHTS.get(draw, USUAL_HEIGHT)
    figure.set_size_inches(WIDTH, max(least, MARGINS + ROW_HEIGHT * len(ax.get_yticks())))
    figure.set_layout_engine("constrained")
    return ax
