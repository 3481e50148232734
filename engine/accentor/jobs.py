"""Units of encoding, which an engine can take from many streams at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import HISTORY, RATE
from accentor.audio.phrases import Span
from accentor.features.adapter import LIVE_CONTEXT, Adapted, Adapter
from accentor.features.front_end import FrontEnd


@dataclass
class LiveMemory:
    """What encoding one stream's next block needs of its earlier ones."""

    states: Floats
    """(LIVE_CONTEXT, dimension)."""
    context: Any = None


@dataclass
class Job:
    at: float
    span: Span | None = None
    """None if there is nothing to encode: time has passed, or the stream `ends`."""
    memory: LiveMemory | None = None
    ends: bool = False
    states: Floats | None = None
    """A live block's, after the `LIVE_CONTEXT` before it."""
    output: Adapted | None = None

    @property
    def live(self) -> bool:
        return self.memory is not None

    @property
    def seconds(self) -> float:
        return (len(self.span.samples) - HISTORY) / RATE if self.span else 0.0


def encode_jobs(jobs: Sequence[Job], front_end: FrontEnd, live: Adapter, phrase: Adapter) -> None:
    """At most one job a stream. If this fails, the jobs may be tried again one by one."""
    blocks: list[tuple[Job, Span, LiveMemory]] = []
    for job in jobs:
        if job.span is None or job.output is not None:
            continue
        if job.memory is None:
            (adapted,) = phrase(front_end.encode_phrase(job.span.samples)[None])
            job.output = adapted.frames(job.span.keep)
        else:
            blocks.append((job, job.span, job.memory))
    # The front end moves its contexts on, so it must see each block only once.
    if fresh := [block for block in blocks if block[0].states is None]:
        for _, span, memory in fresh:
            memory.context = front_end.new_context() if span.opens else memory.context
        samples = np.array([span.samples for _, span, _ in fresh])
        encoded = front_end.encode_blocks(samples, [memory.context for _, _, memory in fresh])
        for (job, _, memory), states in zip(fresh, encoded, strict=True):
            job.states = np.concatenate([memory.states, states])
            memory.states = job.states[-LIVE_CONTEXT:]
    outputs = live(np.array([job.states for job, _, _ in blocks])) if blocks else []
    for (job, span, _), adapted in zip(blocks, outputs, strict=True):
        job.output = adapted.frames(slice(LIVE_CONTEXT, LIVE_CONTEXT + span.keep.stop))
