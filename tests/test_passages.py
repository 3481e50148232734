"""A reader who leaps through a long text. The example's sentence stands among unread words."""

import numpy as np
import pytest

from accentor_protos.profiles import ANOTHER_TEXT_BELOW
from tests.hearing import SAID, assess, hush, scores_of, statuses


@pytest.fixture(scope="module")
def unread(vocabulary):
    words = [w for w in vocabulary.language.spellings() if w.isalpha() and len(w) == 6]
    return lambda count: " ".join(np.random.default_rng(count).choice(words, count))


@pytest.fixture(scope="module")
def halves(engine, example):
    return np.split(example, [round(assess(engine, example, SAID).words[4].start * 16_000)])


@pytest.mark.parametrize("skipped", [40, 100, 3000])
@pytest.mark.parametrize("pause", [0, 1])
def test_unread_words_are_omitted_and_the_rest_scores_as_before(
    engine, halves, unread, skipped, pause, request
):
    if (skipped, pause) == (3000, 0):
        request.applymarker(pytest.mark.xfail(strict=True, reason="five words do not place them"))
    samples = np.concatenate([halves[0], hush(pause), halves[1], hush(0.5)])
    before, after = " ".join(SAID.split()[:4]), " ".join(SAID.split()[4:])
    whole = assess(engine, samples, f"{before}. {after}")
    result = assess(engine, samples, f"{before}. {unread(skipped)}. {after}")
    assert statuses(result) == "." * 4 + "-" * skipped + "." * 5
    assert not (result.insertions or result.detected)
    del result.words[4 : 4 + skipped]
    assert scores_of(result) == pytest.approx(scores_of(whole), abs=3)


def test_a_reader_may_begin_anywhere_and_go_back_any_distance(engine, halves, unread):
    first, second = " ".join(SAID.split()[:4]), " ".join(SAID.split()[4:])
    samples = np.concatenate([halves[1], hush(0.5), halves[0], hush(1)])
    result = assess(engine, samples, f"{unread(150)}. {first}. {unread(200)}. {second}")
    in_order = statuses(assess(engine, samples, f"{second}. {first}"))
    assert in_order.count(".") >= 8
    assert statuses(result) == "-" * 150 + in_order[5:] + "-" * 200 + in_order[:5]


@pytest.mark.xfail(strict=True, reason="a word or two, the last cut short, may match by chance")
def test_a_reader_who_stops_at_once_is_not_taken_to_read_another_text(engine, example):
    text = f"{SAID}. Goodbye, everybody."
    results = [assess(engine, example[:end], text) for end in range(8000, 24_000, 1000)]
    assert all(each.scores.accuracy >= ANOTHER_TEXT_BELOW for each in results if each.scores)
