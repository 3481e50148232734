"""A reference as the lattice sees it."""

from dataclasses import dataclass
from typing import Literal

from accentor.lexicon.phones import Pronunciation

Break = Literal["none", "clause", "sentence"]
Source = Literal["lexicon", "given", "guessed"]


@dataclass(frozen=True)
class SpokenWord:
    """One word as it is said: `214` may be read as two of them, or as four."""

    spelling: str
    """Lower case, as the G2P takes it; empty if the word has no lexical-error candidates."""
    pronunciations: tuple[Pronunciation, ...]
    """Every right one, the usual one first."""
    source: Source
    rivals: tuple[Pronunciation, ...] = ()
    """A heteronym's pronunciations that its context rules out."""


@dataclass(frozen=True)
class Token:
    """One word of the result."""

    text: str
    span: tuple[int, int] | None
    readings: tuple[tuple[SpokenWord, ...], ...]
    """The usual reading first."""
    break_after: Break = "none"
