"""What the serving benches share: real recordings, an engine on one core, and learners."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from accentor.audio.grid import RATE
from accentor_clients import AsyncClient, AsyncStream
from accentor_protos.events import Event, Utterance, WordEvent
from accentor_protos.results import Result
from bench import corpus
from bench.peer import Peer

ACCENTOR = str(Path(sys.executable).with_name("accentor"))
CHUNK = RATE * 80 // 1000
_AGREED = 0.2  # seconds
_CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Take:
    samples: NDArray[np.int16]
    text: str
    path: Path
    words: list[tuple[float, float]]
    """Each word's start and end, by the peer."""

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


@dataclass
class Heard:
    """What one learner's client got for one take."""

    events: list[Event] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    """From each word's end to its first verdict."""
    agreed: list[float] = field(default_factory=list)
    """Those for `agreed_words`."""
    replays: int = 0


def agreed_words(result: Result, take: Take) -> list[int]:
    """Those that end where the peer says. It often loses a slow reader."""
    pairs = zip(result.words, take.words, strict=True)
    return [word.index for word, (_, end) in pairs if word.end and abs(word.end - end) <= _AGREED]


class EngineProcess:
    def __init__(self, process: subprocess.Popen[bytes], ready: dict[str, str]) -> None:
        self.process, self.address, self.http = process, ready["bind"], ready["metrics"]
        self.capacity = int(ready["capacity"])
        parent = psutil.Process(process.pid)
        self._family = [parent, *parent.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._family)

    def megabytes(self) -> float:
        """Resident in all its processes, with shared libraries counted in each."""
        return sum(each.memory_info().rss for each in self._family) / 1e6


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--features", default="whisper")
    return parser


def load_takes(count: int) -> tuple[list[Take], float]:
    """Learners' recordings that the peer can align, and its CPU seconds for a second of them."""
    recordings = corpus.load("learners", "eval")
    peer, takes, cost = Peer(), list[Take](), 0.0
    for recording in random.Random(0).sample(recordings, len(recordings)):
        samples = corpus.pcm(recording.samples())
        began = time.process_time()
        if words := peer.align(samples, recording.text):
            cost += time.process_time() - began
            times = [(word.start, word.end) for word in words]
            takes.append(Take(samples, recording.text, recording.row.path.absolute(), times))
        if len(takes) == count:
            break
    return takes, cost / sum(take.seconds for take in takes)


@contextmanager
def one_core() -> Iterator[None]:
    """Processes started inside get the last core; afterwards this one keeps off it."""
    os.sched_setaffinity(0, _CORES[-1:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, _CORES[:-1] or _CORES)


@contextmanager
def engine_process(features: str, slots: int | None = None) -> Iterator[EngineProcess]:
    """`accentor serve` with all its processes and threads on one core."""
    command = [ACCENTOR, "serve", "--bind", "tcp://127.0.0.1:*", "--metrics", "0"]
    command += ["--features", features, *(["--streams-per-worker", str(slots)] if slots else [])]
    with tempfile.NamedTemporaryFile() as log:
        with one_core():
            process = subprocess.Popen(command, stderr=log)
        try:
            while not (ready := [x for x in _lines(log.name) if '"event": "ready"' in x]):
                if process.poll() is not None:
                    sys.exit("\n".join(_lines(log.name)))
                time.sleep(0.2)
            yield EngineProcess(process, json.loads(ready[0]))
        finally:
            process.kill()
            process.wait()


async def speak(client: AsyncClient, take: Take, paced: bool = True) -> Heard:
    """Each chunk is sent when a microphone would have it; `finish` follows the last."""
    heard, judged = Heard(), dict[int, float]()

    async def microphone(stream: AsyncStream) -> None:
        step = CHUNK if paced else len(take.samples)
        for first in range(0, len(take.samples), step):
            if paced:
                await asyncio.sleep(began + (first + step) / RATE - time.monotonic())
            await stream.feed(take.samples[first : first + step])
        stream.finish()

    began = time.monotonic()  # a learner does not wait for `started`
    async with await client.stream(take.text, endpoint=False) as stream:
        speaking = asyncio.create_task(microphone(stream))
        async for event in stream:
            heard.events.append(event)
            verdicts = [event.word.index] if isinstance(event, WordEvent) else []
            for index in range(len(take.words)) if isinstance(event, Utterance) else verdicts:
                if index not in judged and index < len(take.words):
                    judged[index] = time.monotonic() - began - take.words[index][1]
            if isinstance(event, Utterance) and take.words:
                heard.agreed = [judged[index] for index in agreed_words(event.result, take)]
        await speaking
    heard.latencies, heard.replays = list(judged.values()), stream.replays
    return heard


def _lines(path: str) -> list[str]:
    return Path(path).read_text().split("\n")[:-1]
