"""Turns the head's log odds into probabilities, and chooses where a word is called wrong."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from accentor.arrays import Bools, Floats
from accentor.pack import Figures
from accentor.scoring.head import Calibration
from accentor.training.data import examples as x
from accentor.training.data.examples import Example

_STRESS_ALARMS = 0.03
_STRICTNESS = {"lenient": 1.2, "normal": 0.0, "strict": -1.0}  # log odds from the normal threshold
_NO_STRESS_MARGIN = 1000.0  # where the natives' words gave none to measure
Judged = Sequence[tuple[Example, Floats]]
"""With each phone's word's log odds, (phones,), from a head that did not hear them."""


def _words(judged: Judged) -> tuple[Floats, Floats, Bools]:
    """Each word's truth and log odds, and whether a native said it as the reference has it."""
    firsts = [np.flatnonzero(np.diff(each.tokens, prepend=-1)) for each, _ in judged]
    pairs = list(zip(judged, firsts, strict=True))
    truth = np.concatenate([each.truth[rows] for (each, _), rows in pairs])
    odds = np.concatenate([own[rows] for (_, own), rows in pairs], dtype=float)
    right = np.repeat([e.faithful and e.native for e, _ in judged], [len(rows) for rows in firsts])
    known = ~np.isnan(truth[:, x.WORD_WRONG])
    return truth[known], odds[known], right[known]


def calibrate(judged: Judged, false_alarms: float) -> Calibration:
    """The threshold has the best F1 of those that leave natives' words alone, in any room."""
    truth, odds, right = _words(judged)
    wrong, margins = (
        truth[:, x.WORD_WRONG],
        truth[~np.isnan(truth[:, x.STRESS_MARGIN]), x.STRESS_MARGIN],
    )

    def surprise(line: Floats) -> float:
        return float(np.logaddexp(0, (1 - 2 * wrong) * (line[0] * odds + line[1])).mean())

    slope, offset = scipy.optimize.minimize(surprise, np.array([1.0, 0.0])).x
    odds = slope * odds + offset
    order = np.argsort(-odds)
    f1 = 2 * np.cumsum(wrong[order]) / (np.arange(1, len(odds) + 1) + wrong.sum())
    threshold = max(odds[order[f1.argmax()]], np.quantile(odds[right], 1 - false_alarms))
    margin = np.quantile(margins, 1 - _STRESS_ALARMS) if len(margins) else _NO_STRESS_MARGIN
    return Calibration(
        round(float(slope), 4),
        round(float(offset), 4),
        {
            name: round(float(scipy.special.expit(threshold + shift)), 3)
            for name, shift in _STRICTNESS.items()
        },
        max(round(float(margin), 2), 0.0),
    )


def held_out_figures(judged: Judged, false_alarms: float) -> Figures:
    """On natives' recordings as they were made. Each fold's threshold is set on the others."""
    flagged, caught = list[bool](), list[bool]()
    natives = [pair for pair in judged if pair[0].native and pair[0].clean]
    for fold in sorted({each.fold for each, _ in natives}):
        own = [pair for pair in natives if pair[0].fold == fold]
        calibration = calibrate([pair for pair in judged if pair[0].fold != fold], false_alarms)
        truth, odds, right = _words(own)
        wrong = np.array([*map(calibration.probability, odds)]) >= calibration.thresholds["normal"]
        flagged += [*wrong[right], *[True] * sum(e.omitted for e, _ in own if e.faithful)]
        caught += [*wrong[truth[:, x.CHANGED] == x.ONE_PHONE_AWAY]]
    shares = (round(float(sum(each) / max(len(each), 1)), 4) for each in (flagged, caught))
    return Figures(next(shares), next(shares), len(flagged), len(caught))
