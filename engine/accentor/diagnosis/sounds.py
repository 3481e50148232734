"""Problem sounds from the results alone: the `posterior` method."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from accentor.scoring.tendencies import NativeRates
from accentor_protos.results import Phone, Result, Word

LEFT_OUT = ""
_PRIOR_SAYINGS = 10  # the speaker's mean over all phones counts as this many of each


class RankedSound(NamedTuple):
    phone: str
    degree: float
    """Ξ: higher is further from native speech."""
    said: int
    replaced_by: dict[str, int]
    """What was heard in its place, or `LEFT_OUT`, and how often; commonest first."""
    recurs: bool = True
    """For a method that reads the verdicts: whether it was called wrong more than once."""

    @property
    def flagged(self) -> bool:
        """One saying, however bad, makes no problem sound."""
        return self.degree > 1 and self.said > 1 and self.recurs


class Loss(NamedTuple):
    """Of one phone."""

    said: int
    lost: float
    """The sum of the shares of its marks that it lost."""
    wrong: int = 0
    """Sayings with an `error`."""


def rank_sounds(results: Iterable[Result], natives: NativeRates) -> list[RankedSound]:
    """Each phone said, worst first. Ξ is the share of its marks lost, over natives' limit."""
    sayings = phones_said(results)

    def replaced_by(symbol: str) -> dict[str, int]:
        heard = Counter(each.heard or LEFT_OUT for each in sayings[symbol] if each.heard != symbol)
        return dict(heard.most_common())

    ranked = rank_losses([losses_of(sayings)], natives)
    return [each._replace(replaced_by=replaced_by(each.phone)) for each in ranked]


def losses_of(sayings: Mapping[str, list[Phone]]) -> dict[str, Loss]:
    return {
        symbol: Loss(len(own), sum(map(_loss, own)), sum(bool(each.error) for each in own))
        for symbol, own in sayings.items()
    }


def rank_losses(parts: Iterable[Mapping[str, Loss]], natives: NativeRates) -> list[RankedSound]:
    """As `rank_sounds`, from sums that were kept; they do not tell what replaced a phone."""
    said, wrong, lost = Counter[str](), Counter[str](), defaultdict[str, float](float)
    for part in parts:
        for symbol, loss in part.items():
            said[symbol] += loss.said
            wrong[symbol] += loss.wrong
            lost[symbol] += loss.lost
    usual = sum(lost.values()) / max(sum(said.values()), 1)
    ranked = []
    for symbol, times in said.items():
        # One slip does not make a problem sound, nor do a speaker's other sounds.
        steadied = (lost[symbol] + _PRIOR_SAYINGS * usual) / (times + _PRIOR_SAYINGS)
        degree = min(steadied, lost[symbol] / times) / natives.sound_limit
        ranked.append(RankedSound(symbol, degree, times, {}, wrong[symbol] > 1))
    return worst_first(ranked)


def worst_first(sounds: Iterable[RankedSound]) -> list[RankedSound]:
    return sorted(sounds, key=lambda sound: (-sound.degree, sound.phone))


def phones_said(results: Iterable[Result]) -> dict[str, list[Phone]]:
    sayings = defaultdict(list)
    for result in results:
        for word in judged_words(result):
            for phone in word.phones:
                sayings[phone.phone].append(phone)
    return sayings


def judged_words(result: Result) -> Iterator[Word]:
    """Those that were said, where it is known what should have been."""
    said = (word for word in result.words if word.status != "omitted")
    return (word for word in said if not (word.guessed or word.doubted))


def _loss(phone: Phone) -> float:
    """The share of its marks that it lost, 0-1."""
    return 1 - phone.score / 100
