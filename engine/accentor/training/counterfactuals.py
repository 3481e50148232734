"""Errors made by changing the reference: the recording stays real, and the label is certain."""

from collections.abc import Sequence

import numpy as np

from accentor.lattice.edits import align_phones
from accentor.lexicon.phones import UNKNOWN_STRESS, UNSTRESSED, Pronunciation
from accentor.lexicon.tokens import SpokenWord
from accentor.pack import Vocabulary

_SWAPS, _ADDITIONS = 0.6, 0.2  # the rest are removals
_TRIES = 12


class Counterfactuals:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language, self._words = vocabulary.language, vocabulary.words
        phones = self._language.phones
        features = [entry.features for entry in phones.entries]
        distance = np.array([[len(one ^ other) for other in features] for one in features])
        nearness = np.exp(-0.6 * distance) * (distance > 0)
        for phone in range(len(phones)):
            for variant in vocabulary.rules.variants(Pronunciation((phone,), (1,)))[0][0]:
                if variant.rule is not None and variant.phone >= 0:
                    nearness[variant.phone, phone] += 0.3
        for phone in range(len(phones)):
            (natives,) = self._words.native_units(Pronunciation((phone,), (UNSTRESSED,)))
            nearness[phone, list(natives - {-1})] = 0
        self._nearness, self._distance = nearness / nearness.sum(axis=1, keepdims=True), distance
        self._spellings = {
            each.phones: spelling
            for spelling in self._language.spellings()
            for each in self._language.lookup(spelling)
        }

    def near_phone(self, phone: int, rng: np.random.Generator) -> int:
        return int(rng.choice(len(self._nearness), p=self._nearness[phone]))

    def nearness(self, one: int, other: int) -> float:
        """Higher for phones that share more features. A negative phone is a pause."""
        return -float(self._distance[one, other]) if min(one, other) >= 0 else -8.0 * (one != other)

    def near_word(
        self, said: Pronunciation, real: bool, rng: np.random.Generator
    ) -> SpokenWord | None:
        """A word, `real` or made up, that is one phone away from what was said."""
        for _ in range(_TRIES):
            edited = self._edit(said, rng)
            word = SpokenWord("", (edited,), "given")
            if real:
                if not (spelling := self._spellings.get(edited.phones)):
                    continue
                word = SpokenWord(spelling, self._language.lookup(spelling), "lexicon")
            if all(any(self.wrong_phones(each, said.phones)) for each in word.pronunciations):
                return word
        return None

    def wrong_phones(self, expected: Pronunciation, said: Sequence[int]) -> list[bool]:
        """An added phone counts against the one after it, or else the last."""
        allowed = self._words.native_units(expected)
        wrong, slot = [False] * len(allowed), 0
        for i, j in align_phones(expected.phones, said):
            if i is None or (-1 if j is None else said[j]) not in allowed[i]:
                wrong[min(slot, len(wrong) - 1)] = True
            slot += i is not None
        return wrong

    def _edit(self, said: Pronunciation, rng: np.random.Generator) -> Pronunciation:
        phones, stress = list(said.phones), list(said.stress)
        kind, place = rng.random(), int(rng.integers(len(phones)))
        if kind < _SWAPS or (len(phones) < 3 and kind >= _SWAPS + _ADDITIONS):
            phones[place] = self.near_phone(phones[place], rng)
        elif kind < _SWAPS + _ADDITIONS:
            place = len(phones) if rng.random() < 0.4 else place  # learners mostly drop endings
            added = int(rng.integers(len(self._nearness)))
            phones.insert(place, added)
            vowel = added in self._language.phones.vowels
            stress.insert(place, UNKNOWN_STRESS if vowel else UNSTRESSED)
        else:
            del phones[place], stress[place]
        return Pronunciation(tuple(phones), tuple(stress))
