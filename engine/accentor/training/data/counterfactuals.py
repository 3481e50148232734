"""Errors made by changing the reference: the recording stays real, and the label is certain."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from accentor.lattice.edits import align_phones
from accentor.lexicon.phones import PRIMARY, UNKNOWN_STRESS, UNSTRESSED, Pronunciation
from accentor.lexicon.tokens import SpokenWord
from accentor.pack import Vocabulary
from accentor.training.data.hearing import open_vocabulary
from accentor.training.language import ipa

_SYLLABLE = 0.14  # of edits add or remove a whole one, at either end
_SWAPS, _ADDITIONS = 0.5, 0.25  # the rest are removals
_ONE_MORE = 0.2  # the chance of a further edit, after each
_ANY_SWAP = 0.2  # of swaps go to any phone of its kind, near or not
_ANY_WORD = 0.2  # of real words are only about as long, as when a reader guesses
_BY_RULE = 1.0  # added to the nearness of a swap that learners are known to make
_BY_LENGTH = 1.0  # likewise, shared among a long vowel's short ones, and a short one's long ones
_AT_AN_END = 0.65  # of additions and removals: endings come and go most
_TRIES = 40


def length_partners(phone: str, phones: Sequence[str]) -> list[str]:
    """For a vowel, those of the other length, if the language writes any."""
    kinds = {each: ipa.describe(each).features & {"vowel", "long"} for each in phones}
    return [
        each
        for each in phones
        if "vowel" in kinds[each] & kinds[phone] and kinds[each] != kinds[phone]
    ]


@lru_cache(1)
def open_counterfactuals(language: Path) -> "Counterfactuals":
    return Counterfactuals(open_vocabulary(language))


class Counterfactuals:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language, self._words = vocabulary.language, vocabulary.words
        phones = self._language.phones
        features = [entry.features for entry in phones.entries]
        distance = np.array([[len(one ^ other) for other in features] for one in features])
        nearness = np.exp(-0.6 * distance) * (distance > 0)
        for phone in range(len(phones)):
            for variant in vocabulary.rules.variants(Pronunciation((phone,), (PRIMARY,)))[0][0]:
                if variant.rule is not None and variant.phone >= 0:
                    nearness[variant.phone, phone] += _BY_RULE
        for phone in range(len(phones)):
            others = length_partners(phones.ipa[phone], phones.ipa)
            shares = np.exp([-2 * ipa.distance(phones.ipa[phone], each) for each in others])
            nearness[phone, [phones.index[e] for e in others]] += _BY_LENGTH * shares / shares.sum()
            (natives,) = self._words.native_units(Pronunciation((phone,), (PRIMARY,)))
            nearness[phone, list(natives - {-1})] = 0
        self._nearness, self._distance = nearness / nearness.sum(axis=1, keepdims=True), distance
        self._spellings = {
            each.phones: spelling
            for spelling in self._language.spellings()
            for each in self._language.lookup(spelling)
        }
        self._sounds = sorted(self._spellings, key=len)

    def near_phone(self, phone: int, rng: np.random.Generator) -> int:
        return int(rng.choice(len(self._nearness), p=self._nearness[phone]))

    def nearness(self, one: int, other: int) -> float:
        """Higher for phones that share more features. A negative phone is a pause."""
        return -float(self._distance[one, other]) if min(one, other) >= 0 else -8.0 * (one != other)

    def near_word(
        self, said: Pronunciation, real: bool, rng: np.random.Generator
    ) -> SpokenWord | None:
        """A word, `real` or made up, that is a phone or a few away from what was said."""
        edits, unrelated = rng.geometric(1 - _ONE_MORE), rng.random() < _ANY_WORD
        for _ in range(_TRIES):
            edited = said
            for _ in range(edits):
                edit = self._edit_syllable if rng.random() < _SYLLABLE else self._edit
                edited = edit(edited, rng)
            word = SpokenWord("", (edited,), "given")
            if real and unrelated:
                edited = edited._replace(phones=self._word_as_long(said, rng))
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

    def _any_word(self, rng: np.random.Generator) -> tuple[int, ...]:
        return self._sounds[rng.integers(len(self._sounds))]

    def _word_as_long(self, said: Pronunciation, rng: np.random.Generator) -> tuple[int, ...]:
        length = max(len(said.phones) + int(rng.integers(-1, 3)), 1)
        first, end = (bisect_left(self._sounds, length + more, key=len) for more in (0, 1))
        return self._sounds[rng.integers(first, end)] if first < end else self._any_word(rng)

    def _edit_syllable(self, said: Pronunciation, rng: np.random.Generator) -> Pronunciation:
        """One that is added comes from the same end of any other word."""
        end, syllables = int(rng.choice([0, -1])), self._language.syllables(said)
        if len(syllables) > 1 and rng.random() < 0.4:
            kept = slice(syllables[0][1], None) if end == 0 else slice(syllables[-1][0])
            return Pronunciation(said.phones[kept], said.stress[kept])
        other = self._language.lookup(self._spellings[self._any_word(rng)])[0]
        phones = other.phones[slice(*self._language.syllables(other)[end])]
        parts = [Pronunciation(phones, (UNSTRESSED,) * len(phones)), said][:: 1 if end == 0 else -1]
        return Pronunciation(parts[0].phones + parts[1].phones, parts[0].stress + parts[1].stress)

    def _edit(self, said: Pronunciation, rng: np.random.Generator) -> Pronunciation:
        phones, stress = list(said.phones), list(said.stress)
        kind, place = rng.random(), int(rng.integers(len(phones)))
        vowels, other = self._language.phones.vowels, int(rng.integers(len(self._nearness)))
        if kind < _SWAPS or (len(phones) < 2 and kind >= _SWAPS + _ADDITIONS):
            far = rng.random() < _ANY_SWAP and (other in vowels) == (phones[place] in vowels)
            phones[place] = other if far else self.near_phone(phones[place], rng)
        elif kind < _SWAPS + _ADDITIONS:
            if rng.random() < _AT_AN_END:
                place, other = len(phones), self._any_word(rng)[-1]
            phones.insert(place, other)
            stress.insert(place, UNKNOWN_STRESS if other in vowels else UNSTRESSED)
        else:
            place = -1 if rng.random() < _AT_AN_END else place
            del phones[place], stress[place]
        return Pronunciation(tuple(phones), tuple(stress))
