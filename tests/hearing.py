"""Shared by the tests that listen to examples/think.wav."""

import numpy as np

from accentor.audio.grid import RATE

TEXT = "I think the weather will be very nice today"
SAID = TEXT.replace("think", "sink")


def play(stream, samples, chunk=RATE):
    chunks = (samples[at : at + chunk] for at in range(0, len(samples), chunk))
    return [event for each in chunks for event in stream.feed(each)] + stream.finish()


def assess(engine, samples, text=None, **options):
    return play(engine.stream(text, **{"live": False, "endpoint": False, **options}), samples)[
        -1
    ].result


def hush(seconds):
    return np.random.default_rng(1).normal(0, 3e-4, round(seconds * RATE)).astype(np.float32)


def statuses(result):
    return "".join(
        {"ok": ".", "mispronounced": "x", "omitted": "-"}[w.status] for w in result.words
    )


def scores_of(result):
    return [word.score for word in result.words]
