"""The speech that the benches run on: `../shared/speech`, or wherever ACCENTOR_SPEECH says."""

import os
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accentor.arrays import Floats
from accentor.audio.grid import RATE
from accentor.training.corpus import Recording, read_corpus

SPEECH = Path(os.environ.get("ACCENTOR_SPEECH", Path(__file__).parents[2] / "shared" / "speech"))


def load(folder: str, split: str) -> list[Recording]:
    """`split` is `train`, `eval`, or `dev`: speakers whom no stage of training hears."""
    if split == "eval" or (SPEECH / folder / "dev.jsonl").exists():
        return read_corpus(SPEECH / folder / f"{split}.jsonl")
    recordings = read_corpus(SPEECH / folder / "train.jsonl")
    return [each for each in recordings if each.develops == (split == "dev")]


def pcm(samples: Floats) -> NDArray[np.int16]:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2")


def write_wav(samples: NDArray[np.int16], path: Path, rate: int = RATE) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
