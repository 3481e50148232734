"""The tracker on made-up frames that say exactly the phones chosen."""

import numpy as np
import pytest

from accentor.acoustic.ldm.bank import FilterBank
from accentor.acoustic.ldm.model import Ldm
from accentor.acoustic.segments import SegmentScorer, Weights
from accentor.acoustic.units import STATES
from accentor.audio.grid import TAIL_FRAMES
from accentor.lattice.route import read_route
from accentor.lattice.tracker import Tracker

TEXT = "please bring seven green apples from market today"


def table_of(vocabulary, said):
    phones = len(vocabulary.language.phones)
    states = [phones * STATES] * 8
    for word in said.split():
        if word == "_":
            states += [phones * STATES] * 60
        for phone in vocabulary.language.lookup(word)[0].phones if word != "_" else ():
            states += [phone * STATES + third for third in (0, 1, 1, 2)]
    posteriors = np.eye(phones * STATES + 1, dtype=np.float32)[states + states[:8]] + np.float32(
        1e-4
    )
    bank = FilterBank(Ldm(*np.full((6, phones + 1, 1), 0.5)))
    scorer = SegmentScorer(bank, np.tile([1.4, 0.5], (phones, 1)), Weights())
    return scorer.score(np.zeros((len(posteriors), 1), np.float32), posteriors, scorer.new_state())[
        0
    ]


def follow(vocabulary, text, said, piece=10_000):
    graph = vocabulary.texts.build(vocabulary.language.tokenize(text))
    tracker, table = Tracker(graph), table_of(vocabulary, said)
    for first in range(0, len(table), piece):
        tracker.advance(table[first : first + piece], 0)
    return read_route(tracker.path(0, ended=True), graph)


@pytest.mark.parametrize(
    ("said", "tokens", "fillers"),
    [
        (TEXT, "01234567", []),
        ("please bring green apples from market today", "0134567", []),
        ("please bring seven seven green apples from market today", "012234567", []),
        ("please bring seven please bring seven green apples from market today", "01201234567", []),
        ("please bring um seven green apples from market today", "01234567", [True]),
        ("please bring seven huge green apples from market today", "01234567", [False]),
        ("please bring seven _ green apples from market today", "01234567", []),
        ("please bring seven huge apples from market today", "01234567", []),
        ("please bring seven", "012", []),
        ("from market today", "567", []),
    ],
)
def test_miscues(vocabulary, said, tokens, fillers):
    route = follow(vocabulary, TEXT, said)
    assert "".join(str(attempt.token) for attempt in route.attempts) == tokens
    assert [addition.filler for addition in route.additions] == fillers


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Gate 214 opens", "gate two fourteen opens"),
        ("Gate 214 opens", "gate two hundred and fourteen opens"),
        ("Gate 214 opens", "gate two one _ four opens"),
        ("It costs $5.50", "it costs five dollars and fifty cents"),
        ("Ask Dr. Lee", "ask doctor lee"),
    ],
)
def test_every_reading_is_a_branch(vocabulary, text, said):
    route = follow(vocabulary, text, said)
    assert [attempt.token for attempt in route.attempts] == [0, 1, 2]
    assert sum(len(attempt.stretches) for attempt in route.attempts) == len(
        said.replace("_", "").split()
    )
    assert not route.additions


def test_a_long_text_is_followed_past_a_skipped_line_in_pieces_of_any_size(vocabulary):
    rng = np.random.default_rng(0)
    words = rng.choice(
        [w for w in vocabulary.language.spellings() if w.isalpha() and len(w) == 6], 200
    )
    read = [*range(90), *range(120, 200)]
    whole, in_pieces = (
        follow(vocabulary, " ".join(words), " ".join(words[read]), n) for n in (10_000, 37)
    )
    assert [attempt.token for attempt in whole.attempts] == read
    assert whole == in_pieces


@pytest.mark.parametrize("landing", ["market", "marked", "parker"])
def test_a_far_skip_may_land_on_a_word_that_is_said_wrongly(vocabulary, landing):
    text = f"please bring {'seven green apples ' * 12} market today"
    route = follow(vocabulary, text, f"please bring {landing} today")
    assert [attempt.token for attempt in route.attempts] == [0, 1, 38, 39]


def test_a_tail_that_is_heard_again_leaves_no_trace(vocabulary):
    graph = vocabulary.texts.build(vocabulary.language.tokenize(TEXT))
    tracker, table = Tracker(graph), table_of(vocabulary, TEXT)
    misheard = table_of(vocabulary, "today market from apples green seven bring please")
    for end in range(12, len(table) + 12, 12):
        redone = TAIL_FRAMES * (end > 12)
        piece = table[end - 12 - redone : end].copy()
        if end < len(table):
            piece[-TAIL_FRAMES:] = misheard[end - TAIL_FRAMES : end]
        tracker.advance(piece, 0, redone)
    assert read_route(tracker.path(0, ended=True), graph) == follow(vocabulary, TEXT, TEXT)
