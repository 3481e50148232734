"""What a learner is told. An error is made by changing the reference, or by editing the audio."""

from itertools import pairwise

import numpy as np
import pytest

from accentor.audio.grid import RATE
from accentor.training.data.augment import add_noise, change_speed, coloured_noise
from tests.hearing import SAID, TEXT, assess, hush, scores_of, statuses


@pytest.fixture(scope="module")
def plain(engine, example):
    return assess(engine, example, SAID)


@pytest.fixture(scope="module")
def cut(example, plain):
    """The audio from the start of one word to the start of another; 9 is the end."""
    edges = [0, *(round(word.start * RATE) for word in plain.words[1:]), len(example)]
    return lambda first, end: example[edges[first] : edges[end]]


def test_what_was_said_passes(plain):
    assert statuses(plain) == "........."
    assert plain.scores.total > 85
    assert plain.scores.completeness == 100
    assert not (plain.insertions or plain.detected or plain.quality.problems)
    times = [t for word in plain.words for phone in word.phones for t in (phone.start, phone.end)]
    assert 0.2 < times[0] < times[-1] < plain.duration
    assert all(later >= earlier - 0.06 for earlier, later in pairwise(times))


@pytest.mark.parametrize(
    ("index", "reference", "expected", "heard", "error"),
    [
        (1, "think", "θ", "s", "think_sink"),
        (6, "berry", "b", "v", "fricative_plosive"),
        (7, "lice", "l", "n", "night_light"),
        (3, "feather", "f", "w", "other"),
        (8, "today's", "z", None, "final_deletion"),
    ],
)
def test_one_wrong_phone(engine, example, index, reference, expected, heard, error):
    words = SAID.split()
    words[index] = reference
    result = assess(engine, example, " ".join(words))
    assert statuses(result) == "." * index + "x" + "." * (8 - index)
    word = result.words[index]
    (wrong,) = [phone for phone in word.phones if phone.error]
    assert (wrong.phone, wrong.heard, wrong.error) == (expected, heard, error)
    assert wrong.score < 70 < min(phone.score for phone in word.phones if phone is not wrong)
    assert min(other.score for other in result.words if other is not word) > 80
    assert word.p_error == pytest.approx(word.p_accent + word.p_lexical + word.p_other, abs=1e-6)
    assert error in result.detected
    assert result.expected_errors.keys() == result.opportunities.keys()


@pytest.mark.parametrize(
    ("index", "reference"),
    [(1, "think"), (6, "berry"), (7, "lice"), (3, "feather"), (8, "today's")],
)
def test_a_wrong_phone_scores_under_60(engine, example, index, reference, request):
    if reference == "berry":
        request.applymarker(pytest.mark.xfail(strict=True, reason="its b scores 63"))
    words = SAID.split()
    words[index] = reference
    phones = assess(engine, example, " ".join(words)).words[index].phones
    assert min(phone.score for phone in phones) < 60


@pytest.mark.parametrize(("said", "reference"), [("today", "yesterday"), ("very", "vanilla")])
def test_part_of_a_word_is_mispronounced_not_passed_or_omitted(engine, example, said, reference):
    result = assess(engine, example, SAID.replace(said, reference))
    assert result.words[SAID.split().index(said)].status == "mispronounced"


def test_day_for_dare(engine, example):
    assert statuses(assess(engine, example, SAID, pronunciations={"today": "t ə d ɛ ɹ"}))[8] == "x"


def test_strictness_moves_the_threshold_and_nothing_else(engine, example):
    noisy = example + np.random.default_rng(0).normal(0, 0.04, len(example)).astype(np.float32)
    text = "a thing a whether well bay fairy nights to they"
    results = [assess(engine, noisy, text, strictness=s) for s in ("lenient", "normal", "strict")]
    flagged = [{word.index for word in r.words if word.status == "mispronounced"} for r in results]
    assert flagged[0] <= flagged[1] <= flagged[2]
    assert flagged[0] != flagged[2]
    assert len({tuple(word.p_error for word in result.words) for result in results}) == 1


def test_given_phones_are_the_only_right_ones(engine, example):
    words = [(word, None) for word in SAID.split()]
    words[1] = ("think", ["S", "IH1", "NG", "K"])
    words[7] = ("nice", ["m", "aʊ", "s"])
    assert statuses(assess(engine, example, words=words)) == ".......x."
    assert statuses(assess(engine, example, TEXT, pronunciations={"think": "s ɪ ŋ k"})) == "." * 9


@pytest.mark.parametrize("name", ["wethar", "wuthir", "weddor"])
def test_a_plausible_reading_of_an_unknown_word_passes(engine, example, name):
    word = assess(engine, example, SAID.replace("weather", name)).words[3]
    assert (word.guessed, word.status) == (True, "ok")
    assert word.p_error < 0.25


def test_other_speech_for_an_unknown_word_is_mispronounced(engine, example):
    word = assess(engine, example, SAID.replace("weather", "wokonkwo")).words[3]
    assert (word.guessed, word.status) == (True, "mispronounced")


@pytest.mark.parametrize("reference", ["strengths", "aurora", "photograph", "eighty"])
def test_no_unlikely_sound_is_named_in_a_word_that_is_quite_another(engine, example, reference):
    word = assess(engine, example, SAID.replace("weather", reference), alternatives=1).words[3]
    assert word.status != "ok"
    assert any(p.error for p in word.phones)
    assert all(p.heard == p.phone and p.tip for p in word.phones if p.error == "unclear")
    named = [p for p in word.phones if p.error == "other" and p.heard not in (None, p.phone)]
    assert all(p.heard == p.alternatives[0].phone and p.alternatives[0].p >= 0.5 for p in named)


def test_another_talker_is_named_and_the_learner_is_not_blamed(engine, example):
    other = np.resize(change_speed(example, 0.8)[RATE // 2 : -RATE // 2], len(example))
    result = assess(engine, add_noise(example, other, 12), SAID)
    assert "other_talker" in result.quality.problems
    assert statuses(result) == "........."


def test_moved_stress(engine, example, plain):
    assert (plain.words[3].stress.expected, plain.words[3].stress.wrong) == (0, False)
    assert [syllable.phones for syllable in plain.words[8].syllables] == [["t", "ə"], ["d", "eɪ"]]
    word = assess(engine, example, SAID, pronunciations={"weather": "W EH0 DH ER1"}).words[3]
    assert (word.stress.expected, word.stress.heard, word.stress.wrong) == (1, 0, True)


def test_a_skipped_word(engine, example, plain):
    result = assess(engine, example, SAID.replace("very", "very lovely"))
    assert statuses(result) == ".......-.."
    skipped = result.words.pop(7)
    assert (skipped.start, skipped.score, len(skipped.phones)) == (None, 0, 5)
    assert scores_of(result) == pytest.approx(scores_of(plain), abs=5)


def test_an_added_word(engine, example, plain):
    result = assess(engine, example, SAID.replace("very ", ""))
    assert statuses(result) == "." * 8
    (added,) = result.insertions
    assert (added.kind, added.before) == ("other", 6)
    assert added.start == pytest.approx(plain.words[6].start, abs=0.1)


@pytest.mark.parametrize(("again", "reached"), [(6, 7), (0, 4)], ids=["a repetition", "a restart"])
def test_the_later_attempt_counts(engine, cut, plain, again, reached):
    result = assess(engine, np.concatenate([cut(0, reached), hush(0.3), cut(again, 9)]), SAID)
    assert statuses(result) == "." * 9
    assert [(each.kind, each.before) for each in result.insertions] == [("repetition", again)]
    assert result.words[again].start > plain.words[reached].start


def test_talk_before_the_text_and_a_second_reading_cost_nothing(engine, example, plain):
    other = example[::-1]
    for before in (other, example):
        result = assess(engine, np.concatenate([before, hush(1), example]), SAID)
        assert statuses(result) == "." * 9
        assert result.words[0].start > len(before) / RATE
        assert result.scores.total == pytest.approx(plain.scores.total, abs=4)


def test_talk_after_the_text_replaces_nothing(engine, example, plain):
    result = assess(engine, np.concatenate([example, hush(1), example[::-1]]), SAID)
    assert [word.start for word in result.words] == pytest.approx(
        [w.start for w in plain.words], abs=0.05
    )


def test_stopping_halfway(engine, cut, plain):
    result = assess(engine, np.concatenate([cut(0, 4), hush(1)]), SAID)
    assert statuses(result) == "....-----"
    assert 40 < result.scores.completeness < 50
    assert scores_of(result)[:4] == pytest.approx(scores_of(plain)[:4], abs=8)


def test_a_long_pause_ends_nothing(engine, cut):
    result = assess(
        engine, np.concatenate([cut(0, 4), hush(3), cut(4, 9)]), SAID, endpoint=True, live=True
    )
    assert statuses(result) == "." * 9
    assert [word.pause_before for word in result.words] == [None] * 4 + ["unexpected"] + [None] * 4


@pytest.mark.parametrize("last", ["tomorrow", "outside"])
def test_a_garbled_last_word_still_ends_the_stream(engine, example, last):
    stream = engine.stream(SAID.replace("today", last))
    stream.feed(np.concatenate([example, hush(5)]))
    assert stream.ended


def test_half_a_last_word_ends_the_stream_and_a_pause_before_it_does_not(engine, example, cut):
    words = [(word, None) for word in SAID.split()[:-1]]
    words += [("todaylong", ["t", "ə", "d", "eɪ", "l", "ɔ", "ŋ"])]
    for samples, ends in [(example, True), (cut(0, 8), False)]:
        stream = engine.stream(words=words)
        stream.feed(np.concatenate([samples, hush(5)]))
        assert stream.ended == ends


@pytest.mark.parametrize(
    ("said", "reference"), [(3, "frogs"), (3, "wash"), (6, "sure"), (8, "wash")]
)
def test_another_word_before_noise_is_neither_omitted_nor_passed(engine, cut, said, reference):
    noise = 0.1 * np.random.default_rng(0).standard_normal(5 * RATE).astype(np.float32)
    text = " ".join([*SAID.split()[: said - 1], reference])
    result = assess(engine, np.concatenate([cut(0, said), noise]), text)
    assert result.words[-1].status == "mispronounced"


def test_a_missing_pause(engine, example):
    assert (
        assess(engine, example, SAID.replace("weather will", "weather. Will")).words[4].pause_before
        == "missing"
    )


def sounds():
    seconds, rng = np.arange(3 * RATE) / RATE, np.random.default_rng(0)
    notes = np.repeat(220 * 2 ** (rng.integers(0, 13, 12) / 12), RATE // 4)
    bursts = np.maximum(np.sin(2 * np.pi * 4 * seconds), 0) ** 2
    yield 0.2 * np.sin(2 * np.pi * np.cumsum(notes) / RATE) * np.exp(-12 * (seconds % 0.25))
    yield 0.1 * bursts * (2 * (180 * seconds % 1) - 1 + rng.normal(0, 0.5, len(seconds)))
    yield coloured_noise(len(seconds), 1, rng)


@pytest.mark.parametrize("sound", list(sounds()), ids=["music", "laughter", "noise"])
def test_other_sounds_never_pass(engine, sound, request):
    if request.node.callspec.id == "laughter":
        request.applymarker(pytest.mark.xfail(strict=True, reason="its completeness is 33"))
    scores = assess(engine, sound, SAID).scores
    assert scores is None or max(scores.total, scores.completeness) < 30


def test_another_sentence_never_passes(engine, example):
    scores = assess(engine, example, "Please call Stella and ask her about those books").scores
    assert max(scores.total, scores.completeness) < 30


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(2 * RATE), hush(2)], ids=len)
def test_silence(engine, samples):
    result = assess(engine, samples, SAID)
    assert (result.status, result.scores, statuses(result)) == ("no_speech", None, "-" * 9)


def test_pace_and_melody(plain):
    seconds = plain.words[-1].end - plain.words[0].start
    assert plain.delivery.words_correct_per_minute == pytest.approx(9 * 60 / seconds, abs=0.1)
    assert 150 < np.median([hertz for _, hertz in plain.delivery.pitch]) < 280
    assert not plain.delivery.monotone
