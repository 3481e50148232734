"""The speech that the benches run on: `../shared/speech`, or wherever ACCENTOR_SPEECH says."""

import os
from pathlib import Path

from accentor.training.corpus import Recording, read_corpus

SPEECH = Path(os.environ.get("ACCENTOR_SPEECH", Path(__file__).parents[2] / "shared" / "speech"))


def load(folder: str, split: str) -> list[Recording]:
    """`split` is `eval`, or `dev`: a third of the training speakers, for tuning."""
    if split == "dev":
        return [each for each in read_corpus(SPEECH / folder / "train.jsonl") if not each.fold(3)]
    return read_corpus(SPEECH / folder / f"{split}.jsonl")
