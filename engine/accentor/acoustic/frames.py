"""What is known of each frame once the acoustic model has heard it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accentor.acoustic.adapter import Adapted, Adapter
from accentor.acoustic.encoder import Encoder
from accentor.acoustic.front_end import FrontEnd
from accentor.acoustic.ldm.bank import FilterBank
from accentor.acoustic.ldm.model import Ldm
from accentor.acoustic.prosody import PITCH_HZ, measure_prosody
from accentor.acoustic.segments import ScorerState, SegmentScorer, Weights
from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK_FRAMES, TAIL_FRAMES
from accentor.audio.segmenter import Chunk

_SPARE_FRAMES = 48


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


class Look(NamedTuple):
    """What one chunk gives. Its last `TAIL_FRAMES` are provisional: the next may redo them."""

    frames: Frames
    redone: int
    """How many of the first frames replace the last of the look before."""


class AcousticModel:
    """A front end, with an adapter, LDMs and durations from `folder`. Immutable."""

    def __init__(self, front_end: FrontEnd, folder: Path, weights: Weights) -> None:
        self.encoder = Encoder(front_end, Adapter(folder / "adapter.onnx"))
        with np.load(folder / "phones.npz") as stored:
            self.ldms = Ldm(*(stored[name] for name in Ldm._fields))
            self.scorer = SegmentScorer(FilterBank(self.ldms), stored["log_durations"], weights)

    def listen(self, chunks: Sequence[Chunk]) -> list[Look]:
        """To a whole recording."""
        return list(map(Observer(self).observe, chunks, self.encoder.encode_all(chunks)))


class Observer:
    """Runs an acoustic model's filter bank over one stream."""

    def __init__(self, model: AcousticModel) -> None:
        self._scorer = model.scorer
        self._state = self._before_tail = model.scorer.new_state()
        self._pitch_sum, self._voiced = 0.0, 0
        self._prosody: Floats = np.empty((0, 2), np.float32)
        self._semitones: Floats = np.empty(0, np.float32)

    def observe(self, chunk: Chunk, adapted: Adapted) -> Look:
        count = len(adapted.states)
        redone = count - BLOCK_FRAMES
        state = self._before_tail if redone else self._state
        observations, posteriors, split = adapted.observations, adapted.posteriors, -TAIL_FRAMES
        sure = self._scorer.score(observations[:split], posteriors[:split], state)
        self._before_tail, self._state = state, ScorerState._make([each.copy() for each in state])
        tail = self._scorer.score(observations[split:], posteriors[split:], self._state)
        scores = map(np.concatenate, zip(sure, tail, strict=True))
        prosody = measure_prosody(chunk.samples)
        self._prosody = np.concatenate([self._prosody, prosody])[-count:]
        self._semitones = np.concatenate([self._semitones, self._relative(prosody)])[-count:]
        numbers = np.arange(chunk.first_frame - redone, chunk.first_frame + BLOCK_FRAMES)
        heard = adapted.stress, self._prosody, self._semitones
        return Look(Frames._make((numbers, adapted.states, *scores, *heard)), redone)

    def _relative(self, prosody: Floats) -> Floats:
        voiced = prosody[:, PITCH_HZ] > 0
        semitones = 12 * np.log2(np.maximum(prosody[:, PITCH_HZ], 1))
        self._pitch_sum += sum(semitones.tolist())
        self._voiced += int(voiced.sum())
        return (semitones - np.float32(self._pitch_sum / max(self._voiced, 1))) * voiced


class FrameWindow:
    """A stream's recent frames. They keep their numbers when older ones are dropped."""

    def __init__(self) -> None:
        self.start = self.end = 0
        self._first = self._room_ends = 0  # the frames that the arrays have rows for
        self._frames: Frames

    def extend(self, frames: Frames, redone: int) -> None:
        """Earlier views of the window may change."""
        first = self.end - min(redone, self.end)
        if first + len(frames.numbers) > self._room_ends:
            held = self.between(self.start, first) if self.end else frames
            self._first, self._room_ends = self.start, first + len(frames.numbers) + _SPARE_FRAMES
            rows = self._room_ends - self._first
            self._frames = Frames._make(np.empty((rows, *e.shape[1:]), e.dtype) for e in frames)
            self._write(self.start, held)
        self._write(first, frames)
        self.end = first + len(frames.numbers)

    def _write(self, first: int, frames: Frames) -> None:
        rows = slice(first - self._first, first - self._first + len(frames.numbers))
        for array, new in zip(self._frames, frames, strict=True):
            array[rows] = new

    def drop_before(self, frame: int) -> None:
        self.start = max(self.start, frame)

    def between(self, start: int, end: int) -> Frames:
        rows = self._rows(start, end)
        return Frames._make([array[rows] for array in self._frames])

    def log_posteriors(self, start: int, end: int) -> Floats:
        return self._frames.log_posteriors[self._rows(start, end)]

    def in_stream(self, start: int, end: int) -> tuple[int, int]:
        """The stream's numbers for a stretch of frames, as far as it is still held."""
        first = min(max(start, self.start), self.end - 1)
        last, numbers = min(max(end, first + 1), self.end) - 1, self._frames.numbers
        return int(numbers[first - self._first]), int(numbers[last - self._first]) + 1

    def _rows(self, start: int, end: int) -> slice:
        return slice(max(start, self.start) - self._first, min(end, self.end) - self._first)
