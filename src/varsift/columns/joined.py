"""Columns drawn from one or several other sources, in any order."""

from collections.abc import Callable, Sequence

import numpy as np

from varsift.arrays import Floats, Indices, Ints
from varsift.columns.protocol import ALL_ROWS, Columns
from varsift.threads import Merge


class Joined(Columns):
    """`picks` indexes the sources' columns laid side by side; without it, all are used in turn."""

    def __init__(self, sources: Sequence[Columns], picks: Ints | None = None) -> None:
        self.sources, self.picks = sources, picks
        self._starts = np.cumsum([0, *(source.shape[1] for source in sources)])
        self.shape = (sources[0].shape[0], int(self._starts[-1]) if picks is None else len(picks))
        widest = max(sources, key=lambda source: source.shape[1])
        self.shares_passes = widest.shares_passes
        self.may_underflow = any(source.may_underflow for source in sources)

    @classmethod
    def picked(cls, source: Columns, picks: Ints) -> Columns:
        """Some of a source's columns. Parts of it that none comes from are then never scanned."""
        while isinstance(source, Joined) and source.picks is None:
            if picks.max(initial=0) >= source.sources[0].shape[1]:
                break
            source = source.sources[0]
        is_whole = len(picks) == source.shape[1] and (picks == np.arange(len(picks))).all()
        return source if is_whole else cls([source], picks)

    def _arrange(self, parts: Sequence[Floats]) -> Floats:
        joined = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
        return joined if self.picks is None else joined.take(self.picks, axis=-1)

    def _positions(self, indices: Indices) -> Ints:
        positions = np.asarray(indices, dtype=np.int64)
        return positions if self.picks is None else self.picks[positions]

    def dot(self, vectors: Floats) -> Floats:
        return self._arrange([source.dot(vectors) for source in self.sources])

    def squares(self, weights: Floats | None) -> Floats:
        return self._arrange([source.squares(weights) for source in self.sources])

    def moments(self, vectors: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        products, squares = zip(*(s.moments(vectors, weights) for s in self.sources), strict=True)
        return self._arrange(products), self._arrange(squares)

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        positions = self._positions(indices)
        if len(self.sources) == 1:
            return self.sources[0].take(positions, rows)
        owners = self._starts.searchsorted(positions, "right") - 1
        if len(owners) == 1:
            return self.sources[owners[0]].take(positions - self._starts[owners[0]], rows)
        block = np.empty((len(positions), len(range(self.shape[0])[rows])))
        for owner in set(owners.tolist()):
            mine = owners == owner
            block[mine] = self.sources[owner].take(positions[mine] - self._starts[owner], rows)
        return block

    def subset(self, rows: Ints) -> Columns:
        return Joined([source.subset(rows) for source in self.sources], self.picks)

    def reduce_rows[Result](
        self,
        function: Callable[..., Result],
        merge: Merge[Result],
        indices: Indices,
        *vectors: Floats | None,
    ) -> Result:
        if len(self.sources) == 1:  # it may know a better way, as a cluster does
            return self.sources[0].reduce_rows(function, merge, self._positions(indices), *vectors)
        return super().reduce_rows(function, merge, indices, *vectors)
