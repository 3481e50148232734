"""Lexical stress: which vowel sounded strongest, against the one that should."""

from collections.abc import Sequence

from accentor.arrays import Floats
from accentor.lexicon.phones import PRIMARY, SECONDARY, UNKNOWN_STRESS, Pronunciation
from accentor.scoring.analysis import PartAnalysis
from accentor.scoring.evidence import STRESS
from accentor_protos.results import Stress

_SECONDARY_ALLOWANCE = 1.5  # log odds: natives move the stress of `thirteen` to suit the rhythm


def stress_margin(
    pronunciation: Pronunciation, log_odds: Floats, vowels: frozenset[int]
) -> tuple[float, int, int] | None:
    """How far the strongest other vowel is ahead of the stressed one, and both as syllable numbers.

    `log_odds` has one value a phone. None unless there are several syllables and one main stress.
    """
    nuclei = [
        (stress, odds)
        for phone, stress, odds in zip(*pronunciation, log_odds.tolist(), strict=True)
        if phone in vowels
    ]
    stresses = [stress for stress, _ in nuclei]
    if len(nuclei) < 2 or stresses.count(PRIMARY) != 1 or UNKNOWN_STRESS in stresses:
        return None
    expected = stresses.index(PRIMARY)
    strongest, rival = max(
        (odds - _SECONDARY_ALLOWANCE * (stress == SECONDARY), syllable)
        for syllable, (stress, odds) in enumerate(nuclei)
        if syllable != expected
    )
    return strongest - nuclei[expected][1], expected, rival


def judge_stress(
    parts: Sequence[PartAnalysis], vowels: frozenset[int], threshold: float
) -> Stress | None:
    part = parts[0]
    found = stress_margin(part.pronunciation, part.features[:, STRESS], vowels)
    if found is None or len(parts) > 1 or part.word.source == "guessed":
        return None
    margin, expected, rival = found
    if margin <= threshold:
        return Stress(expected=expected, heard=expected, wrong=False)
    for other in part.word.pronunciations:  # `import` is right either way
        stresses = [stress for phone, stress in zip(*other, strict=True) if phone in vowels]
        if stresses[rival : rival + 1] == [PRIMARY]:
            return Stress(expected=rival, heard=rival, wrong=False)
    return Stress(expected=expected, heard=rival, wrong=True)
