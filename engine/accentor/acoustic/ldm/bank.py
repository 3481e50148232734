"""The online Kalman filter bank: every phone's LDM, started at every recent frame.

A segment's score is the sum of its innovation log-likelihoods, -½(log 2πS + e²/S). Past
`SETTLING_AGE` a filter has forgotten its onset, so older onsets share one steady-state filter.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.acoustic.ldm.model import Ldm, predicted_variances
from accentor.arrays import Floats
from accentor.lanes import full, load, store, total

SETTLING_AGE = 6
_STEADY_AGE = 60
_LANES = 16


class Filters(NamedTuple):
    """(models, dimension), and from `gains` on with an axis for age after the first."""

    start: Floats
    transition: Floats
    drift: Floats
    gains: Floats
    precisions: Floats
    constants: Floats
    """(models, ages)."""


@njit(cache=True, nogil=True, fastmath=True)
def run_filters(observations: Floats, predictions: Floats, filters: Filters) -> Floats:
    """`FilterBank.score`, for other kernels."""
    start, transition, drift, gains, precisions, constants = filters
    models, ages, dimension = predictions.shape
    frames, steady = len(observations), ages - 1
    out = np.empty((frames, models, ages), np.float32)
    observed = np.zeros((frames, dimension), np.float32)
    for frame in range(frames):
        for d in range(observations.shape[1]):
            observed[frame, d] = observations[frame, d]
    for model in range(models):
        for frame in range(frames):
            for age in range(steady, -1, -1):  # each filter moves into a place that is free by then
                distances, older = full(_LANES, np.float32(0)), min(age + 1, steady)
                for d in range(0, dimension, _LANES):
                    at = model, age, d
                    predicted = load(predictions, at, _LANES)
                    innovation = load(observed, (frame, d), _LANES) - predicted
                    distances = distances + innovation * innovation * load(precisions, at, _LANES)
                    if age != steady - 1:
                        filtered = predicted + load(gains, at, _LANES) * innovation
                        moved = filtered * load(transition, (model, d), _LANES)
                        store(
                            predictions, (model, older, d), moved + load(drift, (model, d), _LANES)
                        )
                out[frame, model, age] = constants[model, age] - np.float32(0.5) * total(distances)
            for d in range(0, dimension, _LANES):
                store(predictions, (model, 0, d), load(start, (model, d), _LANES))
    return out


def _in_lanes(table: Floats) -> Floats:
    """With dimensions added that have no precision, and so no say."""
    added = np.zeros((*table.shape[:-1], -table.shape[-1] % _LANES))
    return np.ascontiguousarray(np.concatenate([table, added], axis=-1), np.float32)


class FilterBank:
    """Immutable; a stream holds the predictions."""

    def __init__(self, ldms: Ldm) -> None:
        ages = [*range(SETTLING_AGE), _STEADY_AGE - 1]
        variances = predicted_variances(ldms, _STEADY_AGE)[ages].transpose(1, 0, 2)
        spread = variances + ldms.noise_variance[:, None]
        constants = -0.5 * np.log(2 * np.pi * spread).sum(axis=2)
        tables = ldms.start_mean, ldms.transition, ldms.drift, variances / spread, 1 / spread
        self.filters = Filters._make(
            [*map(_in_lanes, tables), np.ascontiguousarray(constants, "f4")]
        )

    def new_predictions(self) -> Floats:
        """(models, SETTLING_AGE + 1, dimension)."""
        return np.repeat(self.filters.start[:, None], SETTLING_AGE + 1, axis=1)

    def score(self, observations: Floats, predictions: Floats) -> Floats:
        """Each frame's log-likelihood: (frames, dimension) to (frames, models, age).

        Updates `predictions`. The last age stands for all older ones.
        """
        return run_filters(np.ascontiguousarray(observations), predictions, self.filters)
