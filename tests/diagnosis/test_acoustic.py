import shutil
import wave
from pathlib import Path

import msgspec
import numpy as np
import pytest
import scipy.stats

from accentor import AccentorError
from accentor.acoustic.dau import at_rest, respond
from accentor.acoustic.ldm.em import fit_ldm, smooth
from accentor.acoustic.ldm.model import Ldm
from accentor.audio.grid import FRAME, HISTORY, RATE, seconds_to_frame
from accentor.audio.segmenter import Span
from accentor.diagnosis.acoustic import open_method
from accentor.diagnosis.acoustic.distortion import Perturber, frame_starts
from accentor.diagnosis.acoustic.npad import STATISTICS, NativeStatistics
from accentor.diagnosis.acoustic.segments import Phrase, read_phrases, share_out
from accentor.manifest import Row
from accentor.pack import BUILT_IN, find_pack
from accentor.training.corpus import IGNORED, Label, Recording
from accentor.training.models.perception import PhoneMoments, fit_perception, perturb
from tests.hearing import TEXT

EXAMPLE, PACK = Path(__file__).parents[2] / "examples" / "think.wav", BUILT_IN / "en-us"


@pytest.fixture(scope="module")
def result(engine):
    return engine.score(EXAMPLE, TEXT)


@pytest.fixture
def phones(engine):
    return engine.vocabulary.language.phones


@pytest.fixture
def bare_pack(tmp_path):
    for name in ("manifest.json", "phones.tsv"):
        shutil.copy(PACK / name, tmp_path)
    return tmp_path


def save(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 32768).astype(np.int16).tobytes())
    return path


def judge(method, *recordings):
    return {sound.phone: sound for sound in method.judge(method.hear(*each) for each in recordings)}


@pytest.mark.parametrize("features", [None, "mfcc", "mmfcc"])
def test_the_classifier_hears_sink_for_think(features, result, request):
    if features:
        request.applymarker(pytest.mark.xfail(strict=True, reason="its LDMs find v, not s"))
    sounds = judge(open_method("ldm", features=features), *[(EXAMPLE, result)] * 2)
    assert (sounds["θ"].said, sounds["θ"].replaced_by, sounds["θ"].flagged) == (2, {"s": 2}, True)
    assert (sounds["s"].replaced_by, sounds["s"].flagged) == ({}, False)
    assert "ʒ" not in sounds


def test_the_classifier_flags_a_phone_when_another_wins_more_of_its_segments(phones):
    counts, at = np.zeros((len(phones),) * 2), phones.index
    counts[at["p"], [at["p"], at["b"], at["t"]]] = 3, 3, 2
    counts[at["z"], [at["z"], at["d"], at["s"]]] = 3, 1, 4
    sounds = open_method("ldm", features="mfcc").judge([counts])
    assert [(s.phone, s.flagged, s.said, list(s.replaced_by)) for s in sounds] == [
        ("z", True, 8, ["s", "d"]),
        ("p", False, 8, ["b", "t"]),
    ]


def test_a_segments_score_is_its_joint_gaussian_likelihood():
    observed = np.random.default_rng(0).normal(size=(5, 36)).astype(np.float32)
    with np.load(find_pack(PACK)[1].files(PACK, "mfcc").models / "phones.npz") as stored:
        parameters = np.array([stored[name][3] for name in Ldm._fields], float)
    exact, lags = 0, np.subtract.outer(range(5), range(5))
    for y, (mean, variance, f, drift, process, noise) in zip(observed.T, parameters.T, strict=True):
        carry = np.tril(f ** np.abs(lags))
        covariance = carry @ np.diag([variance, *[process] * 4]) @ carry.T + noise * np.eye(5)
        exact += scipy.stats.multivariate_normal.logpdf(y, carry @ [mean, *[drift] * 4], covariance)
    scores = open_method("ldm", features="mfcc").log_likelihoods(observed)
    assert scores[3] == pytest.approx(exact, rel=1e-4)


def test_a_frame_gets_100_different_noises_30_db_below_it(example):
    clean, *noisy = Perturber().copies(example, 20_000)
    np.testing.assert_array_equal(clean, example[19_999:20_640])
    snr_db = 10 * np.log10(np.sum(clean[1:] ** 2) / np.sum((noisy - clean) ** 2, axis=1))
    np.testing.assert_allclose(snr_db, 30, atol=1e-3)
    assert np.linalg.matrix_rank(noisy - clean) == 100


@pytest.mark.parametrize(
    ("start", "end", "milliseconds"),
    [(1.0, 1.02, [990]), (1.0, 1.1, [1000, 1030, 1060]), (1.0, 1.08, [1005, 1035])],
)
def test_frames_are_centred_on_their_segment(start, end, milliseconds):
    span = Span(np.empty(0), 40, slice(0, 80))  # from 0.8 s
    starts = frame_starts(span, seconds_to_frame(start) - 40, seconds_to_frame(end) - 40)
    assert [800 + (at - HISTORY) / 16 for at in starts] == milliseconds


def test_a_segment_where_phrases_overlap_is_heard_once():
    samples = np.zeros(HISTORY + 80 * FRAME)
    spans = [Span(samples, 0, slice(0, 56)), Span(samples, 40, slice(16, 80))]
    segments = np.array([[0, 45, 50], [1, 52, 58], [2, 54, 60], [3, 116, 122]])
    assert [phrase.segments.tolist() for phrase in share_out(segments, spans)] == [
        [[0, 45, 50], [1, 52, 58]],
        [[2, 14, 20], [3, 76, 80]],
    ]


def test_the_auditory_distortion_is_that_of_the_whole_signal_perturbed(result, phones):
    (span, segments), perturber = next(read_phrases(EXAMPLE, result, phones)), Perturber()
    _, (_, auditory, _) = perturb(Phrase(span, segments[[0, 2]]), perturber)
    at = frame_starts(span, *segments[2, 1:])[-1]
    lead = np.concatenate([np.zeros(-at % 160, np.float32), span.samples[:at]])
    clean, noisy = (
        respond(np.concatenate([lead, copy[1:]]), at_rest())[-4:]
        for copy in perturber.copies(span.samples, at)[[0, 7]]
    )
    assert auditory[-1, 6] == pytest.approx(np.sum((noisy - clean) ** 2), rel=0.01)


def test_the_stored_moments_give_the_papers_sums():
    rng, moments = np.random.default_rng(0), PhoneMoments()
    cepstra = rng.normal(size=(6, 3, 1, 36)).cumsum(axis=1) + rng.normal(0, 0.3, (6, 3, 11, 36))
    d = (cepstra[:, :, 1:] - cepstra[:, :, :1]) ** 2
    auditory = d[..., :9].sum(axis=3) * rng.uniform(5, 15, (6, 3, 10))
    for segment in zip(auditory, cepstra, strict=True):
        moments.add(*segment)
    native = NativeStatistics(*(np.array([each]) for each in moments.statistics()))

    def dissimilarity(distortion, scaled_as):
        (scale,), *_ = np.linalg.lstsq(scaled_as.reshape(-1, 1), auditory.ravel())
        return pytest.approx(np.mean((auditory - scale * distortion) ** 2))

    wider = rng.uniform(0.5, 3, 36)
    assert native.dissimilarity(0, native.cepstral[0]) == dissimilarity(d.sum(3), d.sum(3))
    assert native.dissimilarity(0, d.mean((0, 1, 2)) * wider) == dissimilarity(d @ wider, d.sum(3))

    ldm, states = fit_ldm(list(cepstra[:, :, 0])), np.empty_like(cepstra)
    for age, copy in np.ndindex(3, 11):
        heard = np.concatenate([cepstra[:, :age, 0], cepstra[:, age, None, copy]], axis=1)
        states[:, age, copy] = smooth(ldm, heard).means[:, -1]
    moved = np.sum((states[:, :, 1:] - states[:, :, :1]) ** 2, axis=3)
    assert native.hybrid[0] == dissimilarity(moved, moved)


def test_speech_is_of_degree_1_against_itself(result, phones, bare_pack):
    nice = [
        Label(phones.index[p.phone], seconds_to_frame(p.start), seconds_to_frame(p.end), IGNORED)
        for p in result.words[7].phones
        if p.phone == "s"
    ]
    natives = [Recording(Row("a", "", EXAMPLE), TEXT, labels=tuple(nice))] * 7
    fit_perception(bare_pack, natives, len(phones), segments=5)
    plain, hybrid = (judge(open_method(m, bare_pack), (EXAMPLE, result)) for m in ("npad", "hnpad"))
    assert list(plain) == list(hybrid) == ["s"]  # these natives said no other
    assert plain["s"].degree == pytest.approx(1, abs=1e-3)
    assert hybrid["s"].degree != pytest.approx(1, abs=1e-3)


def test_npad_is_seeded_and_deaf_to_level(result, example, tmp_path):
    sounds = judge(open_method("npad"), (EXAMPLE, result))
    assert sounds == judge(open_method("npad"), (EXAMPLE, result))
    assert sounds.keys() == {p.phone for word in result.words for p in word.phones if p.heard}
    quiet = judge(open_method("npad"), (save(tmp_path / "quiet.wav", example / 2), result))
    for phone in ("aɪ", "ɛ", "s"):
        assert quiet[phone].degree == pytest.approx(sounds[phone].degree, rel=0.05)


@pytest.mark.parametrize("name", ["npad", "hnpad", "ldm"])
def test_nothing_said_gives_no_sounds(name, result):
    method = open_method(name)
    assert judge(method) == {}
    assert judge(method, (EXAMPLE, msgspec.structs.replace(result, words=[]))) == {}


def test_another_recording_is_refused(result, example, tmp_path):
    with pytest.raises(AccentorError, match="not the recording that was scored"):
        open_method("npad").hear(save(tmp_path / "short.wav", example[:RATE]), result)


def test_a_result_of_another_language_is_refused(result):
    swedish = msgspec.json.encode(result).decode().replace("θ", "ɧ")
    with pytest.raises(AccentorError, match="no phone 'ɧ'"):
        open_method("npad").hear(EXAMPLE, msgspec.json.decode(swedish, type=type(result)))


@pytest.mark.parametrize(
    ("name", "features", "message"),
    [
        ("npad", None, "no native statistics"),
        ("hnpad", "mfcc", "no choice of features"),
        ("ldm", "plp", "this pack has whisper, mfcc"),
        ("ldm", "mfcc", "damaged"),
        ("pad", None, "npad, hnpad, ldm"),
    ],
)
def test_a_method_that_cannot_be_had_says_why(name, features, message, bare_pack):
    with pytest.raises(AccentorError, match=message):
        open_method(name, bare_pack, features)


def test_statistics_that_are_cut_short_or_of_other_phones_are_refused(bare_pack):
    (bare_pack / STATISTICS).write_bytes((PACK / STATISTICS).read_bytes()[:1000])
    with pytest.raises(AccentorError, match="damaged"):
        open_method("npad", bare_pack)
    shutil.copy(PACK / STATISTICS, bare_pack)
    lines = (PACK / "phones.tsv").read_bytes().splitlines(keepends=True)
    (bare_pack / "phones.tsv").write_bytes(b"".join(lines[:-1]))
    with pytest.raises(AccentorError, match="other phones"):
        open_method("npad", bare_pack)
