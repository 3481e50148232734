"""Whether someone else is audible. The encoder learns to pass over them, but its states show it."""

from accentor.acoustic.frames import Look
from accentor.arrays import Floats
from accentor.audio.grid import BLOCK_FRAMES

TALKER = "talker.npy"
"""(dimension + 1,): weights on a stream's mean state, then a constant. A talker gives over 0."""


class MeanState:
    def __init__(self) -> None:
        self._sum: Floats | float = 0.0
        self._frames = 0

    def hear(self, look: Look) -> None:
        self._sum = self._sum + look.frames.states[:BLOCK_FRAMES].sum(axis=0).astype(float)
        self._frames += BLOCK_FRAMES

    def value(self) -> Floats | float:
        return self._sum / max(self._frames, 1)

    def shows_talker(self, weights: Floats | None) -> bool:
        if weights is None or not self._frames:
            return False
        return bool(self.value() @ weights[:-1] + weights[-1] > 0)
