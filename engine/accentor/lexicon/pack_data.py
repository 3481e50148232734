"""The shapes of a pack's TOML files about its language. A pack may lack any of them."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from accentor.lexicon.phones import PhoneSet, Pronunciation
from accentor_protos.errors import AccentorError


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Amendments(_Table, frozen=True):
    """`amendments.toml`: changes to the dictionary."""

    add: dict[str, str] = {}
    replace: dict[str, str] = {}


class Affix(_Table, frozen=True):
    spellings: list[str]
    says: dict[str, str]
    """Its phones, by the first regex that matches the end of the stem's IPA."""
    stem_endings: tuple[str, ...] = ("",)
    """What the stem may have lost to it."""


class GuessingData(_Table, frozen=True):
    """`guessing.toml`: how words that the dictionary lacks relate to those it has."""

    vowel_letters: str = ""
    foreign_letters: dict[str, str] = {}
    """Regexes and their replacements, applied in turn before the G2P sees a word."""
    respellings: dict[str, str] = {}
    """Regexes and their replacements, each of which may give a dictionary word."""
    prefixes: dict[str, str] = {}
    suffixes: list[Affix] = []


class TextPattern(_Table, frozen=True):
    match: str
    say: str
    after: str = ""
    """A regex that the text before the match must end with."""
    leads_on: bool = False
    """Its full stop never ends a sentence."""


class TextData(_Table, frozen=True):
    """`text.toml`: how to read what is not a plain word."""

    macros: dict[str, str] = {}
    patterns: list[TextPattern] = []
    rules: dict[str, dict[str, str]] = {}
    words: dict[str, str] = {}
    """Pronunciations that only templates use, such as the names of letters."""


class SoundChange(_Table, frozen=True):
    phones: str
    """A regex over IPA with stress digits, with a space after every phone and before the first."""
    become: str
    spelling: str = ""
    """A regex that must be found in the word."""


class AccentData(_Table, frozen=True):
    includes: list[str] = []
    words: dict[str, str] = {}
    stages: list[list[SoundChange]] = []
    """Applied in turn. A pronunciation is right after each stage."""


_Data = TypeVar("_Data")


def read_pack_data(path: Path, shape: type[_Data]) -> _Data:
    try:
        if path.suffix == ".json":
            return msgspec.json.decode(path.read_bytes() if path.exists() else b"{}", type=shape)
        return msgspec.toml.decode(path.read_bytes() if path.exists() else b"", type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise AccentorError("bad_pack", f"{path}: {error}") from error


def parse_word_table(
    table: dict[str, str], phones: PhoneSet
) -> dict[str, tuple[Pronunciation, ...]]:
    """Words whose pronunciations are spaced phones, with commas between them."""
    return {
        word: tuple(phones.parse(each.split()) for each in written.split(",") if each)
        for word, written in table.items()
    }
