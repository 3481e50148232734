"""A 20-minute passage against a 2-minute one and its own sentences: CPU, memory and errors."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from accentor import Engine
from accentor.audio.grid import FRAME_SECONDS, RATE
from accentor.audio.segmenter import Segmenter
from accentor.training.corpus import Recording
from accentor_protos.events import Utterance
from bench import corpus
from bench.runs import share

_NEAR = 0.5  # seconds from a cut between phrases


def reading(minutes: int) -> tuple[list[Recording], float]:
    """Its sentences, and their seconds."""
    recordings, seconds = [], 0.0
    everything = corpus.load("native", "eval")
    for recording in everything[::10] if minutes < 3 else everything:
        if seconds < 60 * minutes:
            recordings.append(recording)
            seconds += len(recording.samples()) / RATE
    return recordings, seconds


def read_apart(minutes: int) -> float:
    """CPU a second, with a stream for each sentence."""
    (recordings, seconds), engine, cpu = reading(minutes), Engine.load(), 0.0
    engine.warm_up()
    for recording in recordings:
        samples, began = recording.samples(), time.process_time()
        stream = engine.stream(recording.text, endpoint=False)
        stream.feed(samples)
        stream.finish()
        cpu += time.process_time() - began
    return cpu / seconds


def read_for(minutes: int) -> tuple[float, float, list[tuple[bool, bool]]]:
    """CPU a second, peak megabytes, and for each word: is it near a cut, and is it flagged?"""
    recordings, seconds = reading(minutes)
    engine = Engine.load()
    engine.warm_up()
    began = time.process_time()
    stream = engine.stream(". ".join(each.text for each in recordings), endpoint=False)
    cpu = time.process_time() - began
    for samples in (each.samples() for each in recordings):
        began = time.process_time()
        stream.feed(samples)
        cpu += time.process_time() - began
    last = stream.finish()[-1]
    assert isinstance(last, Utterance)
    chunks = (c for e in Segmenter().cut_all(r.samples() for r in recordings) for c in e.chunks)
    cuts = [chunk.first_frame * FRAME_SECONDS for chunk in chunks if chunk.opens]
    words = [
        (any((w.start or 0) - _NEAR < cut < (w.end or 0) + _NEAR for cut in cuts), w.status != "ok")
        for w in last.result.words
    ]
    return cpu / seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, words


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        short, long = pool.map(read_for, (2, 20))
        apart = pool.submit(read_apart, 20).result()
    print(f"CPU s a second: {short[0]:.4f} and {long[0]:.4f}, {long[0] / short[0]:.2f} ×")
    print(f"a sentence at a time: {apart:.4f}, and the passage {long[0] / apart:.2f} × that")
    print(f"peak memory: {short[1]:.0f} and {long[1]:.0f} MB, {long[1] / short[1]:.2f} ×")
    share("words flagged near a restart", [flagged for near, flagged in long[2] if near])
    share("words flagged elsewhere", [flagged for near, flagged in long[2] if not near])
