"""What holds however the audio arrives."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soxr

from accentor import AccentorError, Engine
from accentor.audio.grid import RATE
from tests.hearing import SAID, TEXT, assess, hush, play, statuses

EXAMPLE = Path(__file__).parents[1] / "examples" / "think.wav"


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_any_chunking_gives_the_same_events(engine, example, rate):
    samples = np.concatenate([example, hush(2), example])
    samples = (soxr.resample(samples, RATE, rate) * 32767).astype(np.int16)
    runs = [
        play(engine.stream(TEXT, rate=rate), samples, chunk)
        for chunk in (333, 16_000, len(samples))
    ]
    if rate == RATE:
        runs.append(play(engine.stream(TEXT), samples, 1))
    assert all(run == runs[0] for run in runs)
    assert {event.type for event in runs[0]} == {"started", "phone", "word", "utterance"}


@pytest.mark.parametrize("features", ["whisper", "mfcc", "mfcc-ldm"])
def test_a_file_gives_the_result_of_a_stream(features):
    engine = Engine.load(features=features)
    *events, last = engine.events(EXAMPLE, SAID.replace("nice", "rough"))
    assert engine.score(EXAMPLE, SAID.replace("nice", "rough")) == last.result
    latest = {event.word.index: event for event in events if event.type == "word"}
    assert [latest[index].word for index in range(9)] == last.result.words
    assert all(event.final for event in latest.values())


@pytest.mark.parametrize("features", ["whisper", "mfcc", "mfcc-ldm"])
def test_another_word_is_the_likeliest_error(features, request):
    if features == "mfcc-ldm":
        request.applymarker(pytest.mark.xfail(strict=True, reason="it doubts sink more"))
    words = Engine.load(features=features).score(EXAMPLE, SAID.replace("nice", "rough")).words
    assert max(words, key=lambda word: word.p_error).text == "rough"


def test_the_example_is_caught_at_its_first_verdict_and_no_status_changes(engine, example):
    events = play(engine.stream(TEXT), example)
    first = {event.word.index: event.word for event in reversed(events) if event.type == "word"}
    assert statuses(events[-1].result) == ".x......."
    for word in events[-1].result.words:
        assert (first[word.index].status, first[word.index].p_error) == (word.status, word.p_error)


def test_phones_list_their_alternatives_and_letters_when_asked(engine, example):
    think = assess(engine, example, TEXT, alternatives=3, letters=True).words[1]
    assert [phone.letters for phone in think.phones] == [(0, 2), (2, 3), (3, 4), (4, 5)]
    assert think.phones[0].alternatives[0].phone == think.phones[0].heard == "s"
    for shares in ([each.p for each in phone.alternatives] for phone in think.phones):
        assert len(shares) == 3 and shares == sorted(shares, reverse=True) and sum(shares) <= 1.001


def test_words_are_announced_while_the_speech_goes_on(engine, example):
    events = play(engine.stream(TEXT), example)
    assert [event.at for event in events] == sorted(event.at for event in events)
    for word in events[-1].result.words:
        own = [event for event in events if event.type == "word" and event.word.index == word.index]
        assert [event.revision for event in own] == list(range(len(own)))
        assert not own[0].final
        assert 0 < own[0].at - word.end < 0.6


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize("noise", [1, 30])
def test_a_stream_ends_by_itself_in_room_noise(engine, example, live, noise):
    samples = np.pad(example, (0, 5 * RATE))
    samples += noise * hush(len(samples) / RATE)
    stream = engine.stream(TEXT, live=live)
    last = stream.feed(samples)[-1]
    assert last.type == "utterance"
    assert 0.9 < last.at - last.result.words[-1].end < 1.4
    assert stream.feed(example) == stream.finish() == stream.cancel() == []
    assert engine.stream(TEXT, live=live, endpoint=False).feed(samples)[-1].type == "word"


def test_streams_in_a_batch_give_their_own_events(engine, example):
    takes = [example, example[::-1] * 0.01, np.concatenate([hush(0.5), example])]
    streams, events = [engine.stream(TEXT) for _ in takes], [[] for _ in takes]
    for stream, samples in zip(streams, takes, strict=True):
        stream.accept(samples)
        stream.close()
    while ready := [(s, own) for s, own in zip(streams, events, strict=True) if s.ready]:
        engine.prepare([stream for stream, _ in ready])
        for stream, own in ready:
            own += stream.step()
    assert events == [play(engine.stream(TEXT), samples)[1:] for samples in takes]


def test_speech_with_no_pause_is_cut_without_harm(engine, example):
    words = assess(engine, example, SAID).words
    sentence = example[round(words[0].start * RATE) : round(words[-1].end * RATE)]
    events = play(engine.stream(" ".join([SAID] * 10)), np.tile(sentence, 10))
    assert statuses(events[-1].result).count(".") >= 89
    assert not events[-1].result.insertions
    assert any(event.type == "word" and event.final and event.at < 13 for event in events)
    live = {e.word.index for e in events if e.type == "word" and not e.final and e.word.heard}
    assert live >= set(range(89))


def test_a_long_passage_holds_little_more_than_its_verdicts(engine, example):
    stream, sentence = engine.stream(". ".join([SAID] * 24)), np.concatenate([example, hush(0.3)])
    tracemalloc.start()
    held = []
    for _ in range(24):
        stream.feed(sentence)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # A sentence's frames are more than a megabyte.
    assert (min(held[-4:]) - min(held[4:8])) / 16 < 150_000
    assert statuses(stream.finish()[-1].result) == "." * 9 * 24


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.array([0, np.nan]), "NaN"),
        (np.array([np.inf]), "infinite"),
        (np.zeros((4, 2)), "1-channel"),
        (np.zeros(4, np.int32), "int32"),
    ],
)
def test_bad_samples_are_refused_and_lose_nothing(engine, example, samples, cause):
    stream = engine.stream(TEXT)
    events = stream.feed(example[:20_000])
    with pytest.raises(AccentorError, match=cause):
        stream.feed(samples)
    assert events + play(stream, example[20_000:]) == play(engine.stream(TEXT), example)


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"text": TEXT, "rate": 1}, "bad_audio", "1 Hz"),
        ({"text": TEXT, "channels": 0}, "bad_audio", "0 channels"),
        ({"text": TEXT, "strictness": "harsh"}, "bad_option", "lenient, normal, strict"),
        ({"text": "你好"}, "bad_text", "你"),
        ({"text": "word " * 20_000}, "too_long", "10,000"),
        ({"text": TEXT, "choices": [TEXT]}, "bad_text", "only one of"),
    ],
)
def test_a_bad_start_names_its_cause(engine, options, code, cause):
    with pytest.raises(AccentorError, match=cause) as raised:
        engine.stream(**options)
    assert raised.value.code == code


@pytest.mark.parametrize("seed", range(12))
def test_any_cut_up_audio_against_any_text_gives_a_whole_result(engine, example, seed):
    rng = np.random.default_rng(seed)
    pieces = [example[at : at + rng.integers(200, 20_000)] for at in rng.integers(0, 50_000, 6)]
    samples = np.concatenate(
        [each for piece in pieces for each in (piece, hush(rng.random() ** 3))]
    )
    text = " ".join(rng.choice([*SAID.split(), "a", "214", "$5.50", "USA"], rng.integers(1, 12)))
    events = play(engine.stream(text, endpoint=False), samples)
    result = events[-1].result
    assert result == assess(engine, samples, text)
    assert [word.text for word in result.words] == text.split()
    for word in result.words:
        assert 0 <= word.p_error <= 1
        assert 0 <= word.score <= 100
        assert word.status == "omitted" or 0 <= word.start <= word.end <= result.duration
