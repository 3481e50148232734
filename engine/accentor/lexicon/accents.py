"""Native accents other than the dictionary's, whose pronunciations also count as right."""

import re
from collections.abc import Mapping, Sequence

from accentor.lexicon.pack_data import AccentData, parse_word_table
from accentor.lexicon.phones import PhoneSet, Pronunciation


class Accent:
    def __init__(self, name: str, accents: Mapping[str, AccentData], phones: PhoneSet) -> None:
        self._phones = phones
        parts = [accents[each] for each in (name, *accents[name].includes)]
        self._parts = [(parse_word_table(part.words, phones), part.stages) for part in parts]

    def own_words(self, spelling: str) -> list[Pronunciation]:
        """Pronunciations that no sound change gives, as of "tomato"."""
        return [each for words, _ in self._parts for each in words.get(spelling, ())]

    def widen(self, spelling: str, usual: Sequence[Pronunciation]) -> tuple[Pronunciation, ...]:
        """`usual`, then what the accent's sound changes make of each."""
        right = list(usual)
        for _, stages in self._parts:
            written = [f" {self._phones.format(each)} " for each in usual]
            for stage in stages:
                for change in stage:
                    if re.search(change.spelling, spelling):
                        written = [re.sub(change.phones, change.become, each) for each in written]
                right += [self._phones.parse(each.split()) for each in written if each.strip()]
        return tuple(dict.fromkeys(right))
