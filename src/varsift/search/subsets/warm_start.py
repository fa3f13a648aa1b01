"""Good models of every size, found quickly, so that the search prunes from its first node."""

from varsift.arrays import Floats
from varsift.jit import chunks, inline_kernel, kernel, largest, maximum, zeros
from varsift.search.subsets.board import Board, Terms, has_parts, submit, subtract

INSIDE, DIAGONAL, CAN_ENTER = range(3)


@kernel
def warm_start(
    swept: Floats, vectors: Floats, terms: Terms, board: Board, margin: float, passes: int
) -> None:
    """Walk up and down the sizes greedily, making the best swaps at each.

    `swept` starts as the Gram matrix of the columns and, last, the response. A term of several
    columns jumps over sizes, and one size with no ceiling would keep every node open. So narrower
    terms then move the other way, back to the size that was next.
    """
    columns = len(terms.lead)
    largest_goal = min(columns, len(board.ceiling) + 4)
    for column in range(columns):
        vectors[DIAGONAL, column] = swept[column, column]
    size = 0
    for turn in range(passes):
        growing, goal = turn % 2 == 0, size
        while goal < largest_goal if growing else goal > 0:
            goal, widest = goal + (1 if growing else -1), columns
            while size != goal:
                lead = best_move(swept, vectors, terms, board, size, size < goal, widest)
                if lead < 0:
                    break
                size = move_and_swap(swept, vectors, terms, board, margin, lead)
                widest = abs(goal - size)
            goal = max(goal, size) if growing else min(goal, size)


@inline_kernel
def move_and_swap(
    swept: Floats, vectors: Floats, terms: Terms, board: Board, margin: float, lead: int
) -> int:
    """Move a term in or out, submit each model that swaps then reach, and return their size."""
    columns, size = len(terms.lead), 0
    for column in range(lead, lead + terms.span[lead]):
        sweep(swept, vectors, column)
    for _ in range(columns):
        size, rss = list_inside(vectors, board, columns), swept[columns, columns]
        is_new = size < len(board.ceiling) and rss * (1 + 2 * margin) < board.ceiling[size]
        if is_new and board.recorded[0] < len(board.found_rss):
            submit(board, terms, size, rss, rss * margin)
        if terms.linked or not swap(swept, vectors, terms, board, size):
            break
    return size


@inline_kernel
def list_inside(vectors: Floats, board: Board, columns: int) -> int:
    size = 0
    for column in range(columns):
        if vectors[INSIDE, column]:
            board.path[size] = column
            size += 1
    return size


@kernel
def sweep(swept: Floats, vectors: Floats, column: int) -> None:
    """Move a column into the model or out of it. Those inside have a negative diagonal."""
    count, pivot = len(swept), swept[column]
    reciprocal = 1 / pivot[column]
    for row in range(count):
        if row != column:
            subtract(swept[row], swept[row], pivot[row] * reciprocal, pivot, 0, count)
    for row in range(count):
        swept[row, column] = pivot[row] = pivot[row] * abs(reciprocal)
    pivot[column] = -reciprocal
    for row in range(count):
        vectors[DIAGONAL, row] = swept[row, row]
    vectors[INSIDE, column] = 1 - vectors[INSIDE, column]


@inline_kernel
def best_move(
    swept: Floats,
    vectors: Floats,
    terms: Terms,
    board: Board,
    size: int,
    growing: bool,
    widest: int,
) -> int:
    """The term that gains most, or loses least, for each of its columns; -1 if none can move."""
    columns = len(terms.lead)
    best, best_gain = -1, -1e300
    for lead in range(columns):
        is_movable = terms.lead[lead] == lead and terms.span[lead] <= widest
        if not is_movable or (vectors[INSIDE, lead] > 0) == growing:
            continue
        gain = 0.0
        for column in range(lead, lead + terms.span[lead]):
            gain += swept[columns, column] ** 2 / (swept[column, column] * terms.span[lead])
        allowed = gain > best_gain and (not growing or has_parts(terms, board.path, size, lead))
        if allowed and terms.linked and not growing:
            for place in range(size):
                allowed = allowed and not terms.needs[board.path[place], lead]
        if allowed:
            best, best_gain = lead, gain
    return best


@inline_kernel
def swap(swept: Floats, vectors: Floats, terms: Terms, board: Board, size: int) -> bool:
    """Make the best exchange of one single column for another, if any lowers the RSS."""
    columns = len(terms.lead)
    cross, diagonal, can_enter = swept[columns], vectors[DIAGONAL], vectors[CAN_ENTER]
    for column in range(columns):
        can_enter[column] = (1 - vectors[INSIDE, column]) * (terms.span[column] == 1)
    leaving, entering, best_gain = -1, -1, 1e-6 * cross[columns]
    for place in range(size):
        out = board.path[place]
        if terms.span[out] > 1:
            continue
        row, reciprocal = swept[out], 1 / diagonal[out]
        slope = cross[out] * reciprocal
        needed, excess = best_gain - slope * cross[out], zeros()
        for j in chunks(0, columns):
            product, length = cross[j] - slope * row[j], diagonal[j] - reciprocal * row[j] * row[j]
            excess = maximum(excess, can_enter[j] * (product * product - needed * length))
        if largest(excess) > 0:
            for into in range(columns):
                if can_enter[into]:
                    gain = (cross[into] - slope * row[into]) ** 2
                    gain = (
                        gain / (diagonal[into] - reciprocal * row[into] ** 2) + slope * cross[out]
                    )
                    if gain > best_gain:
                        leaving, entering, best_gain = out, into, gain
    if leaving >= 0:
        sweep(swept, vectors, leaving)
        sweep(swept, vectors, entering)
    return leaving >= 0
