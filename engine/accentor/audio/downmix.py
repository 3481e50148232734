"""One channel with no DC offset, from however many there are."""

import numpy as np
from numba import njit

from accentor.arrays import Floats

_DC_POLE = 0.99  # a high-pass at 25 Hz
_POWER_MEMORY = 0.98  # a block
_SWITCH_RATIO = 2.0
_NEAR_PEAK = 0.94  # of the largest sample so far: a clipped wave dwells there


@njit(cache=True, nogil=True)
def _remove_dc(block: Floats, state: Floats) -> tuple[Floats, np.ndarray]:
    """`state` is (channels, 4): the last input, the last output, the power and the peak.

    Gives (channels, samples), and each channel's number of samples near its peak.
    """
    out = np.empty((block.shape[1], block.shape[0]), np.float32)
    near_peak = np.zeros(block.shape[1], np.int64)
    for channel in range(block.shape[1]):
        last_in, last_out, power, peak = state[channel]
        power *= _POWER_MEMORY
        peak = max(peak, np.abs(block[:, channel]).max())
        for n in range(block.shape[0]):
            last_out = block[n, channel] - last_in + _DC_POLE * last_out
            last_in = block[n, channel]
            out[channel, n] = last_out = last_out if abs(last_out) > 1e-15 else 0.0  # no denormals
            power += last_out * last_out
            near_peak[channel] += abs(last_in) > _NEAR_PEAK * peak and abs(last_out) > peak / 4
        state[channel] = last_in, last_out, power, peak
    return out, near_peak


class Downmix:
    """Follows the loudest channel: averaging would cancel channels in opposite phase."""

    def __init__(self) -> None:
        self._state: Floats | None = None
        self._channel = 0

    def __call__(self, block: Floats) -> tuple[Floats, int]:
        """(samples, channels) to (samples,), and how many of them look clipped."""
        if self._state is None:
            self._state = np.zeros((block.shape[1], 4))
            self._state[:, 0] = block.mean(axis=0)  # or an offset would begin with a click
        channels, near_peak = _remove_dc(block, self._state)
        power = self._state[:, 2].tolist()
        if max(power) > _SWITCH_RATIO * power[self._channel]:
            self._channel = power.index(max(power))
        return channels[self._channel], int(near_peak[self._channel])
