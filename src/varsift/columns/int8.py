"""A large matrix of bytes, such as genotypes, scanned without turning it into floats first."""

import numpy as np

from varsift.arrays import Array, Floats
from varsift.columns.dense import Dense
from varsift.jit import LANES, aligned_zeros, chunks, compiled, inline_kernel, kernel, total, zeros

COMPILED_CELLS = 2**27  # below this, converting tiles takes less time than loading the compiler
GROUP = 8
ROW_BYTES = 2**15 + LANES  # long enough to prefetch; a power of two would crowd the cache


class Int8(Dense):
    def tile_shape(self, with_squares: bool) -> tuple[int, int]:
        if self.matrix.size < COMPILED_CELLS:
            return super().tile_shape(with_squares)
        return (
            (4096, ROW_BYTES)
            if self.by_rows
            else (2**16, max(2**23 // self.shape[0], GROUP) & -GROUP)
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
        factors = aligned_zeros(len(vectors) + 1, height)  # the last row is for the squares
        factors[:-1], factors[-1] = vectors[:, :height], 1 if weights is None else weights[:height]
        sums, stride = aligned_zeros(len(factors), width), lines.strides[0]
        length = (len(lines) - 1) * stride + lines.shape[1]
        cells = np.lib.stride_tricks.as_strided(lines, (length,), (1,), writeable=False)
        if self.by_rows:
            factors = factors.reshape(len(factors), -1, GROUP).swapaxes(0, 1).copy()
        scan = compiled(scan_rows if self.by_rows else scan_columns)
        scan(cells, stride, factors, sums, squares is not None)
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
def line_group(cells: Array, stride: int, first: int) -> tuple[Array, ...]:
    a = cells[first * stride :]
    b, c, d = a[stride:], a[2 * stride :], a[3 * stride :]
    e, f, g, h = a[4 * stride :], a[5 * stride :], a[6 * stride :], a[7 * stride :]
    return a, b, c, d, e, f, g, h


@inline_kernel
def load(lines: tuple[Array, ...], j: slice) -> tuple[Array, ...]:
    """One chunk of each line, as floats, which then stay in registers for all the vectors."""
    a, b, c, d, e, f, g, h = lines
    return a[j], b[j], c[j], d[j], e[j], f[j], g[j], h[j]


@inline_kernel
def squared(x: tuple[Array, ...]) -> tuple[Array, ...]:
    a, b, c, d, e, f, g, h = x
    return a * a, b * b, c * c, d * d, e * e, f * f, g * g, h * h


@inline_kernel
def add_combination(sums: Floats, j: slice, factors: Floats, x: tuple[Array, ...]) -> None:
    running = sums[j]
    for line in range(GROUP):
        running = running + factors[line] * x[line]
    sums[j] = running


@kernel
def scan_rows(cells: Array, stride: int, factors: Floats, sums: Floats, with_squares: bool) -> None:
    """`factors` is by group of rows, vector, and row in the group."""
    for group in range(len(factors)):
        lines, own = line_group(cells, stride, group * GROUP), factors[group]
        for j in chunks(0, sums.shape[1]):
            x = load(lines, j)
            for vector in range(len(own) - 1):
                add_combination(sums[vector], j, own[vector], x)
            if with_squares:
                add_combination(sums[-1], j, own[-1], squared(x))


@kernel
def scan_columns(
    cells: Array, stride: int, factors: Floats, sums: Floats, with_squares: bool
) -> None:
    for first in range(0, sums.shape[1], GROUP):
        lines = line_group(cells, stride, first)
        for vector in range(len(factors) - 1 + with_squares):
            a = b = c = d = e = f = g = h = zeros()
            for j in chunks(0, factors.shape[1]):
                x, factor = load(lines, j), factors[vector][j]
                if vector == len(factors) - 1:
                    x = squared(x)
                a, b = a + factor * x[0], b + factor * x[1]
                c, d = c + factor * x[2], d + factor * x[3]
                e, f = e + factor * x[4], f + factor * x[5]
                g, h = g + factor * x[6], h + factor * x[7]
            for line, running in enumerate((a, b, c, d, e, f, g, h)):
                sums[vector, first + line] = total(running)
