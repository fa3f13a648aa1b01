"""What the subset kernels share: the terms' rules, the ceilings, and the models worth a QR.

Gram arithmetic only brackets a model's RSS. So a kernel never decides between models. It records
each one that could be among the best, and lowers the ceilings by what it can guarantee.
"""

from typing import NamedTuple

from varsift.arrays import Flags, Floats, Ints
from varsift.jit import chunks, inline_kernel, kernel

DEFERRED = -1.0  # recorded in place of an RSS: the caller must search below this model by QR


class Terms(NamedTuple):
    """By column. A term's columns are neighbours, and its parts come before it."""

    lead: Ints  # the first column of the same term
    span: Ints  # that term's number of columns
    needs: Flags  # needs[a, b]: a's term may enter only with b's
    grouped: bool  # some term has several columns
    linked: bool  # some term needs another


class Board(NamedTuple):
    """By size, counted from the columns that were fixed before the kernel began."""

    ceiling: Floats  # no model above this RSS is wanted; threads share it, and any write is valid
    contest: Ints  # the sizes of one contest compete by slope·RSS + offset
    slope: Floats
    offset: Floats
    lows: Floats  # (contests, keep): disjoint brackets round the best scores, hence distinct models
    highs: Floats
    path: Ints  # the columns of the model in hand
    found: Ints  # (capacity, size + 1): the size of each recorded model, then its columns
    found_rss: Floats
    recorded: Ints  # their number, in an array so that a kernel can change it


@kernel
def tighten(board: Board, size: int, least_rss: float, most_rss: float) -> None:
    """Enter a model in its contest, and lower the ceilings once that has enough models."""
    contest = board.contest[size]
    lows, highs = board.lows[contest], board.highs[contest]
    low = board.slope[size] * least_rss + board.offset[size]
    high = board.slope[size] * most_rss + board.offset[size]
    last = len(highs) - 1
    place = 0
    while place <= last and highs[place] < low:
        place += 1
    if place > last or highs[place] <= high:
        return
    if lows[place] > high:  # else it may be the same model again, and takes its place
        for later in range(last, place, -1):
            lows[later], highs[later] = lows[later - 1], highs[later - 1]
    lows[place], highs[place] = low, high
    for rival in range(len(board.ceiling)):
        if board.contest[rival] == contest:
            ceiling = (highs[last] - board.offset[rival]) / board.slope[rival]
            board.ceiling[rival] = min(board.ceiling[rival], ceiling)


@kernel
def record(board: Board, size: int, least_rss: float) -> None:
    """Past the capacity this only counts, and the kernel must repeat its step."""
    slot = board.recorded[0]
    board.recorded[0] = slot + 1
    if slot < len(board.found_rss):
        board.found[slot, 0], board.found_rss[slot] = size, least_rss
        for place in range(size):
            board.found[slot, place + 1] = board.path[place]


@kernel
def has_parts(terms: Terms, path: Ints, size: int, column: int) -> bool:
    """Whether the first `size` columns of the path hold all that `column` needs."""
    missing = 0
    if terms.linked:
        for part in range(column):
            missing += terms.needs[column, part]
        for place in range(size):
            missing -= terms.needs[column, path[place]]
    return missing == 0


@kernel
def submit(board: Board, terms: Terms, size: int, rss: float, error: float) -> None:
    """Record the path's first `size` columns, if they are whole terms with all their parts."""
    path = board.path
    if terms.grouped or terms.linked:
        for place in range(size):
            siblings = 0
            for other in range(size):
                siblings += terms.lead[path[other]] == terms.lead[path[place]]
            if siblings < terms.span[path[place]] or not has_parts(terms, path, size, path[place]):
                return
    accept(board, size, rss, error)


@inline_kernel
def accept(board: Board, size: int, rss: float, error: float) -> None:
    record(board, size, max(rss - error, 0.0))
    tighten(board, size, rss - error, rss + error)


@inline_kernel
def offer(board: Board, terms: Terms, size: int, rss: float, error: float) -> None:
    if rss - error <= board.ceiling[size]:
        submit(board, terms, size, rss, error)


@inline_kernel
def subtract(
    out: Floats, row: Floats, multiple: float, pivot: Floats, start: int, stop: int
) -> None:
    for j in chunks(start, stop):
        out[j] = row[j] - multiple * pivot[j]


@kernel
def solve_block(block: Floats, size: int, tolerances: Floats) -> float:
    """Solve Ax = b for block = [A b], leaving x in place of b, and return bᵀx.

    The result is DEFERRED if a pivot is below its tolerance.
    """
    explained = 0.0
    for a in range(size):
        pivot = block[a, a]
        if not pivot > tolerances[a]:
            return DEFERRED
        explained += block[a, size] ** 2 / pivot
        for b in range(a + 1, size):
            multiple = block[b, a] / pivot
            tolerances[b] += multiple**2 * tolerances[a]
            for c in range(a + 1, size + 1):
                block[b, c] -= multiple * block[a, c]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            block[a, size] -= block[a, b] * block[b, size]
        block[a, size] /= block[a, a]
    return explained
