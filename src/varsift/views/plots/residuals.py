"""Residuals against fitted values, for any number of rows."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from varsift.arrays import Floats
from varsift.results.estimates import Estimates
from varsift.results.model import Model
from varsift.views.plots.style import BLUE, GREY, finish, label

MOST_POINTS = 5000


def draw_residuals(model: Model, ax: Axes) -> None:
    fit, response = model.record.estimates, model.record.response
    fitted, residuals = np.hstack(model.map_rows(partial(_thinned_points, fit)))
    size, alpha = (14, 0.6) if len(fitted) < 1000 else (6, 0.35)
    fitted += float(response.offset)
    ax.scatter(fitted, residuals, size, BLUE, alpha=alpha, linewidths=0, rasterized=True)
    ax.axhline(0, color=GREY, linewidth=1)
    sample = f" ({len(fitted):,} of {model.n:,} rows: a sample, and the extremes)"
    finish(
        ax,
        "Residuals" + sample * (len(fitted) < model.n),
        "fitted probability" if fit.loss == "logistic" else f"fitted {label(response.name)}",
        "residual × √weight" if response.weights else "residual",
    )


def _thinned_points(fit: Estimates, values: Floats, y: Floats, weights: Floats | None) -> Floats:
    """A block's share of the points. Its extremes stay, since they are what a reader looks for."""
    residuals = fit.residuals(values, y) * (1 if weights is None else np.sqrt(weights))
    points = np.array([fit.expected(fit.predictor(values)), residuals])
    share = math.ceil(len(y) * MOST_POINTS / fit.sample.n)
    if share >= len(y):
        return points
    sample = np.random.default_rng(0).choice(len(y), share, replace=False)
    return points[:, np.union1d(sample, [points.argmin(axis=1), points.argmax(axis=1)])]
