"""A graph: a few nodes named around a circle, or many by component with their hubs named."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse

from varsift.arrays import Array
from varsift.results.graph import Graph
from varsift.views.formats import counted
from varsift.views.plots.placement import by_component, on_circle
from varsift.views.plots.style import BLUE, GREY, INK, ORANGE, VERBATIM, finish, label, say

MOST_ON_CIRCLE, MOST_LEVEL_NAMES, MOST_HUBS = 48, 16, 12


def draw_graph(graph: Graph, ax: Axes) -> None:
    joined = {*edge for edge in graph.edges}
    nodes = [node for node in graph.nodes if node in joined or len(graph.nodes) <= MOST_ON_CIRCLE]
    if not nodes:
        return say(ax, "No column selected any other.")
    place = {node: at for at, node in enumerate(nodes)}
    ends = np.array([[place[a], place[b]] for a, b in graph.edges], np.int32).reshape(-1, 2)
    arrows = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(len(nodes), len(nodes)))
    links, is_small = arrows + arrows.T, len(nodes) <= MOST_ON_CIRCLE
    points = on_circle(links) if is_small else by_component(links)

    xy, pairs = np.column_stack([points.real, points.imag]), sparse.triu(links).tocoo()
    for ways, colour, meaning in (2, BLUE, "each selects the other"), (1, GREY, "one way only"):
        if len(segments := xy[np.column_stack(pairs.coords)[pairs.data == ways]]):
            width = ways * (0.9 if is_small else 0.5)
            ax.add_collection(LineCollection(list(segments), color=colour, lw=width, label=meaning))
    ax.scatter(points.real, points.imag, min(50, 4000 / len(nodes)), INK, linewidths=0, zorder=3)
    if is_small:
        _name_around(ax, nodes, points)
    else:
        _name_hubs(ax, nodes, points, np.diff(links.indptr))
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    title = f"{counted(len(nodes), 'column')} and {counted(pairs.nnz, 'link')}"
    alone = len(graph.nodes) - len(nodes)
    finish(ax, title + f" (not drawn: {alone:,} with no link)" * bool(alone))


def _name_around(ax: Axes, nodes: list[str], points: Array) -> None:
    """Many names would collide at the top and the bottom unless they were turned like spokes."""
    is_level = len(nodes) <= MOST_LEVEL_NAMES
    for node, point in zip(nodes, 1.07 * points, strict=True):
        side, outward = ("left", point) if point.real > 0 else ("right", -point)
        text = ax.text(point.real, point.imag, label(node), ha=side, va="center", **VERBATIM)
        text.set(
            size=9, rotation=0 if is_level else np.angle(outward, True), rotation_mode="anchor"
        )
    reach = 1.15 + 0.045 * max(len(label(node)) for node in nodes)
    ax.update_datalim(np.outer([-1, 1], [reach, 1.1 if is_level else reach]))
    ax.autoscale_view()


def _name_hubs(ax: Axes, nodes: list[str], points: Array, degrees: Array) -> None:
    """The best-connected nodes, but none whose name would touch an earlier one."""
    span = max(np.ptp(points.real), np.ptp(points.imag))
    backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.8}
    is_free = degrees > 1
    for _ in range(MOST_HUBS):
        if not is_free.any():
            break
        hub = int((degrees * is_free).argmax())
        name, at = label(nodes[hub]), (points[hub].real, points[hub].imag)
        ax.plot(*at, "o", color=ORANGE, markersize=4, zorder=4)
        above = at, (0, 5), "data", "offset points"
        ax.annotate(name, *above, ha="center", size=8, bbox=backing, zorder=5, **VERBATIM)
        apart = points - points[hub]
        is_free &= (abs(apart.imag) > 0.04 * span) | (abs(apart.real) > 0.016 * len(name) * span)
