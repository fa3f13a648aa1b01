"""Settling a child's smallest sizes from the forward side, with no children of its own.

Most live nodes are alive only for their fixed columns and at most three more. Trying all of those
takes less time than bounding them. The tests are arranged to need no division and no branch.
"""

from varsift.arrays import Floats
from varsift.jit import LANES, chunks, inline_kernel, kernel, largest, maximum, zeros
from varsift.search.subsets.board import Board, Terms, offer
from varsift.search.subsets.frames import (
    CROSS,
    FIXED,
    FIXED_COUNT,
    FREE,
    FREE_COUNT,
    GRAM_DEPTH,
    GRAM_DIAGONAL,
    START,
    STOP,
    Frames,
)

# The last rows of `packed`. All but the first three allow for the column that was taken first.
POSITION, FIRST_CROSS, FIRST_DIAGONAL, PRODUCT, LENGTH, MULTIPLE, RECIPROCAL, SLOPE, NEEDED = range(
    -9, 0
)


@inline_kernel
def fall_needed(board: Board, size: int, rss: float, margin: float) -> float:
    return rss - min(board.ceiling[size] * (1 + margin), 2 * rss)


@inline_kernel
def offer_singles(frames: Frames, terms: Terms, board: Board, margin: float, depth: int) -> None:
    """Offer the child's fixed columns with each free one."""
    state, is_free = frames.state[depth + 1], frames.vectors[depth + 1, FREE]
    cross, diagonal = frames.vectors[depth, CROSS], frames.vectors[depth, GRAM_DIAGONAL]
    fixed, rss = state[FIXED_COUNT], frames.rss[depth, FIXED]
    needed, excess = fall_needed(board, fixed + 1, rss, margin), zeros()
    for j in chunks(state[START], state[STOP]):
        excess = maximum(excess, is_free[j] * (cross[j] * cross[j] - needed * diagonal[j]))
    if largest(excess) > 0:
        for a in range(state[FREE_COUNT]):
            column = board.path[fixed] = frames.order[depth + 1, a]
            left = rss - cross[column] ** 2 / diagonal[column]
            offer(board, terms, fixed + 1, left, left * margin)


@kernel
def finish(
    frames: Frames, terms: Terms, board: Board, margin: float, depth: int, low: int, high: int
) -> None:
    """Offer the child's fixed columns with each two free ones, each three, or both."""
    order, packed, vectors = frames.order[depth + 1], frames.packed, frames.vectors[depth]
    fixed, free = frames.state[depth + 1, FIXED_COUNT], frames.state[depth + 1, FREE_COUNT]
    gram = frames.gram[frames.state[depth, GRAM_DEPTH]]
    for a in range(free):
        row = gram[order[a]]
        for b in range(a + 1, free):
            packed[a, b] = row[order[b]]
        packed[POSITION, a] = a
        packed[FIRST_CROSS, a] = vectors[CROSS, order[a]]
        packed[FIRST_DIAGONAL, a] = vectors[GRAM_DIAGONAL, order[a]]
    for a in range(free, min(free + LANES, packed.shape[1])):
        packed[POSITION, a] = -1

    for first in range(-1 if low == fixed + 2 else 0, 0 if high == fixed + 2 else free - 2):
        size, rss, reciprocal, slope = fixed + 2, frames.rss[depth, FIXED], 0.0, 0.0
        if first >= 0:  # at -1 nothing is taken first, which gives the pairs
            board.path[fixed] = order[first]
            size = size + 1
            reciprocal = 1 / packed[FIRST_DIAGONAL, first]
            slope = packed[FIRST_CROSS, first] * reciprocal
            rss -= slope * packed[FIRST_CROSS, first]
        pivot, needed = packed[max(first, 0)], fall_needed(board, size, rss, margin)
        for j in chunks((first + 1) & -LANES, free):
            product = packed[FIRST_CROSS][j] - slope * pivot[j]
            length = maximum(packed[FIRST_DIAGONAL][j] - reciprocal * pivot[j] * pivot[j], 1e-30)
            inverse = 1.0 / length
            packed[PRODUCT][j] = product
            packed[LENGTH][j] = length
            packed[MULTIPLE][j] = reciprocal * pivot[j]
            packed[RECIPROCAL][j], packed[SLOPE][j] = inverse, product * inverse
            packed[NEEDED][j] = needed - product * product * inverse
        if has_good_pair(packed, pivot, first + 1, free):
            for a in range(first + 1, free - 1):
                board.path[size - 2] = order[a]
                for b in range(a + 1, free):
                    board.path[size - 1] = order[b]
                    link = packed[a, b] - packed[MULTIPLE, a] * pivot[b]
                    fall = (packed[PRODUCT, b] - packed[SLOPE, a] * link) ** 2
                    fall /= packed[LENGTH, b] - packed[RECIPROCAL, a] * link * link
                    left = rss - packed[SLOPE, a] * packed[PRODUCT, a] - fall
                    offer(board, terms, size, left, left * margin)


@inline_kernel
def has_good_pair(packed: Floats, pivot: Floats, start: int, stop: int) -> bool:
    """Whether two of the packed columns start..stop together make the fall that is needed."""
    excess = zeros()
    for j in chunks((start + 1) & -LANES, stop):
        products = packed[PRODUCT][j]
        lengths = packed[LENGTH][j]
        overlaps = pivot[j]
        positions = packed[POSITION][j]
        for a in range(start, int(largest(positions))):
            link = packed[a][j] - packed[MULTIPLE, a] * overlaps
            product = products - packed[SLOPE, a] * link
            length = lengths - packed[RECIPROCAL, a] * link * link
            surplus = product * product - packed[NEEDED, a] * length
            excess = maximum(excess, surplus * (positions > packed[POSITION, a]))
    return largest(excess) > 0
