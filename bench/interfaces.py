"""Seconds from asking to the whole answer, through each interface, for texts not met before.

Commands include their start. Servers and engines are warm, and audio is sent at full speed.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import aiohttp
import numpy as np

from accentor import Engine
from accentor.audio.grid import RATE
from accentor.coaching.coach import Coach
from accentor.training.corpus import Recording
from accentor_clients import Client
from accentor_protos.coaching import SayRequest
from bench import corpus
from bench.classroom import ACCENTOR, CHUNK
from bench.free_speech import plain
from bench.gateway import by_websocket, serving
from bench.peer import Peer

_SIZES = ("a word", "a sentence", "a passage")
_SHORT_ONLY = ("16 choices", "free speech", "the voice")


class Job(NamedTuple):
    path: Path
    text: str
    pieces: list[tuple[np.ndarray, str]]
    """The recordings that it joins, as int16."""


Work = Callable[[Job], object]


def join(recordings: Sequence[Recording], path: Path) -> Job:
    pieces = [(corpus.pcm(each.samples()), each.text) for each in recordings]
    corpus.write_wav(np.concatenate([samples for samples, _ in pieces]), path)
    Path(f"{path}.txt").write_text(text := ". ".join(each.text for each in recordings))
    return Job(path, text, pieces)


def chunks(job: Job) -> Iterator[np.ndarray]:
    return (own[at : at + CHUNK] for own, _ in job.pieces for at in range(0, len(own), CHUNK))


def interfaces(
    client: Client, for_posts: str, for_sockets: str, others: list[str]
) -> dict[str, Work]:
    peer, coach, (files, live, choosing, free) = Peer(), Coach(), (Engine.load() for _ in range(4))
    files.warm_up()
    free.load_recogniser()
    coach.voice("en-us").load()

    def stream(job: Job) -> None:
        opened = live.stream(job.text, endpoint=False)
        for chunk in chunks(job):
            opened.feed(chunk)
        opened.finish()

    async def post(job: Job) -> None:
        async with aiohttp.ClientSession(for_posts, raise_for_status=True) as http:
            form = {"text": job.text, "audio": job.path.open("rb")}
            await (await http.post("/v1/score", data=form)).read()

    async def socket(job: Job) -> None:
        async def send(feed: Callable) -> None:
            for chunk in (*chunks(job), None):
                await feed(chunk)

        async with (
            aiohttp.ClientSession(for_sockets) as http,
            by_websocket(http, job.text) as (feed, words),
        ):
            sending = asyncio.create_task(send(feed))
            assert [at async for at in words]
            await sending

    def command(*arguments: object) -> None:
        subprocess.run([ACCENTOR, *map(str, arguments)], check=True, capture_output=True)

    def listed(name: str, job: Job, suffix: str) -> None:
        manifest, out = job.path.with_suffix(".jsonl"), job.path.with_name(f"out{suffix}")
        manifest.write_text(json.dumps({"audio": job.path.name, "text": job.text}))
        command(name, manifest, "--out", out)
        out.unlink()

    return {
        "pocketsphinx": lambda job: [
            peer.align(own, " ".join(plain(text))) for own, text in job.pieces
        ],
        "`Engine.score`": lambda job: files.score(job.path, job.text),
        "`Engine.stream`": stream,
        "16 choices": lambda job: choosing.score(job.path, choices=[job.text, *others]),
        "ZeroMQ": lambda job: client.score(np.concatenate([*chunks(job)]), job.text),
        "HTTP": lambda job: asyncio.run(post(job)),
        "WebSocket, as the page": lambda job: asyncio.run(socket(job)),
        "`score`": lambda job: command("score", job.path, "--text-file", f"{job.path}.txt"),
        "`batch`": lambda job: listed("batch", job, ".jsonl"),
        "`report`": lambda job: listed("report", job, ".html"),
        "free speech": lambda job: free.score(job.path),
        "the voice": lambda job: coach.say(SayRequest(text=job.text)).wav(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of the passage")
    parser.add_argument("--only", nargs="+", help="the start of each interface's name")
    given = parser.parse_args()
    words = [each for each in corpus.load("words", "eval") if " " not in each.text][::40]
    sentences, readers = corpus.load("everyday", "eval")[::30], corpus.load("native", "eval")
    ends = np.cumsum([len(each.samples()) / RATE for each in readers])
    groups = (
        [[each] for each in words[:3]],
        [[each] for each in sentences[:3]],
        [readers[: np.searchsorted(ends, 60 * given.minutes) + 1]],
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        serving() as (_, ready),  # one each, or the later would find the texts' words cached
        serving() as (_, posts),
        serving() as (_, sockets),
        Client(ready["bind"]) as client,
    ):
        paths = (Path(folder, f"{number}.wav") for number in range(99))
        jobs = [[join(each, next(paths)) for each in group] for group in groups]
        print(f"| Seconds | {' | '.join(_SIZES)} |\n|---|---|---|---|")
        others = [each.text for each in corpus.load("everyday", "dev")[:15]]
        for name, work in interfaces(client, posts["http"], sockets["http"], others).items():
            if not given.only or name.strip("`").startswith(tuple(given.only)):
                own = [[] if name in _SHORT_ONLY and e is jobs[-1] else e for e in jobs]
                print(f"| {name} | {' | '.join(timed(work, each) for each in own)} |", flush=True)


def timed(work: Work, jobs: Sequence[Job]) -> str:
    """The median."""
    seconds = []
    for job in jobs:
        began = time.perf_counter()
        work(job)
        seconds.append(time.perf_counter() - began)
    return f"{np.median(seconds):.3g}" if jobs else ""


if __name__ == "__main__":
    main()
