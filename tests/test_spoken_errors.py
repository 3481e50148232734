"""Errors that no change of reference can make, said by a synthetic voice.

Every case is said by every voice. `bench.error_types` gives the rates over many more.
"""

import pytest

from bench.synthesis import VOICES, Voice
from tests.hearing import assess, statuses

MISSES = {
    ("ljspeech", "beer"): "it passes",
    ("ljspeech", "subtle"): "it passes",
    ("john", "beer"): "it passes",
    ("john", "cats"): "it is flagged, but not as an accent error",
}


@pytest.fixture(autouse=True)
def known_misses(request):
    given = request.node.callspec.params
    if reason := MISSES.get((given["say"], given.get("reference"))):
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))


@pytest.fixture(scope="module", params=VOICES)
def say(engine, request):
    language = engine.vocabulary.language
    voice = Voice(language.phones, request.param)

    def spoken(word):
        """Phones are joined by hyphens; anything else is a word or punctuation."""
        if "-" in word:
            return language.phones.parse(word.split("-"))
        return language.lookup(word)[0] if word.isalpha() else word

    return lambda text: voice.say([spoken(word) for word in text.split()])


@pytest.mark.parametrize(
    ("said", "reference", "expected", "heard", "error"),
    [
        ("ship", "sheep", "i", "ɪ", "ship_sheep"),
        ("light", "right", "ɹ", "l", "liquids"),
        ("cat", "cats", "s", None, "final_deletion"),
        ("be", "beer", "ɹ", None, "final_deletion"),
    ],
)
def test_an_accent_error(engine, say, said, reference, expected, heard, error):
    samples = say(f"now say {said} once more .")
    result = assess(engine, samples, f"now say {reference} once more")
    assert statuses(result) == "..x.."
    word = result.words[2]
    assert (expected, heard, error) in [(p.phone, p.heard, p.error) for p in word.phones]
    assert word.p_accent > max(word.p_lexical, word.p_other)


@pytest.mark.parametrize(
    ("said", "reference", "sounded"),
    [("P-S-AA1-M", "psalm", "p"), ("S-AH1-B-T-AH0-L", "subtle", "b")],
)
def test_a_silent_letter_that_is_sounded(engine, say, said, reference, sounded):
    result = assess(engine, say(f"now say {said} once more ."), f"now say {reference} once more")
    assert statuses(result) == "..x.."
    word = result.words[2]
    assert sounded in word.heard
    assert word.p_lexical > max(word.p_accent, word.p_other)


def test_um_is_a_filler_and_harms_no_word(engine, say):
    result = assess(engine, say("we need , um , three more ."), "we need three more")
    assert statuses(result) == "...."
    assert [(each.kind, each.before) for each in result.insertions] == [("filler", 2)]


def test_the_reading_of_a_heteronym_that_the_context_asks_for(engine, say):
    assert statuses(assess(engine, say("we L-IH1-V in a town ."), "We live in a town")) == "....."


def test_the_reading_that_it_rules_out(engine, say):
    result = assess(engine, say("we L-AY1-V in a town ."), "We live in a town")
    assert statuses(result) == ".x..."
    assert result.words[1].p_lexical > result.words[1].p_error / 2


def test_bud_is_not_a_british_bird(engine, say):
    samples = say("now say bud once more .")
    assert statuses(assess(engine, samples, "now say bird once more", accent="en-gb")) == "..x.."
