"""A large matrix of bytes, such as genotypes, scanned without turning it into floats first."""

import numpy as np

from varsift.arrays import Array, Floats
from varsift.columns.dense import Dense
from varsift.jit import LANES, chunks, compiled, inline_kernel, kernel, total, zeros

COMPILED_CELLS = 2**27  # below this, converting tiles takes less time than loading the compiler
GROUP = 8


class Int8(Dense):
    def tile_shape(self, with_squares: bool) -> tuple[int, int]:
        if self.matrix.size < COMPILED_CELLS:
            return super().tile_shape(with_squares)
        return (
            (4096, 2048) if self.by_rows else (2**16, max(2**23 // self.shape[0], GROUP) & -GROUP)
        )

    def accumulate(
        self,
        tile: Array,
        vectors: Floats,
        weights: Floats | None,
        products: Floats,
        squares: Floats | None,
    ) -> None:
        height, width = (extent & -LANES for extent in tile.shape)
        lines = tile[:height, :width] if self.by_rows else tile[:height, :width].T
        if self.matrix.size < COMPILED_CELLS or not lines.size or lines.strides[1] != 1:
            super().accumulate(tile, vectors, weights, products, squares)
            return
        factors = np.ones((len(vectors) + 1, height))  # the last row is for the squares
        factors[:-1] = vectors[:, :height]
        if weights is not None:
            factors[-1] = weights[:height]
        sums, stride = np.zeros((len(factors), width)), lines.strides[0]
        length = (len(lines) - 1) * stride + lines.shape[1]
        cells = np.lib.stride_tricks.as_strided(lines, (length,), (1,), writeable=False)
        compiled(scan_rows if self.by_rows else scan_columns)(
            cells, stride, factors, sums, squares is not None
        )
        products[:, :width] += sums[:-1]
        if squares is not None:
            squares[:width] += sums[-1]
        # The kernels take whole groups, which leaves a margin on two sides.
        for rows, columns in (slice(height, None), slice(width)), (slice(None), slice(width, None)):
            super().accumulate(
                tile[rows, columns],
                vectors[:, rows],
                None if weights is None else weights[rows],
                products[:, columns],
                None if squares is None else squares[columns],
            )


@inline_kernel
def load_group(cells: Array, stride: int, first: int, j: slice) -> tuple[Array, ...]:
    """One chunk of each of GROUP lines, which then stay in registers for all the vectors."""
    lines = cells[first * stride :]
    return (
        lines[j] * 1.0,
        lines[stride:][j] * 1.0,
        lines[2 * stride :][j] * 1.0,
        lines[3 * stride :][j] * 1.0,
        lines[4 * stride :][j] * 1.0,
        lines[5 * stride :][j] * 1.0,
        lines[6 * stride :][j] * 1.0,
        lines[7 * stride :][j] * 1.0,
    )


@kernel
def scan_rows(cells: Array, stride: int, factors: Floats, sums: Floats, with_squares: bool) -> None:
    for first in range(0, factors.shape[1], GROUP):
        for j in chunks(0, sums.shape[1]):
            group = load_group(cells, stride, first, j)
            for vector in range(len(factors) - 1):
                running = sums[vector][j]
                for line in range(GROUP):
                    running = running + factors[vector, first + line] * group[line]
                sums[vector][j] = running
            if with_squares:
                running = sums[-1][j]
                for line in range(GROUP):
                    running = running + factors[-1, first + line] * group[line] * group[line]
                sums[-1][j] = running


@kernel
def scan_columns(
    cells: Array, stride: int, factors: Floats, sums: Floats, with_squares: bool
) -> None:
    for first in range(0, sums.shape[1], GROUP):
        for vector in range(len(factors) - 1 + with_squares):
            a = b = c = d = e = f = g = h = zeros()
            for j in chunks(0, factors.shape[1]):
                x, factor = load_group(cells, stride, first, j), factors[vector][j]
                if vector == len(factors) - 1:
                    x = (
                        x[0] * x[0],
                        x[1] * x[1],
                        x[2] * x[2],
                        x[3] * x[3],
                        x[4] * x[4],
                        x[5] * x[5],
                        x[6] * x[6],
                        x[7] * x[7],
                    )
                a = a + factor * x[0]
                b = b + factor * x[1]
                c = c + factor * x[2]
                d = d + factor * x[3]
                e = e + factor * x[4]
                f = f + factor * x[5]
                g = g + factor * x[6]
                h = h + factor * x[7]
            for line, running in enumerate((a, b, c, d, e, f, g, h)):
                sums[vector, first + line] = total(running)
