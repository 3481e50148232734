import random
import unicodedata

import pytest

from accentor.lexicon import limits
from accentor_protos.errors import AccentorError


def accepts(english, token, spoken):
    """Whether some reading has, word for word, a dictionary pronunciation of `spoken`."""
    wanted = [{each.phones for each in english.lookup(word)} for word in spoken.split()]
    return any(
        len(reading) == len(wanted)
        and all(
            right & {each.phones for each in word.pronunciations}
            for word, right in zip(reading, wanted, strict=True)
        )
        for reading in token.readings
    )


def token_of(english, marked):
    """The token of the part of the text that is between « and »."""
    start, end = marked.index("«"), marked.index("»") - 1
    tokens = english.tokenize(marked.replace("«", "").replace("»", ""))
    return {token.span: token for token in tokens}[start, end]


@pytest.mark.parametrize(
    ("marked", "readings"),
    [
        (
            "Gate «214»",
            "two fourteen, two hundred and fourteen, two hundred fourteen, two one four",
        ),
        ("«105»", "one oh five, a hundred and five, one zero five"),
        ("in «1984».", "nineteen eighty four, one thousand nine hundred and eighty four"),
        ("«2005»", "two thousand five, two thousand and five, twenty oh five"),
        ("«1,500»", "one thousand five hundred, fifteen hundred"),
        ("«10\u202f000»", "ten thousand"),
        ("«007»", "double oh seven, zero zero seven"),
        ("«3.14»", "three point one four"),
        ("«0.5»", "zero point five, point five, nought point five"),
        ("it is «−5»", "minus five, negative five"),
        ("«1939–45»", "nineteen thirty nine to forty five"),
        ("«3/4»", "three quarters, three fourths, three over four"),
        ("«1½»", "one and a half"),
        ("«⅔»", "two thirds"),
        ("«$5.50»", "five dollars and fifty cents, five fifty, five dollars fifty"),
        ("«$1»", "one dollar, a dollar"),
        ("«£0.99»", "ninety nine pence"),
        ("«$2.5 million»", "two point five million dollars, two and a half million dollars"),
        ("«€10-20»", "ten to twenty euros"),
        ("«4:30»", "four thirty, half past four"),
        ("«16:45»", "sixteen forty five, four forty five, a quarter to five"),
        ("«9:00am»", "nine a m, nine o'clock a m"),
        ("the «3rd»", "third"),
        ("«101st»", "one hundred and first"),
        ("«1,200th»", "one thousand two hundredth"),
        ("the «1980s»", "nineteen eighties"),
        ("«March 3», 2021", "march third, march the third, march three"),
        ("on «July 4».", "the fourth of july, july fourth, july the fourth"),
        ("«Sept. 21st»", "the twenty first of september, september twenty first"),
        ("MARCH «3»", "third, the third, three"),
        ("in May. «3» came", "three"),
        ("«$50k»", "fifty thousand dollars, fifty k, fifty grand"),
        ("«$2m»", "two million dollars, two million"),
        ("«$3bn»", "three billion dollars"),
        ("«10k»", "ten k, ten thousand"),
        ("two «PhDs»", "p h d's"),
        ("«2020-01-05»", "january fifth twenty twenty, the fifth of january twenty twenty"),
        ("«555-0142»", "five five five oh one four two"),
        ("«12%»", "twelve percent"),
        ("«20°C»", "twenty degrees celsius"),
        ("«20℃»", "twenty degrees celsius"),
        ("5 «km»", "kilometers"),
        ("«3m²»", "three square meters"),
        ("«3㎡»", "three square meters"),
        ("«Dr.» Lee", "doctor"),
        ("Elm «St.»", "street, saint"),
        ("«No.» 5", "number"),
        ("«e.g.» this", "for example, e g"),
        ("«U.S.A.»", "u s a"),
        ("the «USA»", "u s a, usa"),
        ("a «PDF»", "p d f"),
        ("two «NGOs»", "n g o's"),
        ("the «US» army", "u s, us"),
        ("«AT&T»", "a t and t"),
        ("«MP3»", "m p three"),
        ("«ChatGPT»", "chat g p t"),
        ("Henry «VIII»", "the eighth"),
        ("Chapter «XLIX»", "forty nine"),
        ("World War «I»", "one"),
        ("the book «I» read", "i"),
        ("«me@example.com»", "me at example dot com"),
        ("«pronun-\nciation»", "pronunciation"),
    ],
)
def test_every_ordinary_reading_is_accepted(english, marked, readings):
    token = token_of(english, marked)
    assert [each for each in readings.split(", ") if not accepts(english, token, each)] == []


@pytest.mark.parametrize(
    ("marked", "wrong"),
    [
        ("«214»", "two forty"),
        ("«4:30»", "half past five"),
        ("«$5»", "five pounds"),
        ("«July 4»", "the fifth of july"),
        ("IT IS FOR «US»", "u s"),
        ("I «AM» HERE", "a m"),
        ("for «us»", "u s"),
        ("5 «in» a row", "inches"),
        ("then «I» left", "one"),
        ("vitamin «C»", "one hundred"),
    ],
)
def test_other_readings_are_not(english, marked, wrong):
    assert not accepts(english, token_of(english, marked), wrong)


def value_of(english, reading):
    """The number that a reading names, by arithmetic."""
    units = "zero one two three four five six seven eight nine ten eleven twelve thirteen"
    units += " fourteen fifteen sixteen seventeen eighteen nineteen"
    tens = "twenty thirty forty fifty sixty seventy eighty ninety"
    small = {word: i for i, word in enumerate(units.split())}
    small |= {word: 10 * i for i, word in enumerate(tens.split(), 2)}
    scales = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
    total = group = 0
    names = {english.lookup(word)[0]: word for word in [*small, "hundred", *scales]}
    for word in (names[each.pronunciations[0]] for each in reading):
        if word in scales:
            total, group = total + group * scales[word], 0
        else:
            group = group * 100 if word == "hundred" else group + small[word]
    return total + group


def test_the_usual_reading_of_a_number_adds_up_to_it(english):
    rng = random.Random(0)
    for _ in range(150):
        number = int("1" + "".join(rng.choices("000123456789", k=rng.randint(0, 14))))
        number *= rng.randint(1, 4)
        assert value_of(english, english.tokenize(f"{number:,}")[0].readings[0]) == number


def test_roman_numerals_read_as_their_value(english):
    steps = dict(
        M=1000, CM=900, D=500, CD=400, C=100, XC=90, L=50, XL=40, X=10, IX=9, V=5, IV=4, I=1
    )
    for number in [*range(1, 50), *random.Random(1).sample(range(1001, 4000), 60)]:
        roman, rest = "", number
        for letters, value in steps.items():
            roman, rest = roman + letters * (rest // value), rest % value
        assert value_of(english, english.tokenize(f"Chapter {roman}")[1].readings[0]) == number


@pytest.mark.parametrize(
    "typed",
    [
        "She won’t buy second‑hand café ﬁsh",
        "“She won`t buy second-hand café fish”",
        "'She won't' buy 'second'-hand café fish'",
        unicodedata.normalize("NFD", "She won't buy second-hand café fish"),
        "\ufeffShe\u00a0won't b\u200buy sec\u00adond-hand café fish 👍🏽",
        "SHE WON'T BUY SECOND-HAND CAFÉ FISH",
        "Ｓｈｅ won't\r\nbuy\tsecond/hand *café* _fish_",
    ],
)
def test_typography_changes_nothing(english, typed):
    clean = english.tokenize("She won't buy second hand café fish")
    tokens = english.tokenize(typed)
    assert [token.readings for token in tokens] == [token.readings for token in clean]
    assert all(typed[slice(*token.span)] == token.text for token in tokens)


def test_breaks_follow_punctuation_but_not_titles(english):
    text = "Dr. J. Lee, the boys' dark-blue U.S. friend—left at 5 p.m. Why?” Title\n\nEnd"
    breaks = {t.text: t.break_after for t in english.tokenize(text) if t.break_after != "none"}
    assert breaks == {
        "Lee": "clause",
        "friend": "clause",
        "p.m.": "sentence",
        "Why": "sentence",
        "Title": "sentence",
    }


@pytest.mark.parametrize(
    ("typed", "among"),
    [
        ("smartwatches", "s m ɑ ɹ t w ɑ tʃ ɪ z"),
        ("café", "k æ f eɪ"),
        ("naïve", "n aɪ i v"),
        ("unfriended", "ʌ n f ɹ ɛ n d ɪ d"),
        ("digitised", "d ɪ dʒ ə t aɪ z d"),
        ("splonk", "s p l ɑ ŋ k"),
    ],
)
def test_unknown_words_are_guessed(english, sounds, typed, among):
    [token] = english.tokenize(typed)
    [[word]] = token.readings
    assert word.source == "guessed"
    assert among in sounds(word.pronunciations)
    assert english.lexical_candidates(word) == []


def test_a_possessive_adds_to_the_guess_for_its_stem(english, sounds):
    stem, owner = (t.readings[0][0] for t in english.tokenize("Okonkwo Okonkwo’s"))
    assert sounds(owner.pronunciations) == [f"{each} z" for each in sounds(stem.pronunciations)]


@pytest.mark.parametrize(
    ("word", "right"),
    [("read", ["ɹ ɛ d", "ɹ i d"]), ("either", ["i ð ɚ", "aɪ ð ɚ"]), ("and", ["ə n", "æ n d"])],
)
def test_every_dictionary_pronunciation_and_weak_form_is_right(english, sounds, word, right):
    assert set(right) <= set(sounds(english.tokenize(word)[0].readings[0][0].pronunciations))


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("gonna", "ɡ ʌ n ə"),
        ("gonna", "ɡ ə n ə"),
        ("wanna", "w ʌ n ə"),
        ("kinda", "k aɪ n d ə"),
        ("iOS", "aɪ oʊ ɛ s"),
        ("macOS", "m æ k oʊ ɛ s"),
    ],
)
def test_informal_words_and_names_in_mixed_case(english, sounds, typed, said):
    word = english.tokenize(typed)[0].readings[0][0]
    assert word.source == "lexicon" and said in sounds(word.pronunciations)


@pytest.mark.parametrize(
    ("ipa", "said"), [("æ", "æ"), ("s", "s"), ("ˈθɪŋk", "θ ɪ ŋ k"), ("pʰɪn", "p ɪ n")]
)
def test_ipa_between_slashes_is_read_as_phones(english, sounds, ipa, said):
    [[word]] = token_of(english, f"Say «/{ipa}/», please").readings
    assert sounds(word.pronunciations) == [said]
    assert english.tokens_from_words([(f"/{ipa}/", None)])[0].readings == ((word,),)


@pytest.mark.parametrize("text", ["and/or", "a/b/c", "/bed/", "/A/", "yes / a / no", "/résumé/"])
def test_other_slashes_only_part_words(english, text):
    found, plain = english.tokenize(text), english.tokenize(text.replace("/", " "))
    assert [token.readings for token in found] == [token.readings for token in plain]


def test_a_spelling_that_allows_more_readings_gets_more_guesses(english):
    plain, open_ = (t.readings[0][0].pronunciations for t in english.tokenize("flitching Ceauthie"))
    assert len(plain) <= 3 and 5 <= len(open_) <= 8


@pytest.mark.parametrize(
    ("word", "british"),
    [
        ("car", "k ɑ"),
        ("after", "ɑ f t ə"),
        ("here", "h ɪ ə"),
        ("hot", "h ɔ t"),
        ("student", "s t j u d ə n t"),
        ("schedule", "ʃ ɛ d j u l"),
        ("4", "f ɔ"),
    ],
)
def test_an_accent_adds_to_what_is_right(english, sounds, word, british):
    def right(accent):
        return sounds(english.tokenize(word, accent=accent)[0].readings[0][0].pronunciations)

    assert british not in right(None) == right("en-us")
    assert {british, *right(None)} <= set(right("en-gb")) == set(right("any"))


@pytest.mark.parametrize("word", ["massive", "hand", "noon", "very", "red", "calm"])
def test_an_accent_leaves_other_words_alone(english, word):
    assert english.tokenize(word, accent="en-gb") == english.tokenize(word)


def test_an_unknown_accent_lists_the_known_ones(english):
    with pytest.raises(AccentorError, match="en-us, en-gb, any") as raised:
        english.tokenize("hello", accent="fr")
    assert raised.value.code == "bad_option"


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        (" \n", "bad_text", "empty"),
        ("?!… —", "bad_text", "no words"),
        ("hello 你好", "bad_text", "'你' is not a letter"),
        ("wonâ€™t", "bad_text", "wrong encoding"),
        ("a" * 65, "too_long", "limit is 64"),
        ("1+" * 40, "too_long", "limit is 64"),
        ("a" + "\u0301\u0323" * 40_000, "too_long", "limit is 64"),
        ("a " * 10_001, "too_long", "limit is 10,000"),
        (("7" * 64 + " ") * 160, "too_long", "read aloud"),
        (" " * 100_001, "too_long", "limit is 100,000"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals_name_their_cause(english, text, code, cause):
    with pytest.raises(AccentorError, match=cause) as raised:
        english.tokenize(text)
    assert raised.value.code == code


def test_any_mix_of_symbols_gives_well_formed_tokens(english):
    parts = [
        *"0123456789 .,:/-'\"$%£°&#xIVXsSmM²½é\u0301\u200b\nßİ",
        "th",
        "Dr.",
        "am",
        "May ",
        "US",
    ]
    rng = random.Random(2)
    for _ in range(1000):
        text = "".join(rng.choices(parts, k=rng.randint(1, 10))) + " end"
        tokens = english.tokenize(text)
        assert tokens[-1].text == "end"
        covered = {i for token in tokens for i in range(*token.span)}
        assert all(i in covered for i, c in enumerate(text) if c.isalpha() or c.isdecimal()), text
        for token in tokens:
            assert text[slice(*token.span)] == token.text
            assert 1 <= len(token.readings) <= limits.MAX_READINGS
            for reading in token.readings:
                assert reading and all(word.pronunciations[0].phones for word in reading)


@pytest.mark.parametrize(
    ("marked_up", "words"),
    [
        ("<p>Good morning&nbsp;</p>", "Good morning"),
        ('<div class="a">Tom &amp; <b>Ann</b><br/>left</div><!-- a note -->', "Tom & Ann left"),
        ("<speak>It&#39;s a caf&eacute;<break time='1s'/></speak>", "It's a café"),
        ("Dear <name>, AT&T; 3 < 4", "Dear name, AT&T; 3 < 4"),
    ],
)
def test_markup_is_not_read_aloud(english, marked_up, words):
    found, plain = english.tokenize(marked_up), english.tokenize(words)
    assert [token.readings for token in found] == [token.readings for token in plain]
    assert [marked_up[slice(*token.span)] for token in found] == [token.text for token in found]
