"""The branch and bound, for free columns that are independent and well conditioned."""

from varsift.arrays import Flags, Ints
from varsift.jit import LANES, chunks, inline_kernel, kernel, maximum
from varsift.search.subsets.board import Board, Terms, offer, subtract
from varsift.search.subsets.bounds import bound_children
from varsift.search.subsets.finish import finish, offer_singles
from varsift.search.subsets.frames import (
    ALL,
    BETA,
    CROSS,
    ELIMINATED,
    FIXED,
    FIXED_COUNT,
    FREE,
    FREE_COUNT,
    GRAM_DEPTH,
    GRAM_DIAGONAL,
    INVERSE_DIAGONAL,
    LAST_CHILD,
    LOSS,
    NEXT_CHILD,
    START,
    STOP,
    Frames,
    sort_free,
)


@kernel
def advance(
    frames: Frames,
    terms: Terms,
    board: Board,
    claimed: Flags,
    claim_depth: int,
    margin: float,
    depth: int,
    budget: int,
) -> int:
    """Visit up to `budget` nodes, and return the depth to resume at, which is -1 at the end.

    Every thread walks the top of the tree, and searches the subtrees at `claim_depth` that it is
    first to claim. If two claim one at the same instant, work is repeated and nothing is lost.
    """
    columns = len(terms.lead)
    if frames.state[0, NEXT_CHILD] < 0:
        frames.state[0, NEXT_CHILD] = 0
        bound_children(frames, terms, board.ceiling, 1 + margin, 0, 1, len(board.ceiling) - 1)
    while depth >= 0 and budget > 0:
        child = frames.state[depth, NEXT_CHILD]
        if child > frames.state[depth, LAST_CHILD]:
            depth -= 1
            continue
        frames.state[depth, NEXT_CHILD] = child + 1
        if frames.sizes[depth, child, 0] > frames.sizes[depth, child, 1]:
            continue
        address = 0
        if depth == claim_depth:
            for level in range(depth + 1):
                address = address * columns + frames.state[level, NEXT_CHILD] - 1
            if claimed[address]:
                continue
            claimed[address] = True
        budget -= 1
        descends = visit(frames, terms, board, margin, depth, child)
        if board.recorded[0] > len(board.found_rss):  # visit it again, once there is room to record
            frames.state[depth, NEXT_CHILD] = child
            if depth == claim_depth:
                claimed[address] = False
            break
        depth += descends
    return depth


@inline_kernel
def visit(
    frames: Frames, terms: Terms, board: Board, margin: float, depth: int, child: int
) -> bool:
    """Settle what sizes of a child are cheap to settle. If any are left, build its frame."""
    below, ceiling, stretch = depth + 1, board.ceiling, 1 + margin
    fix_before(frames, board, depth, child)
    dropped = list_free(frames, terms, depth, child)
    source = drop_from_vectors(frames, depth, dropped)
    state, order, loss = frames.state[below], frames.order[below], frames.vectors[below, LOSS]
    fixed, free, rss = state[FIXED_COUNT], state[FREE_COUNT], frames.rss[below, ALL]
    low, high = frames.sizes[depth, child, 0], min(frames.sizes[depth, child, 1], fixed + free)

    if low <= high == fixed + free:
        if rss <= ceiling[high] * stretch:
            for a in range(free):
                board.path[fixed + a] = order[a]
            offer(board, terms, high, rss, rss * margin)
        high -= 1
    while high >= low and rss > ceiling[high] * stretch:
        high -= 1
    if high >= low == fixed:
        offer(board, terms, low, frames.rss[below, FIXED], frames.rss[below, FIXED] * margin)
        low += 1
    if high >= low == fixed + 1:
        offer_singles(frames, terms, board, margin, depth)
        low += 1
    if high >= low and high > fixed + 2:  # dropping d columns costs at least the d-th least loss
        sort_free(frames, below, free, loss)
        while high >= low and rss + loss[order[high - fixed]] > ceiling[high] * stretch:
            high -= 1
        while high >= low and rss + loss[order[low - fixed]] > ceiling[low] * stretch:
            low += 1
    if high < low:
        return False
    if high <= fixed + 3:
        finish(frames, terms, board, margin, depth, low, high)
        return False

    if terms.grouped or terms.linked:  # bring each term's columns together again
        list_free(frames, terms, depth, child)
    drop_from_inverse(frames, source, below, frames.dropped[dropped - 1], order, 0, free)
    parent, vectors = frames.vectors[depth], frames.vectors[below]
    for j in chunks(state[START], state[STOP]):
        vectors[CROSS][j] = parent[CROSS][j]
        vectors[GRAM_DIAGONAL][j] = parent[GRAM_DIAGONAL][j]
    state[NEXT_CHILD] = state[ELIMINATED] = 0
    state[GRAM_DEPTH] = frames.state[depth, GRAM_DEPTH]  # shared until this frame fixes a column
    bound_children(frames, terms, ceiling, stretch, below, low, high)
    return True


@inline_kernel
def fix_before(frames: Frames, board: Board, depth: int, child: int) -> None:
    """Eliminate the columns before `child` from the forward side."""
    state, order, vectors = frames.state[depth], frames.order[depth], frames.vectors[depth]
    cross, diagonal, start, stop = vectors[CROSS], vectors[GRAM_DIAGONAL], state[START], state[STOP]
    for position in range(state[ELIMINATED], child):
        column, source, target = order[position], frames.gram[state[GRAM_DEPTH]], frames.gram[depth]
        pivot, reciprocal = source[column], 1 / diagonal[column]
        slope = cross[column] * reciprocal
        frames.rss[depth, FIXED] -= cross[column] * slope
        for j in chunks(start, stop):
            cross[j] = cross[j] - slope * pivot[j]
            diagonal[j] = diagonal[j] - reciprocal * pivot[j] * pivot[j]
        for a in range(position + 1, state[FREE_COUNT]):
            row = order[a]
            subtract(target[row], source[row], pivot[row] * reciprocal, pivot, start, stop)
        board.path[state[FIXED_COUNT] + position] = column
        state[GRAM_DEPTH] = depth
    state[ELIMINATED] = child


@inline_kernel
def list_free(frames: Frames, terms: Terms, depth: int, child: int) -> int:
    """List the child's free columns, and those that it drops: a term, and what needs that term."""
    parent, state = frames.state[depth], frames.state[depth + 1]
    order = frames.order[depth]
    listed = frames.order[depth + 1]
    is_free = frames.vectors[depth + 1, FREE]
    lead = order[child]
    for j in chunks(parent[START], parent[STOP]):
        is_free[j] = 0.0
    frames.dropped[0] = lead
    free, dropped, first, last = 0, 1, len(order), 0
    for a in range(child + 1, parent[FREE_COUNT]):
        column = order[a]
        if (terms.grouped and terms.lead[column] == lead) or (
            terms.linked and terms.needs[column, lead]
        ):
            frames.dropped[dropped] = column
            dropped += 1
        else:
            listed[free], is_free[column] = column, 1.0
            free, first, last = free + 1, min(first, column), max(last, column)
    state[FIXED_COUNT], state[FREE_COUNT] = parent[FIXED_COUNT] + child, free
    state[START], state[STOP] = first & -LANES, last + 1
    return dropped


@inline_kernel
def drop_from_vectors(frames: Frames, depth: int, dropped: int) -> int:
    """Find the child's β and losses. The last column's matrix update waits until it is needed.

    Returns the depth that holds the inverse before that update.
    """
    below, source, rss = depth + 1, depth, frames.rss[depth, ALL]
    start, stop = frames.state[depth, START], frames.state[depth, STOP]
    vectors = frames.vectors[below]
    for turn in range(dropped):
        column, before = frames.dropped[turn], frames.vectors[source]
        pivot, reciprocal = frames.inverse[source, column], 1 / before[INVERSE_DIAGONAL, column]
        slope = before[BETA, column] * reciprocal
        rss += before[BETA, column] * slope
        for j in chunks(start, stop):
            beta = before[BETA][j] - slope * pivot[j]
            diagonal = before[INVERSE_DIAGONAL][j] - reciprocal * pivot[j] * pivot[j]
            vectors[BETA][j], vectors[INVERSE_DIAGONAL][j] = beta, diagonal
            vectors[LOSS][j] = beta * beta / maximum(diagonal, 0.5)  # a free column's is at least 1
        if turn + 1 < dropped:
            free = frames.state[below, FREE_COUNT]
            drop_from_inverse(frames, source, below, column, frames.dropped, turn + 1, dropped)
            drop_from_inverse(frames, source, below, column, frames.order[below], 0, free)
            source = below
    frames.rss[below, ALL], frames.rss[below, FIXED] = rss, frames.rss[depth, FIXED]
    return source


@inline_kernel
def drop_from_inverse(
    frames: Frames, source: int, below: int, column: int, rows: Ints, first: int, last: int
) -> None:
    before, after = frames.inverse[source], frames.inverse[below]
    start, stop = frames.state[below - 1, START], frames.state[below - 1, STOP]
    pivot = before[column]
    reciprocal = 1 / pivot[column]
    for a in range(first, last):
        subtract(after[rows[a]], before[rows[a]], pivot[rows[a]] * reciprocal, pivot, start, stop)
