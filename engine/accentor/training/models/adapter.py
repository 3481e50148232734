"""The adapter: a small network from a front end's states to phones, stress and observations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.acoustic.units import STATES
from accentor.training.corpus import IGNORED
from accentor.training.data.labels import Labelled
from accentor.training.models.networks import SMALLEST_HALVED, export, half_precision, optimise
from accentor.training.recipe import Fitting

_HIDDEN, _WIDTH, _OBSERVED = 192, 128, 48
_CROP = 32  # frames
_FEWEST_STEPS = 60
_PRIOR_REMOVED = 0.5  # the share of a phone's log frequency taken out of its posterior
# Log odds more: speech taken for silence loses a word, and the reverse little.
_SILENCE_REMOVED = 2.5
_CHECKPOINT = "adapter.safetensors"


class AdapterNetwork(nn.Module):
    """Narrow states are observed as they are; wide ones through a bottleneck."""

    def __init__(self, sample: Tensor, classes: int, hidden: int = 0) -> None:
        super().__init__()
        self.mean: Tensor = nn.Buffer(sample.mean(0))
        self.scale: Tensor = nn.Buffer(1 / sample.std(0))
        self.narrow = sample.shape[1] <= _OBSERVED
        observed = sample.shape[1] if self.narrow else _OBSERVED
        self.rotation: Tensor = nn.Buffer(torch.eye(observed))
        hidden = hidden or (_WIDTH if self.narrow else _HIDDEN)
        self.frame = nn.Sequential(
            nn.Linear(sample.shape[1], hidden), nn.GELU(), nn.Linear(hidden, _WIDTH)
        )
        self.mixers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(3))
        self.bottleneck = nn.Linear(_WIDTH, _OBSERVED)
        self.classes, self.stress = nn.Linear(_OBSERVED, classes), nn.Linear(_WIDTH, 1)

    def logits(self, standard: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self.frame(standard)
        for mixer, reach in zip(self.mixers, (1, 2, 1), strict=True):
            padded = functional.pad(functional.layer_norm(x, (_WIDTH,)), (0, 0, reach, reach))
            taps = [padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]]
            x = x + functional.gelu(mixer(torch.cat(taps, 2)))
        x = functional.layer_norm(x, (_WIDTH,))
        bottleneck = self.bottleneck(x)
        return bottleneck, self.classes(bottleneck), self.stress(x)[..., 0]

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        standard = (states - self.mean) * self.scale
        bottleneck, classes, stress = self.logits(standard)
        observations = standard if self.narrow else bottleneck @ self.rotation
        return observations, classes.softmax(2), stress

    def save(self, out: Path) -> None:
        """For the engine, and for training to carry on from."""
        example = {"states": torch.zeros(1, 16, len(self.mean))}
        outputs = ["observations", "posteriors", "stress"]
        export(self, example, outputs, {0: "streams", 1: "frames"}, out / "adapter.onnx")
        weights = {
            name: (e.half() if e.numel() >= SMALLEST_HALVED else e).contiguous()
            for name, e in self.state_dict().items()
        }
        (out / _CHECKPOINT).write_bytes(safetensors.torch.save(weights))


def load_adapter(folder: Path) -> AdapterNetwork:
    checkpoint = folder / _CHECKPOINT
    stored = safetensors.torch.load_file(checkpoint) if checkpoint.exists() else _migrate(folder)
    inputs, classes, hidden = (len(stored[e]) for e in ("mean", "classes.bias", "frame.0.bias"))
    network = AdapterNetwork(torch.eye(2, inputs), classes, hidden)
    network.load_state_dict(
        {name: stored.get(name, own) for name, own in network.state_dict().items()}
    )
    return network.eval()


def _migrate(folder: Path) -> dict[str, Tensor]:
    """A pack of format 1 has only the graph, which names a layer on the bias after its product."""
    graph = onnx.load(folder / "adapter.onnx").graph
    arrays = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
    }
    stored = {name.removesuffix(".half"): each for name, each in arrays.items()}
    factors = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for bias, product in (node.input for node in graph.node if node.op_type == "Add"):
        if bias.endswith(".bias"):
            stored[bias.removesuffix("bias") + "weight"] = stored[factors[product]].T
    return stored


def train_adapter(
    network: AdapterNetwork, takes: Sequence[Labelled], plan: Fitting, rate: float, seed: int
) -> None:
    rng, prior = np.random.default_rng(seed), removed_prior(takes, len(network.classes.bias))
    crops = [(each, at) for each in takes for at in range(0, len(each.states) - _CROP + 1, 8)]

    def loss(_: int) -> Tensor:
        batch = [
            crops[index] for index in rng.integers(len(crops), size=plan.batch_frames // _CROP)
        ]
        inputs, states, stress = (
            torch.from_numpy(np.stack([each[field][at : at + _CROP] for each, at in batch]))
            for field in range(3)
        )
        standard = (inputs - network.mean) * network.scale
        standard = functional.dropout1d(standard.mT, 0 if network.narrow else 0.15).mT
        with half_precision():
            classes, stressed = network.logits(standard)[1:]
        return frame_loss(classes + prior, stressed, states, stress)

    frames = sum(len(each.states) for each in takes)
    steps = min(max(round(plan.passes * frames / plan.batch_frames), _FEWEST_STEPS), plan.steps)
    optimise({network: 1.0}, lambda steps: map(loss, steps), steps, rate, 0.1)


def removed_prior(takes: Sequence[Labelled], classes: int) -> Tensor:
    """(classes,): added to the logits in training, so that the adapter learns to lack it."""
    states = np.concatenate([each.states for each in takes])
    frequency = np.bincount(states[states != IGNORED] // STATES, minlength=classes // STATES + 1)
    prior = _PRIOR_REMOVED * np.log(np.repeat(frequency + 100, STATES)[:classes])
    prior[-1] += _SILENCE_REMOVED
    return torch.tensor(prior).float()


def frame_loss(classes: Tensor, stressed: Tensor, states: Tensor, stress: Tensor) -> Tensor:
    """The adapter's two kinds of logits, against their targets."""
    phone_loss = functional.cross_entropy(
        classes.flatten(0, -2).float(), states.flatten().long(), ignore_index=IGNORED
    )
    stress_loss = functional.binary_cross_entropy_with_logits(
        stressed.flatten().float(), stress.flatten().float(), (stress.flatten() != IGNORED).float()
    )
    return phone_loss + 1.5 * stress_loss
