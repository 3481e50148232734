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
from accentor.acoustic.prosody import follow_prosody
from accentor.acoustic.segments import SegmentScorer, Weights
from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK_FRAMES
from accentor.audio.segmenter import Chunk

_SPARE_FRAMES, _FEWEST_ROWS = 48, 240  # a row costs nothing until it is written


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
    """(frames, 3): see `follow_prosody`."""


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
        self._state, self._voice = model.scorer.new_state(), np.zeros(2)
        self._prosody: Floats = np.empty((0, 3), np.float32)

    def observe(self, chunk: Chunk, adapted: Adapted) -> Look:
        states, observations, posteriors, stress = adapted
        redone = len(states) - BLOCK_FRAMES
        scores = self._scorer.score(observations, posteriors, self._state, redone > 0)
        self._prosody = follow_prosody(chunk.samples, self._prosody, redone, self._voice)
        numbers = np.arange(chunk.first_frame - redone, chunk.first_frame + BLOCK_FRAMES)
        return Look(Frames._make((numbers, states, *scores, stress, self._prosody)), redone)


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
            self._make_room(frames, first)
        self._write(first, frames)
        self.end = first + len(frames.numbers)

    def _make_room(self, frames: Frames, first: int) -> None:
        """What is held moves to the first rows: of the same arrays, if they are about right."""
        held = self.between(self.start, first) if self.end else frames
        rows, needed = self._room_ends - self._first, first - self.start + len(frames.numbers)
        if not needed + BLOCK_FRAMES <= rows <= max(needed + 2 * _SPARE_FRAMES, _FEWEST_ROWS):
            rows = max(needed + _SPARE_FRAMES, _FEWEST_ROWS)
            self._frames = Frames._make(np.empty((rows, *e.shape[1:]), e.dtype) for e in frames)
        self._first, self._room_ends = self.start, self.start + rows
        self._write(self.start, held)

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
