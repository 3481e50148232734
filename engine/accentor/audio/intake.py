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
_PCM_STEP = np.array(1 / 32768, np.float32)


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
        self._pending: Floats = np.empty((BLOCK, channels), np.float32)
        self._received = self._filled = 0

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
        if filled := self._filled:
            blocks += self._blocks(np.repeat(self._pending[filled - 1 : filled], BLOCK - filled, 0))
        return blocks

    def _check(self, samples: np.ndarray) -> Floats:
        if samples.dtype == np.int16:
            samples = samples.astype(np.float32) * _PCM_STEP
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
        blocks = []
        while len(samples):
            taken = min(BLOCK - self._filled, len(samples))
            self._pending[self._filled : self._filled + taken] = samples[:taken]
            samples, self._filled = samples[taken:], (self._filled + taken) % BLOCK
            if not self._filled:
                blocks.append(self._pending.copy())
        return blocks


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise AccentorError("too_long", f"the audio is longer than {MAX_SECONDS // 60} minutes")
