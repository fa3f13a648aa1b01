"""Good models of every size, found quickly, so that the search prunes from its first node.

One size with no ceiling would keep every node open, and a size has none until it has `keep` models.
So the walk stops at every size that it can, and also records the models that it passes by.
"""

from typing import NamedTuple

from varsift.arrays import Floats
from varsift.jit import aligned_zeros, chunks, inline_kernel, kernel, largest, maximum, zeros
from varsift.search.subsets.board import Board, Terms, accept, has_parts, solve_block, subtract

NO_TERM = -1


class Sweep(NamedTuple):
    """The Gram matrix of the columns and, last, the response, swept on the model in hand."""

    matrix: Floats
    diagonal: Floats  # negative for the columns inside
    inside: Floats
    can_enter: Floats
    block: Floats
    tolerances: Floats


def unswept(gram: Floats, widest_term: int) -> Sweep:
    count = len(gram)
    matrix, (diagonal, inside, can_enter) = aligned_zeros(count, count), aligned_zeros(3, count)
    matrix[:, :count], diagonal[:count] = gram, gram.diagonal()
    block = aligned_zeros(widest_term, widest_term + 1)
    return Sweep(matrix, diagonal, inside, can_enter, block, aligned_zeros(widest_term))


@kernel
def warm_start(swept: Sweep, terms: Terms, board: Board, margin: float, passes: int) -> None:
    """Walk up and down the sizes greedily, making the best swaps at each.

    Where a term of several columns jumps past the next size, narrower ones move the other way.
    """
    columns, size = len(terms.lead), 0
    largest_goal = min(columns, len(board.ceiling) + 4)
    for turn in range(passes):
        growing, goal = turn % 2 == 0, size
        while goal < largest_goal if growing else goal > 0:
            goal, widest = goal + (1 if growing else -1), columns
            while size != goal:
                lead = best_move(swept, terms, board, margin, size, size < goal, widest)
                if lead == NO_TERM:
                    break
                move(swept, terms, lead)
                size = list_inside(swept, board, columns)
                for _ in range(columns):
                    if not swap(swept, terms, board, margin, size):
                        break
                widest = abs(goal - size)
            goal = max(goal, size) if growing else min(goal, size)


@kernel
def list_inside(swept: Sweep, board: Board, columns: int) -> int:
    size = 0
    for column in range(columns):
        if swept.inside[column]:
            board.path[size] = column
            size += 1
    return size


@inline_kernel
def toggle(swept: Sweep, terms: Terms, lead: int) -> None:
    if lead != NO_TERM:
        for column in range(lead, lead + terms.span[lead]):
            swept.inside[column] = 1 - swept.inside[column]


@kernel
def move(swept: Sweep, terms: Terms, lead: int) -> None:
    """Sweep a term into the model or out of it."""
    matrix, count = swept.matrix, len(swept.matrix)
    for column in range(lead, lead + terms.span[lead]):
        pivot = matrix[column]
        reciprocal = 1 / pivot[column]
        for row in range(count):
            if row != column:
                subtract(matrix[row], matrix[row], pivot[row] * reciprocal, pivot, 0, count)
        for row in range(count):
            matrix[row, column] = pivot[row] = pivot[row] * abs(reciprocal)
        pivot[column] = -reciprocal
    for row in range(count):
        swept.diagonal[row] = matrix[row, row]
    toggle(swept, terms, lead)


@inline_kernel
def can_move(swept: Sweep, terms: Terms, board: Board, size: int, lead: int) -> bool:
    """Whether every interaction would still have its parts."""
    if not terms.linked:
        return True
    if not swept.inside[lead]:
        return has_parts(terms, board.path, size, lead)
    needed_by = 0
    for place in range(size):
        needed_by += terms.needs[board.path[place], lead]
    return needed_by == 0


@inline_kernel
def is_wanted(board: Board, margin: float, size: int, rss: float) -> bool:
    has_room = board.recorded[0] < len(board.found_rss)
    return has_room and size < len(board.ceiling) and rss * (1 + 2 * margin) < board.ceiling[size]


@kernel
def record_neighbour(
    swept: Sweep, terms: Terms, board: Board, margin: float, rss: float, first: int, second: int
) -> None:
    """Record the model that moving these terms would give, and then restore the path."""
    for is_neighbour in (True, False):
        toggle(swept, terms, first)
        toggle(swept, terms, second)
        size = list_inside(swept, board, len(terms.lead))
        if is_neighbour:
            accept(board, size, rss, rss * margin)


@inline_kernel
def change_by_moving(swept: Sweep, terms: Terms, lead: int) -> float:
    """How far a term's move would change the RSS, up or down."""
    cross, width = swept.matrix[len(terms.lead)], terms.span[lead]
    if width == 1:
        return cross[lead] ** 2 / abs(swept.diagonal[lead])
    sign = 1 - 2 * swept.inside[lead]
    for a in range(width):
        for b in range(width):
            swept.block[a, b] = sign * swept.matrix[lead + a, lead + b]
        swept.block[a, width] = cross[lead + a]
    return solve_block(swept.block, width, swept.tolerances)


@inline_kernel
def best_move(
    swept: Sweep, terms: Terms, board: Board, margin: float, size: int, growing: bool, widest: int
) -> int:
    """The term that gains most, or loses least, for each of its columns."""
    columns, sign = len(terms.lead), 1 if growing else -1
    best, best_gain = NO_TERM, -1e300
    for lead in range(columns):
        width = terms.span[lead]
        if terms.lead[lead] != lead or width > widest or (swept.inside[lead] > 0) == growing:
            continue
        if can_move(swept, terms, board, size, lead):
            gain = sign * change_by_moving(swept, terms, lead)
            rss = swept.diagonal[columns] - gain
            if is_wanted(board, margin, size + sign * width, rss):
                record_neighbour(swept, terms, board, margin, rss, lead, NO_TERM)
            if gain > best_gain * width:
                best, best_gain = lead, gain / width
    return best


@inline_kernel
def swap(swept: Sweep, terms: Terms, board: Board, margin: float, size: int) -> bool:
    """Make the best exchange of one single column for another, if any lowers the RSS."""
    columns = len(terms.lead)
    cross, diagonal, can_enter = swept.matrix[columns], swept.diagonal, swept.can_enter
    for column in range(columns):
        is_outside = terms.span[column] == 1 and not swept.inside[column]
        can_enter[column] = is_outside and can_move(swept, terms, board, size, column)
    rss = cross[columns]
    leaving, entering, best_gain = NO_TERM, NO_TERM, 1e-6 * rss
    for place in range(size):
        out = board.path[place]
        if terms.span[out] > 1 or not can_move(swept, terms, board, size, out):
            continue
        row, reciprocal = swept.matrix[out], 1 / diagonal[out]
        slope = cross[out] * reciprocal
        ceiling = board.ceiling[size] if size < len(board.ceiling) else 0.0
        needed, excess = min(best_gain, rss - ceiling) - slope * cross[out], zeros()
        for j in chunks(0, columns):
            product, length = cross[j] - slope * row[j], diagonal[j] - reciprocal * row[j] * row[j]
            excess = maximum(excess, can_enter[j] * (product * product - needed * length))
        for into in range(columns if largest(excess) > 0 else 0):
            if can_enter[into] and not (terms.linked and terms.needs[into, out]):
                gain = (cross[into] - slope * row[into]) ** 2
                gain = gain / (diagonal[into] - reciprocal * row[into] ** 2) + slope * cross[out]
                if is_wanted(board, margin, size, rss - gain):
                    record_neighbour(swept, terms, board, margin, rss - gain, out, into)
                if gain > best_gain:
                    leaving, entering, best_gain = out, into, gain
    if leaving == NO_TERM:
        return False
    move(swept, terms, leaving)
    move(swept, terms, entering)
    list_inside(swept, board, columns)
    return True
