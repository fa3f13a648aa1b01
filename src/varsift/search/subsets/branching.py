"""The order in which a node branches on its free terms."""

from varsift.jit import chunks, inline_kernel, kernel
from varsift.search.subsets.board import Terms
from varsift.search.subsets.frames import (
    FREE_COUNT,
    GRAM_DIAGONAL,
    INVERSE_DIAGONAL,
    LOSS,
    PRIORITY,
    START,
    STOP,
    SUMS,
    Frames,
    sort_free,
)


@inline_kernel
def order_children(frames: Frames, terms: Terms, depth: int) -> None:
    """Sort by falling loss² × variance inflation.

    A term that is costly to drop goes first, since its child has the most models and the best
    chance to be pruned. So does one that the others nearly explain, since the bounds are weak until
    it is settled. The powers were found by experiment.
    """
    state, order, vectors = frames.state[depth], frames.order[depth], frames.vectors[depth]
    priority = frames.scratch[PRIORITY]
    for j in chunks(state[START], state[STOP]):
        inflation = vectors[INVERSE_DIAGONAL][j] * vectors[GRAM_DIAGONAL][j]
        priority[j] = vectors[LOSS][j] * vectors[LOSS][j] * inflation
    if terms.grouped:
        for a in range(state[FREE_COUNT]):
            priority[order[a]] = priority[terms.lead[order[a]]]
    if terms.linked:
        put_parts_first(frames, terms, depth)
    sort_free(frames, depth, state[FREE_COUNT], priority)


@kernel
def put_parts_first(frames: Frames, terms: Terms, depth: int) -> None:
    """Raise each part to its interactions' priority, so that none is fixed without its parts."""
    order, free = frames.order[depth], frames.state[depth, FREE_COUNT]
    priority, earliness = frames.scratch[PRIORITY], frames.scratch[SUMS]
    for a in range(free):
        earliness[order[a]] = len(terms.lead) - order[a]
    sort_free(frames, depth, free, earliness)  # parts come first, and stay first among equals
    for a in range(free):
        for b in range(a + 1, free):
            if terms.needs[order[b], order[a]]:
                priority[order[a]] = max(priority[order[a]], priority[order[b]])
