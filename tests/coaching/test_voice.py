import wave

import numpy as np
import pytest
from typer.testing import CliRunner

from accentor import downloads
from accentor.cli import app
from accentor.coaching.needs import Need
from accentor.coaching.piper import HOP
from accentor.downloads import Download
from accentor_protos.coaching import SayRequest
from accentor_protos.errors import AccentorError
from bench.voice import hear
from tests.server.harness import until


def samples(coach, text, **options):
    return np.concatenate(list(coach.say(SayRequest(text=text, **options)).pieces()))


def judged(engine, coach, text, **options):
    return hear(engine, samples(coach, text, **options), coach.voice().load().rate, text, None)


def test_the_engine_passes_the_voice_in_sentences_and_in_drill_words(engine, coach):
    """A sample of `bench.voice`, whose --write renews the list of words that are not offered."""
    words = [coach.exercises(sound.phone).words[5] for sound in coach.sounds()[::2]]
    failed = [word for word in words if judged(engine, coach, word).words[0].status != "ok"]
    assert len(failed) <= 0.1 * len(words), failed
    text = "Gate 214 opens at 4:30. Is the weather good today? I think so."
    result = judged(engine, coach, text)
    assert sum(word.status != "ok" for word in result.words) <= 1 and not result.insertions


def test_it_says_the_phones_that_it_is_given(coach):
    sink = samples(coach, "sink")
    assert np.array_equal(samples(coach, "think", phones=["s", "ɪ", "ŋ", "k"]), sink)
    assert np.array_equal(samples(coach, "think", pronunciations={"think": "S IH1 NG K"}), sink)
    assert not np.array_equal(samples(coach, "think"), sink)
    assert np.array_equal(samples(coach, "And", phones=["n"]), samples(coach, "and"))


def test_a_word_tried_alone_may_be_said_as_in_its_sentence(engine, coach):
    stream = engine.stream(**coach.word_alone("It is march 3.", 3), rate=coach.voice().load().rate)
    (word,) = (stream.feed(samples(coach, "third")) + stream.finish())[-1].result.words
    assert (word.text, word.status, word.heard) == ("3", "ok", ["θ", "ɝ", "d"])


def test_slow_is_slower_and_the_length_is_known_first(coach):
    normal, slow = (coach.say(SayRequest(text="We visit", slow=each)) for each in (False, True))
    assert len(slow) > 1.15 * len(normal) and sum(map(len, normal.pieces())) == len(normal)


def test_its_pieces_join_as_if_made_at_once(coach):
    piper = coach.voice().load()
    latent, _ = piper.plan("wiː vˈɪzɪt ðə vˈɪlɪdʒ.", 1.0)
    (whole,) = piper._decoder.run(None, {piper._decoder.get_inputs()[0].name: latent})
    joined = np.concatenate(list(piper.sound(latent, 3, latent.shape[-1])))
    np.testing.assert_allclose(joined, whole.ravel()[3 * HOP :], atol=1e-3)


@pytest.mark.parametrize(
    ("accent", "text", "spelt"),
    [
        ("en-us", "The other car, please?", "ðɪ ˈʌðəɹ kˈɑːɹ, plˈiːz?"),
        ("en-gb", "Ask a bird for the car", "ˈɑːsk ɐ bˈɜːd fɔː ðə kˈɑː."),
        ("any", "a", "ˈeɪ."),
        ("en-us", "We live on March 3", "wiː lˈɪv ɒn mˈɑːɹtʃ θˈɜːd."),
    ],
)
def test_it_is_asked_for_the_usual_reading_in_the_accent(coach, vocabulary, accent, text, spelt):
    (phrase,) = coach.voice(accent).speller.phrases(text, vocabulary.language.tokenize(text))
    assert " ".join(phrase.words) + phrase.ending == spelt


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"text": "?!"}, "bad_text"),
        ({"text": "word " * 1001}, "too_long"),
        ({"text": "1234567 " * 600}, "too_long"),
        ({"text": "a", "phones": ["%"]}, "bad_text"),
        ({"text": "a", "accent": "en-xx"}, "bad_option"),
    ],
)
def test_bad_requests_are_refused(coach, options, code):
    with pytest.raises(AccentorError) as refusal:
        coach.say(SayRequest(**options))
    assert refusal.value.code == code


def test_the_command_writes_a_wav_and_replaces_only_its_own(coach, tmp_path, monkeypatch):
    monkeypatch.setattr("accentor.coaching.coach.Coach", lambda _: coach)
    own, recording = tmp_path / "own.wav", tmp_path / "mine.wav"
    with wave.open(str(recording), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
    content = recording.read_bytes()
    runs = [CliRunner().invoke(app, ["say", "hi", "--out", str(f)]) for f in (own, own, recording)]
    assert [run.exit_code for run in runs] == [0, 0, 1] and recording.read_bytes() == content
    with wave.open(str(own)) as file:
        assert len(file.readframes(10**6)) == 2 * len(samples(coach, "hi"))


def test_a_download_shows_its_progress_and_a_failure_can_be_tried_again(tmp_path, monkeypatch):
    def hub(repository, name, revision, tqdm_class):
        for _ in "received", "written":
            tqdm_class(total=4e6, disable=True).update(1e6)
        if not (tmp_path / "online").exists():
            raise OSError("no network")
        return tmp_path / name

    monkeypatch.setattr(downloads, "hf_hub_download", hub)
    need = Need(Download("nobody/nothing", ["model"], megabytes=4), lambda: None)
    assert need.readiness().state == "absent"
    need.begin()
    until(lambda: need.readiness().state == "failed")
    assert need.readiness().share == 0.25 and "no network" in need.readiness().message
    (tmp_path / "online").touch()
    need.begin()
    until(lambda: need.readiness().state == "ready")
