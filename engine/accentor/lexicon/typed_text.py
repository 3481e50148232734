"""Text with its typography undone, and the way back to what was typed."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from accentor.lexicon.spelling import plain


class PlainText(NamedTuple):
    text: str
    starts: Sequence[int]
    """For each character of `text`, where the typed characters that gave it begin."""
    ends: Sequence[int]

    def typed_span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]


def plain_text(typed: str) -> PlainText:
    if typed.isascii():
        return PlainText(plain(typed), range(len(typed)), range(1, len(typed) + 1))
    clusters = [i for i, c in enumerate(typed) if i == 0 or not _joins_previous(c)]
    pieces, starts, ends = [], [], []
    for start, end in zip(clusters, [*clusters[1:], len(typed)], strict=True):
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
    if "⁄" in simple:  # the space keeps 1½ from becoming 11/2
        return " " * (base != "⁄") + simple.replace("⁄", "/")
    # Compatibility forms would turn m² into m2, and ™ into letters.
    return base if unicodedata.category(base) == "No" or base in "™℠º" else simple
