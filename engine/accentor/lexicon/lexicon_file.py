"""Lexicon files in the styles of CMUdict, MFA, WikiPron and ipa-dict, or from a spreadsheet."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from accentor.lexicon.limits import quoted
from accentor.lexicon.spelling import fold
from accentor.lexicon.text_file import read_text
from accentor_protos.errors import AccentorError

_COMMENT = re.compile(r"^\s*(;;;|#).*|\s#.*")
_ENTRY = re.compile(r"([^\t]+)\t(.*)|(.[^\s,;]*)[\s,;](.*)")
_HEADER = re.compile(r"(?i)(word|spelling)s?\W+(phone|phoneme|pronunciation|ipa|arpabet)s?")
_VARIANT_NUMBER = re.compile(r"\(\d+\)$")
_PROBABILITIES = re.compile(r"^(\s*\d[\d.e-]*\s)+")


class LexiconLine(NamedTuple):
    number: int
    spelling: str
    transcription: str


def lexicon_lines(path: Path) -> Iterator[LexiconLine]:
    """Each pronunciation in the file, still as written, so that no phone set is needed."""
    for number, line in enumerate(read_text(path, "bad_text").split("\n"), 1):
        line = _COMMENT.sub("", line).replace('"', "").strip().rstrip(",;")
        if not line or _HEADER.fullmatch(line):
            continue
        entry = _ENTRY.fullmatch(line)
        if entry is None:
            raise AccentorError(
                "bad_text",
                f"{path}, line {number}: expected a word, a tab or space, and its phones, "
                f"not {quoted(line)}",
            )
        spelling = fold(_VARIANT_NUMBER.sub("", (entry[1] or entry[3]).strip()))
        for transcription in _PROBABILITIES.sub("", entry[2] or entry[4]).split(","):
            if transcription.strip():
                yield LexiconLine(number, spelling, transcription.strip())
