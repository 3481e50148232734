"""Which reading of a word such as "live" its neighbours rule out, by a log-linear model."""

import re
from collections.abc import Sequence

from msgspec import Struct

from accentor.lexicon.tokens import Token

_REACH = 3
_FEWEST_WORDS = 3
_EDGE, _PAUSE = ".", ","


class Heteronym(Struct, frozen=True):
    ruled_out: tuple[list[str], list[str]]
    """Pronunciations that are wrong when the score is surely negative, and surely positive."""
    form: str
    """Words of one form share their grammar. Empty if the readings do not differ in grammar."""
    weights: dict[str, float]
    unsure: list[str]
    """Cues under which either reading may be right, as in "tear up"."""


class Heteronyms(Struct, frozen=True):
    """`heteronyms.json`, which a pack may lack. Weights are log odds, positive for a verb."""

    words: dict[str, Heteronym] = {}
    classes: dict[str, str] = {}
    """Of the small words."""
    endings: str = ""
    """A regex that finds what stands for the class of any other word."""
    grammar: dict[str, float] = {}
    sure: float = 0.0
    """The score that settles a reading."""
    agreeing: float = 0.0
    """How much of it grammar must give, for a word's commoner reading is not right everywhere."""

    def ruled_out(self, tokens: Sequence[Token], place: int) -> list[str]:
        word = self.words[tokens[place].readings[0][0].spelling]
        cues = self.cues(tokens, place, word.form)
        if not cues or any(cue in cues for cue in word.unsure):
            return []
        grammar = sum(self.grammar.get(cue, 0.0) for cue in cues) if word.form else 0.0
        score = grammar + sum(word.weights.get(cue, 0.0) for cue in cues)
        agrees = not word.form or (grammar if score > 0 else -grammar) >= self.agreeing
        return word.ruled_out[score > 0] if abs(score) >= self.sure and agrees else []

    def cues(self, tokens: Sequence[Token], place: int, form: str) -> list[str]:
        """What the model knows of a word's place; nothing if it stands alone or in a list."""
        before, after = _neighbours(tokens, place, -1), _neighbours(tokens, place, 1)
        near = [word for word in (*before, *after) if word not in (_EDGE, _PAUSE)]
        if len(near) + 1 < _FEWEST_WORDS or not any(word in self.classes for word in near):
            return []
        left, right = ([self._class_of(word) for word in side] for side in (before, after))
        governor = next((each for each in left if each not in ("ADVERB", "-ly")), "")
        typed = tokens[place].text
        by_class = [
            *(f"{left[0]} _", f"{left[1]} * _", f"{governor} .. _", f"_ {right[0]}"),
            *(f"{left[1]} {left[0]} _", f"{left[0]} _ {right[0]}", f"_ {right[0]} {right[1]}"),
        ]
        return [
            *by_class,
            *(f"{form}: {cue}" for cue in by_class),
            *(f"{before[0]} <", f"{before[1]} * <", f"> {after[0]}", f"> * {after[1]}"),
            *(f"near {word}" for word in dict.fromkeys(near)),
            "name" if typed.istitle() and before[0] != _EDGE else "no name",
            "always",
        ]

    def _class_of(self, word: str) -> str:
        if word in (_EDGE, _PAUSE, ""):
            return word or "NUMBER"
        ending = re.search(self.endings, word)
        return self.classes.get(word, f"-{ending[0]}" if ending else "WORD")


def _neighbours(tokens: Sequence[Token], place: int, step: int) -> list[str]:
    """Spellings and pauses on one side, nearest first, as far as the sentence goes."""
    found: list[str] = []
    while len(found) < _REACH and 0 <= place + step < len(tokens):
        pause = tokens[min(place, place + step)].break_after
        if pause == "sentence":
            break
        place += step
        found += [_PAUSE] * (pause == "clause") + [tokens[place].readings[0][0].spelling]
    return (found + [_EDGE] * _REACH)[:_REACH]
