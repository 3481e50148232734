import pytest

from accentor.coaching.advice import advise
from accentor_protos.results import Insertion, Stress
from tests.coaching.made_up import reading

RIGHT = "ɪ t, ɪ z, n aʊ, s oʊ"


def kinds(result, text=None):
    return [point.kind for point in advise(result, text, {}).points]


def test_a_good_reading_gets_praise_and_nothing_to_mend():
    advice = advise(reading(RIGHT, 95), None, {})
    assert (advice.summary, advice.points, advice.unsure) == ("Every word was right.", [], [])


def test_the_sound_that_is_wrong_most_often_comes_first():
    advice = advise(reading("v>w æ n, θ>s ɪ n, b æ θ>s, ɪ t>"), None, {"s": "sun"})
    first = advice.points[0]
    assert (first.phone, first.heard, first.words, first.unsure) == ("θ", "s", [1, 2], False)
    assert first.message == "The /θ/ in “word1” and “word2” sounded like /s/ as in “sun”."
    assert advice.summary == "4 words to work on." and "left out" in advice.points[-1].message


def test_a_wrong_word_leads_even_when_the_melody_is_worse():
    result = reading("θ>s ɪ n, ɪ t, ɪ z", 50, prosody=20, fluency=90)
    result.delivery.pitch_range_semitones = 2.5
    assert kinds(result) == ["sound", "pitch"]


def test_a_garbled_word_is_unclear_and_names_no_sound():
    assert kinds(reading("θ>ɔ ɪ>u n>l k>m, ɪ t")) == ["unclear"]


def test_an_unclear_sound_is_coached_without_a_claim_of_what_was_said():
    (point,) = advise(reading("θ>? ɪ n, ɪ t"), None, {}).points
    assert (point.phone, point.message) == ("θ", "The /θ/ in “word0” was unclear.")


def test_another_text_is_called_that():
    advice = advise(reading("θ>s, v>w, ɪ>i", 20), None, {})
    assert "not sound like this text" in advice.summary
    assert [point.kind for point in advice.points] == ["another_text"]


@pytest.mark.parametrize("low", ["total", "accuracy", "fluency", "prosody", "completeness"])
@pytest.mark.parametrize("said", [RIGHT, "ɪ t"])
def test_no_low_score_goes_unexplained(low, said):
    result = reading(said, 90)
    setattr(result.scores, low, 49)
    advice = advise(result, None, {})
    is_shown = said == RIGHT or low not in ("fluency", "prosody")  # a lone word has no melody
    assert bool(advice.points) == is_shown
    assert ("right." not in advice.summary or "polish" in advice.summary) == is_shown


def test_a_wrong_stress_is_not_called_perfect():
    result = reading(RIGHT, 95)
    result.words[2].stress = Stress(expected=1, heard=0, wrong=True)
    advice = advise(result, None, {})
    assert advice.points[0].message == "Stress the second syllable of “word2”, not the first."
    assert advice.summary != "Every word was right."


def test_low_fluency_is_put_down_to_what_was_measured():
    result, text = reading(RIGHT, 85, fluency=55), "it is, now so"
    for word, span, start in zip(
        result.words, [(0, 2), (3, 5), (7, 10), (11, 13)], [0, 0.3, 1.1, 1.9], strict=True
    ):
        word.span, word.start, word.end = span, start, start + 0.3
    (pause,) = advise(result, text, {}).points  # the comma excuses the first pause
    assert (pause.words, pause.message) == ([3], "You paused for 0.5 s before “word3”.")
    result.delivery.syllables_per_second = 1.8
    result.insertions = [Insertion(start=0, end=0, kind="filler", before=n) for n in (0, 1)]
    assert kinds(result, text) == ["pause", "hesitation", "pace"]


def test_low_melody_is_put_down_to_a_flat_pitch():
    result = reading(RIGHT, 85, prosody=60)
    result.delivery.pitch_range_semitones = 2.5
    assert "2.5 semitones" in advise(result, None, {}).points[0].message


def test_a_close_call_is_unsure_either_way():
    result = reading("θ>s ɪ n, ɪ t, ɪ z")
    result.words[0].p_error, result.words[1].p_error = 0.6, 0.45
    advice = advise(result, None, {})
    assert advice.unsure == [0, 1] and advice.points[0].unsure
    assert "may have sounded" in advice.points[0].message
