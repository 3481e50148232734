"""A pack's language: what turns typed text into tokens."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from accentor.lexicon.dictionary import Dictionary, Entries
from accentor.lexicon.lexicon_file import lexicon_lines
from accentor.lexicon.phones import PhoneSet, Pronunciation
from accentor.lexicon.spelling import fold
from accentor.lexicon.stress import borrow_stress
from accentor.lexicon.syllables import split_syllables
from accentor.lexicon.tokens import SpokenWord, Token
from accentor.lexicon.transcription import TranscriptionReader
from accentor_protos.errors import AccentorError


class Language:
    """Immutable, and safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.phones = PhoneSet.load(folder / "phones.tsv")
        self._reader = TranscriptionReader(self.phones)
        amendments = tomllib.loads((folder / "amendments.toml").read_text(encoding="utf-8"))
        added, replaced = (
            {
                word: [self.phones.parse(one.split()) for one in written.split(",")]
                for word, written in amendments[table].items()
            }
            for table in ("add", "replace")
        )
        self._dictionary = Dictionary.load(folder / "lexicon.tsv.gz", self.phones, added, replaced)
        onsets = (folder / "onsets.txt").read_text(encoding="utf-8").splitlines()
        self._onsets = frozenset(self.phones.parse(onset.split()).phones for onset in onsets)

    @classmethod
    def load(cls, pack_folder: Path) -> "Language":
        return cls(pack_folder)

    def tokenize(
        self, text: str, *, pronunciations: Entries | None = None, accent: str | None = None
    ) -> list[Token]:
        return [
            Token(word[0], word.span(), ((self._word(word[0], pronunciations),),))
            for word in re.finditer(r"\w+(?:['’]\w+)*", text)
        ]

    def tokens_from_words(
        self,
        words: Sequence[tuple[str, Sequence[str] | None]],
        *,
        pronunciations: Entries | None = None,
        accent: str | None = None,
    ) -> list[Token]:
        tokens = []
        for text, symbols in words:
            if symbols is None:
                word = self._word(text, pronunciations)
            else:
                word = SpokenWord(fold(text), (self._given(text, symbols),), "given")
            tokens.append(Token(text, None, ((word,),)))
        return tokens

    def lookup(self, spelling: str) -> tuple[Pronunciation, ...]:
        return self._dictionary.lookup(fold(spelling))

    def spellings(self) -> Iterator[str]:
        return self._dictionary.spellings()

    def lexical_candidates(self, word: SpokenWord) -> list[tuple[Pronunciation, float]]:
        return []

    def syllables(self, pronunciation: Pronunciation) -> list[tuple[int, int]]:
        return split_syllables(pronunciation.phones, self.phones.vowels, self._onsets)

    def read_lexicon_file(self, path: Path) -> dict[str, list[Pronunciation]]:
        entries: dict[str, list[Pronunciation]] = {}
        for _, spelling, written in lexicon_lines(path):
            entries.setdefault(spelling, []).append(self._given(spelling, written))
        return entries

    def parse_pronunciations(
        self, written: Mapping[str, str | Sequence[str]]
    ) -> dict[str, list[Pronunciation]]:
        return {fold(word): [self._given(word, symbols)] for word, symbols in written.items()}

    def _given(self, text: str, written: str | Sequence[str]) -> Pronunciation:
        arpabet = self._reader.is_arpabet(written.split() if isinstance(written, str) else written)
        given = self._reader.read(written)
        return borrow_stress(given, self.lookup(text), self.phones, arpabet=arpabet)

    def _word(self, text: str, pronunciations: Entries | None) -> SpokenWord:
        spelling = fold(text)
        if pronunciations and spelling in pronunciations:
            return SpokenWord(spelling, tuple(pronunciations[spelling]), "given")
        if found := self.lookup(spelling):
            return SpokenWord(spelling, found, "lexicon")
        raise AccentorError("bad_text", f"{text!r} is not in the lexicon")
