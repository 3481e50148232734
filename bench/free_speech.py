"""Free speech: agreement with the experts, word errors, invented words and latency.

Transcripts are kept in --cache by their audio, so another pack's run needs no recognition.
"""

import argparse
import hashlib
import re
import time
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import platformdirs

from accentor import Engine
from accentor.arrays import Floats
from accentor.audio.grid import BLOCK, RATE
from accentor.recognition import RecognisedWord, Recogniser
from accentor.training.corpus import Recording
from accentor_protos.events import Utterance, WordEvent
from accentor_protos.results import Result, Word
from bench import corpus
from bench.non_speech import non_speech
from bench.runs import share

PARTS = ["scores", "natives", "non-speech", "latency"]
_WRONG = 6  # the experts' mark for a mispronounced word, at most
_LATENCY_TAKES = 20


class Remembered:
    """A recogniser that is asked about each phrase only once."""

    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self._folder = given.cache / Path(given.recogniser or "default").name
        self._folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def recognise(self) -> Recogniser:
        return Engine.load(self._given.pack, recogniser=self._given.recogniser).load_recogniser()

    def __call__(self, samples: Floats) -> list[RecognisedWord]:
        path = self._folder / f"{hashlib.sha256(samples.tobytes()).hexdigest()[:24]}.json"
        if not path.exists():
            path.write_bytes(msgspec.json.encode(self.recognise(samples)))
        return msgspec.json.decode(path.read_bytes(), type=list[RecognisedWord])


def assess(engine: Engine, samples: Floats, **reference: Any) -> Result:
    stream = engine.stream(**reference, live=False, endpoint=False)
    last = (stream.feed(samples) + stream.finish())[-1]
    assert isinstance(last, Utterance)
    return last.result


def plain(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def edit_distance(one: Sequence[object], other: Sequence[object]) -> int:
    row = list(range(len(other) + 1))
    for place, word in enumerate(one, 1):
        above, row = row, [place]
        for k, each in enumerate(other):
            row.append(min(above[k] + (word != each), above[k + 1] + 1, row[k] + 1))
    return row[-1]


def print_word_error_rate(recordings: Sequence[Recording], results: Sequence[Result]) -> None:
    texts = [plain(each.text) for each in recordings]
    errors = sum(map(edit_distance, texts, (plain(each.text or "") for each in results)))
    words = sum(map(len, texts))
    print(f"word error rate: {100 * errors / words:.1f}% of {words}")
    share("words doubted", [word.doubted for each in results for word in each.words])


def roc(scores: Sequence[float], wrong: Sequence[bool]) -> tuple[Floats, Floats]:
    """The shares of right and of wrong words that each threshold flags."""
    values, truth = np.array(scores), np.array(wrong)
    flagged = values >= np.array([np.inf, *np.unique(values)[::-1]])[:, None]
    return flagged[:, ~truth].mean(axis=1), flagged[:, truth].mean(axis=1)


def in_place_of(word: Word, heard: Result) -> Word | None:
    """The recognised word that shares most of this one's time."""
    overlaps = [
        min(each.end or 0, word.end or 0) - max(each.start or 0, word.start or 0)
        for each in heard.words
    ]
    return heard.words[int(np.argmax(overlaps))] if max(overlaps, default=0) > 0 else None


def scores(engine: Engine, recordings: Sequence[Recording], plot: Path | None) -> None:
    free, given = [], []
    for each in recordings:
        samples = each.samples()
        free.append(assess(engine, samples))
        given.append(assess(engine, samples, words=[(w.text, None) for w in each.marked_words]))
    marks = [each.marks.total if each.marks else 0 for each in recordings]
    for name, results in {"recognised": free, "given": given}.items():
        totals = [each.scores.total if each.scores else 0 for each in results]
        pearson, bias = np.corrcoef(totals, marks)[0, 1], np.mean(totals) - 10 * np.mean(marks)
        print(
            f"{name} text: total's Pearson {pearson:.3f} of {len(marks)}, mean off by {bias:+.1f}"
        )
    share("utterances with no words", [not each.words for each in free])
    print_word_error_rate(recordings, free)

    wrong, misheard, flagged = [], [], []
    curves: dict[str, list[float]] = {
        "given text, p_error": [],
        "recognised text, p_error": [],
        "recognised text, score": [],
    }
    for recording, heard, read in zip(recordings, free, given, strict=True):
        for marked, word in zip(recording.marked_words, read.words, strict=True):
            same = in_place_of(word, heard)
            wrong.append(marked.accuracy <= _WRONG)
            flagged.append((word.status != "ok", bool(same and same.status != "ok")))
            values = [1.0 if word.status == "omitted" else word.p_error]
            values += [same.p_error, -same.score] if same else [0.0, -100.0]
            for curve, value in zip(curves.values(), values, strict=True):
                curve.append(value)
        names = [word.text.lower() for word in heard.words]
        blocks = SequenceMatcher(None, names, plain(recording.text)).get_matching_blocks()
        right = {block.a + k for block in blocks for k in range(block.size)}
        misheard += [word for word in heard.words if word.index not in right]
    share("misrecognised words that are doubted", [word.doubted for word in misheard])
    share("misrecognised words that are flagged", [word.status != "ok" for word in misheard])
    print(f"{sum(wrong)} of {len(wrong)} words are wrong to the experts")
    for name, flags in zip(("given", "recognised"), np.array(flagged).T, strict=True):
        share(f"{name} text: wrong words flagged", flags[wrong].tolist())
        share(f"{name} text: right words flagged", flags[~np.array(wrong)].tolist())
    lines = {}
    for name, values in curves.items():
        alarms, caught = roc(values, wrong)
        label = f"{name}: AUC {np.trapezoid(caught, alarms):.3f}"
        lines[label] = alarms, caught
        print(label)
    if plot:
        draw(lines, plot)


def draw(lines: dict[str, tuple[Floats, Floats]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((4.6, 3.8), layout="constrained")
    axes = figure.subplots()
    for (label, line), style in zip(lines.items(), ("-", "--", ":"), strict=True):
        axes.plot(*line, style, label=label)
    axes.set(xlabel="Right words flagged", ylabel="Wrong words flagged", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=100)


def natives(engine: Engine, recordings: Sequence[Recording]) -> None:
    results = [assess(engine, each.samples()) for each in recordings]
    print_word_error_rate(recordings, results)
    share("natives' words flagged", [w.status != "ok" for each in results for w in each.words])


def invented(engine: Engine) -> None:
    for name, clips in non_speech().items():
        results = [assess(engine, clip) for clip in clips]
        texts = [each.text for each in results if each.words]
        print(f"{name}: words in {len(texts)} of {len(clips)} clips", *texts)


def latency(pack: str, recognise: Recogniser, recordings: Sequence[Recording]) -> None:
    """In CPU time, which is the wait on a free core."""
    own: list[float] = []

    def timed(samples: Floats) -> list[RecognisedWord]:
        began = time.process_time()
        words = recognise(samples)
        own.append(time.process_time() - began)
        return words

    engine = Engine.load(pack, recogniser=timed)
    engine.warm_up()
    phrases = []  # the recogniser's time, the whole step's, and the audio since the last word
    for each in recordings:
        stream, samples = engine.stream(endpoint=False), np.pad(each.samples(), (0, RATE))
        for first in range(0, len(samples), BLOCK):
            began = time.process_time()
            events = stream.feed(samples[first : first + BLOCK])
            spent = time.process_time() - began
            if words := [event for event in events if isinstance(event, WordEvent)]:
                phrases.append((own[-1], spent, words[-1].at - (words[-1].word.end or 0)))
    recognition, step, pause = np.array(phrases).T
    print(
        f"{len(phrases)} phrases, medians: the recogniser {np.median(recognition):.2f} s; from the "
        f"close to the verdicts {np.median(step):.2f} s, {np.median(step / recognition):.2f} times "
        f"that; from the last word to the close {np.median(pause):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--pack", default="en-us")
    parser.add_argument("--recogniser")
    parser.add_argument("--split", choices=["eval", "dev"], default="eval")
    parser.add_argument("--stride", type=int, default=1, help="take one recording in this many")
    parser.add_argument("--plot", type=Path, help="where to draw the ROC")
    cache = platformdirs.user_cache_path("accentor") / "transcripts"
    parser.add_argument("--cache", type=Path, default=cache)
    given = parser.parse_args()
    recogniser = Remembered(given)
    engine = Engine.load(given.pack, recogniser=recogniser)
    learners = corpus.load("learners", given.split)[:: given.stride]
    if "scores" in given.only:
        scores(engine, learners, given.plot)
    if "natives" in given.only:
        natives(engine, corpus.load("native", given.split)[:: 3 * given.stride])
    if "non-speech" in given.only:
        invented(engine)
    if "latency" in given.only:
        step = max(len(learners) // _LATENCY_TAKES, 1)
        latency(given.pack, recogniser.recognise, learners[::step])


if __name__ == "__main__":
    main()
