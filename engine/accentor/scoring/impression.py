"""Marks from the sound alone. A recogniser finds words to fit even very poor speech."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from accentor.acoustic.encoder import settled
from accentor.acoustic.frames import Frames, Look
from accentor.arrays import Floats
from accentor_protos.results import Scores

IMPRESSION = "impression.npy"
"""(dimension + HABITS + 1, 2): weights from a summary to `accuracy` and `total`."""
HABITS = 3
_SHARE = 0.6  # of a score; the rest is the head's
_LONGEST_PAUSE = 100  # frames: time to think is not hesitation


class Impression:
    """Sums over one stream's frames, each counted as far as it is speech."""

    def __init__(self) -> None:
        self._states: Floats | float = 0.0
        self._speech = self._span = 1.0
        self._sureness, self._changes = 0.0, 1.0
        self._last: list[int] = []

    def hear(self, looks: Sequence[Look]) -> None:
        frames = Frames._make(map(settled, zip(*(each.frames for each in looks), strict=True)))
        phones = np.exp(frames.log_posteriors[:, :-1], dtype=float)
        speech = phones.sum(axis=1)
        self._states = self._states + speech @ frames.states
        self._speech += speech.sum()
        self._sureness += speech @ np.log(phones.max(axis=1) / speech)
        self._changes += np.abs(np.diff(phones, axis=0)).sum() / 2
        spoken = [*self._last, *frames.numbers[speech > 0.5].tolist()]
        self._span += np.minimum(np.diff(spoken), _LONGEST_PAUSE).sum()
        self._last = spoken[-1:]

    def summary(self) -> Floats:
        """The mean state; how clear, how unbroken and how quick the speech was; and 1."""
        unbroken, quick = np.log([self._speech / self._span, self._changes / self._speech])
        clear = self._sureness / self._speech
        return np.hstack([self._states / self._speech, clear, unbroken, quick, 1])

    def temper(self, scores: Scores, weights: Floats | None) -> Scores:
        if weights is None:
            return scores
        own = np.clip(self.summary() @ weights, 0, 100)
        accuracy, total = _SHARE * own + (1 - _SHARE) * np.array([scores.accuracy, scores.total])
        return replace(scores, accuracy=round(float(accuracy), 1), total=round(float(total), 1))
