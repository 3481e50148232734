"""A word that the recogniser may have got wrong is not held against a speaker who is clear."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from accentor.arrays import Floats
from accentor.scoring.analysis import Analysis
from accentor.scoring.verdicts import Judge, Verdict

# The recogniser's confidence. A misrecognised word also sounds wrong, so an error needs more.
_DOUBTED_BELOW, _ERROR_DOUBTED_BELOW = 0.5, 0.9
# Under this score, amid speech under this accuracy, the speaker is the cause of the doubt.
_BADLY_SAID, _POOR_SPEECH = 60.0, 70.0
_LEAST_MATCHED = 0.6  # of a doubted word's phones, or a mishearing would pass for another text


class DoubtingJudge(Judge):
    def __init__(self, confidences: Sequence[float], *arguments: Any) -> None:
        """One confidence for each token; `arguments` are a `Judge`'s."""
        super().__init__(*arguments)
        self._confidences = confidences

    def __call__(
        self, analysis: Analysis, marks: Sequence[Floats], doubted: bool = False
    ) -> Verdict:
        verdict, confidence = (
            super().__call__(analysis, marks, doubted),
            self._confidences[analysis.token],
        )
        word = verdict.word
        wrong = word.status != "ok"
        to_blame = wrong and word.score < _BADLY_SAID and verdict.marks[0] < _POOR_SPEECH
        if confidence < (_ERROR_DOUBTED_BELOW if wrong else _DOUBTED_BELOW) and not to_blame:
            verdict = super().__call__(analysis, marks, doubted=True)
            verdict = dataclasses.replace(verdict, matched=max(verdict.matched, _LEAST_MATCHED))
            word = replace(verdict.word, doubted=True, stress=None)
        # A pause's verdict would rest on the recogniser's punctuation.
        word = replace(word, confidence=round(confidence, 3), pause_before=None)
        return dataclasses.replace(verdict, word=word)
