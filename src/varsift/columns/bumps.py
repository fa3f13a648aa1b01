"""Smooth bumps over windows of rows, whose widths double from 4 to n and which half overlap."""

import numpy as np
lazy from scipy import sparse

from varsift.arrays import Array, Floats, Ints
from varsift.columns.sparse import Sparse

NARROWEST = 4


def bump(first: int, last: int, times: Array) -> Floats:
    """u³(1 − u)³ on rows first..last, counted from 1, and zero elsewhere."""
    u = np.clip((times - first + 1) / (last - first + 2), 0, 1)
    return (u * (1 - u)) ** 3


class BumpColumns(Sparse):
    def __init__(self, n: int) -> None:
        widths = [NARROWEST << power for power in range(n.bit_length()) if NARROWEST << power < n]
        windows, values, rows = [], [], []
        for width in [*widths, n]:
            starts = np.unique(np.append(np.arange(0, n - width, max(width // 2, 1)), n - width))
            windows.append(np.column_stack([starts + 1, starts + width]))
            values.append(np.tile(bump(1, width, np.arange(1, width + 1)), len(starts)))
            rows.append((starts[:, None] + np.arange(width)).ravel())
        self.windows: Ints = np.concatenate(windows)  # each column's first and last row
        ends = np.cumsum(np.append(0, self.windows[:, 1] - self.windows[:, 0] + 1))
        parts = (np.concatenate(values), np.concatenate(rows), ends)
        super().__init__(sparse.csc_array(parts, shape=(n, len(self.windows))))
