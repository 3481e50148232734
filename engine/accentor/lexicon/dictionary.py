"""A pack's pronouncing dictionary, searched where it lies as sorted text."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path

from accentor.lexicon.phones import PhoneSet, Pronunciation

Entries = Mapping[str, Sequence[Pronunciation]]
"""Pronunciations by folded spelling, the usual one first."""


class Dictionary:
    """Lines of `spelling<TAB>phones<TAB>phones…`, in the byte order of the spellings.

    Bisecting the bytes takes microseconds a word, where parsing every line into objects would
    take a second and a hundred megabytes.
    """

    def __init__(self, lines: bytes, phones: PhoneSet, amended: Entries | None = None) -> None:
        self._lines = lines
        self._phones = phones
        self._amended = amended or {}

    @classmethod
    def load(cls, path: Path, phones: PhoneSet, added: Entries, replaced: Entries) -> "Dictionary":
        """`added` goes after a word's own pronunciations; `replaced` takes their place."""
        lines = gzip.decompress(path.read_bytes())
        base = cls(lines, phones, replaced)
        extended = {
            spelling: tuple(dict.fromkeys([*base.lookup(spelling), *more]))
            for spelling, more in added.items()
        }
        return cls(lines, phones, {**replaced, **extended})

    def lookup(self, spelling: str) -> tuple[Pronunciation, ...]:
        if spelling in self._amended:
            return tuple(self._amended[spelling])
        wanted, lines = spelling.encode(errors="replace"), self._lines
        low, high = 0, len(lines)
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            tab = lines.index(b"\t", start)
            end = lines.index(b"\n", tab)
            found = lines[start:tab]
            if found == wanted:
                fields = lines[tab + 1 : end].decode().split("\t")
                return tuple(self._phones.parse(field.split()) for field in fields)
            low, high = (end + 1, high) if found < wanted else (low, start)
        return ()

    def spellings(self) -> Iterator[str]:
        for line in BytesIO(self._lines):
            spelling = line[: line.index(b"\t")].decode()
            if spelling not in self._amended:
                yield spelling
        yield from (spelling for spelling, found in self._amended.items() if found)


def write_dictionary(entries: Entries, phones: PhoneSet, path: Path) -> None:
    lines = (
        "\t".join([spelling, *map(phones.format, entries[spelling])]) + "\n"
        for spelling in sorted(entries, key=str.encode)
    )
    path.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
