"""Fine-tunes the whisper encoder and its adapter to tell phones apart, chunk by chunk.

The pack keeps only the change to the published weights, coarsely rounded.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from accentor.acoustic import whisper_model as w
from accentor.acoustic.encoder import SHOWN_FRAMES
from accentor.acoustic.units import STATES
from accentor.acoustic.whisper import MEL_EDGES, log_mel
from accentor.arrays import Floats, Ints
from accentor.audio.grid import BLOCK_FRAMES, TAIL_FRAMES
from accentor.pack import TUNING
from accentor.training.corpus import IGNORED
from accentor.training.data.labels import Labelled, label_take
from accentor.training.data.takes import Take
from accentor.training.models.adapter import AdapterNetwork, frame_loss, load_adapter, removed_prior
from accentor.training.models.networks import half_precision, optimise
from accentor.training.recipe import Fitting
from accentor.training.stages import gather, keep, progress

_CROPS = (36, 48, 96, 96, 132, 132, 192)  # frames: from a lone word to a phrase
_TEMPOS = (0.85, 1.35)  # people talk faster than they read books aloud
_WARP, _COLOUR = 0.07, 0.08  # deviations: of log frequency; of a band's level, where 1 is 40 dB
_ADAPTER_STEPS = 120  # first, so that its early errors do not shake the encoder
_ENCODER_RATE = 0.075  # of the adapter's
_WINDOW = TAIL_FRAMES + BLOCK_FRAMES


def take_spectra(out: Path, takes: Sequence[Take], phones: int) -> Path:
    """A stage. Each take's `inputs` are its log-mel windows, (2 × frames + 3, 80)."""
    labelled = []
    for take in takes:
        if chunks := take.chunks():
            mel = log_mel(np.array([each.samples for each in chunks]))
            labelled.append(label_take(take, chunks, np.vstack([mel[0, :3], *mel[:, 3:]]), phones))
    return keep(labelled, out / "spectra.pickle")


@cache
def layout(frames: int, device: str) -> tuple[Tensor, Tensor, Tensor]:
    """A stream's chunks side by side, each with the tail of the last, as (rows,).

    Gives each row's frame, negative before the start; the rows that each attends to; and for each
    chunk the rows that the adapter is shown, or -1.
    """
    ends = torch.arange(BLOCK_FRAMES, frames + 1, BLOCK_FRAMES).repeat_interleave(_WINDOW)
    frame = ends - _WINDOW + torch.arange(len(ends)) % _WINDOW
    own, kept = ends[:, None] == ends, (ends < ends[:, None]) & (frame < ends - TAIL_FRAMES)
    audible = (own | kept) & (frame >= 0) & (frame >= ends[:, None] - w.HEARD_FRAMES)
    wanted = ends[::_WINDOW, None] + torch.arange(-SHOWN_FRAMES, 0)
    found = audible[::_WINDOW, None] & (frame == wanted[..., None])
    shown = torch.where(found.any(2), found.int().argmax(2), -1)
    return frame.to(device), audible.to(device), shown.to(device)


class Encoder(nn.Module):
    def __init__(self, tuning: Path | None = None) -> None:
        super().__init__()
        self.weights = {
            name: nn.Parameter(torch.from_numpy(array), requires_grad=name.startswith("layers."))
            for name, array in w.encoder_weights(tuning).items()
        }
        self.registered = nn.ParameterList(self.weights.values())

    def forward(self, mel: Tensor, positions: Tensor) -> Tensor:
        """From (crops, windows, 80) and (crops, frames) to (crops, chunks, SHOWN_FRAMES, n)."""
        frame, mask, shown = layout(positions.shape[1], mel.device.type)
        x = mel.transpose(1, 2)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            x = functional.gelu(functional.conv1d(x, *self._pair(name), stride))
        x, states = x.transpose(1, 2) + self.weights["embed_positions.weight"][positions], []
        x = x[:, frame]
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
        return torch.cat(states, dim=2)[:, shown] * (shown >= 0)[..., None]

    def _pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._pair(name))


def tune_encoder(
    out: Path,
    spectra: list[Path],
    without: int | None,
    phones: int,
    plan: Fitting,
    seed: int,
    start: Path | None,
    tuning: Path | None,
    jobs: int,
) -> Path:
    """A stage. It may leave a fold out, and carry on from an adapter and a `tuning`."""
    torch.set_num_threads(max(jobs // 2, 1))  # threads add little, and other stages run beside it
    device = "cuda" if torch.cuda.is_available() else "cpu"
    takes = [each for each in gather(spectra) if each.fold != without]
    crops, encoder = _Crops(takes, plan.batch_frames, seed), Encoder(tuning)
    with torch.no_grad():
        sample = encoder(*crops[0][:2])[:, :, -BLOCK_FRAMES:].flatten(0, 2)
    adapter = load_adapter(start) if start else AdapterNetwork(sample, phones * STATES + 1)
    prior = removed_prior(takes, phones * STATES + 1).to(device)
    nn.ModuleList([encoder, adapter]).to(device)

    def losses(steps: range, frozen: bool = False) -> Iterator[Tensor]:
        batches = DataLoader(crops, None, sampler=steps, num_workers=jobs // 2 * (device != "cpu"))
        title = "Tuning the adapter" if frozen else "Tuning the encoder"
        for batch in progress.track(batches, steps.stop, steps.start, description=title):
            mel, positions, states, stress = (each.to(device) for each in batch)
            with half_precision(device):
                with torch.set_grad_enabled(not frozen):
                    shown = encoder(mel, positions).flatten(0, 1)
                _, classes, stressed = adapter.logits((shown - adapter.mean) * adapter.scale)
            frame = layout(positions.shape[1], device)[0]
            targets = (torch.where(frame < 0, IGNORED, each[:, frame]) for each in (states, stress))
            yield frame_loss(classes[:, -_WINDOW:] + prior, stressed[:, -_WINDOW:], *targets)

    first = min(_ADAPTER_STEPS, plan.steps)
    optimise({adapter: 1.0}, lambda steps: losses(steps, frozen=True), first, 4e-3, 0.1)
    checkpoint = out / "checkpoint.pickle"
    optimise({adapter: 1.0, encoder: _ENCODER_RATE}, losses, plan.steps, 2e-3, 0.01, checkpoint)
    published = w.encoder_weights(None)
    changes = {
        name: weight.detach().cpu().numpy() - published[name]
        for name, weight in encoder.weights.items()
        if weight.requires_grad
    }
    w.save_tuning(changes, out / TUNING)
    adapter.cpu().save(out)
    return out


class _Crops(torch.utils.data.Dataset):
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
