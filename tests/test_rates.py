"""Accuracy, as rates over a fixed set of real clips by development speakers."""

import argparse
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bench import corpus
from bench.agreement import compare, given_phones
from bench.references import Changes, changed_words
from bench.runs import Bench, from_text
from bench.verdicts import flagged, speaking, words_of

pytestmark = pytest.mark.skipif(not corpus.SPEECH.is_dir(), reason="needs ../shared/speech")


@pytest.fixture(scope="module")
def bench():
    with ThreadPoolExecutor(1) as pool:
        yield Bench(argparse.Namespace(pack="en-us", split="dev", stride=1), pool)


def test_everyday_americans_are_seldom_corrected(bench):
    words = words_of(bench.run([*map(from_text, speaking(bench, "north-america")[::2])]))
    assert np.mean(flagged(words)) < 0.09


def test_single_words_are_seldom_corrected(bench):
    clips = [each for each in bench.load("words") if " " not in each.text]
    assert np.mean(flagged(words_of(bench.run([*map(from_text, clips[::2])])))) < 0.12


def test_a_word_one_phone_away_is_caught(bench):
    change = Changes(bench.engine.vocabulary.language).one_phone_away
    found = changed_words(bench, speaking(bench, "north-america"), change)
    assert np.mean(flagged(word for word, _ in found)) > 0.6


def test_first_verdicts_agree_with_the_experts(bench):
    recordings = bench.load("learners")[::3]
    outcomes = bench.run([given_phones(each, live=True) for each in recordings])
    phones = bench.engine.vocabulary.language.phones
    pairs = compare(recordings, [each.first for each in outcomes], [], phones)
    assert pairs["phone"].pearson() > 0.6
    assert pairs["word"].pearson() > 0.6
