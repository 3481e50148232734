"""Short-time mel spectra."""

import numpy as np
from numba import njit

from accentor.arrays import Floats, Ints
from accentor.audio.grid import RATE

HOP = 160


@njit(cache=True, nogil=True)
def _windows(samples: Floats, window: Floats, fft_size: int) -> Floats:
    count = (samples.shape[1] - len(window)) // HOP + 1
    out = np.zeros((len(samples) * count, fft_size), np.float32)
    for stream in range(len(samples)):
        for index in range(count):
            source, target = samples[stream, index * HOP :], out[stream * count + index]
            for n in range(len(window)):
                target[n] = source[n] * window[n]
    return out


@njit(cache=True, nogil=True)
def _band_powers(spectra: np.ndarray, weights: Floats, extents: Ints) -> Floats:
    # Not a BLAS call: that starts threads, and its sums depend on the batch.
    out = np.zeros((len(spectra), len(weights)), np.float32)
    for frame in range(len(spectra)):
        for band in range(len(weights)):
            for k in range(extents[band, 0], extents[band, 1]):
                value = spectra[frame, k]
                out[frame, band] += weights[band, k] * (value.real**2 + value.imag**2)
    return out


class MelSpectrogram:
    """Power in triangular bands between `edges` (bands + 2, Hz), every `HOP` samples."""

    def __init__(self, window: Floats, fft_size: int, edges: Floats, equal_area: bool) -> None:
        # numpy keeps to single precision only when it scales the result, so the window undoes that.
        self._window, self._fft_size = (window * fft_size).astype(np.float32), fft_size
        hertz = np.fft.rfftfreq(fft_size, 1 / RATE)
        low, centre, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
        rising, falling = (hertz - low) / (centre - low), (high - hertz) / (high - centre)
        weights = np.maximum(0, np.minimum(rising, falling))
        self._weights = (weights * 2 / (high - low) if equal_area else weights).astype(np.float32)
        self._extents = np.array(
            [np.flatnonzero(row)[[0, -1]] + np.array([0, 1]) for row in weights]
        )

    def __call__(self, samples: Floats) -> Floats:
        """(streams, samples) to (streams, windows, bands)."""
        spectra = np.fft.rfft(_windows(samples, self._window, self._fft_size), norm="forward")
        powers = _band_powers(spectra, self._weights, self._extents)
        return powers.reshape(len(samples), -1, len(self._weights))


def with_deltas(steps: Floats) -> Floats:
    """(streams, 2 × frames + 1, n), one every `HOP`, to (streams, frames, 3n): value, Δ and ΔΔ."""
    before, middle, after = steps[:, :-2:2], steps[:, 1:-1:2], steps[:, 2::2]
    return np.concatenate([middle, (after - before) / 2, after - 2 * middle + before], axis=2)
