"""What is known of each frame once the acoustic model has heard it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from accentor.arrays import Floats, Ints
from accentor.features.adapter import Adapted, Adapter
from accentor.features.prosody import PITCH_HZ
from accentor.lattice.segments import SegmentScorer, Weights
from accentor.ldm.bank import FilterBank
from accentor.ldm.model import Ldm


class Frames(NamedTuple):
    """Every field has one row a frame."""

    numbers: Ints
    """In the stream."""
    states: Floats
    """(frames, dimension): the front end's."""
    table: Floats
    """(frames, units, MAX_FRAMES + 1): see `SegmentScorer.score`."""
    log_posteriors: Floats
    """(frames, phones + 1)."""
    ldm_scores: Floats
    """(frames, phones + 1): log-likelihoods against the best model's."""
    stress: Floats
    """(frames,): log odds."""
    prosody: Floats
    """(frames, 2): hertz and dB."""
    semitones: Floats
    """(frames,): from the speaker's mean pitch so far; 0 if unvoiced."""


class AcousticModel:
    """One pass's adapter, LDMs and durations. Immutable."""

    def __init__(self, folder: Path, weights: Weights) -> None:
        self.adapter = Adapter(folder / "adapter.onnx")
        with np.load(folder / "phones.npz") as stored:
            bank = FilterBank(Ldm(*(stored[name] for name in Ldm._fields)))
            self.scorer = SegmentScorer(bank, stored["log_durations"], weights)


class Observer:
    """Runs an acoustic model's filter bank over one stream."""

    def __init__(self, model: AcousticModel) -> None:
        self._scorer, self._state = model.scorer, model.scorer.new_state()
        self._pitch_sum, self._voiced = 0.0, 0

    def observe(self, adapted: Adapted, prosody: Floats, numbers: Ints) -> Frames:
        scores = self._scorer.score(adapted.observations, adapted.posteriors, self._state)
        voiced = prosody[:, PITCH_HZ] > 0
        semitones = 12 * np.log2(np.maximum(prosody[:, PITCH_HZ], 1))
        self._pitch_sum += float(semitones.sum())
        self._voiced += int(voiced.sum())
        semitones = (semitones - self._pitch_sum / max(self._voiced, 1)) * voiced
        return Frames(numbers, adapted.states, *scores, adapted.stress, prosody, semitones)


class FrameWindow:
    """The recent frames of one pass. They keep their numbers when older ones are dropped."""

    def __init__(self) -> None:
        self.start = self.end = 0
        self._frames: Frames

    def extend(self, frames: Frames) -> None:
        joined = zip(self._frames, frames, strict=True) if self.end > self.start else None
        self._frames = Frames._make(map(np.concatenate, joined)) if joined else frames
        self.end += len(frames.numbers)

    def drop_before(self, frame: int) -> None:
        dropped = max(frame - self.start, 0)
        kept = (array[dropped:] for array in self._frames)
        # A view would keep a whole phrase in memory.
        self._frames = Frames._make(map(np.copy, kept) if dropped > 64 else kept)
        self.start += dropped

    def between(self, start: int, end: int) -> Frames:
        return Frames._make(array[start - self.start : end - self.start] for array in self._frames)

    def log_posteriors(self, start: int, end: int) -> Floats:
        return self._frames.log_posteriors[max(start - self.start, 0) : end - self.start]

    def in_stream(self, start: int, end: int) -> tuple[int, int]:
        """The stream's numbers for a stretch of frames, as far as it is still held."""
        numbers = self._frames.numbers
        first = min(max(start - self.start, 0), len(numbers) - 1)
        last = max(end - 1 - self.start, first)
        return int(numbers[first]), int(numbers[last]) + 1
