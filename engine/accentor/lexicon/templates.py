"""A pack's rules for turning numbers, symbols and abbreviations into words.

A template is alternatives separated by `|`. In each, `{1:year}` stands for the readings that the
rule set `year` gives to the match's first group, and `{1:roman:ordinal}` feeds one set's output to
the next. A rule set maps regexes to templates; the first to match the whole string applies, and if
none does, the alternative is dropped. `[word]` is optional: said at all its places, or at none.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import TypeVar

from accentor.lexicon.limits import MAX_READINGS

Words = tuple[str, ...]
_Word = TypeVar("_Word")


def concatenations(parts: Iterable[Sequence[tuple[_Word, ...]]]) -> list[tuple[_Word, ...]]:
    """One reading of each part in turn; those that stray least from the usual ones first."""
    ranked: list[tuple[int, tuple[_Word, ...]]] = [(0, ())]
    for part in parts:
        longer = [(rank + i, head + tail) for rank, head in ranked for i, tail in enumerate(part)]
        ranked = sorted(longer, key=lambda pair: pair[0])[:MAX_READINGS]
    return [reading for _, reading in ranked]


class Templates:
    def __init__(self, rules: Mapping[str, Mapping[str, str]]) -> None:
        self._rules = rules

    def expand(self, template: str, match: re.Match[str]) -> list[Words]:
        """The readings of a match, the usual one first."""
        return _settled(self._alternatives(template, match))

    def read(self, rule_set: str, text: str) -> list[Words]:
        return _settled(self._apply(rule_set, text))

    def _alternatives(self, template: str, match: re.Match[str]) -> list[Words]:
        ranked = [
            (place + rank, reading)
            for place, alternative in enumerate(template.split("|"))
            for rank, reading in enumerate(
                concatenations(self._item(item, match) for item in alternative.split())
            )
        ]
        return list(dict.fromkeys(reading for _, reading in sorted(ranked, key=lambda r: r[0])))

    def _item(self, item: str, match: re.Match[str]) -> list[Words]:
        if not item.startswith("{"):
            return [(item,)]
        slot, _, tail = item[1:].partition("}")
        group, *rule_sets = slot.split(":")
        if not match[int(group)]:
            return [()]
        readings: list[Words] = [(match[int(group)].lower() + tail,)]
        for rule_set in rule_sets:
            readings = [new for old in readings for new in self._apply(rule_set, "".join(old))]
        return readings

    def _apply(self, rule_set: str, text: str) -> list[Words]:
        for pattern, template in self._rules.get(rule_set, {}).items():
            if match := re.fullmatch(pattern, text):
                return self._alternatives(template, match)
        return []


def _settled(readings: Iterable[Words]) -> list[Words]:
    """Each reading without and with its optional words."""
    settled = []
    for reading in readings:
        optional = list(dict.fromkeys(word for word in reading if word.startswith("[")))
        for said in product((False, True), repeat=len(optional)):
            dropped = {word for word, is_said in zip(optional, said, strict=True) if not is_said}
            settled.append(tuple(word.strip("[]") for word in reading if word not in dropped))
    return list(dict.fromkeys(settled))[:MAX_READINGS]
