"""A take is one recording through one channel."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from accentor.arrays import Floats
from accentor.audio.segmenter import Chunk, Segmenter
from accentor.training.corpus import Recording
from accentor.training.data.augment import add_recorded, change_speed, degrade


@dataclass(frozen=True)
class Take:
    recording: Recording
    variant: int = 0
    """0 is the recording as it is."""
    surroundings: Path | None = None
    """The folder of real noise, rooms and talk."""

    def rng(self, purpose: str) -> np.random.Generator:
        seed = f"{self.recording.row.id}/{self.variant}/{purpose}"
        return np.random.default_rng(zlib.crc32(seed.encode()))

    @property
    def speed(self) -> float:
        """Natives are all adults, so they are also moved towards children's voices.

        Learners keep nearly their own pace, on which their fluency was marked.
        """
        low, high = (0.88, 1.22) if self.recording.native else (0.93, 1.07)
        return round(self.rng("speed").uniform(low, high), 2) if self.variant else 1.0

    @property
    def talker_db(self) -> float:
        """How far below the speaker someone else is heard."""
        rng = self.rng("talker")
        return rng.uniform(8, 22) if self.variant and rng.random() < 0.15 else math.inf

    def samples(self) -> Floats:
        samples = np.array(self.recording.samples())
        if self.variant == 0:
            return samples
        samples, rng = change_speed(samples, self.speed), self.rng("channel")
        if self.talker_db < math.inf:
            samples = add_recorded(samples, "talk", self.talker_db, rng, self.surroundings)
        return degrade(samples, rng, self.surroundings)

    def chunks(self) -> list[Chunk]:
        return [chunk for cut in Segmenter().cut_all([self.samples()]) for chunk in cut.chunks]


def draw(
    recordings: Sequence[Recording], hours: float, copies: int, surroundings: Path, seed: int
) -> list[Take]:
    """Round after round of them, until the `hours` are reached or each has its `copies`.

    Half are first heard as they are, and the rest in the second round. `seed` picks the channels.
    """
    shuffled = sorted(recordings, key=lambda each: Take(each, seed).rng("order").random())
    takes, seconds = list[Take](), 3600 * hours
    for index, recording in zip(range(copies * len(shuffled)), cycle(shuffled)):
        if seconds <= 0:
            break
        copy, place = divmod(index, len(shuffled))
        variant = 0 if copy == place % min(copies, 2) else 100 * seed + copy + 1
        takes.append(Take(recording, variant, surroundings))
        seconds -= recording.seconds
    return takes
