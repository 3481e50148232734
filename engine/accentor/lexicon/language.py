"""A pack's language: what turns typed text into tokens."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

from accentor.lexicon import limits
from accentor.lexicon.accents import Accent
from accentor.lexicon.dictionary import Dictionary, Entries
from accentor.lexicon.g2p import G2P, G2PModel
from accentor.lexicon.guesser import Guesser
from accentor.lexicon.heteronyms import Heteronyms
from accentor.lexicon.lexicon_file import lexicon_lines
from accentor.lexicon.limits import check_limit, quoted
from accentor.lexicon.pack_data import (
    AccentData,
    Amendments,
    GuessingData,
    TextData,
    parse_word_table,
    read_pack_data,
)
from accentor.lexicon.phones import PhoneSet, Pronunciation
from accentor.lexicon.pronouncer import Pronouncer, Reading
from accentor.lexicon.spelling import fold
from accentor.lexicon.stress import borrow_stress
from accentor.lexicon.syllables import split_syllables
from accentor.lexicon.templates import Templates, concatenations
from accentor.lexicon.tokenizer import Patterns, Tokenizer, break_in
from accentor.lexicon.tokens import SpokenWord, Token
from accentor.lexicon.transcription import TranscriptionReader
from accentor.lexicon.typed_text import plain_text
from accentor_protos.errors import AccentorError

_CACHED_WORDS = 256
_EDGE_PUNCTUATION = re.compile(r"""^[\s"'(\[¿¡]+|[\s"')\].,;:!?]+$""")
_SET_APART = re.compile(r"""(?<=[-"'/])\w|["']|\w+[-/]""")
"""A word that is quoted, or part of a compound, does not follow the sentence's grammar."""


class Language:
    """Immutable, and safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.phones = phones = PhoneSet.load(folder / "phones.tsv")
        self._transcriptions = TranscriptionReader(phones)
        amendments = read_pack_data(folder / "amendments.toml", Amendments)
        self._dictionary = Dictionary.load(
            folder / "lexicon.tsv.gz",
            phones,
            parse_word_table(amendments.add, phones),
            parse_word_table(amendments.replace, phones),
        )
        onsets = (folder / "onsets.txt").read_text(encoding="utf-8").splitlines()
        legal = frozenset(phones.parse(onset.split()).phones for onset in onsets)
        self._split = lru_cache(_CACHED_WORDS)(
            partial(split_syllables, vowels=phones.vowels, onsets=legal)
        )
        self._g2p = G2P(G2PModel.load(folder / "g2p.npz"), phones)
        guessing = read_pack_data(folder / "guessing.toml", GuessingData)
        self._guesser = Guesser(guessing, self._g2p, phones)
        text = read_pack_data(folder / "text.toml", TextData)
        self._patterns = Patterns(text)
        self._templates = Templates(text.rules)
        self._template_words = parse_word_table(text.words, phones)
        self._heteronyms = read_pack_data(folder / "heteronyms.json", Heteronyms)
        accents = read_pack_data(folder / "accents.toml", dict[str, AccentData])
        self._accents = {name: Accent(name, accents, phones) for name in accents}
        self.accents = tuple(accents)
        """The names that `accent` may take."""

    @classmethod
    def load(cls, pack_folder: Path) -> Self:
        try:
            return cls(pack_folder)
        except FileNotFoundError as error:
            raise AccentorError("bad_pack", f"the pack lacks {error.filename}") from error

    def warm_up(self) -> None:
        """Compile the G2P, or load it from numba's cache, so that no stream waits for that."""
        spelling = next(self.spellings())
        self._g2p.misreadings(spelling, self._dictionary.lookup(spelling))

    def tokenize(
        self, text: str, *, pronunciations: Entries | None = None, accent: str | None = None
    ) -> list[Token]:
        """The words of a typed text. Spans count its code points."""
        check_limit(len(text), limits.MAX_CHARACTERS, "the text", "characters")
        check_limit(len(text.split()), limits.MAX_WORDS, "the text", "words")
        plain = plain_text(text)
        pronouncer = self._pronouncer(pronunciations, accent)
        tokenizer = Tokenizer(plain.text, self._patterns, pronouncer)
        words, budget = [], _WordBudget()
        for word in tokenizer.words(0, len(plain.text)):
            budget.spend(word.readings)
            words.append(word)
        if not words:
            cause = f"has no words, only {quoted(text.strip())}" if text.strip() else "is empty"
            raise AccentorError("bad_text", f"the text {cause}")
        tokens = []
        next_starts = [*(word.start for word in words[1:]), len(plain.text)]
        for word, next_start in zip(words, next_starts, strict=True):
            start, end = plain.typed_span(word.start, word.end)
            pause = tokenizer.break_after(word, next_start)
            tokens.append(Token(text[start:end], (start, end), tuple(word.readings), pause))
        return self._settled(tokens, pronouncer, plain.text, [word.start for word in words])

    def tokens_from_words(
        self,
        words: Sequence[tuple[str, Sequence[str] | None]],
        *,
        pronunciations: Entries | None = None,
        accent: str | None = None,
    ) -> list[Token]:
        """One token for each text. Where its phones are given, they alone are right."""
        if not words:
            raise AccentorError("bad_text", "the list of words is empty")
        check_limit(len(words), limits.MAX_WORDS, "the text", "words")
        check_limit(sum(len(w) for w, _ in words), limits.MAX_CHARACTERS, "the text", "characters")
        plain = [plain_text(text).text for text, _ in words]
        # As one text, so that each word is read in its context.
        pronouncer = self._pronouncer(pronunciations, accent)
        tokenizer = Tokenizer(joined := " ".join(plain), self._patterns, pronouncer)
        tokens, starts, budget = [], [0], _WordBudget()
        for (text, written), plain_word in zip(words, plain, strict=True):
            check_limit(
                len(text), limits.MAX_WORD_CHARACTERS, f"the word {quoted(text)}", "characters"
            )
            start, end = starts[-1], starts[-1] + len(plain_word)
            if written is None:
                parts = list(tokenizer.words(start, end))
                if not parts:
                    raise AccentorError("bad_text", f"the word {quoted(text)} has nothing to say")
                readings = concatenations(part.readings for part in parts)
                pause = tokenizer.break_after(parts[-1], end + 1)
            else:
                spelling = _EDGE_PUNCTUATION.sub("", fold(text))
                readings = [(SpokenWord(spelling, (self._given(spelling, written),), "given"),)]
                pause = break_in(plain_word[len(plain_word.rstrip("\"')].,;:!?")) :])
            budget.spend(readings)
            tokens.append(Token(text, None, tuple(readings), pause))
            starts.append(end + 1)
        return self._settled(tokens, pronouncer, joined, starts)

    def lookup(self, spelling: str) -> tuple[Pronunciation, ...]:
        """The dictionary's pronunciations, the usual one first; none if it lacks the word."""
        return self._dictionary.lookup(fold(spelling))

    def spellings(self) -> Iterator[str]:
        return self._dictionary.spellings()

    def lexical_candidates(self, word: SpokenWord) -> list[tuple[Pronunciation, float]]:
        """Up to ten wrong readings of the spelling, with log probabilities, likeliest first.

        A guessed word has none: any of them might be the right one.
        """
        if word.source == "guessed" or any(c.isdecimal() for c in word.spelling):
            return []
        return self._g2p.misreadings(word.spelling, word.pronunciations, word.rivals)

    def letter_spans(self, spelling: str, pronunciation: Pronunciation) -> list[tuple[int, int]]:
        """For each phone, the half-open range of letters that spells it. The x of "box" has two."""
        return self._g2p.letter_spans(spelling, pronunciation.phones)

    def syllables(self, pronunciation: Pronunciation) -> list[tuple[int, int]]:
        """Half-open ranges of phones that cover the word."""
        return list(self._split(pronunciation.phones))

    def read_lexicon_file(self, path: Path) -> dict[str, list[Pronunciation]]:
        entries: dict[str, list[Pronunciation]] = {}
        for number, spelling, written in lexicon_lines(path):
            try:
                pronunciation = self._given(spelling, written)
            except AccentorError as error:
                raise AccentorError(error.code, f"{path}, line {number}: {error}") from error
            _add(entries, spelling, [pronunciation])
        if not entries:
            raise AccentorError("bad_text", f"{path} has no pronunciations")
        return entries

    def parse_pronunciations(
        self, written: Mapping[str, str | Sequence[str]]
    ) -> dict[str, list[Pronunciation]]:
        """A list is one pronunciation's phones. A string may hold several, between commas."""
        check_limit(len(written), limits.MAX_WORDS, "the list of pronunciations", "words")
        entries: dict[str, list[Pronunciation]] = {}
        for word, phones in written.items():
            variants: Sequence[Sequence[str]] = (
                phones.split(",") if isinstance(phones, str) else [phones]
            )
            subject = f"the word {quoted(word)}"
            check_limit(len(variants), limits.MAX_PRONUNCIATIONS, subject, "pronunciations")
            check_limit(len(word), limits.MAX_WORD_CHARACTERS, subject, "characters")
            spelling = fold(word).strip()
            _add(entries, spelling, [self._given(spelling, each) for each in variants])
        return entries

    def _settled(
        self, tokens: list[Token], pronouncer: Pronouncer, text: str, starts: Sequence[int]
    ) -> list[Token]:
        """Each heteronym without the pronunciations that its context surely rules out."""
        for place, token in enumerate(tokens):
            word = token.readings[0][0]
            if word.spelling not in self._heteronyms.words or word.source != "lexicon":
                continue
            if len(token.readings[0]) == 1 and not _SET_APART.match(text, starts[place]):
                word = pronouncer.narrowed(word, self._heteronyms.ruled_out(tokens, place))
                tokens[place] = replace(token, readings=((word,), *token.readings[1:]))
        return tokens

    def _given(self, spelling: str, written: str | Sequence[str]) -> Pronunciation:
        try:
            given = self._transcriptions.read(written)
        except AccentorError as error:
            raise AccentorError(error.code, f"in the word {quoted(spelling)}, {error}") from error
        symbols = (written if isinstance(written, str) else " ".join(written)).split()
        arpabet = self._transcriptions.is_arpabet(symbols)
        return borrow_stress(given, self._dictionary.lookup(spelling), self.phones, arpabet=arpabet)

    def _pronouncer(self, pronunciations: Entries | None, accent: str | None) -> Pronouncer:
        if accent is not None and accent.lower() not in self._accents:
            choice = ", ".join(self.accents) or "none"
            raise AccentorError(
                "bad_option", f"unknown accent {quoted(accent)}; this pack has {choice}"
            )
        return Pronouncer(
            self.phones,
            self._transcriptions,
            self._dictionary,
            self._guesser,
            self._templates,
            self._template_words,
            None if accent is None else self._accents[accent.lower()],
            {fold(word): right for word, right in (pronunciations or {}).items() if right},
        )


class _WordBudget:
    """Counts words as they are said, for a few digits can stand for many."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, readings: Sequence[Reading]) -> None:
        self._spent += len(readings[0])
        if self._spent > limits.MAX_WORDS:
            raise AccentorError(
                "too_long", f"read aloud, the text is over the limit of {limits.MAX_WORDS:,} words"
            )


def _add(
    entries: dict[str, list[Pronunciation]], spelling: str, more: Iterable[Pronunciation]
) -> None:
    entries[spelling] = list(dict.fromkeys([*entries.get(spelling, ()), *more]))
    subject = f"the word {quoted(spelling)}"
    check_limit(len(entries[spelling]), limits.MAX_PRONUNCIATIONS, subject, "pronunciations")
