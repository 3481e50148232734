"""How many live streams one core of this machine can hold if everyone speaks at once."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import BLOCK, RATE

if TYPE_CHECKING:
    from accentor.engine import Engine

_STREAMS = 8
_SECONDS = 3.2
_SOCKET_COST = 0.002  # CPU seconds a second of audio, for what lies outside the engine
_UTILISATION = 0.85  # queues grow steeply as a core nears full use


def measure_capacity(engine: Engine) -> int:
    """Times both passes over unbroken speech-like sound, in CPU time, so load matters little."""
    sound = _babble()
    streams = [engine.stream("a a a a a a a a", endpoint=False) for _ in range(_STREAMS)]
    began = time.process_time()
    for stream in streams:
        stream.accept(sound)
        stream.close()
    while jobs := {s: job for s in streams if not s.ended and (job := s.next_job())}:
        engine.encode(list(jobs.values()))
        for stream in jobs:
            stream.advance()
    cost = (time.process_time() - began) / (_STREAMS * _SECONDS)
    return max(int(_UTILISATION / (cost + _SOCKET_COST)), 1)


def _babble() -> Floats:
    """A buzz at 120 Hz that swells once a block, so that every block counts as speech."""
    seconds = np.arange(int(_SECONDS * RATE)) / RATE
    buzz = (120 * seconds) % 1 - 0.5
    return (0.5 * buzz * np.sin(np.pi * seconds * RATE / BLOCK) ** 2).astype(np.float32)
