"""A text as a teacher would mark it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from accentor_protos.results import UNCLEAR, Result, Word

_INSERTIONS = {"repetition": "repeat", "filler": "hesitation", "other": "extra sound"}


class MarkedWord(NamedTuple):
    before: str
    """The spaces and punctuation since the last word."""
    word: Word
    letters: list[tuple[str, bool]]
    """Its spelling in runs, and whether each was said wrongly."""
    slips: str
    inserted: list[str]


def mark(result: Result, text: str | None) -> tuple[list[MarkedWord], str]:
    """The words, and the punctuation after them. Without their text, spaces part them."""
    inserted = defaultdict(list)
    for insertion in result.insertions:
        if insertion.before > 0:  # a name said before the passage is no miscue
            inserted[insertion.before].append(_INSERTIONS[insertion.kind])
    *gaps, after = _gaps(result.words, text)
    return [
        MarkedWord(
            gap, word, _letters(word), " ".join(_slips(word)), sorted(set(inserted[word.index]))
        )
        for gap, word in zip(gaps, result.words, strict=True)
    ], after


def _gaps(words: list[Word], text: str | None) -> list[str]:
    spans = [word.span for word in words if text and word.span]
    if not text or len(spans) < len(words):
        return [" " * bool(index) for index in range(len(words))] + [""]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _letters(word: Word) -> list[tuple[str, bool]]:
    wrong = {at for phone in word.phones if phone.letters for at in range(*phone.letters)}
    runs = groupby(enumerate(word.text), key=lambda each: each[0] in wrong)
    return [("".join(letter for _, letter in run), marked) for marked, run in runs]


def _slips(word: Word) -> Iterator[str]:
    for phone in word.phones:
        if phone.error == UNCLEAR:
            yield f"{phone.phone}→?"
        elif phone.error:
            added = phone.heard == phone.phone
            yield f"{phone.phone}+" if added else f"{phone.phone}→{phone.heard or '∅'}"
