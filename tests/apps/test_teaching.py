import shutil

import msgspec
import pytest

from accentor.cli.tutoring import load_course
from accentor.engine import Engine
from accentor.lexicon.teaching import read_sentences
from accentor.pack import BUILT_IN
from accentor_protos.errors import AccentorError
from tests.apps.material import AUDIO, RICE, WRONG_TEXT

PACK = BUILT_IN / "en-us"


@pytest.fixture
def language(engine):
    return engine.vocabulary.language


def test_every_rule_and_phone_has_a_tip_and_every_rule_has_sentences(engine, language):
    errors = {*engine.vocabulary.rules.names, "lexical"}
    assert set(language.tips.errors) == errors
    assert set(msgspec.toml.decode((PACK / "sentences.toml").read_bytes())) == errors
    assert set(language.tips.phones) == set(language.phones.ipa)


def test_each_keyword_has_its_phone(language):
    for phone, keyword in language.tips.keywords.items():
        said = {p for each in language.lookup(keyword) for p in each.phones}
        assert language.phones.index[phone] in said, keyword


def test_no_built_in_sentence_rests_on_a_guess(engine):
    started = engine.stream(" ".join(read_sentences(PACK))).started
    assert [word.text for word in started.words if word.guessed] == []


def test_only_wrong_phones_carry_letters_and_a_tip(result, language):
    wrong, *right = msgspec.to_builtins(result.words[RICE].phones)
    assert wrong["letters"] == (0, 1)
    assert language.tips.phones["ɹ"].tip in wrong["tip"]
    assert not {"letters", "tip"} & {field for phone in right for field in phone}


def test_an_added_sound_gets_no_advice_on_the_phone_beside_it(language):
    tips = language.tips
    assert tips.advise("k", "k", "final_insertion") == tips.errors["final_insertion"]
    assert tips.advise("k", "k", "other") == tips.added
    assert tips.advise("v", "w", "v_w") == f"{tips.errors['v_w']} {tips.phones['v'].tip}"


@pytest.mark.parametrize(
    ("typed", "letters"),
    [
        ("Think", ["Th", "i", "n", "k"]),
        ("box", ["b", "o", "x", "x"]),
        ("ﬁsh", ["ﬁ", "ﬁ", "sh"]),
        ("sh\u00adip", ["sh", "i", "p"]),
        ("2", [None, None]),
    ],
)
def test_letters_are_those_that_were_typed(language, typed, letters):
    (token,) = language.tokenize(typed)
    spoken = [(word.spelling, word.pronunciations[0]) for word in token.readings[0]]
    found = [span and typed[slice(*span)] for span in language.typed_letters(typed, spoken)]
    assert found == letters


def test_a_pack_needs_neither_tips_nor_sentences(tmp_path):
    bare = tmp_path / "bare"
    shutil.copytree(PACK, bare, ignore=shutil.ignore_patterns("tips.toml", "sentences.toml"))
    phone = Engine.load(bare).score(AUDIO, WRONG_TEXT).words[RICE].phones[0]
    assert (phone.letters, phone.tip) == ((0, 1), None)
    assert load_course(str(bare), None, None).sentences == []
    (bare / "tips.toml").write_text("phones = 3")
    with pytest.raises(AccentorError, match=r"tips\.toml"):
        Engine.load(bare)
