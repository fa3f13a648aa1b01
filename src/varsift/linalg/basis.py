"""Orthonormal bases that grow a term at a time, for many fits at once."""

from typing import NamedTuple

import numpy as np

from varsift.arrays import Floats, Indices, Ints
from varsift.linalg import ZERO_RSS

type Slots = int | slice | Ints


class Extension(NamedTuple):
    """What blocks of columns would add to a basis. A dependent column adds a zero vector."""

    directions: Floats  # (blocks, width, rows)
    recipes: Floats  # (blocks, width, size + width)

    @property
    def widths(self) -> Ints:
        """The number of independent columns in each block."""
        return self.recipes.any(axis=2).sum(axis=1)


class Bases:
    """A stack of bases of equal size. Each vector has a recipe in the columns that built it.

    A long recipe means cancellation: one over its length is the singular value that it added.
    """

    def __init__(self, count: int, rows: int, constant: Floats | None) -> None:
        self.size = 0
        self._constant = constant
        self._vectors = np.empty((count, 0, rows))
        self._recipes = np.zeros((count, 0, 0))

    def vectors(self, slot: int) -> Floats:
        return self._vectors[slot, : self.size]

    def recipes(self, slots: Indices) -> Floats:
        return self._recipes[slots, : self.size, : self.size]

    def keep(self, slots: Indices) -> None:
        self._vectors, self._recipes = self._vectors[slots], self._recipes[slots]

    def extension(self, blocks: Floats, slots: Slots = 0) -> Extension:
        """Orthonormalise centred `blocks` in place: all against one basis, or one for each."""
        size, (count, width, _) = self.size, blocks.shape
        vectors, recipes = self._vectors[slots, :size], self._recipes[slots, :size, :size]
        new = np.zeros((count, width, size + width))
        for j in range(width):
            column, recipe = blocks[:, j], new[:, j]
            recipe[:, size + j] = 1.0
            squares = np.vecdot(column, column)  # standardised, so it needs no guard on overflow
            for _ in range(2 if size or j else 0):
                if size:
                    _project_out(column, recipe[:, :size], vectors, recipes)
                if j:
                    _project_out(column, recipe, blocks[:, :j], new[:, :j])
                before, squares = squares, np.vecdot(column, column)
                if not np.count_nonzero(squares < 0.25 * before):  # else some basis is left in
                    break
                if self._constant is not None:
                    column -= (column @ self._constant)[:, None] * self._constant
            independent = squares > ZERO_RSS * np.vecdot(recipe, recipe)
            scale = (independent / np.sqrt(np.maximum(squares, ZERO_RSS)))[:, None]
            column *= scale
            recipe *= scale
        return Extension(blocks, new)

    def append(self, extension: Extension) -> None:
        old, size = self.size, self.size + extension.directions.shape[1]
        count, capacity, rows = self._vectors.shape
        if size > capacity:
            capacity = 2 * size + (0 if count > 1 else min(62, 2**24 // rows))
            vectors = np.empty((count, capacity, rows))
            recipes = np.zeros((count,) + (capacity,) * 2)
            vectors[:, :old] = self._vectors[:, :old]
            recipes[:, :old, :old] = self._recipes[:, :old, :old]
            self._vectors, self._recipes = vectors, recipes
        self._vectors[:, old:size] = extension.directions
        self._recipes[:, old:size, :size] = extension.recipes
        self.size = size


def _project_out(columns: Floats, recipe: Floats, vectors: Floats, recipes: Floats) -> None:
    if vectors.ndim == 3:  # each column has a basis of its own
        columns, recipe = columns[:, None], recipe[:, None]
    overlaps = columns @ vectors.swapaxes(-1, -2)
    columns -= overlaps @ vectors
    recipe -= overlaps @ recipes
