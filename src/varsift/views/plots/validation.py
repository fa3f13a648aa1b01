"""How a procedure did on other rows."""

import math

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from varsift.results.validation import CrossValidation, Stability
from varsift.views.formats import number
from varsift.views.plots.style import (
    BLUE,
    GREY,
    MOST_ROWS,
    PALE,
    finish,
    name_rows,
    say,
    share_shown,
)


def draw_errors(validation: CrossValidation, ax: Axes) -> None:
    errors = {name: error for name, error in validation.errors.items() if math.isfinite(error.mse)}
    for row, (name, error) in enumerate(errors.items()):
        colour = BLUE if name == "procedure" else GREY
        ax.errorbar(error.mse, row, xerr=error.std_error, fmt="o", color=colour, capsize=4)
        above = (error.mse, row), (0, 9), "data", "offset points"
        ax.annotate(number(error.mse), *above, ha="center", fontsize=9)
    name_rows(ax, ["selection" if name == "procedure" else f"{name} model" for name in errors])
    ax.margins(x=0.08)
    ax.grid(axis="y", color=PALE)
    finish(ax, "Error on held-out rows", "mean squared error ± one standard error")


def draw_rates(stability: Stability, ax: Axes) -> None:
    winner = set(stability.winner)
    rates = [(term, rate) for term, rate in stability.ranked_rates if rate or term in winner]
    if not rates:
        return say(ax, "No term was chosen in any resample.")
    # The model's own terms are shown however rarely they were chosen.
    kept = set(sorted(rates, key=lambda pair: pair[0] not in winner)[:MOST_ROWS])
    terms, shown = zip(*(pair for pair in rates if pair in kept), strict=True)
    for is_member, colour, meaning in (True, BLUE, "in the model"), (False, GREY, "not in it"):
        if rows := [row for row, term in enumerate(terms) if (term in winner) == is_member]:
            ax.barh(rows, [shown[row] for row in rows], 0.7, color=colour, label=meaning)
    name_rows(ax, terms)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x", color=PALE)
    title = "How often each term was chosen" + share_shown(len(terms), len(rates), "terms")
    finish(ax, title, f"share of {stability.resamples:,} bootstrap resamples")
