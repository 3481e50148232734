"""The whisper-tiny encoder as a front end: a chunk attends to itself and to what is cached."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from accentor.acoustic import whisper_kernels as k
from accentor.acoustic import whisper_model as w
from accentor.acoustic.spectra import MelSpectrogram
from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK_FRAMES, TAIL_FRAMES
from accentor.runtime import open_model

# Whisper floors at 8 decades below the input's maximum. Levelled speech peaks near 10^1.
_POWER_FLOOR = np.float32(1e-7)


class Context:
    """Each layer's keys and values of the last `HEARD_FRAMES` frames, as rings."""

    def __init__(self, heads: Sequence[int]) -> None:
        """`heads` is each layer's number."""
        self.keys = [np.zeros((n, w.HEAD_SIZE, w.HEARD_FRAMES), np.float32) for n in heads]
        self.values = [np.empty((n, w.HEARD_FRAMES, w.HEAD_SIZE), np.float32) for n in heads]
        self.frames = 0
        self.tail: Floats = np.empty((0, w.WIDTH), np.float32)
        """The first layer's input for the frames that will be encoded again."""


def _slaney_edges(bands: int) -> Floats:
    """Linear to 1 kHz, which is 15 mels; then 27 mels for each factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bands + 2)
    return np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))


MEL_EDGES = _slaney_edges(80)
"""(82,), in Hz: each band peaks at one and reaches to its neighbours."""
_spectrogram = MelSpectrogram(np.hanning(401)[:-1], 400, MEL_EDGES, equal_area=True)


def log_mel(samples: Floats) -> Floats:
    """(streams, samples) to (streams, windows, 80), on Whisper's scale."""
    return (np.log10(np.maximum(_spectrogram(samples), _POWER_FLOOR)) + 4) / 4


class _Dense:
    """Each row is quantised by its own maximum, so that no frame changes another's numbers."""

    def __init__(self, folder: Path, vectors: Mapping[str, Floats], name: str) -> None:
        self._product, self.bias = open_model(folder / f"{name}.onnx"), vectors[f"{name}.bias"]

    def __call__(self, rows: Floats | Ints, steps: Floats) -> tuple[Floats, Floats, Floats]:
        """The product, and the steps and bias with which the next kernel finishes it."""
        return self._product.run(["y"], {"x": rows})[0], steps, self.bias


class _Layer:
    def __init__(self, folder: Path, vectors: Mapping[str, Floats], name: str) -> None:
        self.project, self.merge, self.widen, self.narrow = (
            _Dense(folder, vectors, f"{name}.{part}")
            for part in ("qkv", "self_attn.out_proj", "fc1", "fc2")
        )
        self.first_norm, self.second_norm = (
            np.array([vectors[f"{name}.{part}_layer_norm.{each}"] for each in ("weight", "bias")])
            for part in ("self_attn", "final")
        )
        self.heads = len(self.project.bias) // (3 * w.HEAD_SIZE)


class WhisperFrontEnd:
    def __init__(self, tuning: Path | None = None) -> None:
        """`tuning` holds a pack's changes to the published weights."""
        folder = w.encoder_folder(tuning)
        with np.load(folder / w.VECTORS) as vectors:
            self._positions = vectors["positions"]
            self._first, self._second = (_Dense(folder, vectors, f"conv{n}") for n in (1, 2))
            self._layers = [_Layer(folder, vectors, f"layers.{n}") for n in range(w.LAYERS)]

    def new_context(self) -> Context:
        return Context([layer.heads for layer in self._layers])

    def encode(self, samples: Floats, contexts: Sequence[Context]) -> list[Floats]:
        """Each is (frames, 2 × WIDTH): two layers' outputs, each normalised."""
        windows, ends = [], []
        for own, context in zip(self._convolve(samples), contexts, strict=True):
            own += self._positions[context.frames : context.frames + BLOCK_FRAMES]
            windows.append(np.concatenate([context.tail, own]))
            context.tail, context.frames = windows[-1][-TAIL_FRAMES:], context.frames + BLOCK_FRAMES
            ends.append(context.frames)
        rows = [slice(*each) for each in pairwise(accumulate(map(len, windows), initial=0))]
        x, states = np.concatenate(windows), []
        standard = k.standardise(x)
        for number, layer in enumerate(self._layers):
            projected, steps, bias = layer.project(*k.scale_quantised(standard, layer.first_norm))
            mixed = np.empty((len(x), layer.heads * w.HEAD_SIZE), np.float32)
            for own, context, end in zip(rows, contexts, ends, strict=True):
                rings = context.keys[number], context.values[number]
                k.attend(projected[own], steps[own], bias, *rings, end, mixed[own])
            standard = k.add(x, *layer.merge(*k.quantise(mixed)))
            wide = layer.widen(*k.scale_quantised(standard, layer.second_norm))
            standard = k.add(x, *layer.narrow(*k.activate_quantised(*wide)))
            if number in w.OUTPUT_LAYERS:
                states.append(standard)
        joined = np.concatenate(states, axis=1)
        return [joined[each] for each in rows]

    def _convolve(self, samples: Floats) -> Floats:
        """To (chunks, BLOCK_FRAMES, WIDTH)."""
        rows, shape = k.taps(log_mel(samples), 1), (len(samples), -1, w.WIDTH)
        x = k.activate(*self._first(rows, np.ones(len(rows), np.float32))).reshape(shape)
        return k.activate(*self._second(*k.quantise(k.taps(x, 2)))).reshape(shape)
