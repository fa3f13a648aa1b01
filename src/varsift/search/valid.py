"""Every subset in which each member beats noise.

Validity is not inherited by subsets or supersets, and a member's test needs the RSS of the model
without it, valid or not. So the RSS of all 2^m subsets is found first, by rotations of a stack
of triangular factors that doubles with each term. Then each term's test thins the survivors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from varsift.arrays import Array, Flags, Floats, Ints, spans
from varsift.linalg import ZERO_RSS
from varsift.linalg.factor import Factor
from varsift.linalg.solution import Solution
from varsift.search.layout import Layout
from varsift.stats.thresholds import Threshold
from varsift.threads import parallel_map

MOST_TERMS = 26
TERMS_PER_TASK = 14
TESTS_PER_TASK = 2**16


class ValidSubsets(NamedTuple):
    """By rising RSS. Bit i of a mask stands for terms[i]."""

    terms: list[int]
    masks: Ints
    rss: Floats
    sizes: Array

    def members(self, position: int) -> list[int]:
        mask = int(self.masks[position])
        return [term for bit, term in enumerate(self.terms) if mask >> bit & 1]


def find_valid(
    factor: Factor,
    layout: Layout,
    forced: Sequence[int],
    terms: Sequence[int],
    threshold: Threshold,
    pool: int,
    maximal: bool = False,
) -> ValidSubsets:
    """The valid non-empty subsets of `terms`, each taken together with the forced ones."""
    base = Solution(factor, layout.columns(forced))
    terms = sorted(terms, reverse=True)  # so that a greater mask has earlier terms
    rss, sizes = _all_subsets(factor, layout, base, terms[::-1])
    bit_of = {term: 1 << bit for bit, term in enumerate(terms)}
    needs = [sum(bit_of.get(part, 0) for part in layout.parts.get(term, ())) for term in terms]
    widest = max((layout.width(term) for term in terms), default=1)
    least_ratio = _least_ratios(
        threshold, pool, len(terms), factor.dimensions, int(sizes.max()), widest
    )

    def survivors(span: slice) -> Ints:
        masks = np.arange(max(span.start, 1), span.stop)
        for bit, parts in enumerate(needs):
            if parts:
                masks = masks[(masks >> bit & 1 == 0) | (masks & parts == parts)]
        for bit in range(len(terms)):
            holders = sum(1 << other for other, parts in enumerate(needs) if parts >> bit & 1)
            is_tested = masks & (holders | 1 << bit) == 1 << bit
            tested = masks[is_tested]
            size, without = sizes[tested], tested ^ 1 << bit
            ratio = least_ratio[np.bitwise_count(tested), size, size - sizes[without]]
            with np.errstate(invalid="ignore"):
                is_tested[is_tested] = ~((rss[without] >= ratio * rss[tested]) & (rss[without] > 0))
            masks = masks[~is_tested]
        return masks

    masks = np.concatenate(
        parallel_map(survivors, spans(len(rss), TESTS_PER_TASK), "Testing subsets")
    )
    if maximal:
        masks = masks[~_is_inside_another(masks, len(terms))]
    masks = masks[::-1]
    # Rounded to the precision of a tie, so that earlier terms win it.
    masks = masks[np.argsort(rss[masks].view(np.int64) + (1 << 17) >> 18, kind="stable")]
    return ValidSubsets(terms, masks, rss[masks], sizes[masks])


def _least_ratios(
    threshold: Threshold, pool: int, count: int, dimensions: int, rank: int, widest: int
) -> Floats:
    """By number of members, size and width: how far dropping a member must raise the RSS."""
    cutoffs = np.array([threshold.cutoff(pool - members + 1) for members in range(count + 1)])
    df, widths = dimensions - np.arange(rank + 1)[:, None], np.arange(widest + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = 1 / special.betaincinv(df / 2, widths / 2, cutoffs[:, None, None])
    return np.where((df >= 1) & (widths > 0), ratios, np.inf)


def _is_inside_another(masks: Ints, count: int) -> Flags:
    covered = np.zeros(1 << count, dtype=bool)  # at or inside a valid subset
    covered[masks] = True
    for bit in range(count):
        halves = covered.reshape(-1, 2, 1 << bit)
        halves[:, 0] |= halves[:, 1]
    inside = np.zeros(len(masks), dtype=bool)
    for bit in range(count):
        inside |= (masks >> bit & 1 == 0) & covered[masks | 1 << bit]
    return inside


def _all_subsets(
    factor: Factor, layout: Layout, base: Solution, terms: list[int]
) -> tuple[Floats, Array]:
    """The RSS and rank of every subset. The first term is the highest bit of the index."""
    widths = [layout.width(term) for term in terms]
    left = base.residualise([*layout.columns(terms), factor.width])[0]
    count = len(left)
    triangle = np.zeros((count, count, 1))
    triangle[: min(left.shape), :, 0] = np.linalg.qr(left.T, mode="r")
    floors = np.full((count, 1), ZERO_RSS)
    split = max(len(terms) - TERMS_PER_TASK, 0)
    top = _branch(triangle, floors, np.full(1, base.rank, np.int16), widths[:split])
    rss = np.empty((1 << split, 1 << len(terms) - split))
    ranks = np.empty((1 << split, 1 << len(terms) - split), np.int16)

    def complete(head: int) -> None:
        triangles, own_floors, own_ranks = (part[..., head : head + 1] for part in top)
        triangles, _, ranks[head] = _branch(triangles, own_floors, own_ranks, widths[split:])
        np.square(triangles[0, 0], out=rss[head])
        rss[head, rss[head] <= ZERO_RSS] = 0.0

    parallel_map(complete, range(1 << split), "Fitting subsets")
    return rss.ravel(), ranks.ravel()


def _branch(
    triangles: Floats, floors: Floats, ranks: Array, widths: list[int]
) -> tuple[Floats, Floats, Array]:
    """Decide each term both ways. The stack runs along the last axis, so rotations vectorise."""
    for width in widths:
        dropped, taken, taken_floors, taken_ranks = triangles, triangles, floors, ranks
        for _ in range(width):
            dropped = _without_first_column(dropped)
            pivots = taken[0, 0] ** 2
            independent = pivots > taken_floors[0]
            # A column's rounding passes to the later ones in proportion to their slopes on it.
            growth = independent * taken_floors[0] / np.maximum(pivots, ZERO_RSS)
            taken_floors = taken_floors[1:] + growth * taken[0, 1:] ** 2
            taken_ranks = taken_ranks + independent
            rest = taken[1:, 1:]
            taken = (
                rest
                if independent.all()
                else np.where(independent, rest, _without_first_column(taken))
            )
        triangles, floors = _interleave(dropped, taken), _interleave(floors[width:], taken_floors)
        ranks = _interleave(ranks, taken_ranks)
    return triangles, floors, ranks


def _interleave(first: Array, second: Array) -> Array:
    both = np.empty((*first.shape[:-1], 2 * first.shape[-1]), first.dtype)
    both[..., 0::2], both[..., 1::2] = first, second
    return both


def _without_first_column(triangles: Floats) -> Floats:
    """Rotate the first row into the rest, which restores the triangle."""
    spare, rest = triangles[0, 1:], triangles[1:, 1:].copy()
    for row in range(len(rest)):
        own = rest[row, row:]
        length = np.sqrt(own[0] ** 2 + spare[0] ** 2)
        if row + 1 < len(rest):
            is_zero = length == 0
            cosine, sine = (own[0] + is_zero) / (length + is_zero), spare[0] / (length + is_zero)
            own[1:], spare = (
                cosine * own[1:] + sine * spare[1:],
                cosine * spare[1:] - sine * own[1:],
            )
        own[0] = length
    return rest
