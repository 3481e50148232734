"""Chunks of any size and rate in; 16 kHz blocks out."""

import numpy as np
import soxr

from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK, RATE
from accentor_protos.errors import AccentorError

MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 8
MAX_SECONDS = 2 * 60 * 60
_MAX_AMPLITUDE = 1e6  # floats on the int16 scale pass; squares of larger ones would overflow


class Intake:
    def __init__(self, rate: int, channels: int) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise AccentorError(
                "bad_audio", f"the sample rate is {rate} Hz; it must be {MIN_RATE} to {MAX_RATE}"
            )
        if not 1 <= channels <= MAX_CHANNELS:
            raise AccentorError(
                "bad_audio", f"there are {channels} channels; there must be 1 to {MAX_CHANNELS}"
            )
        self._rate, self._channels = rate, channels
        self._resampler = soxr.ResampleStream(rate, RATE, channels) if rate != RATE else None
        self._pending: Floats = np.empty((0, channels), np.float32)
        self._received = 0

    @property
    def seconds(self) -> float:
        return self._received / self._rate

    def push(self, samples: Floats | Ints) -> list[Floats]:
        """Take (samples,) or (samples, channels); give whole blocks of shape (BLOCK, channels)."""
        checked = self._check(np.asarray(samples))
        self._received += len(checked)
        if self._resampler:
            checked = self._resampler.resample_chunk(checked)
        return self._blocks(checked)

    def flush(self) -> list[Floats]:
        """Give what is left, its last block padded by holding the last sample."""
        nothing: Floats = np.empty((0, self._channels), np.float32)
        blocks = []
        if self._resampler:
            blocks = self._blocks(self._resampler.resample_chunk(nothing, last=True))
        if len(self._pending):
            blocks += self._blocks(np.repeat(self._pending[-1:], BLOCK - len(self._pending), 0))
        return blocks

    def _check(self, samples: np.ndarray) -> Floats:
        if samples.dtype == np.int16:
            samples = samples * np.float32(1 / 32768)
        elif samples.dtype.kind != "f":
            raise AccentorError("bad_audio", f"samples are {samples.dtype}, not int16 or float")
        elif not np.abs(samples).max(initial=0) <= _MAX_AMPLITUDE:
            raise AccentorError("bad_audio", "the audio holds NaN, infinite or huge samples")
        if samples.ndim == 1 and len(samples) % self._channels == 0:
            samples = samples.reshape(-1, self._channels)
        if samples.ndim != 2 or samples.shape[1] != self._channels:
            raise AccentorError(
                "bad_audio", f"samples of shape {samples.shape} are not {self._channels}-channel"
            )
        check_length((self._received + len(samples)) / self._rate)
        return np.ascontiguousarray(samples, np.float32)

    def _blocks(self, samples: Floats) -> list[Floats]:
        joined = np.concatenate([self._pending, samples])
        if len(joined) < BLOCK:
            self._pending = joined
            return []
        whole = len(joined) - len(joined) % BLOCK
        self._pending = joined[whole:].copy()
        return [joined[start : start + BLOCK] for start in range(0, whole, BLOCK)]


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise AccentorError("too_long", f"the audio is longer than {MAX_SECONDS // 60} minutes")
