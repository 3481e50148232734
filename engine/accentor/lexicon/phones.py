"""A language's phones, and pronunciations made of them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from accentor_protos.errors import AccentorError

UNSTRESSED, PRIMARY, SECONDARY, UNKNOWN_STRESS = 0, 1, 2, 3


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


class PhoneSet:
    def __init__(self, entries: Sequence[PhoneEntry]) -> None:
        self.entries = tuple(entries)
        self.ipa = tuple(entry.ipa for entry in entries)
        self.index = {ipa: index for index, ipa in enumerate(self.ipa)}
        self.vowels = self.having(["vowel"])
        self._arpabet = {name: i for i, entry in enumerate(entries) for name in entry.arpabet}

    @classmethod
    def load(cls, path: Path) -> "PhoneSet":
        with path.open(encoding="utf-8", newline="") as file:
            return cls(
                [
                    PhoneEntry(
                        row["ipa"],
                        tuple(row["arpabet"].split()),
                        frozenset(row["features"].split()),
                    )
                    for row in csv.DictReader(file, delimiter="\t")
                ]
            )

    def __len__(self) -> int:
        return len(self.entries)

    def having(self, features: Iterable[str]) -> frozenset[int]:
        wanted = set(features)
        return frozenset(i for i, entry in enumerate(self.entries) if wanted <= entry.features)

    def parse(self, symbols: Sequence[str]) -> Pronunciation:
        """Read phones given in ARPAbet or IPA."""
        phones, stress = [], []
        for symbol in symbols:
            name = symbol.rstrip("012")
            phone = self.index.get(name, self._arpabet.get(symbol, self._arpabet.get(name)))
            if phone is None:
                raise AccentorError("bad_text", f"{symbol!r} is not a phone of this pack")
            phones.append(phone)
            unmarked = UNKNOWN_STRESS if phone in self.vowels else UNSTRESSED
            stress.append(unmarked if name == symbol else int(symbol[-1]))
        return Pronunciation(tuple(phones), tuple(stress))
