import itertools
from functools import cache

import pytest

from accentor.lattice.edits import align_phones
from bench.error_types import one_rule_away


@pytest.mark.parametrize(
    ("word", "said", "rule"),
    [
        ("cats", "k æ t", "final_deletion"),
        ("big", "b ɪ ɡ ə", "final_insertion"),
        ("street", "s ɹ i t", "cluster_reduction"),
        ("blue", "b ə l u", "anaptyxis"),
        ("spain", "ɛ s p eɪ n", "initial_insertion"),
        ("about", "æ b aʊ t", "schwa_lengthening"),
        ("fool", "f ʊ l", "vowel_shortening"),
        ("late", "l ɛ t", "diphthong_reduction"),
        ("pig", "b ɪ ɡ", "voicing"),
        ("cheap", "dʒ i p", "affricate_confusion"),
        ("chip", "ʃ ɪ p", "affricate_fricative"),
        ("three", "t ɹ i", "fricative_plosive"),
        ("right", "l aɪ t", "liquids"),
        ("vest", "w ɛ s t", "v_w"),
        ("yet", "dʒ ɛ t", "y_j"),
        ("think", "s ɪ ŋ k", "think_sink"),
        ("sheep", "ʃ ɪ p", "ship_sheep"),
        ("bad", "b ɛ d", "bad_bed"),
        ("sing", "s ɪ n", "sin_sing"),
        ("night", "l aɪ t", "night_light"),
        ("city", "s ɪ d i", None),  # a flap is no error
        ("cat", "m æ t", None),
    ],
)
def test_which_rule_explains_an_error(vocabulary, word, said, rule):
    language = vocabulary.language
    variants = {v.phones: r for r, v in one_rule_away(language.lookup(word)[0], vocabulary)}
    found = variants.get(language.phones.parse(said.split()).phones)
    assert (None if found is None else vocabulary.rules.names[found]) == rule


def test_alignment_is_a_shortest_edit():

    @cache
    def distance(one, other):
        if not (one and other):
            return len(one + other)
        swapped = distance(one[1:], other[1:]) + (one[0] != other[0])
        return min(swapped, 1 + distance(one[1:], other), 1 + distance(one, other[1:]))

    strings = ["".join(each) for n in range(5) for each in itertools.product("ab", repeat=n)]
    for one, other in itertools.product(strings, repeat=2):
        pairs = align_phones(one, other)
        assert [i for i, _ in pairs if i is not None] == list(range(len(one)))
        assert [j for _, j in pairs if j is not None] == list(range(len(other)))
        assert sum(None in (i, j) or one[i] != other[j] for i, j in pairs) == distance(one, other)
