"""Level and voice activity, a block at a time."""

from collections import deque
from typing import NamedTuple

import numpy as np
import webrtcvad

from accentor.arrays import Floats
from accentor.audio.downmix import Downmix
from accentor.audio.grid import BLOCK_FRAMES, FRAME, RATE

TARGET_PEAK_DB = -14.0  # of the loudest frame, below full scale
SILENT_DB = -100.0
_MIN_PEAK_DB = -62.0  # quieter sound is not raised any further
_PEAK_DECAY_DB = 0.16  # a block: 1 dB a second
_FLOOR_BLOCKS = 16  # running speech dips to the noise floor within this many
_ABOVE_FLOOR_DB = 7.0
_BELOW_PEAK_DB = 36.0
_MIN_SPEECH_FRAMES = 2


class Block(NamedTuple):
    samples: Floats
    """(BLOCK,), mono."""
    clipped: int
    """Samples."""
    gain: float
    """Brings the loudest recent frame to `TARGET_PEAK_DB`."""
    speech: bool
    levels: Floats
    """(BLOCK_FRAMES,), dB below full scale, before the gain."""


class ActivityDetector:
    """webrtcvad passes steady noise, so speech must also stand above the recent noise floor."""

    def __init__(self) -> None:
        self._downmix = Downmix()
        self._vad = webrtcvad.Vad(1)
        self._peak_db = _MIN_PEAK_DB
        self._minima: deque[float] = deque(maxlen=_FLOOR_BLOCKS)

    def measure(self, channels: Floats) -> Block:
        """`channels` is (BLOCK, channels)."""
        samples, clipped = self._downmix(channels)
        frames = samples.reshape(BLOCK_FRAMES, FRAME)
        power = np.einsum("ij,ij->i", frames, frames) / FRAME
        levels = 10 * np.log10(power + 10 ** (SILENT_DB / 10))
        decibels = levels.tolist()
        self._peak_db = max(self._peak_db - _PEAK_DECAY_DB, _MIN_PEAK_DB, *decibels)
        self._minima.append(min(decibels))
        gain = 10 ** ((TARGET_PEAK_DB - self._peak_db) / 20)

        threshold = max(min(self._minima) + _ABOVE_FLOOR_DB, self._peak_db - _BELOW_PEAK_DB)
        pcm = (np.minimum(np.maximum(frames * gain, -1), 1) * 32767).astype(np.int16)
        voiced = sum(
            self._vad.is_speech(frame.tobytes(), RATE) and level > threshold
            for frame, level in zip(pcm, decibels, strict=True)
        )
        return Block(samples, clipped, gain, voiced >= _MIN_SPEECH_FRAMES, levels)
