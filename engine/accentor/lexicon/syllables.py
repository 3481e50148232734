"""Syllables by maximal onset."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise, takewhile

Onset = tuple[int, ...]

_MIN_ONSET_SHARE = 2.5e-4
"""Rarer word beginnings come from foreign names (Dvorak, Nguyen), and would split words badly."""


def legal_onsets(words: Iterable[Sequence[int]], vowels: Container[int]) -> list[Onset]:
    """The runs of consonants that commonly begin a word."""
    counts = Counter(tuple(takewhile(lambda p: p not in vowels, word)) for word in words)
    floor = _MIN_ONSET_SHARE * counts.total()
    return sorted(onset for onset, count in counts.items() if onset and count >= floor)


def split_syllables(
    phones: Sequence[int], vowels: Container[int], onsets: Container[Onset]
) -> list[tuple[int, int]]:
    """Half-open ranges that cover the phones, with one vowel each unless there is none."""
    nuclei = [i for i, phone in enumerate(phones) if phone in vowels]
    starts = [
        next((i for i in range(left + 1, right) if tuple(phones[i:right]) in onsets), right)
        for left, right in pairwise(nuclei)
    ]
    return list(pairwise([0, *starts, len(phones)]))
