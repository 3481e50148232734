"""Sounds that do not belong, on frames whose phones are certain."""

import numpy as np
import pytest

from accentor.scoring import strays as s

A, B, C, STRAY, SILENCE = range(5)


def frames_of(heard, bounds):
    """For the word A B, between silence and C: each phone's strays, and its measures."""
    log_posteriors = np.log(np.eye(5, dtype=np.float32)[heard] + 1e-12)
    out = np.zeros((2, 4 + s.MEASURES), np.float32)
    s.measure_strays(log_posteriors, np.array([SILENCE, A, B, C]), np.array(bounds), out)
    return np.exp(out[:, :4]).round(1), np.exp(out[:, 4:]).round(1)


def test_a_word_and_its_neighbours_are_no_strays():
    strays, measures = frames_of([SILENCE, A, A, A, B, B, C, C], [[1, 4], [4, 6]])
    assert not strays.any()
    assert measures[:, s.OWN_FRAMES].tolist() == [3, 2]
    assert measures[:, s.WORST_FRAME].tolist() == [1, 1]


@pytest.mark.parametrize("end", [6, 8], ids=["left out", "smeared over the last phone"])
def test_an_added_ending_is_found_wherever_the_lattice_put_it(end):
    strays, measures = frames_of([SILENCE, A, A, A, B, B, STRAY, STRAY, C], [[1, 4], [4, end]])
    assert strays.tolist() == [[0, 0, 0, 0], [0, 0, 0, 2]]
    assert measures[:, s.AFTER_WORD].tolist() == [0, 2]
    assert not measures[:, s.BEFORE_WORD].any()
