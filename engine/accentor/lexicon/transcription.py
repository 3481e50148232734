"""Pronunciations as callers and dictionaries write them: ARPAbet, or IPA spaced or not."""

import unicodedata
from collections.abc import Sequence

from accentor.lexicon.limits import MAX_PHONES, check_limit, quoted
from accentor.lexicon.phones import (
    PRIMARY,
    SECONDARY,
    UNKNOWN_STRESS,
    UNSTRESSED,
    PhoneSet,
    Pronunciation,
)
from accentor_protos.errors import AccentorError

_STRESS_MARKS = {"ˈ": PRIMARY, "'": PRIMARY, "’": PRIMARY, "ˌ": SECONDARY}
_SYLLABIC_MARKS = "\u0329\u030d"
_SOUNDLESS = ".-‿()/[]"
_MAX_CHARACTERS_A_PHONE = 8
_TIES_AND_COLON = str.maketrans({"\u0361": None, "\u035c": None, ":": "ː"})


def _decomposed(ipa: str) -> str:
    return unicodedata.normalize("NFD", ipa).translate(_TIES_AND_COLON)


class TranscriptionReader:
    def __init__(self, phones: PhoneSet) -> None:
        self._phones = phones
        aliases = {name: i for i, entry in enumerate(phones.entries) for name in entry.aliases}
        self._by_ipa = {_decomposed(name): i for name, i in (aliases | phones.index).items()}
        self._longest = max(map(len, self._by_ipa))
        self._schwa = min(phones.having(["reduced"]) - phones.having(["rhotic"]), default=None)

    def read(self, written: str | Sequence[str]) -> Pronunciation:
        text = written if isinstance(written, str) else " ".join(written)
        subject = f"the pronunciation {quoted(text)}"
        check_limit(len(text), MAX_PHONES * _MAX_CHARACTERS_A_PHONE, subject, "characters")
        symbols = text.strip().strip("/[]").split()
        if self.is_arpabet(symbols):
            pronunciation = self._phones.parse([symbol.upper() for symbol in symbols])
        else:
            pronunciation = self._read_ipa(symbols)
        if not pronunciation.phones:
            raise AccentorError("bad_text", f"{subject} has no phones")
        check_limit(len(pronunciation.phones), MAX_PHONES, subject, "phones")
        return pronunciation

    def is_arpabet(self, symbols: Sequence[str]) -> bool:
        """IPA has no ASCII capitals. Lower case counts only if every symbol is an ARPAbet name."""
        return bool(self._phones.arpabet) and (
            all(symbol.isascii() and symbol.isupper() for symbol in symbols)
            or all(symbol.upper().rstrip("012") in self._phones.arpabet for symbol in symbols)
        )

    def _read_ipa(self, symbols: Sequence[str]) -> Pronunciation:
        vowels = self._phones.vowels
        phones: list[int] = []
        marked: dict[int, int] = {}
        pending = None
        for symbol in symbols:
            rest = _decomposed(symbol)
            while rest:
                size = next((n for n in range(self._longest, 0, -1) if rest[:n] in self._by_ipa), 0)
                head, rest = rest[: size or 1], rest[size or 1 :]
                if size:
                    if self._schwa is not None and rest and rest[0] in _SYLLABIC_MARKS:
                        phones.append(self._schwa)
                    phones.append(self._by_ipa[head])
                    if pending is not None and phones[-1] in vowels:
                        marked[len(phones) - 1], pending = pending, None
                elif head in _STRESS_MARKS:
                    pending = _STRESS_MARKS[head]
                elif head in "012" and phones and phones[-1] in vowels:
                    marked[len(phones) - 1] = int(head)
                elif head not in _SOUNDLESS and unicodedata.category(head) not in (
                    "Mn",
                    "Lm",
                    "Sk",
                    "No",
                ):  # length, aspiration and tone are finer than the pack's phones
                    where = "" if head == symbol else f" in {quoted(symbol)}"
                    raise AccentorError("bad_text", f"{head!r}{where} is not a phone of this pack")
        unmarked = UNSTRESSED if marked else UNKNOWN_STRESS
        stress = [
            marked.get(i, unmarked if phone in vowels else UNSTRESSED)
            for i, phone in enumerate(phones)
        ]
        # Some dictionaries write the stressed vowel of "cut" as ə.
        full_form = self._phones.full_form
        phones = [full_form[p] if marked.get(i) else p for i, p in enumerate(phones)]
        return Pronunciation(tuple(phones), tuple(stress))
