"""The forward side alone, for more columns than rows or very small models.

There the largest model says nothing, so every model up to the size limit is tried. Each column
carries a floor that grows with the cancellation in it. A model whose pivot or RSS falls below
its floor is beyond Gram arithmetic, and is deferred to the caller with all that extends it.
"""

from typing import NamedTuple

import numpy as np

from varsift.arrays import Flags, Floats, Ints
from varsift.jit import LANES, aligned_zeros, chunks, inline_kernel, kernel, largest, maximum, zeros
from varsift.search.subsets.board import (
    DEFERRED,
    Board,
    Terms,
    has_parts,
    offer,
    record,
    solve_block,
    subtract,
)

PIVOT_FLOOR = 1e-9
MARGIN = 1e-5  # of the RSS before a step: a hundred times eps over the floor
CROSS, DIAGONAL, FLOOR = range(3)
RSS, RSS_FLOOR = range(2)
SIZE, NEXT = range(2)


class Levels(NamedTuple):
    """The first index is the number of terms taken. Only upper triangles are kept up."""

    first_gram: Floats  # level 0, which the threads share
    gram: Floats  # the later levels
    vectors: Floats
    rss: Floats
    state: Ints
    block: Floats
    members: Ints
    floors: Floats
    positions: Floats  # each column's own index, to mask with; -1 in the padding


def allocate(gram: Floats, cross: Floats, rss: float, most: int, widest_term: int) -> Levels:
    count = len(cross)
    depths = max(most - 1, 1)  # the last two columns of a model need no level of their own
    levels = Levels(
        first_gram=gram,
        gram=aligned_zeros(depths - 1, count, count),
        vectors=aligned_zeros(depths, 3, count),
        rss=np.zeros((depths, 2)),
        state=np.zeros((depths, 2), np.int64),
        block=np.zeros((2 * widest_term, 2 * widest_term + 1)),
        members=np.zeros(2 * widest_term, np.int64),
        floors=np.zeros(2 * widest_term),
        positions=aligned_zeros(count) - 1,
    )
    levels.positions[:count] = np.arange(count)
    levels.vectors[0, :, :count] = cross, np.ones(count), np.full(count, PIVOT_FLOOR)
    levels.rss[0] = rss, PIVOT_FLOOR * rss
    return levels


@kernel
def advance(
    levels: Levels, terms: Terms, board: Board, claimed: Flags, depth: int, budget: int
) -> int:
    """Do about `budget` rows of work, and return the depth to resume at, which is -1 at the end."""
    columns, most = len(terms.lead), len(board.ceiling) - 1
    while depth >= 0 and budget > 0 and board.recorded[0] < len(board.found_rss) - columns - 1:
        size, lead = levels.state[depth, SIZE], levels.state[depth, NEXT]
        if lead >= columns:
            depth -= 1
            continue
        width = terms.span[lead]
        levels.state[depth, NEXT] = lead + width
        if depth == 0:
            if claimed[lead]:
                continue
            claimed[lead] = True
        budget -= 1
        if not try_term(levels, terms, board, depth, 0, lead) or lead + width == columns:
            continue
        if size + width == most - 1 and width == 1:
            finish(levels, terms, board, depth, lead)
        elif size + width == most - 1:
            for later in range(lead + width, columns):
                if terms.lead[later] == later:
                    try_term(levels, terms, board, depth, width, later)
        elif size + width < most:
            eliminate(levels, depth, lead, width, columns)
            budget -= columns - lead
            depth += 1
    return depth


@kernel
def try_term(levels: Levels, terms: Terms, board: Board, depth: int, held: int, lead: int) -> bool:
    """Offer the level's model with the first `held` members and this term. True if it is sound."""
    gram = levels.gram[depth - 1] if depth else levels.first_gram
    vectors, block = levels.vectors[depth], levels.block
    base, count = levels.state[depth, SIZE], held + terms.span[lead]
    if not has_parts(terms, board.path, base + held, lead):
        return False
    for a in range(held, count):
        levels.members[a] = board.path[base + a] = lead + a - held
    for a in range(count):
        column = levels.members[a]
        block[a, a], block[a, count] = vectors[DIAGONAL, column], vectors[CROSS, column]
        levels.floors[a] = vectors[FLOOR, column]
        for b in range(a + 1, count):
            block[a, b] = block[b, a] = gram[column, levels.members[b]]
    fall, before = solve_block(block, count, levels.floors), levels.rss[depth, RSS]
    floor = levels.rss[depth, RSS_FLOOR]
    for a in range(count):
        floor += block[a, count] ** 2 * vectors[FLOOR, levels.members[a]]
    if fall == DEFERRED or before - fall < floor:
        record(board, base + count, DEFERRED)
        return False
    if base + count < len(board.ceiling):
        offer(board, terms, base + count, before - fall, MARGIN * before)
    return True


@inline_kernel
def finish(levels: Levels, terms: Terms, board: Board, depth: int, first: int) -> None:
    """Try every later term as the last, after the single column `first`."""
    row = levels.gram[depth - 1, first] if depth else levels.first_gram[first]
    vectors, columns = levels.vectors[depth], len(terms.lead)
    cross, diagonal, floor = vectors[CROSS], vectors[DIAGONAL], vectors[FLOOR]
    reciprocal, before = 1 / diagonal[first], levels.rss[depth, RSS]
    slope = cross[first] * reciprocal
    ceiling = min(board.ceiling[len(board.ceiling) - 1], before)
    needed = before * (1 - MARGIN) - cross[first] * slope - ceiling
    growth = floor[first] * reciprocal * reciprocal
    start = first + 1
    while start < columns:  # in stretches, so that one hit doesn't cost a whole row of tries
        stop = min((start + 4 * LANES) & -LANES, columns)
        excess = zeros()
        for j in chunks(start & -LANES, stop):
            square = row[j] * row[j]
            product, length = cross[j] - slope * row[j], diagonal[j] - reciprocal * square
            worry = maximum(
                product * product - needed * length, floor[j] + growth * square - length
            )
            excess = maximum(excess, worry * (levels.positions[j] > first))
        hit = largest(excess) > 0
        if hit or terms.grouped:
            for later in range(start, stop):
                if terms.lead[later] == later and (hit or terms.span[later] > 1):
                    try_term(levels, terms, board, depth, 1, later)
        start = stop


@inline_kernel
def eliminate(levels: Levels, depth: int, lead: int, width: int, columns: int) -> None:
    """Build the next level, in which the term's columns are part of the model."""
    source, target = levels.gram[depth - 1] if depth else levels.first_gram, levels.gram[depth]
    before, after = levels.vectors[depth], levels.vectors[depth + 1]
    rss, rss_floor = levels.rss[depth, RSS], levels.rss[depth, RSS_FLOOR]
    for column in range(lead, lead + width):
        pivot = source[column]
        reciprocal = 1 / before[DIAGONAL, column]
        floor = before[FLOOR, column]
        slope = before[CROSS, column] * reciprocal
        rss, rss_floor = rss - slope * before[CROSS, column], rss_floor + slope * slope * floor
        for j in chunks((column + 1) & -LANES, columns):
            multiple = reciprocal * pivot[j] * (levels.positions[j] > column)
            after[CROSS][j] = before[CROSS][j] - slope * pivot[j]
            after[DIAGONAL][j] = before[DIAGONAL][j] - multiple * pivot[j]
            after[FLOOR][j] = before[FLOOR][j] + floor * multiple * multiple
        for row in range(column + 1, columns):
            subtract(
                target[row], source[row], pivot[row] * reciprocal, pivot, row & -LANES, columns
            )
        source, before = target, after
    levels.rss[depth + 1, RSS], levels.rss[depth + 1, RSS_FLOOR] = rss, rss_floor
    levels.state[depth + 1, SIZE] = levels.state[depth, SIZE] + width
    levels.state[depth + 1, NEXT] = lead + width
