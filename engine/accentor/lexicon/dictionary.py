"""A pack's pronouncing dictionary, searched where it lies as sorted text."""

import gzip
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from accentor.lexicon.phones import PhoneSet, Pronunciation

Entries = Mapping[str, Sequence[Pronunciation]]
"""Pronunciations by folded spelling, the usual one first."""

_PAGE_BYTES = 2048
_CACHED_WORDS = 1024


class Dictionary:
    """Lines of `spelling<TAB>phones<TAB>phones…`, in the byte order of the spellings.

    Finding a page and searching it takes microseconds a word, where parsing every line into
    objects would take a second and a hundred megabytes.
    """

    def __init__(self, lines: bytes, phones: PhoneSet, amended: Entries | None = None) -> None:
        self._lines = lines
        self._phones = phones
        self._amended = dict(amended or {})
        cuts = range(0, len(lines), _PAGE_BYTES)
        self._pages = [*(lines.rfind(b"\n", 0, cut) + 1 for cut in cuts), len(lines)]
        self._headwords = [lines[page : lines.index(b"\t", page)] for page in self._pages[:-1]]
        self._listed = lru_cache(_CACHED_WORDS)(self._search)

    @classmethod
    def load(cls, path: Path, phones: PhoneSet, added: Entries, replaced: Entries) -> "Dictionary":
        """`added` goes after a word's own pronunciations; `replaced` takes their place."""
        lines = gzip.decompress(path.read_bytes())
        dictionary = cls(lines, phones, replaced)
        for spelling, more in added.items():
            known = dictionary.lookup(spelling)
            dictionary._amended[spelling] = tuple(dict.fromkeys([*known, *more]))
        return dictionary

    def lookup(self, spelling: str) -> tuple[Pronunciation, ...]:
        if spelling in self._amended:
            return tuple(self._amended[spelling])
        return self._listed(spelling)

    def _search(self, spelling: str) -> tuple[Pronunciation, ...]:
        wanted = spelling.encode(errors="replace")
        page = bisect_right(self._headwords, wanted)
        if not page or b"\t" in wanted:
            return ()
        lines = b"\n" + self._lines[self._pages[page - 1] : self._pages[page]]
        line = lines.partition(b"\n%b\t" % wanted)[2].partition(b"\n")[0].decode()
        return tuple([self._phones.parse(field.split()) for field in line.split("\t") if field])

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
