"""Lexicon files in the styles of CMUdict, MFA, WikiPron and ipa-dict."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from accentor.lexicon.limits import quoted
from accentor.lexicon.spelling import fold
from accentor_protos.errors import AccentorError

_COMMENT = re.compile(r"^\s*(;;;|#).*|\s#.*")
_ENTRY = re.compile(r"([^\t]+)\t(.*)|(\S+)\s(.*)")
_VARIANT_NUMBER = re.compile(r"\(\d+\)$")
_PROBABILITIES = re.compile(r"^(\s*\d[\d.e-]*\s)+")


class LexiconLine(NamedTuple):
    number: int
    spelling: str
    transcription: str


def lexicon_lines(path: Path) -> Iterator[LexiconLine]:
    """Each pronunciation in the file, still as written, so that no phone set is needed."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise AccentorError("bad_text", f"{path} is not UTF-8; save it as UTF-8") from error
    except OSError as error:
        raise AccentorError("bad_text", f"cannot read {path}: {error.strerror}") from error
    for number, line in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", line).strip()
        if not line:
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
