import shutil

import pytest

from accentor.lexicon.language import Language
from accentor.pack import BUILT_IN
from accentor_protos.errors import AccentorError


def starred(language, marked, **options):
    """The word after the star."""
    start = marked.index("*")
    tokens = language.tokenize(marked.replace("*", ""), **options)
    return next(token for token in tokens if token.span[0] == start).readings[0][0]


@pytest.mark.parametrize(
    ("marked", "right", "wrong"),
    [
        ("We *live in a town", "l ɪ v", "l aɪ v"),
        ("WE *LIVE IN A TOWN", "l ɪ v", "l aɪ v"),
        ("They have *live animals.", "l aɪ v", "l ɪ v"),
        ("The doors *close at nine.", "k l oʊ z", "k l oʊ s"),
        ("How *close are you?", "k l oʊ s", "k l oʊ z"),
        ("He had already *read the book.", "ɹ ɛ d", "ɹ i d"),
        ("Can you *read my writing?", "ɹ i d", "ɹ ɛ d"),
        ("She is from a *Polish town.", "p oʊ l ɪ ʃ", "p ɑ l ɪ ʃ"),
        ("The *wind is blowing.", "w ɪ n d", "w aɪ n d"),
        ("The museum will *house the art.", "h aʊ z", "h aʊ s"),
    ],
)
def test_the_reading_ruled_out_is_the_first_lexical_error(english, sounds, marked, right, wrong):
    word = starred(english, marked)
    candidates = sounds(each for each, _ in english.lexical_candidates(word))
    assert sounds(word.pronunciations) == [right]
    assert candidates[0] == wrong and len(set(candidates)) == len(candidates) == 10


@pytest.mark.parametrize(
    "marked",
    [
        "*live",
        "We. *Live. In a town.",
        "read close *live wind",
        "Yesterday I *read a book.",
        "Say the '*wind' of clocks",
        "It is a *wind-up toy",
        "I didn't *use to swim.",
        "I *tear up at weddings.",
        "At the *close of business",
        "I need some shoe *polish.",
        "He made a *bow for her.",
        "They will *increase the price.",
    ],
)
def test_every_reading_stays_where_the_context_is_not_sure(english, marked):
    word = starred(english, marked)
    assert word.pronunciations == english.lookup(word.spelling) and len(word.pronunciations) > 1


def test_a_list_of_words_is_a_sentence_too(english):
    words = [(word, None) for word in ("We", "live", "in", "a", "town.")]
    assert english.tokens_from_words(words)[1].readings == (
        (starred(english, "We *live in a town."),),
    )


def test_the_caller_has_the_last_word(english, sounds):
    own = english.parse_pronunciations({"live": "L AY1 V"})
    word = starred(english, "We *live in a town", pronunciations=own)
    assert sounds(word.pronunciations) == ["l aɪ v"]


def test_an_accent_widens_only_the_chosen_reading(english):
    def right(marked, accent):
        return set(starred(english, marked, accent=accent).pronunciations)

    noun, verb = right("We crossed the *desert", "en-gb"), right("Don't *desert me now", "en-gb")
    assert right("We crossed the *desert", None) < noun
    assert noun.isdisjoint(verb) and noun | verb == right("*desert", "en-gb")


def test_the_model_rules_out_only_what_the_dictionary_has(english):
    for spelling, word in english._heteronyms.words.items():
        known = set(map(english.phones.format, english.lookup(spelling)))
        assert all(set(each) < known for each in word.ruled_out), spelling


def test_a_pack_may_lack_the_model_but_not_damage_it(tmp_path):
    for name in ("phones.tsv", "lexicon.tsv.gz", "onsets.txt", "g2p.npz"):
        shutil.copy(BUILT_IN / "en-us" / name, tmp_path)
    assert len(starred(Language.load(tmp_path), "We *live in a town").pronunciations) == 2
    (tmp_path / "heteronyms.json").write_text('{"words": ')
    with pytest.raises(AccentorError, match=r"heteronyms\.json"):
        Language.load(tmp_path)
