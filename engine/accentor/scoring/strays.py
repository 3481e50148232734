"""Sounds that do not belong: heard in or beside a phone, and neither it nor its neighbours.

The lattice charges much for an added sound, so a brief one is often smeared over the phones around
it, whose mean posteriors then hide it.
"""

import numpy as np
from numba import njit

from accentor.arrays import Floats, Ints

STRONGEST, BEFORE_WORD, AFTER_WORD, OWN_FRAMES, WORST_FRAME = range(5)
MEASURES = 5
"""The columns that follow one for each phone. All are logs of expected frames, but the last."""
_BESIDE = 6  # frames on either side of a word
_FEW, _NONE = 0.02, 1e-5  # frames: too few to matter; too few to tell from none


@njit(cache=True, nogil=True, fastmath=True)
def _others(posteriors: Floats, start: int, end: int, belonging: Ints) -> Floats:
    frames = posteriors[max(start, 0) : end].sum(axis=0)
    frames[belonging] = 0
    return frames[:-1] + np.float32(_FEW)


@njit(cache=True, nogil=True, fastmath=True)
def measure_strays(log_posteriors: Floats, said: Ints, bounds: Ints, out: Floats) -> None:
    """`said` is a word's phones between the units on either side; `bounds` is (phones, 2).

    Fills `out`, (phones, the pack's phones + MEASURES).
    """
    posteriors = np.exp(log_posteriors)
    for slot in range(len(bounds)):
        (start, end), belonging, own = bounds[slot], said[slot : slot + 3], out[slot, -MEASURES:]
        first, last = slot == 0, slot == len(bounds) - 1
        low, high = start - 1, (end if last else bounds[slot + 1, 0]) + 1
        own[STRONGEST] = _others(posteriors, low, high, belonging).max()
        low, high = start - _BESIDE if first else low, end + _BESIDE if last else high
        own[BEFORE_WORD] = _others(posteriors, low, start + 1 if first else 0, belonging).max()
        own[AFTER_WORD] = _others(posteriors, end - 2, high if last else 0, belonging).max()
        own[OWN_FRAMES] = posteriors[max(start - 2, 0) : end + 2, belonging[1]].sum() + _NONE
        own[WORST_FRAME] = 1
        for frame in posteriors[start:end]:
            own[WORST_FRAME] = min(own[WORST_FRAME], frame[belonging].sum() + _NONE)
        out[slot, :-MEASURES] = _others(posteriors, low, high, belonging)
        out[slot] = np.log(out[slot])
