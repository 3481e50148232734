"""A language's phones, and pronunciations made of them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from accentor_protos.errors import AccentorError

UNSTRESSED, PRIMARY, SECONDARY, UNKNOWN_STRESS = 0, 1, 2, 3
_DIGITS = "", "0", "1", "2"


class Pronunciation(NamedTuple):
    phones: tuple[int, ...]
    """Indices into the phone set."""
    stress: tuple[int, ...]
    """One for each phone; consonants are `UNSTRESSED`."""


@dataclass(frozen=True)
class PhoneEntry:
    ipa: str
    arpabet: tuple[str, ...]
    """Its ARPAbet names, with a stress digit where the digit tells two phones apart."""
    features: frozenset[str]
    aliases: tuple[str, ...] = ()
    """Other IPA spellings that dictionaries use for it."""


class PhoneSet:
    def __init__(self, entries: Sequence[PhoneEntry]) -> None:
        self.entries = tuple(entries)
        self.ipa = tuple(entry.ipa for entry in entries)
        self.index = {ipa: index for index, ipa in enumerate(self.ipa)}
        self.vowels = self.having(["vowel"])
        self.arpabet = {name: i for i, entry in enumerate(entries) for name in entry.arpabet}
        self.full_form = tuple(
            self.arpabet.get(entry.arpabet[0].rstrip("012"), i) if entry.arpabet else i
            for i, entry in enumerate(entries)
        )
        """For each phone, itself, or the vowel that it is when stressed (ə gives ʌ)."""
        self._symbols: dict[str, tuple[int, int]] = {}
        for symbol in (name + digit for name in (*self.ipa, *self.arpabet) for digit in _DIGITS):
            name = symbol.rstrip("012")
            phone = self.index.get(name, self.arpabet.get(symbol, self.arpabet.get(name)))
            if phone is not None:
                stress = int(symbol[-1]) if name != symbol else UNKNOWN_STRESS
                self._symbols[symbol] = phone, stress if phone in self.vowels else UNSTRESSED

    @classmethod
    def load(cls, path: Path) -> "PhoneSet":
        with path.open(encoding="utf-8", newline="") as file:
            return cls(
                [
                    PhoneEntry(
                        row["ipa"],
                        tuple(row["arpabet"].split()),
                        frozenset(row["features"].split()),
                        tuple((row.get("aliases") or "").split()),
                    )
                    for row in csv.DictReader(file, delimiter="\t")
                ]
            )

    def save(self, path: Path) -> None:
        rows = [
            (each.ipa, *map(" ".join, (each.arpabet, sorted(each.features), each.aliases)))
            for each in self.entries
        ]
        lines = map("\t".join, [("ipa", "arpabet", "features", "aliases"), *rows])
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def __len__(self) -> int:
        return len(self.entries)

    def having(self, features: Iterable[str]) -> frozenset[int]:
        wanted = set(features)
        return frozenset(i for i, entry in enumerate(self.entries) if wanted <= entry.features)

    def parse(self, symbols: Sequence[str]) -> Pronunciation:
        """Read phones given in ARPAbet or IPA."""
        try:
            read = [self._symbols[symbol] for symbol in symbols]
        except KeyError as error:
            raise AccentorError("bad_text", f"{error} is not a phone of this pack") from None
        return Pronunciation(*zip(*read, strict=True)) if read else Pronunciation((), ())

    def format(self, pronunciation: Pronunciation) -> str:
        """IPA with stress digits, which `parse` reads back once split at the spaces."""
        return " ".join(
            self.ipa[phone]
            + (str(stress) if phone in self.vowels and stress != UNKNOWN_STRESS else "")
            for phone, stress in zip(*pronunciation, strict=True)
        )

    def without_stress(self, phones: Iterable[int]) -> tuple[int, ...]:
        """A key shared by pronunciations that differ only in stress."""
        return tuple(map(self.full_form.__getitem__, phones))
