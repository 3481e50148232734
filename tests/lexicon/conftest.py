from pathlib import Path

import pytest

import accentor
from accentor.lexicon.language import Language


@pytest.fixture(scope="session")
def english():
    return Language.load(Path(accentor.__file__).parent / "packs" / "en-us")


@pytest.fixture(scope="session")
def sounds(english):
    """Each of a word's pronunciations, as IPA with no stress."""
    return lambda pronunciations: [
        " ".join(english.phones.ipa[phone] for phone in each.phones) for each in pronunciations
    ]
