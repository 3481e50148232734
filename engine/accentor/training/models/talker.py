"""Fits the test for a second talker: a logistic regression on each take's mean state."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.special

from accentor.acoustic.talker import TALKER
from accentor.arrays import Floats
from accentor.training.data.examples import Example

_AUDIBLE_DB = 16.0  # below the speaker; fainter talkers teach nothing
_RIDGE = 50.0
_FALSE_ALARMS, _LEAST_FOUND = 0.005, 0.5
_FEWEST = 20  # takes with a talker, on either side of the test


def fit_talker(examples: Sequence[Example], out: Path) -> None:
    """Writes nothing unless it finds most talkers behind speakers whom it has not heard."""
    known = [each for each in examples if not _AUDIBLE_DB < each.talker_db < np.inf]
    audible = np.array([each.talker_db <= _AUDIBLE_DB for each in known])
    tested = np.array([each.fold == 0 for each in known])
    if min(audible[tested].sum(), audible[~tested].sum()) < _FEWEST:
        return
    states = np.array([each.mean_state for each in known], float)
    mean, scale = states.mean(axis=0), 1 / states.std(axis=0)
    inputs = np.c_[(states - mean) * scale, np.ones(len(states))]
    weights = _regress(inputs[~tested], audible[~tested])
    odds = inputs @ weights
    threshold = max(np.quantile(odds[tested & ~audible], 1 - _FALSE_ALARMS), 0)
    if np.mean(odds[tested & audible] > threshold) >= _LEAST_FOUND:
        own = weights[:-1] * scale
        np.save(out / TALKER, np.r_[own, weights[-1] - threshold - own @ mean].astype(np.float32))


def _regress(inputs: Floats, truth: np.ndarray) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, shrunk = inputs @ weights, np.r_[weights[:-1], 0]
        surprise = (np.logaddexp(0, odds) - truth * odds).sum() + _RIDGE * shrunk @ shrunk / 2
        return surprise, (scipy.special.expit(odds) - truth) @ inputs + _RIDGE * shrunk

    return scipy.optimize.minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
