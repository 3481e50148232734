import math
import random
from collections import Counter, defaultdict
from itertools import islice, product

import numpy as np
import pytest

from accentor.lexicon.graphones import COST_UNIT, NO_PHONE, search
from accentor.training.language import g2p_ngram
from accentor.training.language.g2p import train_g2p


def step(model, state, graphone):
    """The cost in nats of one graphone, and the state that it leads to."""
    cost = 0
    while True:
        for arc in range(model.first_arc[state], model.first_arc[state + 1]):
            if model.arc_graphone[arc] == graphone:
                return (cost + int(model.arc_cost[arc])) * COST_UNIT, model.arc_target[arc]
        cost, state = cost + int(model.backoff_cost[state]), model.backoff_state[state]


def random_words(seed, count):
    rng = random.Random(seed)
    weights = [9, 5, 3, 1, 1]
    return [(0, *rng.choices(range(1, 6), weights, k=rng.randint(1, 6)), 0) for _ in range(count)]


def trained(words, order, max_arcs):
    position = np.array([i for word in words for i in range(len(word))])
    return g2p_ngram.train_ngram(np.concatenate(words), position, order, max_arcs)


def test_the_automaton_is_kneser_ney(monkeypatch):
    monkeypatch.setattr(g2p_ngram, "_discounts", lambda _: np.array([0, 0.7, 0.7, 0.7]))
    words = random_words(0, 60)
    raw = Counter(
        word[max(0, end - n) : end]
        for word in words
        for end in range(2, len(word) + 1)
        for n in range(1, min(3, end) + 1)
    )
    left_contexts = Counter(gram[1:] for gram in raw)

    def probability(gram):
        if not gram:
            return 1 / 6
        counts = [left_contexts[g] or raw[g] for g in ((*gram[:-1], last) for last in range(6))]
        if not any(counts):
            return probability(gram[1:])
        spare = 0.7 * np.count_nonzero(counts) * probability(gram[1:])
        return (max(counts[gram[-1]] - 0.7, 0) + spare) / sum(counts)

    model = trained(words, 3, 10_000)
    for word in random_words(1, 40):
        state = model.arc_target[0]
        for end in range(2, len(word) + 1):
            cost, state = step(model, state, word[end - 1])
            expected = -math.log(probability(word[max(0, end - 3) : end]))
            assert cost == pytest.approx(expected, abs=1.5 * COST_UNIT)


def test_a_pruned_model_still_sums_to_one():
    model = trained(random_words(2, 400), 5, 120)
    assert 60 < len(model.arc_cost) <= 120
    for state in range(len(model.backoff_state)):
        total = sum(math.exp(-step(model, state, graphone)[0]) for graphone in range(6))
        assert total == pytest.approx(1, abs=0.08)


def test_a_wide_beam_agrees_with_enumeration(english):
    entries = {word: english.lookup(word) for word in islice(english.spellings(), 0, None, 400)}
    model = train_g2p(entries, len(english.phones), order=3)
    first, spelt, _ = model.graphones
    for word in ["cat", "the", "ox"]:
        letters = np.array([model.alphabet.index(letter) + 1 for letter in word])
        expected = defaultdict(float)
        for path in product(*(range(first[letter], first[letter + 1]) for letter in letters)):
            total, state = 0, model.fluent.arc_target[0]
            for graphone in [*reversed(path), 0]:
                cost, state = step(model.fluent, state, graphone)
                total += cost
            if phones := tuple(p for p in spelt[list(path)].ravel() if p != NO_PHONE):
                expected[phones] += math.exp(-total)

        free, identity = np.zeros_like(letters), np.arange(len(english.phones))
        rows = search(model.graphones, model.fluent, letters, free, free, identity, 5000, 10_000)
        found = {tuple(phones[:length]): p for phones, length, p, _ in zip(*rows, strict=True)}
        total = sum(expected.values())
        assert found == pytest.approx({phones: p / total for phones, p in expected.items()})


@pytest.mark.parametrize(
    ("word", "misreading"),
    [
        ("subtle", "s ʌ b t ə l"),
        ("psalm", "p s ɑ l m"),
        ("knife", "k n aɪ f"),
        ("island", "aɪ s l ə n d"),
        ("debt", "d ɛ b t"),
        ("Wednesday", "w ɛ d n ɪ z d eɪ"),
        ("salmon", "s æ l m ə n"),
        ("listen", "l ɪ s t ə n"),
        ("honest", "h ɑ n ə s t"),
        ("climb", "k l aɪ m b"),
        ("walked", "w ɔ k ə d"),
    ],
)
def test_spelling_pronunciations_are_candidates(english, sounds, word, misreading):
    candidates = english.lexical_candidates(english.tokenize(word)[0].readings[0][0])
    assert misreading in sounds(each for each, _ in candidates)


def test_candidates_are_ten_distinct_wrong_readings(english):
    key = english.phones.without_stress
    for spelling in islice(english.spellings(), 500, None, 1000):
        word = english.tokens_from_words([(spelling, None)])[0].readings[0][0]
        candidates = english.lexical_candidates(word)
        wrong = {key(each.phones) for each, _ in candidates}
        scores = [score for _, score in candidates]
        assert len(wrong) == len(candidates) == 10, spelling
        assert wrong.isdisjoint(key(each.phones) for each in word.pronunciations)
        assert scores == sorted(scores, reverse=True)
        assert np.exp(scores).sum() <= 1


@pytest.mark.parametrize(
    "letters", ["th i n k", "kn igh t", "w a tch", "e dge", "B a ck", "sh ee p", "b o x x"]
)
def test_letter_spans(english, letters):
    word = "".join(dict.fromkeys(letters.split()))
    spans = english.letter_spans(word, english.lookup(word)[0])
    assert " ".join(word[start:end] for start, end in spans) == letters
