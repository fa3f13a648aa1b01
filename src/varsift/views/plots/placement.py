"""Where a graph's nodes go. Positions are complex numbers."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from varsift.arrays import Array

MOST_RELAXED, PIVOTS, RELAXATIONS = 600, 50, 60
GAP = 1.0  # between components, in edge lengths


def on_circle(links: sparse.csr_array) -> Array:
    """Neighbours tend to be side by side."""
    places = csgraph.reverse_cuthill_mckee(links, symmetric_mode=True).argsort()
    return np.exp(2j * np.pi * (places + 0.25) / len(places))


def by_component(links: sparse.csr_array) -> Array:
    """Each connected component on its own, packed in rows with the tallest first."""
    labels = csgraph.connected_components(links)[1]
    groups = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
    shapes = [_unfolded(links[group][:, group]) for group in groups]
    boxes = np.array([[shape.real.max(), shape.imag.max()] for shape in shapes]) + GAP
    page_width = max(np.sqrt(1.4 * boxes.prod(axis=1).sum()), boxes[:, 0].max())
    positions, left, top, bottom = np.zeros(len(labels), complex), 0.0, 0.0, 0.0
    for at in np.argsort(-boxes[:, 1], kind="stable"):
        width, height = boxes[at]
        if left + width > page_width:
            left, top = 0.0, bottom
        positions[groups[at]] = shapes[at] + complex(left, top)
        left, bottom = left + width, max(bottom, top + height)
    return positions.conj()


def _unfolded(links: sparse.csr_array) -> Array:
    """Lengths follow the graph's distances: classical scaling, then stress majorisation."""
    count = links.shape[0]
    if count == 2:
        return np.array([0, 1], complex)
    pivots = np.linspace(0, count - 1, count if count <= MOST_RELAXED else PIVOTS).round()
    hops = csgraph.shortest_path(links, unweighted=True, indices=pivots.astype(int)).T
    squares = hops**2 - (hops**2).mean(axis=0)
    axes, spreads, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    points = (axes[:, :2] * np.sqrt(spreads[:2])) @ [1, 1j]
    points *= max(hops.max(), np.sqrt(count)) / np.ptp(points.real)
    points += np.random.default_rng(0).normal(0, 0.1, (count, 2)) @ [1, 1j]  # parts twins
    if count <= MOST_RELAXED:
        weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
        inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
        for _ in range(RELAXATIONS):
            points = inverse @ (weights * hops * np.sign(points[:, None] - points)).sum(axis=1)
    return points - complex(points.real.min(), points.imag.min())
