"""Teaches the whisper encoder and its adapter to tell phones apart, and then a smaller copy.

The pack keeps only the change to the published weights, coarsely rounded.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from accentor.acoustic import whisper_model as w
from accentor.acoustic.units import STATES
from accentor.audio.grid import BLOCK_FRAMES
from accentor.pack import TUNING, Files
from accentor.training.corpus import IGNORED
from accentor.training.data.crops import Crops
from accentor.training.models.adapter import AdapterNetwork, frame_loss, load_adapter, removed_prior
from accentor.training.models.encoder_network import WINDOW, Encoder, layout
from accentor.training.models.networks import half_precision, optimise
from accentor.training.models.pruning import WatchedEncoder, prune
from accentor.training.recipe import Fitting, Pruning
from accentor.training.stages import gather, progress

_ADAPTER_STEPS = 120  # first, so that its early errors do not shake the encoder
_ENCODER_RATE = 0.075  # of the adapter's
_TAUGHT_RATE = 5e-5
_WATCHED_STEPS = 48  # enough frames to fit a layer's 1,536 inputs to each other


class _Heard(NamedTuple):
    """Each is (chunks, WINDOW, …)."""

    states: Tensor
    """Standardised."""
    classes: Tensor
    stressed: Tensor


class _Course:
    """The speech to learn from, and the device to learn on."""

    def __init__(
        self,
        spectra: list[Path],
        without: int | None,
        phones: int,
        frames: int,
        seed: int,
        jobs: int,
    ) -> None:
        torch.set_num_threads(max(jobs // 2, 1))  # threads add little, and other stages run too
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._workers = jobs // 2 * (self.device != "cpu")
        takes = [each for each in gather(spectra) if each.fold != without]
        self.crops = Crops(takes, frames, seed)
        self._prior = removed_prior(takes, phones * STATES + 1).to(self.device)

    def losses(
        self, title: str, loss: Callable[[list[Tensor]], Tensor], steps: range
    ) -> Iterator[Tensor]:
        batches = DataLoader(self.crops, None, sampler=steps, num_workers=self._workers)
        for batch in progress.track(batches, steps.stop, steps.start, description=title):
            yield loss([each.to(self.device) for each in batch])

    def hear(self, encoder: Encoder, adapter: AdapterNetwork, batch: list[Tensor]) -> _Heard:
        with half_precision(self.device):
            standard = (encoder(*batch[:2]).flatten(0, 1) - adapter.mean) * adapter.scale
            _, classes, stressed = adapter.logits(standard)
        heard = standard, classes + self._prior, stressed
        return _Heard._make(each[:, -WINDOW:].float() for each in heard)

    def labels_alone(
        self, title: str, encoder: Encoder, adapter: AdapterNetwork
    ) -> Callable[[range], Iterator[Tensor]]:
        def loss(batch: list[Tensor]) -> Tensor:
            heard = self.hear(encoder, adapter, batch)
            frame = layout(batch[1].shape[1], self.device)[0]
            targets = (torch.where(frame < 0, IGNORED, each[:, frame]) for each in batch[2:])
            return frame_loss(heard.classes, heard.stressed, *targets)

        nn.ModuleList([encoder, adapter]).to(self.device)
        return partial(self.losses, title, loss)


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
    course = _Course(spectra, without, phones, plan.batch_frames, seed, jobs)
    frozen, encoder = (Encoder(w.encoder_weights(tuning)) for _ in range(2))
    sample = frozen.requires_grad_(False)(*course.crops[0][:2])[:, :, -BLOCK_FRAMES:].flatten(0, 2)
    adapter = load_adapter(start) if start else AdapterNetwork(sample, phones * STATES + 1)
    losses = course.labels_alone("Tuning the adapter", frozen, adapter)
    optimise({adapter: 1.0}, losses, min(_ADAPTER_STEPS, plan.steps), 4e-3, 0.1)
    losses = course.labels_alone("Tuning the encoder", encoder, adapter)
    networks = {adapter: 1.0, encoder: _ENCODER_RATE}
    optimise(networks, losses, plan.steps, 2e-3, 0.01, out / "checkpoint.pickle")
    w.save_tuning(encoder.arrays(), w.kept_channels(tuning), out / TUNING)
    adapter.cpu().save(out)
    return out


def prune_encoder(
    out: Path, spectra: list[Path], phones: int, plan: Pruning, seed: int, whole: Files, jobs: int
) -> Path:
    """A stage. What is left learns to give what the `whole` gave, so its head still fits."""
    course = _Course(spectra, None, phones, plan.batch_frames, seed, jobs)
    weights = w.encoder_weights(whole.tuning)
    watched, adapter = WatchedEncoder(weights), load_adapter(whole.models).requires_grad_(False)
    losses = course.labels_alone("Weighing the encoder's parts", watched, adapter)
    for loss in losses(range(min(_WATCHED_STEPS, plan.steps))):
        loss.backward()
    left, kept = prune(watched, w.kept_channels(whole.tuning), plan)
    teacher, encoder = (Encoder(each).to(course.device) for each in (weights, left))

    def taught(batch: list[Tensor]) -> Tensor:
        with torch.no_grad():
            wanted = course.hear(teacher, adapter, batch)
        return _against_teacher(course.hear(encoder, adapter, batch), wanted)

    losses = partial(course.losses, "Teaching the pruned encoder", taught)
    optimise({encoder: 1.0}, losses, plan.steps, _TAUGHT_RATE, 0, out / "checkpoint.pickle")
    w.save_tuning(encoder.arrays(), kept, out / TUNING)
    return out / TUNING


def _against_teacher(heard: _Heard, wanted: _Heard) -> Tensor:
    return (
        functional.mse_loss(heard.states, wanted.states)
        + functional.cross_entropy(heard.classes.mT, wanted.classes.softmax(2).mT)
        + functional.binary_cross_entropy_with_logits(heard.stressed, wanted.stressed.sigmoid()) / 2
    )
