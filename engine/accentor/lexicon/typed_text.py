"""Text with its typography undone, and the way back to what was typed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from accentor.lexicon.limits import MAX_WORD_CHARACTERS, check_limit
from accentor.lexicon.spelling import plain
from accentor_protos.errors import AccentorError

_SUPERSCRIPTS = str.maketrans("23", "²³")
_DAMAGE = re.compile("\x1b\\[|\ufffd|â€|Ã[\xa0-\xbf]")


class PlainText(NamedTuple):
    text: str
    starts: Sequence[int]
    """For each character of `text`, where the typed characters that gave it begin."""
    ends: Sequence[int]

    def typed_span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]


def plain_text(typed: str) -> PlainText:
    if damage := _DAMAGE.search(typed):
        raise AccentorError(
            "bad_text",
            f"the text has {damage[0]!r} at character {damage.start()}, left by a wrong encoding "
            "or by a terminal's colours; copy it again as plain UTF-8",
        )
    if typed.isascii():
        return PlainText(plain(typed), range(len(typed)), range(1, len(typed) + 1))
    clusters = [i for i, c in enumerate(typed) if i == 0 or not _joins_previous(c)]
    pieces, starts, ends = [], [], []
    for start, end in zip(clusters, [*clusters[1:], len(typed)], strict=True):
        if end - start > MAX_WORD_CHARACTERS:  # before normalising, which is quadratic in marks
            check_limit(end - start, MAX_WORD_CHARACTERS, "one letter", "accents")
        piece = _plain_cluster(typed[start:end])
        pieces.append(piece)
        starts += [start] * len(piece)
        ends += [end] * len(piece)
    return PlainText("".join(pieces), starts, ends)


def _joins_previous(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"  # Hangul


def _plain_cluster(cluster: str) -> str:
    base = cluster[0]
    if base.isdecimal():
        return str(int(base))
    simple = plain(cluster)
    if not base.isalpha():  # an accent with no letter under it spells nothing
        simple = "".join(c for c in simple if not _joins_previous(c))
    if "⁄" in simple:  # the space keeps 1½ from becoming 11/2
        return " " * (base != "⁄") + simple.replace("⁄", "/")
    # Compatibility forms would turn m² and ㎡ into m2, and ™ into letters.
    if unicodedata.category(base) == "No" or base in "™℠º№":
        return base
    return simple if base.isascii() else simple.translate(_SUPERSCRIPTS)
