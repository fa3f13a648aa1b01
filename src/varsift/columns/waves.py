"""sin(πjt/n) and cos(πjt/n) for t = 1..n, whose products with a vector are one FFT."""

import numpy as np

from varsift.arrays import Array, Floats, Indices
from varsift.columns.protocol import ALL_ROWS, Columns


def wave(index: int, times: Array, n: int) -> Floats:
    """Index 2j − 2 is the sine of frequency j, and 2j − 1 the cosine."""
    angles = np.pi / n * ((index // 2 + 1) * times % (2 * n))
    return np.cos(angles) if index % 2 else np.sin(angles)


class WaveColumns(Columns):
    may_underflow = False

    def __init__(self, n: int, frequencies: int) -> None:
        self.shape = (n, 2 * frequencies)

    def _spectrum(self, vectors: Floats) -> Array:
        from_time_zero = np.pad(vectors, ((0, 0), (1, 0)))
        return np.fft.fft(from_time_zero, 2 * self.shape[0])

    def dot(self, vectors: Floats) -> Floats:
        spectrum = self._spectrum(vectors)[:, 1 : self.shape[1] // 2 + 1]
        return np.stack([-spectrum.imag, spectrum.real], axis=2).reshape(
            len(vectors), self.shape[1]
        )

    def squares(self, weights: Floats | None) -> Floats:
        weights = np.ones(self.shape[0]) if weights is None else weights
        doubled = self._spectrum(weights[None])[0, 2 : self.shape[1] + 1 : 2].real
        return (weights.sum() + np.stack([-doubled, doubled], axis=1).ravel()) / 2

    def take(self, indices: Indices, rows: slice = ALL_ROWS) -> Floats:
        times = np.arange(1, self.shape[0] + 1)[rows]
        waves = [wave(index, times, self.shape[0]) for index in indices]
        return np.array(waves).reshape(len(indices), len(times))
