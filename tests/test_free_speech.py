"""Free speech and choices. Most tests put words in the recogniser's mouth."""

import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from accentor import AccentorError, Engine
from accentor.audio.grid import BLOCK, RATE
from accentor.audio.segmenter import MAX_BLOCKS
from accentor.batch import run_batch
from accentor.batch.rows import Scorer
from accentor.recognition import RecognisedWord, is_installed
from accentor.recognition.loading import RecogniserLoader
from accentor_clients.terminal import play as play_in_terminal
from accentor_clients.tutoring import Course
from bench.non_speech import non_speech
from tests.hearing import SAID, assess, hush, play, statuses
from tests.parrot import Parrot

EXAMPLE = Path(__file__).parents[1] / "examples" / "think.wav"
needs_whisper = pytest.mark.skipif(not is_installed(), reason="needs the recognition extra")


@pytest.fixture(scope="module")
def hearing():
    parrot = Parrot()
    engine = Engine.load(recogniser=parrot)

    def hears(*texts):
        parrot.texts = texts
        return engine

    return hears


@pytest.fixture(scope="module")
def whisper():
    return Engine.load(recogniser="whisper-tiny")


def test_recognised_words_get_the_verdicts_of_the_same_text(hearing, engine, example, monkeypatch):
    text = SAID.replace("nice", "rice") + "."
    free, scripted = assess(hearing(text), example), assess(engine, example, text)
    assert (free.text, statuses(free)) == (text, ".......x.")
    assert [word.span for word in free.words] == [word.span for word in scripted.words]
    assert [word.phones for word in free.words] == [word.phones for word in scripted.words]
    assert free.expected_errors == scripted.expected_errors
    # Only `accuracy` and `total` owe anything to the sound alone, and a pack may do without that.
    own = {name: getattr(free.scores, name) for name in ("accuracy", "total")}
    assert free.scores == replace(scripted.scores, **own)
    monkeypatch.setattr("accentor.pack.IMPRESSION", "absent.npy")
    assert assess(Engine.load(recogniser=Parrot(text)), example).scores == scripted.scores


def test_the_sound_alone_has_a_say_in_the_total(hearing, example):
    engine = hearing(SAID)
    words = assess(engine, example, SAID).words
    pieces = np.split(example, [round(word.start * RATE) for word in words[1:]])
    halting = np.concatenate([each for piece in pieces for each in (piece, hush(0.25))])
    events = play(engine.stream(), halting)
    assert events[-2].scores == events[-1].result.scores
    assert events[-1].result.scores != assess(engine, halting, SAID).scores
    assert events[-1].result.scores.total < assess(engine, example).scores.total


def test_a_doubted_word_is_never_an_error(hearing, example):
    result = assess(hearing(SAID.replace("nice", "~rice")), example, strictness="strict")
    rice = result.words[7]
    assert (rice.doubted, rice.guessed, rice.status) == (True, False, "ok")
    assert rice.p_error <= 0.2 and not any(phone.error for phone in rice.phones)


def test_words_that_were_not_said_or_cannot_be_are_dropped(hearing, example):
    invented = SAID.replace("the", "你好 the", 1) + ". Thanks for watching!"
    assert assess(hearing(invented), example).text == SAID + "."


def test_phrases_add_up_to_the_result_however_the_audio_is_cut(hearing, example):
    samples = np.concatenate([example, hush(1), example])
    texts = f"“{SAID},”", SAID.replace("very nice", "very-nice")
    runs = [play(hearing(*texts).stream(), samples, chunk) for chunk in (333, len(samples))]
    assert runs[0] == runs[1]
    events, result = runs[0], runs[0][-1].result
    assert [event.type for event in events] == [
        "started", *(["transcript"] + ["word"] * 9) * 2, "utterance"
    ]  # fmt: skip
    phrases = [event for event in events if event.type == "transcript"]
    assert "".join(event.text for event in phrases) == result.text == " ".join(texts)
    assert [event.word for event in events if event.type == "word"] == result.words
    assert [result.text[slice(*word.span)] for word in result.words] == SAID.split() * 2
    assert [word.index for event in phrases for word in event.words] == list(range(18))


def test_a_live_stream_ends_after_a_long_pause_and_not_before_any_word(hearing, example):
    stream = hearing(SAID).stream()
    stream.feed(np.concatenate([hush(5), example, hush(2)]))
    assert not stream.ended
    assert stream.feed(hush(2))[-1].result.text == SAID


def test_practice_shows_what_was_heard(hearing, example, capsys, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    engine = hearing("I sink the ~weather will be very rice today.")
    blocks = np.split(np.concatenate([example, hush(1)])[:, None], [RATE])
    play_in_terminal(engine.stream, Course([], {}), blocks, RATE, 1)
    assert "I sink the weather? will be very rice✗ today." in capsys.readouterr().out


@pytest.mark.parametrize("option", [{"accent": "odd"}, {"strictness": "odd"}])
def test_a_bad_option_is_refused_before_any_audio(hearing, option):
    with pytest.raises(AccentorError, match="odd"):
        hearing(SAID).stream(**option)


def test_each_word_is_heard_once_across_a_cut(engine, example):
    words = assess(engine, example, SAID).words[2:]
    sentence = example[round(words[0].start * RATE) : round(words[-1].end * RATE)]
    samples = np.tile(sentence, 7)  # no pause closes it
    spoken = [
        (word.text, (word.start + word.end) / 2 - words[0].start + turn * len(sentence) / RATE)
        for turn in range(7)
        for word in words
    ]
    starts = [0, (MAX_BLOCKS - 6) * BLOCK / RATE]

    def recognise(phrase):
        start, length = starts.pop(0), len(phrase) / RATE
        heard = [RecognisedWord(f" {text}", middle - start, 1.0) for text, middle in spoken]
        return [word for word in heard if 0 <= word.middle < length]

    events = play(Engine.load(recogniser=recognise).stream(), samples)
    result = events[-1].result
    assert not starts
    assert [event.type for event in events].count("transcript") == 2
    assert [word.text for word in result.words] == [text for text, _ in spoken]


@needs_whisper
def test_whisper_hears_each_word_once_across_a_cut(whisper, engine, example):
    words = assess(engine, example, SAID).words
    sentence = example[round(words[2].start * RATE) : round(words[-1].end * RATE)]
    # At another pace each time, or Whisper would skip the repeats. No pause closes it.
    parts = [
        np.interp(np.arange(0, len(sentence), pace), np.arange(len(sentence)), sentence)
        for pace in (1.0, 0.9, 1.1, 0.95, 1.05, 0.85, 1.0)
    ]
    events = play(whisper.stream(), np.concatenate(parts).astype(np.float32))
    assert [event.type for event in events].count("transcript") == 2
    assert [word.text.lower() for word in events[-1].result.words] == SAID.split()[2:] * len(parts)


@needs_whisper
@pytest.mark.parametrize("first", [2, 4, 6])
def test_whisper_finds_the_words_and_their_places(whisper, engine, example, first):
    words = assess(engine, example, SAID).words[first:]
    heard = whisper.load_recogniser()(example[round(words[0].start * RATE) :])[: len(words)]
    assert [word.text.strip(" .!").lower() for word in heard] == SAID.split()[first:]
    middles = [(word.start + word.end) / 2 - words[0].start for word in words]
    assert [word.middle for word in heard] == pytest.approx(middles, abs=0.25)


@needs_whisper
def test_a_multilingual_recogniser_takes_other_languages(example):
    assert RecogniserLoader("whisper-tiny", "sv")()(example)


@needs_whisper
def test_whisper_invents_no_words(whisper):
    for (clip,) in non_speech(1).values():
        result = assess(whisper, clip)
        assert (result.status, result.scores, result.words) == ("no_speech", None, [])


@needs_whisper
@pytest.mark.parametrize(
    ("name", "language", "cause"),
    [
        ("whisper-tiny", None, "needs `language`"),
        ("whisper-tiny", "tlh", "does not know the pack's language"),
        ("whisper-tinny", "en", "is not a folder; or choose whisper-tiny"),
        (EXAMPLE.parent, "en", "lacks model.safetensors"),
    ],
)
def test_a_recogniser_that_will_not_do_is_explained(name, language, cause):
    with pytest.raises(AccentorError, match=cause):
        RecogniserLoader(name, language)()


def test_without_the_extra_only_free_speech_is_refused(engine, monkeypatch):
    monkeypatch.setattr("accentor.recognition.loading.is_installed", lambda: False)
    with pytest.raises(AccentorError, match="`recognition` extra"):
        engine.stream()


NEAR_MISSES = [
    SAID.replace("nice", "cold"),
    SAID.removesuffix(" today"),
    SAID + " at noon",
    SAID.replace("will be", "will not be"),
]


@pytest.mark.parametrize("place", [0, 4])
def test_the_answer_said_is_chosen_and_scored_as_a_text(engine, example, place):
    choices = [*NEAR_MISSES[:place], SAID, *NEAR_MISSES[place:]]
    _, choice, *words, last = play(engine.stream(choices=choices), example, 777)
    assert (choice.index, choice.text, last.result.choice) == (place, SAID, place)
    scripted = assess(engine, example, SAID)
    assert [event.word for event in words] == last.result.words == scripted.words
    assert last.result.scores == scripted.scores


def test_each_choice_has_a_probability_and_none_has_the_rest(engine, example):
    _, choice, *_, last = play(engine.stream(choices=[NEAR_MISSES[0], SAID]), example)
    assert choice.p == last.result.p_choices
    assert choice.p[0] < 0.1 < 0.8 < choice.p[1] <= sum(choice.p) <= 1
    alike = assess(engine, example, choices=[SAID, SAID.replace("weather", "whether")]).p_choices
    assert alike == pytest.approx([0.5, 0.5], abs=0.1)
    assert sum(assess(engine, example, choices=["yes", "no"]).p_choices) < 0.5


def test_a_later_phrase_can_change_the_choice_and_the_last_word_ends_the_stream(engine, example):
    twice, samples = f"{SAID}. {SAID}", np.concatenate([example, hush(0.3), example, hush(2)])
    stream = engine.stream(choices=[f"{SAID}. Goodbye, everybody", twice])
    result = stream.feed(samples)[-1].result
    assert (result.choice, statuses(result)) == (1, "." * 18)


def test_no_answer_is_chosen_for_other_speech_or_silence(engine, example):
    choices = ["Turn left at the traffic lights", "My brother plays football on Sundays"]
    assert assess(engine, example, choices=choices).choice is None
    assert assess(engine, example, choices=["yes", "no"]).choice is None
    assert assess(engine, example, choices=["yesterday", "today"]).choice == 1
    silent = assess(engine, hush(1), choices=choices)
    assert (silent.status, silent.choice) == ("no_speech", None)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ({"choices": []}, "one or more"),
        ({"choices": "yes"}, "a list"),
        ({"choices": ["yes", "?!"]}, r"only '\?!'"),
        ({"choices": ["yes"] * 17}, "17 choices"),
        ({"choices": ["yes"], "text": "yes"}, "only one of"),
        ({"text": ""}, "is empty"),
    ],
)
def test_a_bad_reference_is_refused(engine, reference, cause):
    with pytest.raises(AccentorError, match=cause):
        engine.stream(**reference)


@needs_whisper
def test_batch_takes_texts_choices_and_free_speech(tmp_path):
    manifest, out = tmp_path / "class.csv", tmp_path / "results.jsonl"
    cells = [f"{SAID},", f",Good morning | {SAID}", ",", "Hello,Hello | Goodbye", ",yes or no"]
    manifest.write_text("\n".join(["audio,text,choices", *(f"{EXAMPLE},{c}" for c in cells)]))
    tally = run_batch(manifest, out, Scorer(recogniser="whisper-tiny"))
    scripted, chosen, free, both, one = map(json.loads, out.read_text().splitlines())
    assert (scripted["text"], chosen["text"], chosen["choice"]) == (SAID, SAID, 1)
    assert free["text"].endswith("the weather will be very nice today.")
    assert "both" in both["error"]["message"] and "put |" in one["error"]["message"]
    assert (tally.free_speech, tally.failed) == (1, 2)
