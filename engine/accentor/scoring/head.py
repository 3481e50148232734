"""Runs the trained head over a run of words."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from accentor.arrays import Floats
from accentor.runtime import open_model
from accentor.scoring.analysis import Analysis

PHONE_MARK, WORD_MARK, PHONE_WRONG, WORD_WRONG, ACCURACY, FLUENCY, PROSODY, TOTAL = range(8)
"""The head's columns. Marks are 0-1; `…_WRONG` are log odds."""
CONTEXT_WORDS = 5
"""The words before one that the head is shown with it."""


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class Calibration(msgspec.Struct, frozen=True):
    """Fitted on speakers that the head did not hear."""

    slope: float
    offset: float
    thresholds: dict[str, float]
    """The `p_error` from which a word is mispronounced, for each strictness."""
    stress_margin: float

    def probability(self, log_odds: float) -> float:
        return logistic(self.slope * log_odds + self.offset)


class Head:
    def __init__(self, folder: Path) -> None:
        self._session = open_model(folder / "head.onnx")
        self._inputs = {each.name: each.shape for each in self._session.get_inputs()}
        stored = (folder / "calibration.json").read_bytes()
        self.calibration = msgspec.json.decode(stored, type=Calibration)

    def __call__(self, analyses: Sequence[Analysis]) -> list[list[Floats]]:
        """(phones, 8) for each part of each analysis."""
        parts = [part for analysis in analyses for part in analysis.parts]
        lengths = [len(part.features) for part in parts]
        columns = self._inputs["features"][1]
        inputs = {
            "features": np.concatenate([part.features[:, :columns] for part in parts]),
            "pooled": np.concatenate([part.pooled for part in parts]),
            "phones": np.array([phone for part in parts for phone in part.pronunciation.phones]),
            "words": np.repeat(np.arange(len(parts)), lengths),
        }
        (marks,) = self._session.run(None, {name: inputs[name] for name in self._inputs})
        ends = np.cumsum(lengths).tolist()
        pieces = (marks[end - length : end] for end, length in zip(ends, lengths, strict=True))
        return [[next(pieces) for _ in analysis.parts] for analysis in analyses]
