"""Every product of up to `degree` columns. None is formed until it is taken.

A product's sorted factors split into a left and a right half. All the products of one degree with
a vector v are then entries of Lᵀdiag(v)R, where L and R hold the halves, which are far fewer.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import combinations_with_replacement, groupby

import numpy as np

from varsift.arrays import Floats, Indices, Ints
from varsift.columns.protocol import ALL_ROWS, Columns
from varsift.threads import parallel_map

PANEL = 128  # left halves in one matrix product


def count_products(columns: int, degree: int) -> int:
    return math.comb(columns + degree, degree) - 1


class Monomials:
    """The numbering of the products: by degree, then by left half, then by right half."""

    def __init__(self, columns: int, degree: int) -> None:
        halves = range((degree + 1) // 2 + 1)
        self.rights = [list(combinations_with_replacement(range(columns), size)) for size in halves]
        self.lefts = [sorted(half, key=lambda factors: factors[::-1]) for half in self.rights]
        # Each block is a left half with the right halves that start no earlier than it ends.
        self.blocks: list[tuple[int, int, int]] = []
        self.starts = [0]
        for size in range(1, degree + 1):
            rights = self.rights[size // 2]
            for place, left in enumerate(self.lefts[(size + 1) // 2]):
                first = bisect_right(rights, (left[-1] - 1, math.inf)) if size > 1 else 0
                self.blocks.append((size, place, first))
                self.starts.append(self.starts[-1] + len(rights) - first)

    def __len__(self) -> int:
        return self.starts[-1]

    def factors(self, index: int) -> tuple[int, ...]:
        block = bisect_right(self.starts, index) - 1
        size, place, first = self.blocks[block]
        right = self.rights[size // 2][first + index - self.starts[block]]
        return self.lefts[(size + 1) // 2][place] + right

    def index(self, factors: Sequence[int]) -> int:
        size, half = len(factors), (len(factors) + 1) // 2
        ordered = tuple(sorted(factors))
        block = (
            bisect_right(self.blocks, (size, self.lefts[half].index(ordered[:half]), math.inf)) - 1
        )
        return (
            self.starts[block]
            + self.rights[size // 2].index(ordered[half:])
            - self.blocks[block][2]
        )


class ProductColumns(Columns):
    def __init__(self, raw: Floats, monomials: Monomials) -> None:
        """`raw` has a row for each column."""
        self.raw, self.monomials = np.ascontiguousarray(raw), monomials
        self.shape = (raw.shape[1], len(monomials))
        self._rights = [self._multiply(half) for half in monomials.rights]
        self._lefts = [
            right if size < 2 else self._multiply(monomials.lefts[size])
            for size, right in enumerate(self._rights)
        ]
        self._panels = []
        for _, same_degree in groupby(enumerate(monomials.blocks), key=lambda entry: entry[1][0]):
            blocks = [block for block, _ in same_degree]
            self._panels += [
                blocks[start : start + PANEL] for start in range(0, len(blocks), PANEL)
            ]

    def _multiply(self, products: Sequence[tuple[int, ...]], rows: slice = ALL_ROWS) -> Floats:
        raw = self.raw[:, rows]
        values = np.ones((len(products), raw.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for place in range(max(map(len, products), default=0)):
                longer = [at for at, factors in enumerate(products) if len(factors) > place]
                values[longer] *= raw[[products[at][place] for at in longer]]
        return values

    def _contract(
        self, lefts: list[Floats], rights: list[Floats], vector: Floats, out: Floats
    ) -> None:
        blocks, starts = self.monomials.blocks, self.monomials.starts

        def fill(panel: list[int]) -> None:
            size, top, earliest = blocks[panel[0]]
            with np.errstate(over="ignore", invalid="ignore"):
                left = lefts[(size + 1) // 2][top : top + len(panel)] * vector
                table = left @ rights[size // 2][earliest:].T
            for row, block in zip(table, panel, strict=True):
                out[starts[block] : starts[block + 1]] = row[blocks[block][2] - earliest :]

        if self.shape[0] * self.shape[1] < 2**24:
            for panel in self._panels:
                fill(panel)
        else:
            parallel_map(fill, self._panels, "Scanning products")

    def dot(self, vectors: Floats) -> Floats:
        products = np.empty((len(vectors), self.shape[1]))
        for vector, out in zip(vectors, products, strict=True):
            self._contract(self._lefts, self._rights, vector, out)
        return products

    def squares(self, weights: Floats | None) -> Floats:
        with np.errstate(over="ignore"):
            lefts, rights = ([half**2 for half in side] for side in (self._lefts, self._rights))
        out = np.empty(self.shape[1])
        self._contract(lefts, rights, np.ones(self.shape[0]) if weights is None else weights, out)
        return out

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        return self._multiply([self.monomials.factors(index) for index in indices], rows)

    def subset(self, rows: Ints) -> Columns:
        return ProductColumns(self.raw[:, rows], self.monomials)
