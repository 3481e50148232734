"""The whisper-tiny encoder as a front end: block-causal when live, whole for a phrase."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import BLOCK_FRAMES, FRAME, HISTORY
from accentor.features.spectra import MelSpectrogram
from accentor.features.whisper_model import HEAD_SIZE, HEADS, LAYERS, PAST_FRAMES, encoder_graphs
from accentor.runtime import open_model

_HIDDEN = np.float32(-1e4)  # added to the attention scores of frames that must not be heard
# Whisper floors at 8 decades below the input's maximum. Levelled speech peaks near 10^1.
_POWER_FLOOR = np.float32(1e-7)
_OFFSETS = np.arange(BLOCK_FRAMES)
_MASKS = np.pad(  # by the number of frames heard: hides the rest of the ring
    _HIDDEN * (1 - np.tri(PAST_FRAMES + 1, PAST_FRAMES, -1, np.float32)),
    ((0, 0), (0, BLOCK_FRAMES)),
)[:, None, None]


class Context:
    """Keys and values of the last `PAST_FRAMES` frames, as a ring."""

    def __init__(self) -> None:
        self.keys = np.zeros((LAYERS, HEADS, HEAD_SIZE, PAST_FRAMES), np.float32)
        self.values = np.zeros((LAYERS, HEADS, PAST_FRAMES, HEAD_SIZE), np.float32)
        self.frames = 0


def _slaney_edges(bands: int) -> Floats:
    """Linear to 1 kHz, which is 15 mels; then 27 mels for each factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bands + 2)
    return np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))


_spectrogram = MelSpectrogram(np.hanning(401)[:-1], 400, _slaney_edges(80), equal_area=True)


def log_mel(samples: Floats) -> Floats:
    """(streams, samples) to (streams, windows, 80), on Whisper's scale."""
    return (np.log10(np.maximum(_spectrogram(samples), _POWER_FLOOR)) + 4) / 4


class WhisperFrontEnd:
    def __init__(self, tuning: Path | None = None) -> None:
        """`tuning` holds a pack's changes to the published weights."""
        live, phrase = encoder_graphs(tuning)
        self._live, self._phrase = open_model(live), open_model(phrase)

    def new_context(self) -> Context:
        return Context()

    def encode_blocks(self, samples: Floats, contexts: Sequence[Context]) -> Floats:
        heard = np.array([context.frames for context in contexts])
        inputs = {
            "mel": log_mel(samples),
            "positions": heard[:, None] + _OFFSETS,
            "mask": _MASKS.take(heard, axis=0, mode="clip"),
        }
        for layer in range(LAYERS):
            inputs[f"keys{layer}"] = _stack([context.keys[layer] for context in contexts])
            inputs[f"values{layer}"] = _stack([context.values[layer] for context in contexts])
        states, keys, values = self._live.run(None, inputs)
        for stream, context in enumerate(contexts):
            slot = context.frames % PAST_FRAMES
            context.keys[..., slot : slot + BLOCK_FRAMES] = keys[stream]
            context.values[:, :, slot : slot + BLOCK_FRAMES] = values[stream]
            context.frames += BLOCK_FRAMES
        return states

    def encode_phrase(self, samples: Floats) -> Floats:
        positions = np.arange((len(samples) - HISTORY) // FRAME)
        mask = np.zeros(1, np.float32)
        inputs = {"mel": log_mel(samples[None]), "positions": positions[None], "mask": mask}
        return self._phrase.run(None, inputs)[0][0]


def _stack(arrays: list[Floats]) -> Floats:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)  # a view where one will do
