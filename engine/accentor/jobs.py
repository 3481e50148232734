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
            continue
        if job.span.opens:
            job.memory.context = front_end.new_context()
        blocks.append((job, job.span, job.memory))
    if not blocks:
        return
    samples = np.array([span.samples for _, span, _ in blocks])
    states = front_end.encode_blocks(samples, [memory.context for _, _, memory in blocks])
    earlier = np.array([memory.states for _, _, memory in blocks])
    outputs = live(np.concatenate([earlier, states], axis=1))
    for (job, span, memory), adapted in zip(blocks, outputs, strict=True):
        job.output = adapted.frames(slice(LIVE_CONTEXT, LIVE_CONTEXT + span.keep.stop))
        memory.states = adapted.states[-LIVE_CONTEXT:].copy()
