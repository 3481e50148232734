"""Scores every segment that could end at each frame, once, for the searches to look up."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numba import njit

from accentor.acoustic.ldm.bank import SETTLING_AGE, FilterBank, Filters, run_filters
from accentor.acoustic.units import (
    ANY_PHONE,
    EXTRA_UNITS,
    HESITATION,
    MAX_FRAMES,
    ONWARD,
    SILENCE,
    STATES,
)
from accentor.arrays import Floats
from accentor.audio.grid import TAIL_FRAMES
from accentor.lanes import load, store

_COLUMNS = MAX_FRAMES + 1
_WORST_LDM_FRAME = -25.0  # against the best model; one odd frame must not decide a word
_WORST_POSTERIOR = 1e-6
_WRONG_THIRD = 0.15  # a phone's states seldom split it evenly
_HESITATION_COST = 0.15  # a frame
_LONG_PHONE_COST = 0.25  # a frame
_DRIFT_COST = 1.2  # a frame: a long `ANY_PHONE` is free to change its phone


class Weights(Struct, frozen=True):
    """A segment scores `scale` × (its weighted frames) + its weighted duration."""

    scale: float = 0.5
    """The acoustic scale γ."""
    ldm: float = 0.04
    posterior: float = 1.0
    duration: float = 0.6


class ScorerState(NamedTuple):
    """Each array has two first rows: as of the last frame, and as before the last call's tail."""

    predictions: Floats
    ldm_sums: Floats
    """(2, phones + 1, MAX_FRAMES + 1): over the last 0, 1, … frames."""
    state_sums: Floats
    """(2, phones + 1, STATES, MAX_FRAMES + 1): each state's score, likewise."""


_Scores = tuple[Floats, Floats, Floats]
_Costs = tuple[Floats, float, float]  # the durations' table, and the LDMs' and posteriors' weights


@njit(cache=True, nogil=True, fastmath=True)
def _tabulate(
    ldm_frames: Floats,
    posteriors: Floats,
    costs: _Costs,
    state: ScorerState,
    first: int,
    out: _Scores,
) -> None:
    """`ldm_frames` is for the rows of `posteriors` and of `out` from `first` on."""
    (durations, ldm_weight, posterior_weight), (table, log_posteriors, ldm_scores) = costs, out
    sums, states = state.ldm_sums[0], state.state_sums[0]
    frames, models, ages = ldm_frames.shape
    phones, worst = models - 1, np.float32(_WORST_LDM_FRAME)
    for frame in range(frames):
        t, best_ldm = np.uint64(first + frame), ldm_frames[frame, :, ages - 1].max()
        for m in range(models):
            steady = max(ldm_frames[frame, m, ages - 1] - best_ldm, worst)
            for k in range(MAX_FRAMES - 1, -1, -1):
                relative = steady
                if m < phones and k < SETTLING_AGE:  # silence has no onset
                    relative = max(ldm_frames[frame, m, k] - best_ldm, worst)
                sums[m, k + 1] = sums[m, k] + min(relative, -worst)

            whole = np.float32(_WORST_POSTERIOR)
            for s in range(STATES if m < phones else 1):
                whole += posteriors[t, m * STATES + s]
            score = log_posteriors[t, m] = np.log(whole)
            ldm_scores[t, m] = steady
            table[t, m, ONWARD] = (
                ldm_weight * steady + posterior_weight * score + durations[m, ONWARD]
            )
            for s in range(STATES):
                if m < phones:
                    own = posteriors[t, m * STATES + s]
                    score = np.log(np.float32(_WRONG_THIRD * whole + (1 - _WRONG_THIRD) * own))
                store(states, (m, s, 1), load(states, (m, s, 0), MAX_FRAMES) + score)

        for m in range(models):
            for k in range(MAX_FRAMES):
                length, third = k + 1, (k + 2) // 3
                split = states[m, 2, third] + states[m, 1, length - third] - states[m, 1, third]
                split += states[m, 0, length] - states[m, 0, length - third]
                table[t, m, k] = (
                    ldm_weight * sums[m, length] + posterior_weight * split + durations[m, k]
                )

        best = load(table, (t, 0, 0), _COLUMNS)
        for m in range(1, phones):
            best = max(best, load(table, (t, m, 0), _COLUMNS))
        store(table, (t, phones + ANY_PHONE, 0), best - np.log(phones))
        table[t, phones + ANY_PHONE, ONWARD] += np.log(phones) - _DRIFT_COST
        for k in range(_COLUMNS):
            cost = _HESITATION_COST * (1 if k == ONWARD else k + 1)
            table[t, phones + HESITATION, k] = table[t, phones + SILENCE, k] - cost


@njit(cache=True, nogil=True)
def _copy_row(array: Floats, source: int, target: int) -> None:
    old, new = array[source].ravel(), array[target].ravel()
    for k in range(len(old)):
        new[k] = old[k]


@njit(cache=True, nogil=True)
def _copy(state: ScorerState, source: int, target: int) -> None:
    _copy_row(state.predictions, source, target)
    _copy_row(state.ldm_sums, source, target)
    _copy_row(state.state_sums, source, target)


@njit(cache=True, nogil=True)
def _score(
    observations: Floats,
    posteriors: Floats,
    filters: Filters,
    costs: _Costs,
    state: ScorerState,
    redone: bool,
) -> _Scores:
    frames, models = len(observations), len(filters.start)
    table = np.empty((frames, models - 1 + EXTRA_UNITS, _COLUMNS), np.float32)
    out = table, np.empty((frames, models), np.float32), np.empty((frames, models), np.float32)
    sure, predictions = max(frames - TAIL_FRAMES, 0), state.predictions[0]
    if redone:
        _copy(state, 1, 0)
    for first, end in ((0, sure), (sure, frames)):
        if first == sure:
            _copy(state, 0, 1)
        ldm_frames = run_filters(observations[first:end], predictions, filters)
        _tabulate(ldm_frames, posteriors, costs, state, first, out)
    return out


class SegmentScorer:
    """`log_durations` is (phones, 2): the mean and deviation of a phone's log length in frames."""

    def __init__(self, bank: FilterBank, log_durations: Floats, weights: Weights) -> None:
        self._bank, self._weights = bank, weights
        self.phones, self.log_durations = len(log_durations), log_durations
        mean, deviation = log_durations[:, :1], log_durations[:, 1:]
        # Student's t, since learners hold a phone far longer than any normal curve allows.
        distance = ((np.log(np.arange(1, MAX_FRAMES + 1)) - mean) / deviation) ** 2
        durations = np.zeros((self.phones + 1, _COLUMNS), np.float32)
        durations[:-1, :ONWARD] = -3 * np.log1p(distance / 5) * weights.duration
        durations[:-1, ONWARD] = -_LONG_PHONE_COST
        self._costs = durations, weights.scale * weights.ldm, weights.scale * weights.posterior

    def new_state(self) -> ScorerState:
        return ScorerState(
            np.array([self._bank.new_predictions()] * 2),
            np.zeros((2, self.phones + 1, _COLUMNS), np.float32),
            np.zeros((2, self.phones + 1, STATES, _COLUMNS), np.float32),
        )

    def score(
        self, observations: Floats, posteriors: Floats, state: ScorerState, redone: bool = False
    ) -> _Scores:
        """Take (frames, dimension) and (frames, phones × STATES + 1), and update `state`.

        The first frames may be the last call's tail, `redone`.
        Gives the table (frames, units, MAX_FRAMES + 1), where [t, u, k] is the log score of unit u
        over frames t - k to t; and each frame's phone log-posteriors and steady LDM scores, both
        (frames, phones + 1).
        """
        weights, filters = self._weights, self._bank.filters
        table, log_posteriors, ldm_scores = _score(
            observations, posteriors, filters, self._costs, state, redone
        )
        # A source of evidence with no weight must not reach the head either.
        if not weights.posterior:
            log_posteriors = weights.ldm * ldm_scores
            log_posteriors -= np.logaddexp.reduce(log_posteriors, axis=1, keepdims=True)
        return table, log_posteriors, ldm_scores if weights.ldm else np.zeros_like(ldm_scores)
