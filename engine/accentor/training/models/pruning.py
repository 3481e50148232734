"""Takes from the encoder the attention heads and feed-forward units that the loss misses least.

It is Hassibi and Stork's optimal brain surgeon, with the loss's curvature at each layer taken as
that of its inputs times that of its outputs. What stays is refitted to stand in for what goes.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from accentor.acoustic import whisper_model as w
from accentor.arrays import Floats, Ints
from accentor.training.models.encoder_network import Encoder
from accentor.training.recipe import Pruning

# Channels that go at once: a head, or as many units. Two units that repeat each other may both go.
_GROUP = w.HEAD_SIZE
_DAMPING = 1e-4


class WatchedEncoder(Encoder):
    """Sums the second moments of what each block's last product is given, and of its gradients."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__(weights)
        self.inputs: dict[str, Tensor] = {}
        self.gradients: dict[str, Tensor] = {}

    def _linear(self, x: Tensor, name: str) -> Tensor:
        y = super()._linear(x, name)
        if name in w.BLOCKS:
            _add_moments(self.inputs, name, functional.pad(x.detach(), (0, 1), value=1))
            y.register_hook(lambda gradient: _add_moments(self.gradients, name, gradient))
        return y


def _add_moments(sums: dict[str, Tensor], name: str, x: Tensor) -> None:
    rows = x.flatten(0, 1).cpu().double()
    sums[name] = sums.get(name, 0) + rows.T @ rows


class _Block:
    """A block's last product. Its bias is the weight of one more channel, which always stays."""

    def __init__(self, watched: WatchedEncoder, name: str, whole_heads: bool) -> None:
        weight, bias = (watched.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        self.weight = torch.column_stack([weight, bias]).detach().cpu().double()
        self.channels, self._whole_heads = torch.arange(weight.shape[1]), whole_heads
        moments, self._curvature = watched.inputs[name], watched.gradients[name]
        damping = _DAMPING * moments.diag().mean() * torch.eye(len(moments))
        self._inverse = torch.linalg.inv(moments + damping)
        self.cost, self._cheapest = self._choose()

    def cut(self) -> None:
        gone, stays = self._cheapest, torch.ones(len(self._inverse), dtype=torch.bool)
        stays[gone] = False
        stand_ins = torch.linalg.solve(self._inverse[gone][:, gone], self._inverse[gone][:, stays])
        self.weight = self.weight[:, stays] - self.weight[:, gone] @ stand_ins
        self._inverse = self._inverse[stays][:, stays] - self._inverse[stays][:, gone] @ stand_ins
        self.channels = self.channels[stays[:-1]]
        self.cost, self._cheapest = self._choose()

    def _choose(self) -> tuple[float, Tensor]:
        """The rise in loss for the group that is missed least, and its places. The last stays."""
        size = _GROUP if self._whole_heads else 1
        groups = torch.arange(len(self.channels)).view(-1, size)
        weights = self.weight.T[groups]
        inverses = self._inverse[groups[:, :, None], groups[:, None]]
        costs = (torch.linalg.solve(inverses, weights) * (weights @ self._curvature)).sum((1, 2))
        least, chosen = costs.topk(_GROUP // size, largest=False)
        cost = float(least.sum()) if len(self.channels) > _GROUP else torch.inf
        return cost, groups[chosen].flatten()


def prune(
    watched: WatchedEncoder, kept: Mapping[str, Ints], plan: Pruning
) -> tuple[dict[str, Floats], dict[str, Ints]]:
    """The weights that are left, and the published channels that they are, of those `kept`."""
    blocks: dict[str, _Block] = {}
    for ending, channels in (("out_proj", plan.heads * w.HEAD_SIZE), ("fc2", plan.units)):
        names = [name for name in w.BLOCKS if name.endswith(ending)]
        rivals = {name: _Block(watched, name, ending == "out_proj") for name in names}
        while sum(len(each.channels) for each in rivals.values()) > channels:
            min(rivals.values(), key=lambda each: each.cost).cut()
        blocks |= rivals
    chosen = {name: block.channels.numpy() for name, block in blocks.items()}
    left = w.select_channels(watched.arrays(), chosen)
    for name, block in blocks.items():
        weight = block.weight.float().numpy()
        left[f"{name}.weight"], left[f"{name}.bias"] = weight[:, :-1].copy(), weight[:, -1].copy()
    return left, {name: kept[name][own] if kept else own for name, own in chosen.items()}
