"""From a word's end, by pocketsphinx, to its first verdict at a ZeroMQ client.

Recordings are sent at the pace of speech, with room noise after them and no `finish`.
"""

import argparse
import asyncio
import time
from typing import NamedTuple

import numpy as np

from accentor.audio.grid import RATE
from accentor_clients import AsyncClient, AsyncStream
from accentor_protos.events import Utterance, WordEvent
from bench.classroom import Take, agreed_words, engine_process, load_takes

_CHUNK = RATE // 50
_NOISE_SECONDS = 6
_SPEAKERS = 6  # at once, to save time


class Latencies(NamedTuple):
    """In seconds; infinite for what never came."""

    words: list[float]
    agreed: list[float]
    """Of the words whose end the result puts where pocketsphinx does."""
    result: float


def with_room_noise(samples: np.ndarray) -> np.ndarray:
    """Noise with the spectrum of the recording's quietest quarter of a second."""
    pieces = samples[: len(samples) // 4000 * 4000].reshape(-1, 4000).astype(float)
    quietest = pieces[pieces.var(axis=1).argmin()]
    white = np.random.default_rng(0).standard_normal(_NOISE_SECONDS * RATE)
    spectrum = np.fft.rfft(white) * np.fft.rfft(quietest - quietest.mean(), len(white))
    return np.concatenate([samples, np.fft.irfft(spectrum) / np.sqrt(4000)]).astype(np.int16)


async def speak(client: AsyncClient, take: Take) -> Latencies:
    samples, latencies = with_room_noise(take.samples), [np.inf] * len(take.words)
    result_latency, agreed = np.inf, []

    async def microphone(stream: AsyncStream) -> None:
        for first in range(0, len(samples), _CHUNK):
            await asyncio.sleep(began + (first + _CHUNK) / RATE - time.monotonic())
            if stream.ended:
                return
            await stream.feed(samples[first : first + _CHUNK])
        stream.cancel()

    began = time.monotonic()
    async with await client.stream(take.text) as stream:
        speaking = asyncio.create_task(microphone(stream))
        async for event in stream:
            now = time.monotonic() - began
            if isinstance(event, WordEvent):
                index = event.word.index
                latencies[index] = min(latencies[index], now - take.words[index][1])
            elif isinstance(event, Utterance):
                result_latency = now - take.words[-1][1]
                agreed = [latencies[index] for index in agreed_words(event.result, take)]
        await speaking
    return Latencies(latencies, agreed, result_latency)


async def measure(address: str, takes: list[Take]) -> list[Latencies]:
    async def speaker(own: list[Take]) -> list[Latencies]:
        async with AsyncClient(address) as client:
            return [await speak(client, take) for take in own]

    done = await asyncio.gather(*(speaker(takes[k::_SPEAKERS]) for k in range(_SPEAKERS)))
    return [each for own in done for each in own]


def report(features: str, measured: list[Latencies]) -> None:
    for name, values in {
        "words": [latency for each in measured for latency in each.words],
        "words with agreed ends": [latency for each in measured for latency in each.agreed],
        "results": [each.result for each in measured],
    }.items():
        median, p95 = 1000 * np.quantile(values, [0.5, 0.95], method="higher")
        print(
            f"{features:<10}{len(values)} {name}: median {median:.0f} ms, p95 {p95:.0f} ms, "
            f"never {np.isinf(values).sum()}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", default=["whisper", "mfcc", "mmfcc", "auditory"])
    parser.add_argument("--takes", type=int, default=90)
    given = parser.parse_args()
    chosen, _ = load_takes(given.takes)
    for features in given.features:
        with engine_process(features) as engine:
            report(features, asyncio.run(measure(engine.address, chosen)))
