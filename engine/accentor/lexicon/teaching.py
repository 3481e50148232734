"""What a teacher adds to a language: tips, sentences, and the letters to point at."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct

from accentor.lexicon.language import Language
from accentor.lexicon.pack_data import read_pack_data
from accentor.lexicon.phones import Pronunciation
from accentor.lexicon.typed_text import plain_text
from accentor_protos.results import UNCLEAR

Span = tuple[int, int]


class PhoneTip(Struct, frozen=True, forbid_unknown_fields=True):
    tip: str = ""
    as_in: str = ""
    """An everyday word that has the phone."""


class Tips(Struct, frozen=True, forbid_unknown_fields=True):
    """`tips.toml`, which a pack may lack."""

    added: str = ""
    errors: dict[str, str] = {}
    phones: dict[str, PhoneTip] = {}

    def advise(self, phone: str, heard: str | None, error: str) -> str | None:
        if heard == phone and error != UNCLEAR:  # it was right, and something was added beside it
            return self.errors.get(error, self.added) or None
        tips = self.errors.get(error), self.phones.get(phone, PhoneTip()).tip
        return " ".join(filter(None, tips)) or None

    @property
    def keywords(self) -> dict[str, str]:
        return {phone: each.as_in for phone, each in self.phones.items() if each.as_in}


def read_tips(folder: Path) -> Tips:
    return read_pack_data(folder / "tips.toml", Tips)


def read_sentences(folder: Path) -> list[str]:
    """From `sentences.toml`, which a pack may lack: one for each error, then a second for each."""
    by_error = read_pack_data(folder / "sentences.toml", dict[str, list[str]])
    return list(filter(None, chain.from_iterable(zip_longest(*by_error.values()))))


def read_words(folder: Path) -> list[str]:
    """From `words.txt`, which a pack may lack."""
    path = folder / "words.txt"
    return re.sub("#.*", "", path.read_text("utf-8")).split() if path.exists() else []


class TaughtLanguage(Language):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tips = read_tips(folder)

    def typed_letters(
        self, typed: str, spoken: Sequence[tuple[str, Pronunciation]]
    ) -> Iterator[Span | None]:
        """For each phone, its letters in `typed`; None in a word that is not written out."""
        plain, reached = plain_text(typed), 0
        for spelling, pronunciation in spoken:
            pattern = re.compile(rf"(?<![^\W\d]){re.escape(spelling)}(?![^\W\d])", re.IGNORECASE)
            if spelling and (found := pattern.search(plain.text, reached)):
                first, reached = found.span()
                for start, end in self.letter_spans(spelling, pronunciation):
                    yield plain.typed_span(first + start, first + end)
            else:
                yield from [None] * len(pronunciation.phones)
