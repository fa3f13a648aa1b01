"""Lower bounds on the RSS below each child of a node, before the child is built.

Dropping a set D of columns costs β_Dᵀ(V_DD)⁻¹β_D, which is at least 2uᵀβ_D − uᵀV_DD·u for any u.
Take uⱼ = t·βⱼ/Vⱼⱼ, and let Pⱼ be the sum of the positive uᵢuⱼVᵢⱼ/t² over the columns i that could
go too. Then the cost is at least Σ_D (2t·lossⱼ − t²Pⱼ), which is a sum over single columns: its d
smallest terms bound every way to drop d.
"""

from varsift.arrays import Floats
from varsift.jit import chunks, inline_kernel, kernel, maximum, total, zeros
from varsift.search.subsets.board import Terms, solve_block
from varsift.search.subsets.frames import (
    ALL, BETA, FIXED_COUNT, FREE, FREE_COUNT, INVERSE_DIAGONAL, KEYS, LAST_CHILD, LOSS, OVERLAP,
    OWN_OVERLAP, PLACE, RANKS, SHARE, SHIFT, START, STOP, SUMS, VALUES, Frames, rank_keys, sort_free,
)


@kernel
def bound_children(
    frames: Frames, terms: Terms, ceiling: Floats, stretch: float, depth: int, low: int, high: int
) -> None:
    """Narrow the sizes low..high to those at which each child could reach the ceiling."""
    state, order, vectors = frames.state[depth], frames.order[depth], frames.vectors[depth]
    fixed, free, start, stop = state[FIXED_COUNT], state[FREE_COUNT], state[START], state[STOP]
    scratch, loss, rss = frames.scratch, vectors[LOSS], frames.rss[depth, ALL]
    shift, place, overlap = scratch[SHIFT], scratch[PLACE], scratch[OVERLAP]
    beta, diagonal, is_free = vectors[BETA], vectors[INVERSE_DIAGONAL], vectors[FREE]
    for j in chunks(start, stop):
        shift[j] = is_free[j] * beta[j] / maximum(diagonal[j], 0.5)
        overlap[j] = 0.0
    inverse = frames.inverse[depth]
    if terms.grouped:
        pool_terms(frames, terms, depth)
        inverse = frames.inverse[-1]
    if terms.linked:
        put_parts_first(frames, terms, depth)
    elif terms.grouped:
        sort_free(frames, depth, free, loss)
    for a in range(free):
        place[order[a]] = a
        scratch[SHARE, a] = loss[order[a]] / terms.span[order[a]] if terms.grouped else loss[order[a]]

    state[LAST_CHILD] = -1
    for child in range(free - 1, -1, -1):  # backwards, so that P covers just the child's columns
        column = order[child]
        row, own_shift, own = inverse[column], shift[column], zeros()
        for j in chunks(start, stop):
            positive = maximum(own_shift * shift[j] * row[j], 0.0) * (place[j] > child)
            overlap[j] = overlap[j] + positive
            own = own + positive
        scratch[OWN_OVERLAP, child] = total(own) + own_shift * own_shift * row[column]

        width = terms.span[column]
        least, most = max(low, fixed + child), min(high, fixed + free - width)
        if terms.lead[column] != column:
            most = -1
        while most >= least and rss + loss[column] > ceiling[most] * stretch:
            most -= 1
        if most >= least and fixed + child + 1 < most < fixed + free - 1:
            likely = (max(least, fixed + child + 2) + most) // 2 - fixed
            find_least_costs(frames, depth, child, width, max(child, likely))
            costs, largest = scratch[SUMS], fixed + free - width
            while most >= least and rss + costs[largest - most] > ceiling[most] * stretch:
                most -= 1
            while most >= least and rss + costs[largest - least] > ceiling[least] * stretch:
                least += 1
        frames.sizes[depth, child, 0], frames.sizes[depth, child, 1] = least, most
        if most >= least and state[LAST_CHILD] < 0:
            state[LAST_CHILD] = child


@inline_kernel
def find_least_costs(frames: Frames, depth: int, child: int, width: int, likely: int) -> None:
    """SUMS[d] bounds the cost of dropping the child's term and d more of the columns after it.

    t is the best for the columns from position `likely` on, which are the likeliest to go.
    """
    order, free, scratch = frames.order[depth], frames.state[depth, FREE_COUNT], frames.scratch
    share, overlaps, keys, costs = scratch[SHARE], scratch[VALUES], scratch[KEYS], scratch[SUMS]
    for a in range(child, free):
        overlaps[a] = scratch[OWN_OVERLAP, a] + scratch[OVERLAP, order[a]]
    share_sum, overlap_sum = 0.0, 1e-300
    for a in range(likely, free):
        share_sum += share[a]
        overlap_sum += overlaps[a]
    t = share_sum / overlap_sum

    certain = 0.0
    for a in range(child, child + width):
        certain += t * (2 * share[a] - t * overlaps[a])
    count = free - child - width
    for a in range(count):
        keys[a] = t * (2 * share[child + width + a] - t * overlaps[child + width + a])
    rank_keys(frames, count)
    for a in range(count):
        costs[count - int(scratch[RANKS, a])] = keys[a]
    costs[0] = certain
    for a in range(count):
        certain += costs[a + 1]
        costs[a + 1] = certain


@kernel
def pool_terms(frames: Frames, terms: Terms, depth: int) -> None:
    """Give each column its whole term's loss, and fill the spare matrix with term overlaps.

    With u = (V_gg)⁻¹β_g for term g, the matrix spreads u_gᵀV_gh·u_h evenly over the block of g and
    h. So whole terms sum as they should, and the bound for single columns applies with shifts of 1.
    """
    order, free = frames.order[depth], frames.state[depth, FREE_COUNT]
    start, stop = frames.state[depth, START], frames.state[depth, STOP]
    inverse, vectors, pooled = frames.inverse[depth], frames.vectors[depth], frames.inverse[-1]
    shift, combined, block = frames.scratch[SHIFT], frames.scratch[VALUES], frames.block
    for a in range(free):
        lead, width = order[a], terms.span[order[a]]
        if width > 1 and terms.lead[lead] == lead:
            for b in range(width):
                for c in range(width):
                    block[b, c] = inverse[lead + b, lead + c]
                block[b, width], combined[b] = vectors[BETA, lead + b], 0.0
            loss = solve_block(block, width, combined)
            for b in range(width):
                vectors[LOSS, lead + b], shift[lead + b] = loss, block[b, width]

    for a in range(free):
        lead, width = order[a], terms.span[order[a]]
        if terms.lead[lead] != lead:
            continue
        for j in chunks(start, stop):
            row = zeros()
            for b in range(lead, lead + width):
                row = row + shift[b] * inverse[b][j]
            combined[j] = row * shift[j]
        position = a
        while position < free:
            other, span = order[position], terms.span[order[position]]
            mean = 0.0
            for c in range(other, other + span):
                mean += combined[c] / (span * width)
            for b in range(lead, lead + width):
                for c in range(other, other + span):
                    pooled[b, c] = pooled[c, b] = mean
            position += span
    for j in chunks(start, stop):
        shift[j] = vectors[FREE][j]


@kernel
def put_parts_first(frames: Frames, terms: Terms, depth: int) -> None:
    """Sort so that fixing a prefix never fixes an interaction without its parts."""
    order, free = frames.order[depth], frames.state[depth, FREE_COUNT]
    loss, priority = frames.vectors[depth, LOSS], frames.scratch[SUMS]
    for a in range(free):
        priority[order[a]] = len(terms.lead) - order[a]
    sort_free(frames, depth, free, priority)  # the columns' own order, in which parts come first
    for a in range(free):
        greatest = loss[order[a]]
        for b in range(a + 1, free):
            if terms.needs[order[b], order[a]]:
                greatest = max(greatest, loss[order[b]])
        priority[order[a]] = greatest
    sort_free(frames, depth, free, priority)
