from pathlib import Path

import pytest

from accentor import Engine
from accentor.pack import BUILT_IN, Vocabulary
from accentor.training.corpus import read_samples

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def engine():
    return Engine.load()


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary(BUILT_IN / "en-us")


@pytest.fixture(scope="session")
def example():
    """Synthetic: "I sink the weather will be very nice today"."""
    samples = read_samples(EXAMPLES / "think.wav")
    samples.flags.writeable = False
    return samples
