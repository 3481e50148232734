"""Text with its typography and any HTML undone, and the way back to what was typed."""

import html
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from accentor.lexicon.limits import MAX_WORD_CHARACTERS, check_limit
from accentor.lexicon.spelling import plain
from accentor_protos.errors import AccentorError

_SUPERSCRIPTS = str.maketrans("23", "²³")
_DAMAGE = re.compile("\x1b\\[|\ufffd|â€|Ã[\xa0-\xbf]")
_BLOCKS = "blockquote|body|br|div|h[1-6]|hr|html|li|ol|p|speak|table|td|th|tr|ul"
_INLINE = "a|b|code|em|font|i|mark|s|small|span|strong|sub|sup|u"
# A word in angle brackets is only a tag if it is HTML's, or has a slash or an attribute.
_MARKUP = re.compile(
    rf"""(?P<block><!(?:--.{{0,2000}}?--|doctype[^<>]*)>|</?(?:{_BLOCKS})(?:\s[^<>]*)?/?>)
    |</?(?:{_INLINE})>|</[a-z][\w:-]*>|<[a-z][\w:-]*(?:\s+[\w:-]+=[^<>]*|\s*/)>
    |(?P<entity>&(?:[a-z]+\d*|\#\d{{1,7}}|\#x[\da-f]{{1,6}});)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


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
    pieces, starts, ends, reached = list[str](), list[int](), list[int](), 0
    for markup in [*_MARKUP.finditer(typed), None]:
        start, end = markup.span() if markup else (len(typed), len(typed))
        words = _without_typography(typed[reached:start])
        if not (markup or reached):
            return words
        said = plain(html.unescape(markup["entity"] or _gap(markup))) if markup else ""
        pieces += words.text, said
        starts += [*(reached + each for each in words.starts), *[start] * len(said)]
        ends += [*(reached + each for each in words.ends), *[end] * len(said)]
        reached = end
    return PlainText("".join(pieces), starts, ends)


def _gap(tag: re.Match[str]) -> str:
    """A line's end is a space, and a paragraph's a pause."""
    return "" if not tag["block"] else " " if tag[0].lower().startswith("<br") else "\n\n"


def _without_typography(typed: str) -> PlainText:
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
    if unicodedata.category(base) == "No" or base in "™℠º№ʰ":
        return base
    return simple if base.isascii() else simple.translate(_SUPERSCRIPTS)
