"""Stress for pronunciations that come without it."""

from collections.abc import Sequence

from accentor.lexicon.phones import PRIMARY, SECONDARY, PhoneSet, Pronunciation


def borrow_stress(
    given: Pronunciation, known: Sequence[Pronunciation], phones: PhoneSet, *, arpabet: bool
) -> Pronunciation:
    """Unless `given` stresses a vowel, stress it as the nearest known pronunciation is.

    ARPAbet tells ə from ʌ by stress alone, so there the borrowed stress settles the phone too.
    """
    if PRIMARY in given.stress or SECONDARY in given.stress or given in known:
        return given
    places = [i for i, phone in enumerate(given.phones) if phone in phones.vowels]
    patterns = [
        (other, [s for phone, s in zip(*other, strict=True) if phone in phones.vowels])
        for other in known
    ]
    patterns = [(other, pattern) for other, pattern in patterns if len(pattern) == len(places)]
    if not patterns:
        return given
    key = phones.without_stress(given.phones)
    _, pattern = max(
        patterns,
        key=lambda candidate: (
            not arpabet and candidate[0].phones == given.phones,
            phones.without_stress(candidate[0].phones) == key,
        ),
    )
    result, stress = list(given.phones), list(given.stress)
    for place, level in zip(places, pattern, strict=True):
        stress[place] = level
        if arpabet:
            name = phones.entries[key[place]].arpabet[0]
            result[place] = phones.arpabet.get(f"{name}{level}", key[place])
    return Pronunciation(tuple(result), tuple(stress))
