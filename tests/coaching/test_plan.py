"""Exercises, lessons and progress, for made-up learners."""

import random
import shutil
from datetime import date, timedelta

import pytest

from accentor.coaching.coach import Coach
from accentor.coaching.progress import measure_progress
from accentor.coaching.script import read_unclear_words
from accentor.lexicon.teaching import read_words
from accentor_protos.coaching import SayRequest
from accentor_protos.errors import AccentorError
from accentor_protos.profiles import Day, Marks, Profile, SoundRecord, Standing
from accentor_protos.tendencies import Counts

FIRST = date(2026, 3, 1)


def day(number, total=None, **sounds):
    """Each sound is given as (said, wrong), and is heard as /s/ when wrong."""
    records = {
        phone: SoundRecord(said=said, wrong=wrong, heard={"s": wrong} if wrong else {})
        for phone, (said, wrong) in sounds.items()
    }
    marks = Marks(sentences=1, total=total, total_squared=total**2) if total else Marks()
    return Day(date=str(FIRST + timedelta(number)), utterances=1, marks=marks, sounds=records)


def lesson(coach, days, number):
    standing = Standing(pack="en-us", features="any", counts=Counts(), tendencies=[], days=days)
    return coach.lesson(
        Profile(learner="ann", standings=[standing]), None, FIRST + timedelta(number)
    )


def after_the_test(coach, **sounds):
    return day(0, **{sound.phone: (12, 0) for sound in coach.sounds()} | sounds)


def drilled(planned):
    return [(drill.phone, drill.reason) for drill in planned.drills]


def test_every_sound_has_twenty_words_and_ten_sentences(coach, vocabulary):
    language, unclear = vocabulary.language, read_unclear_words(coach.folder)
    assert all(map(language.lookup, read_words(coach.folder)))
    for sound in coach.sounds():
        exercises, phone = coach.exercises(sound.phone), language.phones.index[sound.phone]
        assert len(exercises.words) >= 20 and len(exercises.sentences) >= 10, sound.phone
        assert all(phone in each.phones for w in exercises.words for each in language.lookup(w))
        offered = {*exercises.words, *(pair.other for pair in exercises.pairs)}
        assert offered.isdisjoint(unclear["en-us"])


def test_a_pair_differs_in_its_sound_alone_for_every_native(coach):
    assert ("think", "sink") in {(p.word, p.other) for p in coach.exercises("θ").pairs}
    assert "ɔ" not in {pair.other_phone for pair in coach.exercises("ɑ").pairs}
    assert "car" in coach.exercises("ɹ").words and "car" not in coach.exercises("ɹ", "en-gb").words
    with pytest.raises(AccentorError, match="not a phone"):
        coach.exercises("th")


def test_the_first_test_is_short_has_every_sound_and_can_be_resumed(coach, vocabulary):
    test = lesson(coach, [], 0).test
    tokens = vocabulary.language.tokenize(" ".join(test))
    said = [p for each in tokens for p in each.readings[0][0].pronunciations[0].phones]
    assert len(test) <= 15 and len(set(said)) == len(coach.sounds())
    half = day(0, **{sound.phone: (4, 0) for sound in coach.sounds()[::2]})
    assert 0 < len(lesson(coach, [half], 0).test) < len(test)


def test_a_lesson_drills_what_was_wrong_against_what_was_heard(coach):
    days = [after_the_test(coach, θ=(5, 4), z=(9, 3), t=(30, 1))]
    planned = lesson(coach, days, 0)
    assert drilled(planned) == [("θ", "weak"), ("z", "weak")] and planned.test == []
    assert {pair.other_phone for pair in planned.drills[0].pairs} == {"s"}
    assert planned == lesson(coach, days, 0)
    assert planned.drills[0].words != lesson(coach, days, 1).drills[0].words


def test_one_slip_is_no_weak_sound(coach):
    assert drilled(lesson(coach, [after_the_test(coach, θ=(4, 1))], 0))[0] == ("θ", "check")


def test_a_mended_sound_comes_back_ever_less_often_and_a_stubborn_one_starves_no_other(coach):
    days, seen = [after_the_test(coach, θ=(5, 4), v=(5, 5), z=(5, 5))], {"θ": [], "v": [], "z": []}
    for number in range(1, 40):
        due = [p for p, why in drilled(lesson(coach, days, number)) if why != "check"]
        for phone in due:
            seen[phone].append(number)
        days.append(day(number, **{phone: (10, 0 if phone == "θ" else 6) for phone in due}))
    gaps = [later - earlier for earlier, later in zip(seen["θ"], seen["θ"][1:], strict=False)]
    assert len(gaps) >= 2 and gaps == sorted(gaps) and gaps[-1] > 5
    assert min(len(seen["v"]), len(seen["z"])) > 30


def test_improvement_is_claimed_only_beyond_noise():
    chance = random.Random(0)

    def learner(gain, error_rates):
        days = [
            day(
                n,
                chance.gauss(70 + gain * n, 4),
                θ=(10, sum(chance.random() < p for _ in range(10))),
            )
            for n, p in enumerate(error_rates)
        ]
        progress = measure_progress(days)
        return progress.trend, progress.sounds[0].trend

    unchanged = [learner(0, [0.4] * 10) for _ in range(200)]
    assert sum(trends != (None, None) for trends in unchanged) <= 10
    improved = [learner(2.5, [0.7] * 5 + [0.15] * 5) for _ in range(50)]
    assert improved.count(("better", "better")) >= 40
    assert measure_progress([day(0, 50), day(1, 70), day(2, 90)]).trend is None


def test_a_word_keeps_its_readings_when_it_is_tried_alone(coach, vocabulary):
    assert coach.word_alone("It is march 3.", 1) == {"text": "is"}
    fields = coach.word_alone("It is march 3.", 3)
    right = vocabulary.language.parse_pronunciations(fields["pronunciations"])["3"]
    assert {"θ ɝ1 d", "θ ɹ i1"} <= set(map(vocabulary.language.phones.format, right))


def test_a_pack_with_no_teaching_has_no_lesson_and_no_voice(coach, tmp_path):
    own = "tips.toml", "sentences.toml", "words.txt", "voice.toml", "unclear.toml", "*.onnx"
    bare = Coach(
        shutil.copytree(coach.folder, tmp_path / "bare", ignore=shutil.ignore_patterns(*own))
    )
    planned = lesson(bare, [day(0, θ=(9, 9))], 0)
    assert (planned.test, planned.drills) == ([], [])
    with pytest.raises(AccentorError, match="no model voice"):
        bare.say(SayRequest(text="hello"))
