"""Pronunciations for words that the dictionary lacks."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from accentor.lexicon.g2p import G2P
from accentor.lexicon.limits import quoted
from accentor.lexicon.pack_data import Affix, GuessingData
from accentor.lexicon.phones import PRIMARY, SECONDARY, PhoneSet, Pronunciation
from accentor.lexicon.spelling import without_accents
from accentor_protos.errors import AccentorError

Lookup = Callable[[str], Sequence[Pronunciation]]

GUESSES = 8
_LEAST_LIKELY = 0.01
_CACHED_WORDS = 256  # a class reads the same names
_MIN_STEM_LETTERS = 3
_MIN_COMPOUND_PART_LETTERS = 4
"""Shorter dictionary words turn up inside almost any name."""


class Guesser:
    def __init__(self, data: GuessingData, g2p: G2P, phones: PhoneSet) -> None:
        self._data = data
        self._g2p, self._modelled = g2p, lru_cache(_CACHED_WORDS)(g2p.guess)
        self._phones = phones
        self.suffixes = {spelling: each for each in data.suffixes for spelling in each.spellings}

    def guess(self, spelling: str, lookup: Lookup) -> tuple[Pronunciation, ...]:
        """What the word's known relatives suggest, and then what the G2P does."""
        stem, apostrophe, ending = spelling.rpartition("'")
        if stem and (clitic := self.suffixes.get(apostrophe + ending)):
            return tuple(
                self.attach(each, clitic) for each in lookup(stem) or self.guess(stem, lookup)
            )
        native = self._in_native_letters(spelling)
        bare = self._g2p.without_foreign_accents(spelling)
        key = self._phones.without_stress
        modelled = [each for each, _ in self._modelled(native, GUESSES, _LEAST_LIKELY)]
        related = lookup(bare) or lookup(native)
        ranked = [*related, *modelled]
        if not related:
            derived = next(self._derivations(bare, lookup), ())[:2]
            # A name can look like two words by chance: unless the G2P agrees, its guess leads.
            plausible = {key(each.phones) for each in modelled}
            confirmed = [each for each in derived if key(each.phones) in plausible]
            ranked = [*confirmed, *modelled[:1], *derived, *modelled]
        guesses: dict[tuple[int, ...], Pronunciation] = {}
        for each in ranked:
            guesses.setdefault(key(each.phones), each)
        if not guesses:
            raise AccentorError("bad_text", f"this pack finds no sound in {quoted(spelling)}")
        return tuple(islice(guesses.values(), max(GUESSES, len(related) + 1)))

    def attach(self, stem: Pronunciation, suffix: Affix) -> Pronunciation:
        last = self._phones.ipa[stem.phones[-1]]
        said = next(
            said for after, said in suffix.says.items() if re.fullmatch(after or ".*", last)
        )
        return _joined(stem, self._phones.parse(said.split()))

    def is_pronounceable(self, spelling: str) -> bool:
        vowels = self._data.vowel_letters
        return not vowels or any(letter in vowels for letter in without_accents(spelling))

    def _in_native_letters(self, spelling: str) -> str:
        native = spelling
        for pattern, replacement in self._data.foreign_letters.items():
            native = re.sub(pattern, replacement, native)
        for letter in native:
            if letter != "'" and without_accents(letter) and not self._g2p.knows(letter):
                raise AccentorError(
                    "bad_text",
                    f"cannot read {quoted(spelling)}: {letter!r} is not a letter of this pack's "
                    "language; use another pack, or give the word's phones",
                )
        return native

    def _derivations(self, spelling: str, lookup: Lookup) -> Iterator[Sequence[Pronunciation]]:
        """Each way to build the word from known ones, the most trustworthy first."""
        yield from self._inflections(spelling, lookup)
        for prefix, said in self._data.prefixes.items():
            if spelling.startswith(prefix) and len(spelling) - len(prefix) > _MIN_STEM_LETTERS:
                for stems in self._inflections(spelling[len(prefix) :], lookup):
                    yield [_joined(self._phones.parse(said.split()), stem) for stem in stems]
        cuts = range(_MIN_COMPOUND_PART_LETTERS, len(spelling) - _MIN_COMPOUND_PART_LETTERS + 1)
        for cut in sorted(cuts, key=lambda cut: abs(2 * cut - len(spelling))):
            if heads := lookup(spelling[:cut]):
                for tails in self._inflections(spelling[cut:], lookup):
                    yield [_joined(heads[0], _demoted(tail)) for tail in tails]

    def _inflections(self, spelling: str, lookup: Lookup) -> Iterator[Sequence[Pronunciation]]:
        if found := self._respelt(spelling, lookup):
            yield found
        for letters, suffix in self.suffixes.items():
            bare = spelling.removesuffix(letters)
            if bare == spelling or len(bare) < _MIN_STEM_LETTERS:
                continue
            undoubled = [bare[:-1]] if bare[-1] == bare[-2] else []
            for stem in [*(bare + ending for ending in suffix.stem_endings), *undoubled]:
                if found := self._respelt(stem, lookup):
                    yield [self.attach(each, suffix) for each in found]

    def _respelt(self, spelling: str, lookup: Lookup) -> Sequence[Pronunciation]:
        forms = [spelling]
        for pattern, replacement in self._data.respellings.items():
            forms += [new for old in forms if (new := re.sub(pattern, replacement, old)) != old]
        return next(filter(None, map(lookup, forms)), ())


def _joined(head: Pronunciation, tail: Pronunciation) -> Pronunciation:
    return Pronunciation(head.phones + tail.phones, head.stress + tail.stress)


def _demoted(word: Pronunciation) -> Pronunciation:
    return word._replace(stress=tuple(SECONDARY if s == PRIMARY else s for s in word.stress))
