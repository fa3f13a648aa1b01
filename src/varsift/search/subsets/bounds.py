"""Lower bounds on the RSS below each child of a node, before the child is built.

Dropping a set D of columns costs β_Dᵀ(V_DD)⁻¹β_D, which is at least 2uᵀβ_D − uᵀV_DD·u for any u.
With xⱼ = 1 for j in D, that is a quadratic in x whose cross terms are −2Mᵢⱼxᵢxⱼ, Mᵢⱼ = uᵢuⱼVᵢⱼ.
Each is replaced by a linear term that is no greater, and is equal when both columns go:

    Mᵢⱼ > 0:  xᵢxⱼ ≤ xᵢ, for the one of the two that is more important
    Mᵢⱼ < 0:  xᵢxⱼ ≥ xᵢ + xⱼ − 1

What is left is a constant and a cost for each column, so the d least costs bound every way to drop
d. It is tightest where few free columns are kept, which is where nearly all live nodes are.
"""

from varsift.arrays import Floats
from varsift.jit import chunks, inline_kernel, kernel, maximum, total, zeros
from varsift.search.subsets.board import Terms, solve_block
from varsift.search.subsets.branching import order_children
from varsift.search.subsets.frames import (
    ALL,
    BETA,
    COST,
    EXTRA_COST,
    FIXED_COUNT,
    FREE_COUNT,
    GRAM_DIAGONAL,
    INVERSE_DIAGONAL,
    KEYS,
    LAST_CHILD,
    LOSS,
    RANKS,
    SHIFT,
    START,
    STOP,
    SUMS,
    VALUES,
    Frames,
    rank_keys,
)


@kernel
def bound_children(
    frames: Frames, terms: Terms, ceiling: Floats, stretch: float, depth: int, low: int, high: int
) -> None:
    """Narrow the sizes low..high to those at which each child could reach the ceiling."""
    state, order, vectors = frames.state[depth], frames.order[depth], frames.vectors[depth]
    fixed, free, start, stop = state[FIXED_COUNT], state[FREE_COUNT], state[START], state[STOP]
    inverse = frames.inverse[depth]
    beta = vectors[BETA]
    loss = vectors[LOSS]
    rss = frames.rss[depth, ALL]
    if terms.grouped:
        pool_terms(frames, terms, depth)
        inverse, beta = frames.inverse[-1], loss
    order_children(frames, terms, depth)
    shift, cost, extra = frames.scratch[SHIFT], frames.scratch[COST], frames.scratch[EXTRA_COST]
    for j in chunks(start, stop):
        shift[j] = extra[j] = 0.0

    state[LAST_CHILD], constant = -1, 0.0
    for child in range(free - 1, -1, -1):  # backwards, so that u covers just the child's columns
        column, sizes = order[child], frames.sizes[depth, child]
        sizes[0], sizes[1] = 0, -1
        if terms.grouped and terms.lead[column] != column:
            continue
        row, pull = inverse[column], zeros()
        for j in chunks(start, stop):
            pull = pull + shift[j] * row[j]
        # u is a Gauss-Seidel step towards V⁻¹β, at which dropping everything is exact. It is damped
        # for a column that the others explain well, by an amount that was found by experiment.
        unexplained = beta[column] - total(pull)
        inflation = vectors[INVERSE_DIAGONAL, column] * vectors[GRAM_DIAGONAL, column]
        step = unexplained * ((0.5 + 0.5 / inflation) / (row[column] + 1e-300))
        cost[column] = step * (2 * unexplained - step * row[column])
        negative = zeros()
        for j in chunks(start, stop):
            overlap = maximum(-2 * step * shift[j] * row[j], 0.0)
            extra[j], negative = extra[j] + overlap, negative + overlap
        shift[column] = step
        constant -= total(negative)

        width = terms.span[column]
        least, most = max(low, fixed + child), min(high, fixed + free - width)
        while most >= least and rss + loss[column] > ceiling[most] * stretch:
            most -= 1
        if most >= least and fixed + child + 1 < most < fixed + free - width:
            sum_least_costs(frames, terms, depth, child + width)
            base = rss + constant + cost[column]
            sums = frames.scratch[SUMS]
            largest = fixed + free - width
            while most >= least and base + sums[largest - most] > ceiling[most] * stretch:
                most -= 1
            while most >= least and base + sums[largest - least] > ceiling[least] * stretch:
                least += 1
        sizes[0], sizes[1] = least, most
        if most >= least and state[LAST_CHILD] < 0:
            state[LAST_CHILD] = child


@inline_kernel
def sum_least_costs(frames: Frames, terms: Terms, depth: int, first: int) -> None:
    """Set SUMS[d] to the d least costs from position `first` on. A term's columns share one."""
    order, scratch = frames.order[depth], frames.scratch
    keys, sums, count = scratch[KEYS], scratch[SUMS], frames.state[depth, FREE_COUNT] - first
    for a in range(count):
        lead = terms.lead[order[first + a]] if terms.grouped else order[first + a]
        cost = scratch[COST, lead] + scratch[EXTRA_COST, lead]
        keys[a] = cost / terms.span[lead] if terms.grouped else cost
    rank_keys(frames, count)
    for a in range(count):
        sums[count - int(scratch[RANKS, a])] = keys[a]
    sums[0] = running = 0.0
    for a in range(1, count + 1):
        sums[a] = running = running + sums[a]


@kernel
def pool_terms(frames: Frames, terms: Terms, depth: int) -> None:
    """Reduce each term to its lead column, so that the bound for single columns applies.

    Along v_g = (V_gg)⁻¹β_g, term g acts as one column whose β is the term's loss. The spare matrix
    gets v_gᵀV_gh·v_h in place of V.
    """
    order, free = frames.order[depth], frames.state[depth, FREE_COUNT]
    start, stop = frames.state[depth, START], frames.state[depth, STOP]
    inverse, vectors, pooled = frames.inverse[depth], frames.vectors[depth], frames.inverse[-1]
    along, tolerances, block = frames.scratch[SHIFT], frames.scratch[VALUES], frames.block
    for j in chunks(start, stop):
        along[j] = 0.0
    for a in range(free):
        lead, width = order[a], terms.span[order[a]]
        if terms.lead[lead] == lead:
            for b in range(width):
                for c in range(width):
                    block[b, c] = inverse[lead + b, lead + c]
                block[b, width], tolerances[b] = vectors[BETA, lead + b], 0.0
            loss = solve_block(block, width, tolerances)
            for b in range(width):
                vectors[LOSS, lead + b], along[lead + b] = loss, block[b, width]
    for a in range(free):
        lead = order[a]
        if terms.lead[lead] == lead:
            row = pooled[lead]
            for j in chunks(start, stop):
                combined = zeros()
                for b in range(lead, lead + terms.span[lead]):
                    combined = combined + along[b] * inverse[b][j]
                row[j] = combined * along[j]
            for b in range(free):
                if terms.lead[order[b]] != order[b]:
                    row[terms.lead[order[b]]] += row[order[b]]
