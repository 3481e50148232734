"""CPU for a second of audio on one core, against pocketsphinx on the same recordings."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from accentor import Engine
from accentor.audio.grid import RATE
from bench import corpus
from bench.peer import Peer

_CHUNK = RATE // 50


def measure(folder: str, stride: int, features: str | None, scratch: Path) -> None:
    engine, peer = Engine.load(features=features), Peer()  # new, so that no word is cached yet
    streaming = Engine.load(features=features)
    engine.warm_up()
    spent, seconds = {"pocketsphinx": 0.0, "a file": 0.0, "a live stream": 0.0}, 0.0

    def timed(name: str, work: Callable[..., object], *arguments: object) -> None:
        began = time.process_time()
        work(*arguments)
        spent[name] += time.process_time() - began

    def stream(samples: np.ndarray, text: str) -> None:
        live = streaming.stream(text, endpoint=False)
        for first in range(0, len(samples), _CHUNK):
            live.feed(samples[first : first + _CHUNK])
        live.finish()

    for recording in corpus.load(folder, "eval")[::stride]:
        samples, text = corpus.pcm(recording.samples()), recording.text
        began = time.process_time()
        if peer.align(samples, text) is None:
            continue
        spent["pocketsphinx"] += time.process_time() - began
        corpus.write_wav(samples, scratch)
        timed("a file", engine.score, scratch, text)
        timed("a live stream", stream, samples, text)
        seconds += len(samples) / RATE
    for name, cpu in spent.items():
        ratio = cpu / spent["pocketsphinx"]
        print(
            f"{folder}, {seconds:.0f} s: {name}: {cpu / seconds:.4f} CPU s a second, {ratio:.2f} ×"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features")
    chosen = parser.parse_args().features
    with tempfile.TemporaryDirectory() as temporary:
        for name, every in (("learners", 8), ("native", 4)):
            measure(name, every, chosen, Path(temporary, "take.wav"))
