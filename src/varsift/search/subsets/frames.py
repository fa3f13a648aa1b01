"""The stack of the two-sided search.

A node has k fixed and f free columns, and stands for every model between "fixed" and "fixed and
free". Its frame holds both ends, for the free columns:

- backward: the inverse Gram matrix V and coefficients β of the largest model. Dropping column j
  from it raises the RSS by its loss, βⱼ²/Vⱼⱼ.
- forward: the Gram matrix and the products with the response, given the fixed columns.

Columns never move. A frame lists its free ones in branching order, and vector arithmetic runs over
a window that covers them, with the others masked. Child i fixes those before i and drops i.
"""

from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.jit import aligned_zeros, chunks, inline_kernel, zeros

MOST_COLUMNS = 500
TAG = 1023  # the low bits of a sort key hold a position, so that no two keys are equal


class Frames(NamedTuple):
    """The first index of each array is the depth."""

    inverse: Floats
    gram: Floats
    vectors: Floats  # (depth, BETA..FREE, column)
    rss: Floats  # (depth, ALL or FIXED)
    order: Ints
    sizes: Ints  # (depth, child, 2): the least and greatest size at which a child may still win
    state: Ints  # (depth, FIXED_COUNT..GRAM_DEPTH)
    scratch: Floats
    key_bits: Ints  # scratch[KEYS], as integers
    dropped: Ints
    block: Floats
    packed: Floats  # one node's forward side, without the gaps: its Gram matrix, then vectors


BETA, INVERSE_DIAGONAL, LOSS, CROSS, GRAM_DIAGONAL, FREE = range(6)
ALL, FIXED = range(2)
FIXED_COUNT, FREE_COUNT, NEXT_CHILD, LAST_CHILD, ELIMINATED, START, STOP, GRAM_DEPTH = range(8)
KEYS, RANKS, VALUES, SUMS, SHIFT, COST, EXTRA_COST, PRIORITY = range(8)


def allocate(columns: int, widest_term: int) -> Frames:
    depths = columns + 2  # the last holds the term-level overlaps, in place of an inverse
    scratch = aligned_zeros(8, columns + 1)
    return Frames(
        inverse=aligned_zeros(depths, columns, columns),
        gram=aligned_zeros(depths, columns, columns),
        vectors=aligned_zeros(depths, 6, columns),
        rss=np.zeros((depths, 2)),
        order=np.zeros((depths, columns), np.int64),
        sizes=np.zeros((depths, columns, 2), np.int64),
        state=np.zeros((depths, 8), np.int64),
        scratch=scratch,
        key_bits=scratch[KEYS].view(np.int64),
        packed=aligned_zeros(columns + 9, columns),
        dropped=np.zeros(columns, np.int64),
        block=np.zeros((widest_term, widest_term + 1)),
    )


@inline_kernel
def rank_keys(frames: Frames, count: int) -> None:
    """Set RANKS to each key's place in falling order, by counting: a sort with no branches."""
    keys, ranks, bits = frames.scratch[KEYS], frames.scratch[RANKS], frames.key_bits
    for a in range(count):
        bits[a] = (bits[a] | TAG) - a
    for j in chunks(0, count):
        own, above = keys[j], zeros()
        for a in range(count):
            above = above + (keys[a] > own)
        ranks[j] = above


@inline_kernel
def sort_free(frames: Frames, depth: int, count: int, priority: Floats) -> None:
    """Put the frame's free columns in order of falling priority. Equals keep their order."""
    order, keys, unsorted = frames.order[depth], frames.scratch[KEYS], frames.scratch[VALUES]
    for a in range(count):
        keys[a], unsorted[a] = priority[order[a]], order[a]
    rank_keys(frames, count)
    for a in range(count):
        order[int(frames.scratch[RANKS, a])] = int(unsorted[a])
