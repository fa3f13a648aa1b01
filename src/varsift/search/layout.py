"""Which columns make up each term, and which terms an interaction needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from varsift.arrays import Indices, Ints


@dataclass(frozen=True)
class Layout:
    """Term t has columns starts[t] to starts[t + 1]; without `starts`, just column t.

    `parts` gives each interaction all the terms, direct or not, that must be in a model with it.
    """

    count: int
    starts: Ints | None = None
    parts: Mapping[int, frozenset[int]] = field(default_factory=dict)

    @classmethod
    def of_widths(cls, widths: Indices, parts: Mapping[int, frozenset[int]]) -> Layout:
        is_plain = np.sum(widths) == len(widths)
        return cls(len(widths), None if is_plain else np.append(0, np.cumsum(widths)), parts)

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.count if self.starts is None else int(self.starts[-1])

    def width(self, term: int) -> int:
        return 1 if self.starts is None else int(self.starts[term + 1] - self.starts[term])

    def columns(self, terms: Iterable[int]) -> list[int]:
        if self.starts is None:
            return list(terms)
        return [j for term in terms for j in range(self.starts[term], self.starts[term + 1])]

    def term_of(self, column: int) -> int:
        return column if self.starts is None else int(self.starts.searchsorted(column, "right")) - 1

    @cached_property
    def groups(self) -> list[int]:
        """The terms of several columns."""
        return [] if self.starts is None else np.flatnonzero(np.diff(self.starts) > 1).tolist()

    def with_parts(self, terms: Iterable[int]) -> set[int]:
        terms = set(terms)
        return terms.union(*(self.parts.get(term, ()) for term in terms)) if self.parts else terms

    def locked(self, present: Iterable[int]) -> list[int]:
        """The interactions that can't enter yet."""
        present = set(present)
        return [term for term, parts in self.parts.items() if not parts <= present]

    def removable(self, present: Iterable[int], forced: Iterable[int] = ()) -> list[int]:
        """The terms that are neither forced nor part of an interaction that is present."""
        present = list(present)
        held = set(forced).union(*(self.parts.get(term, ()) for term in present))
        return [term for term in present if term not in held]

    def narrowed(self, terms: list[int]) -> Layout:
        """The layout of just these terms, numbered from zero."""
        if self.starts is None and not self.parts:
            return Layout(len(terms))
        place = {term: position for position, term in enumerate(terms)}
        parts = {
            place[term]: frozenset(place[part] for part in self.parts[term] if part in place)
            for term in terms
            if term in self.parts
        }
        return Layout.of_widths([self.width(term) for term in terms], parts)
