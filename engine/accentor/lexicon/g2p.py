"""Pronunciations from spelling, by joint-sequence models of letters and phones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from accentor.arrays import Ints
from accentor.lexicon.graphones import NO_PHONE, Graphones, NGram, align, fingerprint, search
from accentor.lexicon.phones import UNKNOWN_STRESS, UNSTRESSED, PhoneSet, Pronunciation
from accentor.lexicon.spelling import without_accents

CANDIDATES = 10
_FROM_FLUENT = 6
# Beam widths in paths; margins and costs in tenths of a nat.
_FLUENT_WIDTH, _FLUENT_MARGIN = 40, 160
_NAIVE_WIDTH, _NAIVE_MARGIN = 16, 120
_SOUNDED_LETTER_CHANGE_COST = 30
_USUAL_SPELLING_COST = 60


class _Guesses(NamedTuple):
    """What `search` returns, likeliest first. Few rows are ever made into pronunciations."""

    phones: Ints
    lengths: list[int]
    probabilities: list[float]
    sounds: list[int]


@dataclass(frozen=True)
class G2PModel:
    alphabet: str
    """Letter `i + 1` is `alphabet[i]`."""
    graphones: Graphones
    fluent: NGram
    """Long histories: it reads as someone who knows the language does."""
    naive: NGram
    """Bigrams: it cannot remember that the b of "subtle" is silent."""

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            f"{part}.{name}": array
            for part in ("graphones", "fluent", "naive")
            for name, array in getattr(self, part)._asdict().items()
        }
        np.savez(path, alphabet=self.alphabet, **arrays)

    @classmethod
    def load(cls, path: Path) -> "G2PModel":
        with np.load(path) as arrays:
            return cls(
                str(arrays["alphabet"]),
                Graphones(*(arrays[f"graphones.{name}"] for name in Graphones._fields)),
                NGram(*(arrays[f"fluent.{name}"] for name in NGram._fields)),
                NGram(*(arrays[f"naive.{name}"] for name in NGram._fields)),
            )


class G2P:
    """A letter outside the model's alphabet is read without its accent, or else not at all."""

    def __init__(self, model: G2PModel, phones: PhoneSet) -> None:
        self._model = model
        self._letters = {letter: i for i, letter in enumerate(model.alphabet, 1)}
        self._full_form = np.array(phones.full_form)
        full_vowels = phones.vowels - phones.having(["reduced"])
        self._stress = [
            UNKNOWN_STRESS if phone in full_vowels else UNSTRESSED for phone in range(len(phones))
        ]

    def knows(self, letter: str) -> bool:
        return self._code(letter) is not None

    def without_foreign_accents(self, spelling: str) -> str:
        """The é of "café" loses its accent in English; the ö of "öl" keeps it in Swedish."""
        return "".join(c if c in self._letters else without_accents(c) for c in spelling)

    def guess(
        self, spelling: str, count: int, least: float = 0.0
    ) -> list[tuple[Pronunciation, float]]:
        """Up to `count` pronunciations and their log probabilities, likeliest first.

        None but the first has a probability under `least`.
        """
        guesses = self._fluent_guesses(self._encode(spelling)[0])
        return [
            (self._pronunciation(guesses, row), math.log(p))
            for row, p in enumerate(guesses.probabilities[:count])
            if p >= least or not row
        ]

    def misreadings(
        self, spelling: str, right: Sequence[Pronunciation], rivals: Sequence[Pronunciation] = ()
    ) -> list[tuple[Pronunciation, float]]:
        """The ten likeliest readings that are none of `right`, with log probabilities.

        The last few come from a naive reader who keeps close to the usual pronunciation but
        sounds its silent letters. A probability is the mean of the two readers'. `rivals`, which
        are right in other sentences, count as the likeliest.
        """
        letters, _ = self._encode(spelling)
        if not len(letters):
            return []
        sizes, path = align(self._model.graphones, letters, np.array(right[0].phones))
        change_cost = (sizes > 0) * _SOUNDED_LETTER_CHANGE_COST
        fluent = self._fluent_guesses(letters)
        naive = self._search(
            self._model.naive, letters, path, change_cost, _NAIVE_WIDTH, _NAIVE_MARGIN
        )
        taken = set(map(self._sound, right))
        fluent_rows = {sound: row for row, sound in enumerate(fluent.sounds) if sound not in taken}
        naive_rows = {sound: row for row, sound in enumerate(naive.sounds) if sound not in taken}
        usual = dict.fromkeys(islice(fluent_rows, _FROM_FLUENT))
        ruled_out = {sound: each for each in rivals if (sound := self._sound(each)) not in taken}
        wrong = []
        for sound in islice(ruled_out | usual | naive_rows | fluent_rows, CANDIDATES):
            if sound not in ruled_out:
                one, other = fluent_rows.get(sound), naive_rows.get(sound)
                p = 0.0 if one is None else fluent.probabilities[one]
                p += 0.0 if other is None else naive.probabilities[other]
                if other is None or sound in usual:
                    said = self._pronunciation(fluent, fluent_rows[sound])
                else:
                    said = self._pronunciation(naive, other)
                wrong.append((said, math.log(p / 2)))
        wrong.sort(key=itemgetter(1), reverse=True)
        return [(each, wrong[0][1] if wrong else 0.0) for each in ruled_out.values()] + wrong

    def letter_spans(self, spelling: str, phones: Sequence[int]) -> list[tuple[int, int]]:
        """For each phone, the half-open range of `spelling` that spells it.

        A silent letter goes with the phone before it, unless it often spells the one after.
        """
        letters, places = self._encode(spelling)
        if not len(letters):
            return [(0, len(spelling))] * len(phones)
        sizes = align(self._model.graphones, letters, np.array(phones))[0].tolist()
        first_phone = [0, *accumulate(sizes)]
        sounded = [i for i, size in enumerate(sizes) if size]
        starts = [0]
        for previous, start in pairwise(sounded):
            before, after = phones[first_phone[start] - 1], phones[first_phone[start]]
            while start - 1 > previous and self._spelling_cost(letters[start - 1], after) < min(
                _USUAL_SPELLING_COST, self._spelling_cost(letters[start - 1], before)
            ):
                start -= 1
            starts.append(places[start])
        ends = [*starts[1:], len(spelling)]
        return [
            (start, end)
            for start, end, letter in zip(starts, ends, sounded, strict=True)
            for _ in range(sizes[letter])
        ]

    def _sound(self, pronunciation: Pronunciation) -> int:
        return fingerprint(np.array(pronunciation.phones), self._full_form)

    def _spelling_cost(self, letter: int, phone: int) -> float:
        first, phones, cost = self._model.graphones
        owned = range(first[letter], first[letter + 1])
        return next((cost[g] for g in owned if phones[g].tolist() == [phone, NO_PHONE]), math.inf)

    def _code(self, letter: str) -> int | None:
        known = self._letters
        return (
            known.get(letter)
            or known.get(letter.lower())
            or known.get(without_accents(letter.lower()))
        )

    def _encode(self, spelling: str) -> tuple[Ints, list[int]]:
        """The letters that the model knows, and where in the spelling they stand."""
        codes = [self._code(letter) for letter in spelling]
        places = [i for i, code in enumerate(codes) if code]
        return np.array([code for code in codes if code], np.int64), places

    def _fluent_guesses(self, letters: Ints) -> _Guesses:
        free = np.zeros(len(letters), np.int64)
        return self._search(self._model.fluent, letters, free, free, _FLUENT_WIDTH, _FLUENT_MARGIN)

    def _search(
        self, model: NGram, letters: Ints, expected: Ints, change: Ints, width: int, margin: int
    ) -> _Guesses:
        phones, lengths, probabilities, sounds = search(
            self._model.graphones, model, letters, expected, change, self._full_form, width, margin
        )
        return _Guesses(phones, lengths.tolist(), probabilities.tolist(), sounds.tolist())

    def _pronunciation(self, guesses: _Guesses, row: int) -> Pronunciation:
        phones = guesses.phones[row, : guesses.lengths[row]].tolist()
        return Pronunciation(tuple(phones), tuple(map(self._stress.__getitem__, phones)))
