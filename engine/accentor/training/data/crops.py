"""What the encoder learns from: log-mel spectra, cut up and changed afresh at each step."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from accentor.acoustic.whisper import MEL_EDGES, log_mel
from accentor.arrays import Floats, Ints
from accentor.training.data.labels import Labelled, label_take
from accentor.training.data.takes import Take
from accentor.training.stages import keep

_CROPS = (36, 48, 96, 96, 132, 132, 192)  # frames: from a lone word to a phrase
_TEMPOS = (0.85, 1.35)  # people talk faster than they read books aloud
_WARP, _COLOUR = 0.07, 0.08  # deviations: of log frequency; of a band's level, where 1 is 40 dB


def take_spectra(out: Path, takes: Sequence[Take], phones: int) -> Path:
    """A stage. Each take's `inputs` are its log-mel windows, (2 × frames + 3, 80)."""
    labelled = []
    for take in takes:
        if chunks := take.chunks():
            mel = log_mel(np.array([each.samples for each in chunks]))
            labelled.append(label_take(take, chunks, np.vstack([mel[0, :3], *mel[:, 3:]]), phones))
    return keep(labelled, out / "spectra.pickle")


class Crops(torch.utils.data.Dataset):
    """For each step: a batch's mel, positions and both targets."""

    def __init__(self, takes: Sequence[Labelled], frames: int, seed: int) -> None:
        self._takes, self._frames, self._seed = takes, frames, seed
        self._lengths = np.array([len(each.states) for each in takes])

    def __getitem__(self, step: int) -> list[Tensor]:
        rng, lengths = np.random.default_rng([self._seed, step]), self._lengths
        frames = min(int(rng.choice(_CROPS)), lengths.max())
        odds = lengths * (lengths >= frames)
        chosen = rng.choice(len(lengths), max(self._frames // frames, 1), p=odds / odds.sum())
        batch = [_crop(self._takes[index], frames, rng) for index in chosen]
        return [torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True)]


def _crop(take: Labelled, frames: int, rng: np.random.Generator) -> tuple[Floats, Ints, Ints, Ints]:
    """Mostly in another voice, at another tempo half the time, now and then with a band hidden."""
    length = len(take.states)
    tempo = min(rng.uniform(*_TEMPOS), length / frames) if rng.random() < 0.5 else 1.0
    covered = int(frames * tempo)
    # A take's edges are drawn as often as its middle.
    start = int(np.clip(rng.integers(length) - covered // 2, 0, length - covered))
    rows = np.minimum(start + ((np.arange(frames) + 0.5) * tempo).astype(int), length - 1)
    windows = 2 * start + 2 + (np.arange(2 * frames + 3) - 2) * tempo
    mel = take.inputs[windows.round().astype(int).clip(0, 2 * length + 2)].astype(np.float32)
    if rng.random() < 0.8:
        mel = _revoiced(mel, rng)
    if rng.random() < 0.3:
        band = rng.integers(75)
        mel[:, band : band + rng.integers(1, 8)] = mel.mean()
    first = min(start + int(rng.integers(1500)) * (rng.random() < 0.1), 1500 - frames)
    return mel, first + np.arange(frames), take.states[rows], take.stress[rows]


def _revoiced(mel: Floats, rng: np.random.Generator) -> Floats:
    """Another vocal tract and microphone each time, since the speakers are few."""
    centres, knots = MEL_EDGES[1:-1], np.linspace(0, 1, 5)
    bands = np.arange(len(centres))
    along = bands / bands[-1]
    # Formants do not all move alike, so the warp drifts along the spectrum.
    warp = rng.normal(0, _WARP) + np.interp(along, knots, rng.normal(0, _WARP / 3, len(knots)))
    sources = np.interp(centres * np.exp(warp), centres, bands)
    mixing = np.maximum(1 - np.abs(bands[:, None] - sources), 0)
    colour = np.interp(along, knots, rng.normal(0, _COLOUR, len(knots)))
    return np.maximum(mel @ mixing + colour, mel.min()).astype(np.float32)
