"""Pitch (YIN) and level for each frame."""

import numpy as np
from numba import njit

from accentor.arrays import Floats
from accentor.audio.grid import FRAME, HISTORY, RATE

PITCH_HZ, LEVEL_DB, SEMITONES = range(3)
"""Semitones are from the speaker's mean pitch so far. Both pitches are 0 if unvoiced."""
_DECIMATION = 4
_LOW_RATE = RATE // _DECIMATION
_MIN_LAG, _MAX_LAG = _LOW_RATE // 550, _LOW_RATE // 62
_WINDOW = 128  # low-rate samples: 32 ms
_DIP, _UNVOICED = 0.2, 0.35
_QUIET_DB = -50.0


@njit(cache=True, nogil=True, fastmath=True)
def _pitch(low: Floats) -> float:
    """Hertz of (_WINDOW + _MAX_LAG + 1,) low-rate samples, or 0 if they are not periodic."""
    difference = np.zeros(_MAX_LAG + 2)
    normalised = np.ones(_MAX_LAG + 2)
    running = 1e-12
    for lag in range(1, _MAX_LAG + 2):
        shifted = low[lag:]
        total = np.float32(0)
        for n in range(_WINDOW):
            total += (low[n] - shifted[n]) ** 2
        running += float(total)
        difference[lag] = total
        normalised[lag] = total * lag / running
    best = _MIN_LAG
    for lag in range(_MIN_LAG, _MAX_LAG + 1):
        if normalised[lag] < normalised[best]:
            best = lag
        if normalised[best] < _DIP and normalised[lag + 1] >= normalised[lag]:
            break
    if normalised[best] > _UNVOICED:
        return 0.0
    left, middle, right = difference[best - 1], difference[best], difference[best + 1]
    shift = 0.5 * (left - right) / max(left - 2 * middle + right, 1e-12)
    return _LOW_RATE / (best + min(max(shift, -1.0), 1.0))


@njit(cache=True, nogil=True, fastmath=True)
def measure_prosody(samples: Floats) -> Floats:
    """(HISTORY + frames × FRAME,) levelled samples to (frames, 2): hertz (0 unvoiced) and dB."""
    low = np.zeros(len(samples) // _DECIMATION, np.float32)
    for n in range(len(low) - 3):
        for k in range(13):  # a triangular low-pass keeps the first few harmonics
            low[n] += samples[n * _DECIMATION + k] * (7 - abs(k - 6))
    out = np.zeros(((len(samples) - HISTORY) // FRAME, 2), np.float32)
    for frame in range(len(out)):
        centre = frame * FRAME + (HISTORY + FRAME) // 2
        middle = samples[centre - FRAME // 2 : centre + FRAME // 2]
        out[frame, LEVEL_DB] = 10 * np.log10(np.mean(middle * middle) + 1e-8)
        if out[frame, LEVEL_DB] > _QUIET_DB:
            out[frame, PITCH_HZ] = _pitch(low[centre // _DECIMATION - (_WINDOW + _MAX_LAG) // 2 :])
    return out


@njit(cache=True, nogil=True)
def follow_prosody(samples: Floats, earlier: Floats, redone: int, voice: Floats) -> Floats:
    """The last `redone` rows of `earlier`, then this chunk's: `measure_prosody`'s and `SEMITONES`.

    It updates `voice`: the sum of the speaker's pitches so far, in semitones, and their number.
    """
    own = measure_prosody(samples)
    out = np.zeros((redone + len(own), 3), np.float32)
    for frame in range(len(out)):
        source = own[frame - redone] if frame >= redone else earlier[frame - redone]
        for column in range(len(source)):
            out[frame, column] = source[column]
    voiced = [frame for frame in range(redone, len(out)) if out[frame, PITCH_HZ] > 0]
    for frame in voiced:
        out[frame, SEMITONES] = 12 * np.log2(out[frame, PITCH_HZ])
        voice[0], voice[1] = voice[0] + out[frame, SEMITONES], voice[1] + 1
    for frame in voiced:
        out[frame, SEMITONES] -= voice[0] / voice[1]
    return out
