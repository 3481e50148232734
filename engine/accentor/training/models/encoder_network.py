"""The whisper encoder in PyTorch. It gives for whole crops what a stream gets chunk by chunk."""

from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.acoustic import whisper_model as w
from accentor.acoustic.encoder import SHOWN_FRAMES
from accentor.arrays import Floats
from accentor.audio.grid import BLOCK_FRAMES, TAIL_FRAMES

WINDOW = TAIL_FRAMES + BLOCK_FRAMES


@cache
def layout(frames: int, device: str) -> tuple[Tensor, Tensor, Tensor]:
    """A stream's chunks side by side, each with the tail of the last, as (rows,).

    Gives each row's frame, negative before the start; the rows that each attends to; and for each
    chunk the rows that the adapter is shown, or -1.
    """
    ends = torch.arange(BLOCK_FRAMES, frames + 1, BLOCK_FRAMES).repeat_interleave(WINDOW)
    frame = ends - WINDOW + torch.arange(len(ends)) % WINDOW
    own, kept = ends[:, None] == ends, (ends < ends[:, None]) & (frame < ends - TAIL_FRAMES)
    audible = (own | kept) & (frame >= 0) & (frame >= ends[:, None] - w.HEARD_FRAMES)
    wanted = ends[::WINDOW, None] + torch.arange(-SHOWN_FRAMES, 0)
    found = audible[::WINDOW, None] & (frame == wanted[..., None])
    shown = torch.where(found.any(2), found.int().argmax(2), -1)
    return frame.to(device), audible.to(device), shown.to(device)


class Encoder(nn.Module):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__()
        self.weights = {
            name: nn.Parameter(torch.tensor(array), requires_grad=name.startswith("layers."))
            for name, array in weights.items()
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
            q, k, v = (part.unflatten(2, (-1, w.HEAD_SIZE)).transpose(1, 2) for part in parts)
            h = functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)
            x = x + self._linear(h, f"{name}.self_attn.out_proj")
            h = functional.layer_norm(x, (w.WIDTH,), *self._pair(f"{name}.final_layer_norm"))
            x = x + self._linear(functional.gelu(self._linear(h, f"{name}.fc1")), f"{name}.fc2")
            if layer in w.OUTPUT_LAYERS:
                states.append(functional.layer_norm(x, (w.WIDTH,)))
        return torch.cat(states, dim=2)[:, shown] * (shown >= 0)[..., None]

    def arrays(self) -> dict[str, Floats]:
        return {name: each.detach().cpu().numpy() for name, each in self.weights.items()}

    def _pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._pair(name))
