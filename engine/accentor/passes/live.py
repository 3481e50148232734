"""The live pass: announces each word once the reader has clearly left it."""

from typing import NamedTuple

from accentor.lattice.arcs import KEEP
from accentor.lattice.frames import Frames
from accentor.lattice.reading import Attempt, Reading
from accentor.lattice.units import SILENCE
from accentor.passes.listener import Listener
from accentor.scoring.analysis import Analysis

# In frames.
_NEXT_SOUND = 3
_PAUSE = 10  # shorter ones may be a stop's closure
_IN_DOUBT = 14  # more must bear out a skip, a return, or a word that is mostly wrong
_MOVED = 6  # a word whose end moves further is announced again
_MEMORY = 300
_PLAIN = 0.7  # of a word's segments are the phones expected
_LEAD = 2.0  # log odds against the reader still being in the word


class LiveUpdate(NamedTuple):
    announced: list[Analysis]
    reading: Reading


class LivePass:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self._recent: list[Analysis] = []

    def advance(self, frames: Frames) -> LiveUpdate:
        listener = self.listener
        listener.hear(frames)
        reading, announced = listener.read(), []
        for attempt in reading.attempts:
            earlier = next((each for each in self._recent if _same(each.attempt, attempt)), None)
            if earlier and abs(earlier.attempt.end - attempt.end) <= _MOVED:
                continue
            before = [each for each in self._recent if each.attempt.end <= attempt.start + _MOVED]
            previous = next((each for each in reversed(before) if each is not earlier), None)
            if not self._has_left(attempt, previous, reading):
                break
            announced.append(listener.analyse(attempt, previous))
            kept = [each for each in self._recent[-3:] if each is not earlier]
            self._recent = [*kept, announced[-1]]
        latest = self._recent[-1].attempt.start if self._recent else 0
        listener.settle(max(latest, listener.window.end - _MEMORY))
        return LiveUpdate(announced, reading)

    def _has_left(self, attempt: Attempt, previous: Analysis | None, reading: Reading) -> bool:
        silence = self.listener.text.phones + SILENCE
        later = [step for step in reading.steps if step.start >= attempt.end]
        frames = sum(step.end - step.start for step in later)
        sounding = sum(step.end - step.start for step in later if step.unit != silence)
        own = [step for step in reading.steps if attempt.start <= step.start < attempt.end]
        expected = sum(step.effect == KEEP for step in own) >= _PLAIN * len(own)
        plain = expected and attempt.token == (previous.token + 1 if previous else 0)
        if frames < (_PAUSE if sounding < _NEXT_SOUND else 0) or (frames < _IN_DOUBT and not plain):
            return False
        return frames >= 2 * _IN_DOUBT or self.listener.tracker.lead_over(attempt.token) >= _LEAD


def _same(one: Attempt, other: Attempt) -> bool:
    return one.token == other.token and one.start <= other.end and other.start < one.end
