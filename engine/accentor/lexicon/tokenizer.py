"""Cut plain text into the words of a result, each with its readings."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import structs

from accentor.lexicon.limits import MAX_READINGS, MAX_WORD_CHARACTERS, check_limit, quoted
from accentor.lexicon.pack_data import TextData, TextPattern
from accentor.lexicon.pronouncer import Pronouncer, Reading
from accentor.lexicon.spelling import lower
from accentor.lexicon.templates import concatenations
from accentor.lexicon.tokens import Break
from accentor_protos.errors import AccentorError

_CONTEXT_CHARACTERS = 32
# These three run over a copy of the text in which every letter is "a" and every digit "0".
_WORD = re.compile(r"a+(?:'a+)*|0+")
_OVERLONG = re.compile(rf"(?<![a0])[a0]{{{MAX_WORD_CHARACTERS + 1},}}")
_WRAPPED_ENDING = re.compile(r"-[ \t]*\r?\n[ \t]*(a+)")

_SLASHED = re.compile(rf"(?<![\w/])/(?!\s)([^/\n]{{1,{MAX_WORD_CHARACTERS}}})(?<!\s)/(?![\w/])")
_SENTENCE_BREAK = re.compile(r"[.!?。।؟]|\n[ \t\r]*\n|\u2029")
_CLAUSE_BREAK = re.compile(r"[,;:()\[\]–—、،•]|--|\s-")


class Piece(NamedTuple):
    """A stretch of the text that is said aloud."""

    start: int
    end: int
    readings: list[Reading]
    leads_on: bool = False


class Patterns:
    """A pack's patterns for what is not a plain word. The first that gives a reading applies."""

    def __init__(self, data: TextData) -> None:
        def written_out(regex: str) -> str:
            return re.sub(r"<([a-z_]+)>", lambda m: f"(?:{written_out(data.macros[m[1]])})", regex)

        self._patterns = [
            structs.replace(each, match=written_out(each.match), after=written_out(each.after))
            for each in data.patterns
        ]

    @cached_property
    def any(self) -> re.Pattern[str]:
        """One quick test, which nearly every word fails."""
        return re.compile("|".join(f"(?:{pattern.match})" for pattern in self._patterns))

    def matches(
        self, text: str, start: int, end: int
    ) -> Iterator[tuple[TextPattern, re.Match[str]]]:
        before = text[max(0, start - _CONTEXT_CHARACTERS) : start]
        for pattern in self._patterns:
            match = re.compile(pattern.match).match(text, start, end)
            if match and match[0] and re.search(f"(?:{pattern.after})\\Z", before):
                yield pattern, match


class Tokenizer:
    def __init__(self, text: str, patterns: Patterns, pronouncer: Pronouncer) -> None:
        self._text = text
        self._shape = _shape(text)
        self._patterns = patterns
        self._pronouncer = pronouncer
        self._longest_given = min(MAX_WORD_CHARACTERS, max(map(len, pronouncer.given), default=0))
        if overlong := _OVERLONG.search(self._shape):
            self._check_length(*overlong.span())

    def words(self, start: int, end: int) -> Iterator[Piece]:
        """Pieces that touch, as in "5km" or "AT&T", make one word."""
        word = None
        for piece in self._pieces(start, end):
            if word is not None and word.end == piece.start:
                self._check_length(word.start, piece.end)
                readings = concatenations([word.readings, piece.readings])
                word = piece._replace(start=word.start, readings=readings)
            else:
                yield from _if_spoken(word)
                word = piece
        yield from _if_spoken(word)

    def break_after(self, word: Piece, next_start: int) -> Break:
        gap = self._text[word.end : next_start]
        pause = "none" if gap == " " else break_in(gap)
        if pause == "none" and self._text[word.end - 1] == ".":
            # An abbreviation's stop may also end the sentence.
            following = self._text[next_start : next_start + 1]
            if not following or (following.isupper() and not word.leads_on):
                return "sentence"
        return pause

    def _pieces(self, position: int, end: int) -> Iterator[Piece]:
        while position < end:
            patterned = self._patterns.any.match(self._text, position, end)
            if not patterned and self._text[position] == " ":
                position += 1
                continue
            special = self._read_pattern(position, end) if patterned else None
            if self._text[position] == "/":
                special = self._read_transcription(position, end) or special
            begins_word = self._text[position].isalnum()  # a stray accent does not
            word = _WORD.match(self._shape, position, end) if begins_word else None
            extent = special.end if special else word.end() if word else position + 1
            piece = self._given(position, extent, end) or special
            if piece is None and word:
                piece = self._read_word(position, word.end(), end)
            if piece is not None:
                yield piece
            position = piece.end if piece else position + 1

    def _given(self, start: int, shortest_end: int, limit: int) -> Piece | None:
        """The caller's longest entry here; it may span hyphens, stops and spaces."""
        for end in range(min(limit, start + self._longest_given), shortest_end - 1, -1):
            spelling = lower(self._text[start:end])
            ends_a_word = end == shortest_end or self._shape[end : end + 1] not in ("a", "0", "'")
            if ends_a_word and spelling in self._pronouncer.given:
                word = self._pronouncer.word(spelling)
                return Piece(start, end, [(word,)])
        return None

    def _read_pattern(self, start: int, limit: int) -> Piece | None:
        pronouncer = self._pronouncer
        for pattern, match in self._patterns.matches(self._text, start, limit):
            self._check_length(start, match.end())
            if readings := pronouncer.templates.expand(pattern.say, match):
                said = [pronouncer.say(words) for words in readings]
                return Piece(start, match.end(), said, pattern.leads_on)
        return None

    def _read_transcription(self, start: int, limit: int) -> Piece | None:
        match = _SLASHED.match(self._text, start, limit)
        readings = self._pronouncer.transcribed(match[1]) if match else []
        return Piece(start, match.end(), readings) if match and readings else None

    def _read_word(self, start: int, end: int, limit: int) -> Piece:
        self._check_length(start, end)
        typed, pronouncer = self._text[start:end], self._pronouncer
        spelling = pronouncer.spelling(typed)
        known = pronouncer.knows(spelling)
        if typed.isdecimal() and not known:
            raise AccentorError(
                "bad_text", f"this pack cannot read the number {quoted(typed)}; write it in words"
            )
        if wrapped := _WRAPPED_ENDING.match(self._shape, end, limit):  # hyphenated at a line's end
            rest = self._text[wrapped.start(1) : wrapped.end()].lower()
            if pronouncer.lookup(typed.lower() + rest) and not (known and pronouncer.lookup(rest)):
                return Piece(start, wrapped.end(), [(pronouncer.word(typed.lower() + rest),)])
        if known and typed[1:].islower():  # as nearly every word is
            readings: list[Reading] = [(pronouncer.word(spelling),)]
        else:
            stand_out = self._has_lower_case(start, end)
            readings = pronouncer.readings(typed, capitals_stand_out=stand_out)
        # An apostrophe beside a word is a quote, or marks a dropped sound: 'em, goin'.
        if self._text[start - 1 : start] == "'" and pronouncer.lookup(f"'{typed.lower()}"):
            readings.append((pronouncer.word(f"'{typed.lower()}"),))
        if (
            self._text[end : end + 1] == "'"
            and not known
            and pronouncer.lookup(f"{typed.lower()}'")
        ):
            readings = [(pronouncer.word(f"{typed.lower()}'"),)]
        return Piece(start, end, readings)

    def _has_lower_case(self, start: int, end: int) -> bool:
        """Whether the word, or its line near it, has lower-case letters."""
        before = self._text[max(0, start - _CONTEXT_CHARACTERS) : end].rpartition("\n")[2]
        after = self._text[end : end + _CONTEXT_CHARACTERS].partition("\n")[0]
        return not (before + after).isupper()

    def _check_length(self, start: int, end: int) -> None:
        if end - start > MAX_WORD_CHARACTERS:
            word = f"the word {quoted(self._text[start:end])}"
            check_limit(end - start, MAX_WORD_CHARACTERS, word, "characters")


def break_in(punctuation: str) -> Break:
    if _SENTENCE_BREAK.search(punctuation):
        return "sentence"
    return "clause" if _CLAUSE_BREAK.search(punctuation) else "none"


def plain_words(text: str) -> list[str]:
    """Its runs of letters and of digits, as far as they can be told without a pack."""
    return [text[match.start() : match.end()] for match in _WORD.finditer(_shape(text))]


def _shape(text: str) -> str:
    return text.translate({ord(c): _shape_of(c) for c in set(text)})


@lru_cache(256)
def _shape_of(character: str) -> str:
    if unicodedata.category(character)[0] in "LM" and character != "º":
        return "a"
    return "0" if character.isdecimal() else character


def _if_spoken(word: Piece | None) -> Iterator[Piece]:
    """The word with its distinct readings, unless it has none that makes a sound."""
    if word is None:
        return
    if len(word.readings) == 1 and word.readings[0]:
        yield word
        return
    distinct: dict[tuple[frozenset[tuple[int, ...]], ...], Reading] = {}
    for reading in filter(None, word.readings):
        sound = tuple(frozenset(each.phones for each in w.pronunciations) for w in reading)
        distinct.setdefault(sound, reading)
    if distinct:
        yield word._replace(readings=list(distinct.values())[:MAX_READINGS])
