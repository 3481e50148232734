"""Fine-tunes the whisper encoder to tell phones apart, whole and under the streaming mask.

The pack keeps only the change to the published weights, coarsely rounded.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK_FRAMES
from accentor.features import whisper_model as w
from accentor.features.whisper import log_mel
from accentor.lattice.units import STATES
from accentor.training.acoustic import AdapterNetwork, frame_loss
from accentor.training.encoding import recording_samples
from accentor.training.labels import Alignments, frame_targets
from accentor.training.networks import half_precision, optimise
from accentor.training.takes import Take
from accentor.training.workspace import Workspace

_CROP, _BATCH = 128, 12  # frames; crops
_LIVE_SHARE = 0.55
_ADAPTER_STEPS = 120  # first, so that its early errors do not shake the encoder
_ENCODER_RATE = 0.06  # of the adapters'


class Phrase(NamedTuple):
    mel: Floats
    """(2 × frames + 3, 80)."""
    states: Ints
    stress: Ints


def labelled_phrases(
    takes: Sequence[Take], labels: Alignments, phones: int, work: Workspace
) -> list[Phrase]:
    phrases = []
    for take in takes:
        for span in take.spans(recording_samples(take.recording, work))[1]:
            mel = log_mel(span.samples[None])[0].astype(np.float16)
            numbers = span.first_frame + np.arange((len(mel) - 3) // 2)
            targets = frame_targets(numbers, take.speed, labels[take.recording.row.id], phones)
            phrases.append(Phrase(mel, targets.states, targets.stress))
    return phrases


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.published = {k: torch.from_numpy(v) for k, v in w.encoder_weights(None).items()}
        self.weights = {
            name: nn.Parameter(tensor.clone(), requires_grad=name.startswith("layers."))
            for name, tensor in self.published.items()
        }
        self.registered = nn.ParameterList(self.weights.values())

    def forward(self, mel: Tensor, positions: Tensor, mask: Tensor | None) -> Tensor:
        x = mel.transpose(1, 2)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            x = functional.gelu(functional.conv1d(x, *self._pair(name), stride))
        x, states = x.transpose(1, 2) + self.weights["embed_positions.weight"][positions], []
        for layer in range(w.LAYERS):
            name = f"layers.{layer}"
            h = functional.layer_norm(x, (w.WIDTH,), *self._pair(f"{name}.self_attn_layer_norm"))
            parts = (self._linear(h, f"{name}.self_attn.{part}_proj") for part in "qkv")
            q, k, v = (part.unflatten(2, (w.HEADS, -1)).transpose(1, 2) for part in parts)
            h = functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)
            x = x + self._linear(h, f"{name}.self_attn.out_proj")
            h = functional.layer_norm(x, (w.WIDTH,), *self._pair(f"{name}.final_layer_norm"))
            x = x + self._linear(functional.gelu(self._linear(h, f"{name}.fc1")), f"{name}.fc2")
            if layer in w.OUTPUT_LAYERS:
                states.append(functional.layer_norm(x, (w.WIDTH,)))
        return torch.cat(states, dim=2)

    def _pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._pair(name))


def tune_encoder(phrases: Sequence[Phrase], phones: int, steps: int, out: Path) -> None:
    torch.manual_seed(0)
    rng, encoder = np.random.default_rng(0), Encoder()
    crops = _crops(phrases, rng)
    with torch.no_grad():
        sample = torch.cat([encoder(*next(crops)[:2], None) for _ in range(4)]).flatten(0, 1)
    adapters = nn.ModuleList(AdapterNetwork(sample, phones * STATES + 1) for _ in range(2))
    blocks_back = torch.arange(_CROP)[:, None] // BLOCK_FRAMES - torch.arange(_CROP) // BLOCK_FRAMES
    streaming = (blocks_back >= 0) & (blocks_back <= w.PAST_BLOCKS)

    def losses(frozen: bool) -> Iterator[Tensor]:
        for mel, positions, states, stress in crops:
            live = rng.random() < _LIVE_SHARE
            adapter: AdapterNetwork = adapters[live]  # type: ignore[assignment, unused-ignore]
            with half_precision():
                with torch.set_grad_enabled(not frozen):
                    encoded = encoder(mel, positions, streaming if live else None)
                standard = (encoded - adapter.mean) * adapter.scale
                # The live adapter must not see past its block.
                pieces = standard.reshape(-1, BLOCK_FRAMES, standard.shape[2]) if live else standard
                _, classes, stressed = adapter.logits(pieces)
            yield frame_loss(classes, stressed, states, stress)

    optimise({adapters: 1.0}, losses(frozen=True), _ADAPTER_STEPS, 4e-3, 0.1)
    optimise({adapters: 1.0, encoder: _ENCODER_RATE}, losses(frozen=False), steps, 2e-3, 0.01)
    changes = {
        name: (weight.detach() - encoder.published[name]).numpy()
        for name, weight in encoder.weights.items()
        if weight.requires_grad
    }
    w.save_tuning(changes, out)


def _crops(
    phrases: Sequence[Phrase], rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
    """Mel, positions and both targets, for a batch."""
    long_enough = [each for each in phrases if len(each.states) >= _CROP]
    lengths = np.array([len(each.states) for each in long_enough])
    while True:
        batch = []
        for index in rng.choice(len(lengths), _BATCH, p=lengths / lengths.sum()):
            mel, states, stress = long_enough[index]
            # A phrase's edges are drawn as often as its middle.
            start = int(
                np.clip(rng.integers(-_CROP // 2, len(states) - _CROP // 2), 0, len(states) - _CROP)
            )
            kept = slice(start, start + _CROP)
            cropped = mel[2 * start : 2 * kept.stop + 3].astype(np.float32)
            if rng.random() < 0.3:
                band = rng.integers(75)
                cropped[:, band : band + rng.integers(1, 8)] = cropped.mean()
            batch.append((cropped, np.arange(start, kept.stop), states[kept], stress[kept]))
        mel_batch, positions, state_batch, stress_batch = (
            torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True)
        )
        yield mel_batch, positions, state_batch, stress_batch
