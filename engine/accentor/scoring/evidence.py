"""What the lattice and the frames say about each phone of a word: the head's input.

A stored pack's head reads as many of the first columns as there were when it was trained. So none
may move or change its meaning, and new ones go last.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.acoustic.frames import Frames
from accentor.acoustic.prosody import LEVEL_DB, PITCH_HZ, SEMITONES
from accentor.arrays import Floats, Ints
from accentor.lattice import arcs as a
from accentor.lattice.arcs import Arcs
from accentor.lattice.word_posterior import LEXICAL_ERROR, RIGHT, WordPosterior
from accentor.scoring.strays import MEASURES, measure_strays

(
    SUBSTITUTED, DELETED, ADDED_BEFORE, ADDED_AFTER, OFF_PATH, NO_FRAMES,
    MEAN_POSTERIOR, PEAK_POSTERIOR, MARGIN, SURENESS, LDM_SCORE, LDM_MARGIN,
    LENGTH, LENGTH_DEVIATION, HESITATION_BEFORE, ADDED_FRAMES,
    LEVEL, VOICED, PITCH, PITCH_SLOPE, STRESS,
    FIRST, LAST, WORD_LENGTH, WORD_ERROR,
    SILENCE_BEFORE, SILENCE_AFTER, SAME_BEFORE, SAME_AFTER, CONSONANT_AFTER,
    PAUSE_BEFORE, RETRIED, PROFILE,
) = range(33)  # fmt: skip
"""The columns of `features`. From `PROFILE` on: each phone's mean log-posterior, and silence's.

Then come those of `measure_strays`, and these.
"""
WEAK_VOWEL, NATIVE_VARIANT, LEXICAL_ODDS, UNKNOWN_BEFORE, UNKNOWN_AFTER = range(-5, 0)

_TINY = 1e-9


class Measured(NamedTuple):
    """One row for each canonical phone."""

    features: Floats
    pooled: Floats
    """(phones, dimension): the mean of the front end's states."""
    bounds: Ints
    """(phones, 2): first and end frame, equal if the phone was left out."""
    slips: Ints
    """(phones, 3): the arc of the likeliest error here; the phone it puts in, or -1; and whether
    the best path takes it."""


def phones_in(columns: int) -> int:
    """How many phones the pack has, from the number of columns."""
    return (columns - PROFILE - 1 - MEASURES + WEAK_VOWEL) // 2


def profile(row: Floats) -> Floats:
    """(phones,): each one's mean log-posterior."""
    return row[PROFILE:][: phones_in(len(row))]


@njit(cache=True, nogil=True)
def _closest_other(log_posteriors: Floats, expected: int) -> int:
    totals = log_posteriors[:, :-1].sum(axis=0)
    if expected >= 0:
        totals[expected] = -np.inf
    return int(totals.argmax())


@njit(cache=True, nogil=True, fastmath=True)
def _describe(
    frames: Frames, start: int, end: int, phone: int, row: Floats, pooled: Floats
) -> None:
    """Fill in what the frames from `start` to `end` say, where `phone` was expected."""
    share = np.float32(1 / (end - start))
    means, ldm = row[PROFILE:], np.zeros(frames.ldm_scores.shape[1], np.float32)
    early = late = voiced_early = voiced_late = 0.0
    row[PEAK_POSTERIOR] = frames.log_posteriors[start:end, phone].max()
    for t in range(start, end):
        for d in range(len(pooled)):
            pooled[d] += share * frames.states[t, d]
        for m in range(len(ldm)):
            means[m] += share * frames.log_posteriors[t, m]
            ldm[m] += share * frames.ldm_scores[t, m]
        row[SURENESS] += share * frames.log_posteriors[t].max()
        row[LEVEL] += share * frames.prosody[t, LEVEL_DB]
        row[STRESS] += share * frames.stress[t]
        semitones = frames.prosody[t, SEMITONES]
        if frames.prosody[t, PITCH_HZ] > 0 and abs(semitones) < 11:  # not an octave slip
            if 2 * t + 1 < start + end:
                early, voiced_early = early + semitones, voiced_early + 1
            else:
                late, voiced_late = late + semitones, voiced_late + 1
    row[VOICED] = share * (voiced_early + voiced_late)
    row[PITCH] = (early + late) / max(voiced_early + voiced_late, 1)
    if voiced_early and voiced_late:
        row[PITCH_SLOPE] = late / voiced_late - early / voiced_early
    row[MEAN_POSTERIOR], row[LDM_SCORE] = means[phone], ldm[phone]
    rival, ldm_rival = -1e3, -1e3
    for m in range(len(ldm)):
        if m != phone:
            rival, ldm_rival = max(rival, means[m]), max(ldm_rival, ldm[m])
    row[MARGIN], row[LDM_MARGIN] = means[phone] - rival, ldm[phone] - ldm_rival


@njit(cache=True, nogil=True)
def _measure(
    arcs: Arcs, posterior: WordPosterior, due: Ints, frames: Frames, log_durations: Floats
) -> tuple[Floats, Floats, Ints, Ints]:
    (types, counts, path), expected, around = posterior, due[1:-1], due.copy()
    slots, phones, owner = len(expected), len(log_durations), arcs[path[0, 0]].owner
    features = np.zeros((slots, PROFILE + 2 * phones + 1 + MEASURES - WEAK_VOWEL), np.float32)
    pooled = np.zeros((slots, frames.states.shape[1]), np.float32)
    bounds, slips = np.zeros((slots, 2), np.int64), np.zeros((slots, 3), np.int64)

    mass, likeliest = np.full((slots + 1, a.INSERT + 1), _TINY), np.full(slots, -1.0)
    for i in range(len(arcs)):
        if arcs[i].owner == owner and arcs[i].effect <= a.INSERT:
            mass[arcs[i].slot, arcs[i].effect] += counts[i]
            slot = min(arcs[i].slot, slots - 1)
            if arcs[i].effect != a.KEEP and counts[i] > likeliest[slot]:
                likeliest[slot], slips[slot, 0] = counts[i], i

    said, slip_frames, upcoming = around[1:-1], np.zeros((slots, 2), np.int64), 0
    for i, start, end in path:
        effect, slot = arcs[i].effect, min(arcs[i].slot, slots - 1)
        if effect == a.PASS and arcs[i].unit >= phones:
            features[min(upcoming, slots - 1), HESITATION_BEFORE] += end - start
        if effect > a.INSERT:
            continue
        if effect == a.INSERT:
            features[slot, ADDED_FRAMES] += end - start
        else:
            bounds[slot], upcoming = (start, end), slot + 1
        if effect == a.KEEP and arcs[i].unit >= 0:
            said[slot] = arcs[i].unit
        elif effect != a.KEEP and not (effect == a.INSERT and slips[slot, 2]):
            slips[slot, 0], slips[slot, 2], slip_frames[slot] = i, 1, (start, end)

    for slot in range(slots):
        row, (start, end) = features[slot], bounds[slot]
        length = np.log(max(end - start, 0.5))
        row[NO_FRAMES], row[OFF_PATH], row[LENGTH] = start == end, slips[slot, 2], length
        row[LENGTH_DEVIATION] = (length - log_durations[said[slot], 0]) / log_durations[
            said[slot], 1
        ]
        if start == end:
            start, end = max(start - 1, 0), min(end + 1, len(frames.numbers))
        _describe(frames, start, end, said[slot], row, pooled[slot])

        whole = mass[slot, : a.INSERT].sum()
        row[SUBSTITUTED] = np.log(mass[slot, a.SUBSTITUTE] / mass[slot, a.KEEP])
        row[DELETED] = np.log(mass[slot, a.DELETE] / mass[slot, a.KEEP])
        for column, gap in ((ADDED_BEFORE, slot), (ADDED_AFTER, slot + 1)):
            row[column] = np.log(mass[gap, a.INSERT] / max(whole - mass[gap, a.INSERT], 1e-6))
        row[WORD_ERROR] = np.log((types[1:].sum() + _TINY) / (types[RIGHT] + _TINY))
        row[LEXICAL_ODDS] = np.log((types[LEXICAL_ERROR] + _TINY) / (types[RIGHT] + _TINY))
        row[NATIVE_VARIANT] = said[slot] != expected[slot]
        row[FIRST], row[LAST], row[WORD_LENGTH] = slot == 0, slot == slots - 1, np.log(slots)
        row[HESITATION_BEFORE] = np.log1p(row[HESITATION_BEFORE])
        row[ADDED_FRAMES] = np.log1p(row[ADDED_FRAMES])

        slip = arcs[slips[slot, 0]]
        slips[slot, 1] = slip.unit
        if slip.unit >= phones:
            start, end = slip_frames[slot] if slips[slot, 2] else np.array([start, end])
            barred = expected[slot] if slip.effect == a.SUBSTITUTE else -1
            slips[slot, 1] = _closest_other(frames.log_posteriors[start:end], barred)
    strays = features[:, PROFILE + phones + 1 : WEAK_VOWEL]
    measure_strays(frames.log_posteriors, around, bounds, strays)
    return features, pooled, bounds, slips


def measure_phones(
    arcs: Arcs, posterior: WordPosterior, due: list[int], frames: Frames, log_durations: Floats
) -> Measured:
    """`due` is the pronunciation that the best path follows, between the sounds on either side."""
    return Measured(*_measure(arcs, posterior, np.array(due), frames, log_durations))
