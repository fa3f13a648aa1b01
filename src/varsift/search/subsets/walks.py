"""Setting up each kernel for one node of the search, and reading back what it found."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from varsift.arrays import Floats, Ints, spans, squared_lengths
from varsift.jit import aligned_zeros
from varsift.search.subsets import frames as stack
from varsift.search.subsets import one_sided, two_sided
from varsift.search.subsets.board import DEFERRED, Board, Terms
from varsift.search.subsets.contest import Contest
from varsift.search.subsets.warm_start import unswept, warm_start
from varsift.threads import parallel_map

type Engine = Callable[[Any], Any]  # gives a kernel's Python or compiled form
type Node = tuple[list[int], list[int]]  # fixed and free terms
MOST_RECORDING_WORK = 2**24


@dataclass
class Walk(ABC):
    """One kernel search. `owners` is the term of each free column, in the kernel's order."""

    contest: Contest
    fixed: list[int]
    base: int
    owners: Ints
    kernel: ClassVar[Callable[..., int]]

    @cached_property
    def terms(self) -> Terms:
        owners, parts = self.owners, self.contest.layout.parts
        lead, span = np.arange(len(owners)), np.ones(len(owners), np.int64)
        if self.contest.layout.starts is not None:
            leads = np.flatnonzero(np.diff(owners, prepend=-1))
            widths = np.diff(leads, append=len(owners))
            lead, span = np.repeat(leads, widths), np.repeat(widths, widths)
        needs = np.zeros((len(owners) if parts else 1,) * 2, dtype=bool)
        for term in parts.keys() & set(owners.tolist()):
            needs[owners == term] = np.isin(owners, list(parts[term]))
        return Terms(lead, span, needs, bool(span.max() > 1), bool(needs.any()))

    @property
    def room(self) -> int:
        return min(self.contest.most - self.base, len(self.owners))

    def drain(self, walker: Walker) -> Iterator[Node]:
        """Pass the recorded models to the contest, and yield the nodes that were deferred."""
        board, count = walker.board, walker.board.recorded[0]
        board.recorded[0] = 0
        if count > len(board.found_rss):  # the kernel will repeat the step that overflowed
            larger = np.empty((2 * count, board.found.shape[1]), np.int64)
            walker.board = board._replace(found=larger, found_rss=np.empty(2 * count))
        sizes, rss = board.found[:count, 0], board.found_rss[:count]
        deferred = rss == DEFERRED
        for row in board.found[:count][deferred]:
            yield self._below(row[1 : row[0] + 1])
        wanted = np.flatnonzero(~deferred & (rss <= board.ceiling.take(sizes, mode="clip")))
        models = self.owners.take(board.found[wanted, 1:], mode="clip")  # junk follows each model
        for size, least, terms in zip(
            sizes[wanted].tolist(), rss[wanted].tolist(), models, strict=True
        ):
            self.contest.note(self.base + size, least, self.fixed + terms[:size].tolist())

    def _below(self, path: Ints) -> Node:
        """The node of the models that extend this path with later terms."""
        taken, parts = set(self.owners[path].tolist()), self.contest.layout.parts
        skipped = set(self.owners[: path[-1]].tolist()) - taken
        later = set(self.owners[path[-1] + 1 :].tolist())
        return sorted({*self.fixed, *taken}), sorted(
            t for t in later if skipped.isdisjoint(parts.get(t, ()))
        )

    @abstractmethod
    def walker(self, thread: int) -> Walker: ...


class Walker(ABC):
    """One thread's place in a walk."""

    board: Board
    depth = 0

    @abstractmethod
    def advance(self, engine: Engine, budget: int) -> None: ...

    @abstractmethod
    def fraction_done(self) -> float: ...

    @abstractmethod
    def unexplored(self) -> Iterator[tuple[int, int, float]]:
        """Ranges of sizes that are still open here, each with a lower bound on its RSS."""


@dataclass
class TwoSidedWalk(Walk):
    """`gram` covers the unit-length free columns and the response; `inverse` just the columns."""

    gram: Floats
    inverse: Floats
    beta: Floats
    rss: float
    margin: float
    kernel = staticmethod(two_sided.advance)

    def __post_init__(self) -> None:
        count = len(self.owners)
        # Deeper claims share the work more evenly, and cost each thread more of the top.
        self.claim_depth = 3 if 56 < count <= 100 else 2 if count > 40 else 1
        self.claimed = np.zeros(count ** (self.claim_depth + 1), dtype=bool)

    def walker(self, thread: int) -> TwoSidedWalker:
        return TwoSidedWalker(self, thread)


class TwoSidedWalker(Walker):
    def __init__(self, walk: TwoSidedWalk, thread: int) -> None:
        count = len(walk.owners)
        self.walk, self.cold = walk, thread == 0
        # The warm start fills each place several times. A record costs a row and a pass over the
        # places, and Ctrl-C must be heard after a boardful.
        keep = walk.contest.keep
        capacity = 2000 + min(20 * keep * walk.room, MOST_RECORDING_WORK // (count + keep // 16))
        self.board = walk.contest.board(thread, walk.base, count, walk.room, capacity)
        self.frames = frames = stack.allocate(count, int(walk.terms.span.max()))
        frames.inverse[0, :, :count] = walk.inverse
        frames.gram[0, :, :count] = walk.gram[:-1, :-1]
        diagonal, vectors = walk.inverse.diagonal(), frames.vectors[0, :, :count]
        vectors[:] = 1.0
        vectors[stack.BETA], vectors[stack.INVERSE_DIAGONAL] = walk.beta, diagonal
        vectors[stack.LOSS], vectors[stack.CROSS] = walk.beta**2 / diagonal, walk.gram[-1, :-1]
        frames.rss[0] = walk.rss, walk.gram[-1, -1]
        frames.order[0] = np.arange(count)
        state = frames.state[0]
        state[stack.FREE_COUNT] = state[stack.STOP] = count
        state[stack.NEXT_CHILD] = -1  # the children are not bounded yet

    def advance(self, engine: Engine, budget: int) -> None:
        walk, count = self.walk, len(self.walk.owners)
        if self.cold:
            swept = unswept(walk.gram, len(self.frames.block))
            passes = 2 if count <= 24 or count > 200 else 4
            engine(warm_start)(swept, walk.terms, self.board, 2 * walk.margin, passes)
            self.cold = False
        self.depth = engine(walk.kernel)(
            self.frames,
            walk.terms,
            self.board,
            walk.claimed,
            walk.claim_depth,
            walk.margin,
            self.depth,
            math.ceil(budget * min(100 / count, 1) ** 3),  # a node may try every three columns
        )

    def _live_children(self, depth: int) -> Ints:
        sizes = self.frames.sizes[depth, : self.frames.state[depth, stack.LAST_CHILD] + 1]
        return np.flatnonzero(sizes[:, 0] <= sizes[:, 1])

    def fraction_done(self) -> float:
        """An estimate that takes each node's live children to be of equal size."""
        done, share = 0.0, 1.0
        for depth in range(min(self.depth + 1, 6)):
            live = self._live_children(depth)
            share /= max(len(live), 1)
            done += share * (live < self.frames.state[depth, stack.NEXT_CHILD] - 1).sum()
        return done

    def unexplored(self) -> Iterator[tuple[int, int, float]]:
        frames = self.frames
        if frames.state[0, stack.NEXT_CHILD] < 0:
            yield 1, self.walk.room, self.walk.rss
            return
        for depth in range(self.depth + 1):
            losses = frames.vectors[depth, stack.LOSS, frames.order[depth]]
            for child in self._live_children(depth):
                if child >= frames.state[depth, stack.NEXT_CHILD]:
                    rss = (frames.rss[depth, stack.ALL] + losses[child]) * (1 - self.walk.margin)
                    yield *frames.sizes[depth, child], rss


@dataclass
class OneSidedWalk(Walk):
    """`columns` and `response` are what the fixed terms leave of them."""

    columns: Floats
    response: Floats
    least_rss: float
    kernel = staticmethod(one_sided.advance)

    def __post_init__(self) -> None:
        count = len(self.owners)
        self.columns /= np.sqrt(squared_lengths(self.columns))[:, None]
        self.claimed = np.zeros(count, dtype=bool)
        self.gram = aligned_zeros(count if self.room > 1 or self.terms.grouped else 1, count)

        def fill(rows: slice) -> None:
            out = self.gram[rows, rows.start : count]
            np.matmul(self.columns[rows], self.columns[rows.start :].T, out=out)

        parallel_map(fill, spans(len(self.gram), 256), "Multiplying columns")

    def walker(self, thread: int) -> OneSidedWalker:
        return OneSidedWalker(self, thread)


class OneSidedWalker(Walker):
    def __init__(self, walk: OneSidedWalk, thread: int) -> None:
        self.walk, widest = walk, int(walk.terms.span.max())
        capacity = 2 * len(walk.owners) + 300
        self.board = walk.contest.board(thread, walk.base, walk.room + widest, walk.room, capacity)
        cross, rss = walk.columns @ walk.response, float(walk.response @ walk.response)
        self.levels = one_sided.allocate(walk.gram, cross, rss, walk.room, widest)

    def advance(self, engine: Engine, budget: int) -> None:
        walk = self.walk
        budget = max(1, budget * 200 // max(len(walk.owners), 50))
        self.depth = engine(walk.kernel)(
            self.levels, walk.terms, self.board, walk.claimed, self.depth, budget
        )

    def fraction_done(self) -> float:
        count = len(self.walk.owners)
        left = 1 - max(self.levels.state[0, one_sided.NEXT] - 1, 0) / count
        return 1 - left ** min(self.walk.room, count / 2)

    def unexplored(self) -> Iterator[tuple[int, int, float]]:
        if self.depth >= 0:
            yield 1, self.walk.room, self.walk.least_rss
