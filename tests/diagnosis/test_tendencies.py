import random

import numpy as np
import pytest
from scipy.stats import binomtest

from accentor.manifest import Row
from accentor.pack import BUILT_IN
from accentor.scoring.tendencies import NATIVE_RATES, NativeRate, NativeRates, find_tendencies
from accentor.training.corpus import Recording
from accentor.training.finishing import measure_natives
from accentor_protos.errors import AccentorError
from accentor_protos.tendencies import Counts
from tests.apps.material import AUDIO, WRONG_TEXT

NATIVES = NativeRates({"voicing": NativeRate(mean=0.01, limit=0.03)})


def voicing(errors, chances, natives=NATIVES):
    counts = Counts(expected_errors={"voicing": errors}, opportunities={"voicing": chances})
    (tendency,) = find_tendencies(counts, natives)
    return tendency


def test_counts_add_to_the_same_in_any_order():
    rng = random.Random(0)
    parts = [
        Counts(utterances=1, expected_errors={key: round(rng.random(), 4)}, opportunities={key: 2})
        for key in rng.choices("abc", k=200)
    ]
    total = sum(parts, Counts())
    assert total == sum(rng.sample(parts, len(parts)), Counts())
    assert (total.utterances, sum(total.opportunities.values())) == (200, 400)


@pytest.mark.parametrize(("errors", "chances"), [(0, 5), (3, 20), (7, 7), (40, 1000)])
def test_the_interval_is_wilsons(errors, chances):
    oracle = binomtest(errors, chances).proportion_ci(method="wilson")
    assert voicing(errors, chances).interval == pytest.approx(oracle, abs=1e-4)


def test_a_tendency_needs_evidence_and_repetition():
    assert not voicing(1.0, 1).detected
    assert not voicing(2.0, 40).detected
    assert voicing(20.0, 400).detected
    assert not voicing(290.0, 10_000).detected


@pytest.mark.parametrize("chances", [10, 60, 1000])
def test_a_speaker_at_the_native_limit_is_seldom_given_one(chances):
    drawn = np.random.default_rng(0).binomial(chances, 0.03, 1000)
    assert np.mean([voicing(float(errors), chances).detected for errors in drawn]) < 0.05


def test_errors_that_had_no_chance_are_left_out_and_detected_ones_lead():
    counts = Counts(
        expected_errors={"a": 0.0, "b": 0.0, "c": 9.0}, opportunities={"a": 0, "b": 9, "c": 9}
    )
    assert [each.error for each in find_tendencies(counts, NATIVES)] == ["c", "b"]


def test_a_pack_without_native_rates_is_cautious_and_a_damaged_one_is_named(tmp_path):
    unknown = NativeRates.load(tmp_path)
    assert voicing(20.0, 400, unknown).native_rate is None
    assert not voicing(20.0, 400, unknown).detected
    assert voicing(10.0, 20, unknown).detected
    (tmp_path / NATIVE_RATES).write_text("{")
    with pytest.raises(AccentorError, match=NATIVE_RATES):
        NativeRates.load(tmp_path)


def test_the_shipped_pack_has_a_native_rate_for_every_rule(vocabulary):
    rates = NativeRates.load(BUILT_IN / "en-us" / "whisper").errors
    assert {*vocabulary.rules.names, "accent", "lexical"} <= rates.keys()
    assert all(each.mean < each.limit for each in rates.values())


def test_fitting_writes_rates_that_the_pack_reads(tmp_path):
    native = Recording(Row("1", AUDIO.name, AUDIO, WRONG_TEXT), WRONG_TEXT)
    measure_natives(tmp_path, BUILT_IN / "en-us", "mfcc", [native])
    rates = NativeRates.load(tmp_path)
    assert rates.errors["accent"].mean > 0
