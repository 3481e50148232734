"""The scoring head: several small networks side by side, whose answers are averaged.

Marks and errors have a trunk each. Teaching the marks with counterfactual errors would blunt them,
and an error detector that saw the encoder's states could learn to recognise the training words.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.scoring import evidence as e

_MARK_WIDTH, _ERROR_WIDTH = 64, 40
_MARK_DEPTH = 2
_STATE_DROPOUT, _PHONE_DROPOUT = 0.3, 0.15  # of the pooled states: dimensions, whole phones
_FEATURE_LIMIT = 5.0  # standard deviations


class Outputs(NamedTuple):
    """Each is (members, examples, phones); a word's value stands at each of its phones."""

    phone_mark: Tensor
    word_mark: Tensor
    utterance: Tensor
    """With a last axis of 4."""
    phone_wrong: Tensor
    word_wrong: Tensor
    """Both are log odds."""

    def columns(self) -> Tensor:
        """Along a last axis, in the order that `accentor.scoring.head` names."""
        scalars = [self.phone_mark, self.word_mark, self.phone_wrong, self.word_wrong]
        return torch.cat([torch.stack(scalars, dim=3), self.utterance], dim=3)


class _Linear(nn.Module):
    """One linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain * inputs**-0.5)
        self.bias = nn.Parameter(torch.zeros(members * outputs))

    def forward(self, x: Tensor) -> Tensor:
        """(members or 1, examples, phones, inputs) to (members, examples, phones, outputs)."""
        members, _, outputs = self.weight.shape
        y = x.flatten(1, 2) @ self.weight + self.bias.view(members, 1, outputs)
        return y.view(members, x.shape[1], -1, outputs)


class _Trunk(nn.Module):
    """Lets each phone see its neighbours, its word and the phrase."""

    def __init__(self, members: int, width: int, depth: int) -> None:
        super().__init__()
        self.mixers = nn.ModuleList(_Linear(members, 5 * width, width) for _ in range(depth))
        self.outputs = nn.ModuleList(_Linear(members, width, width, 0.3) for _ in range(depth))

    def forward(self, x: Tensor, views: list[Tensor]) -> Tensor:
        for mixer, output in zip(self.mixers, self.outputs, strict=True):
            context = torch.cat([x, *(view @ x for view in views)], dim=3)
            x = x + output(functional.gelu(mixer(context)))
        return x


class HeadNetwork(nn.Module):
    """A `causal` head never looks past the end of a word."""

    def __init__(self, features: Tensor, pooled: Tensor, members: int, causal: bool) -> None:
        """`features` and `pooled` are samples, (phones, …), that set the scales."""
        super().__init__()
        self.causal, self.phones = causal, features.shape[1] - e.PROFILE - 1
        self.feature_mean: Tensor = nn.Buffer(features.mean(0))
        self.feature_scale: Tensor = nn.Buffer(1 / (features.std(0) + 0.1))
        self.pooled_mean: Tensor = nn.Buffer(pooled.mean(0))
        self.pooled_scale: Tensor = nn.Buffer(1 / pooled.std(0))
        inputs = features.shape[1] + self.phones
        self.mark_input = _Linear(members, inputs, _MARK_WIDTH)
        self.mark_states = _Linear(members, pooled.shape[1], _MARK_WIDTH, 0.3)
        self.mark_trunk = _Trunk(members, _MARK_WIDTH, _MARK_DEPTH)
        self.phone_mark = _Linear(members, _MARK_WIDTH, 1, 0.1)
        self.summary = _Linear(members, 2 * _MARK_WIDTH, _MARK_WIDTH)
        self.word_mark = _Linear(members, _MARK_WIDTH, 1, 0.1)
        self.utterance_summary = _Linear(members, _MARK_WIDTH, _MARK_WIDTH)
        self.utterance = _Linear(members, _MARK_WIDTH, 4, 0.1)
        self.error_input = _Linear(members, inputs + 2, _ERROR_WIDTH)
        self.error_trunk = _Trunk(members, _ERROR_WIDTH, 1)
        self.error = _Linear(members, _ERROR_WIDTH, 1, 0.3)

    def members(self, features: Tensor, pooled: Tensor, phones: Tensor, words: Tensor) -> Outputs:
        """Each input is (examples, phones, …); `words` numbers the words, and is -1 in padding."""
        views = self._views(words)
        word, phrase = views[2:]
        standard = ((features - self.feature_mean) * self.feature_scale).clamp(
            -_FEATURE_LIMIT, _FEATURE_LIMIT
        )
        identity = (phones[..., None] == torch.arange(self.phones)).float() * 3
        inputs = torch.cat([standard, identity], dim=2)[None]
        states = (pooled - self.pooled_mean) * self.pooled_scale
        if self.training:
            states = (
                states
                * (torch.rand(len(states), 1, states.shape[2]) > _STATE_DROPOUT)
                / (1 - _STATE_DROPOUT)
            )
            states = states * (torch.rand(*states.shape[:2], 1) > _PHONE_DROPOUT)

        x = functional.gelu(self.mark_input(inputs) + self.mark_states(states[None]))
        x = self.mark_trunk(x, views)
        phone_mark = (self.phone_mark(x)[..., 0] + 2.5).sigmoid()
        word_summary = functional.gelu(self.summary(torch.cat([word @ x, phrase @ x], dim=3)))
        word_mark = (self.word_mark(word_summary)[..., 0] + 2.5).sigmoid()
        utterance = (
            self.utterance(functional.gelu(self.utterance_summary(phrase @ x))) + 1
        ).sigmoid()

        marks = 4 * (1 - torch.stack([phone_mark, word_mark], dim=3).detach())
        y = self.error_input(torch.cat([inputs.expand(len(marks), -1, -1, -1), marks], dim=3))
        phone_wrong = self.error(self.error_trunk(functional.gelu(y), views)).float() - 3
        # A word is wrong if any phone is.
        surprise = ((word > 0).float() @ functional.softplus(phone_wrong))[..., 0].float() + 1e-5
        word_wrong = surprise + torch.log(1 - torch.exp(-surprise))
        return Outputs(phone_mark, word_mark, utterance, phone_wrong[..., 0], word_wrong)

    def forward(self, features: Tensor, pooled: Tensor, phones: Tensor, words: Tensor) -> Tensor:
        """One example, (phones, …), to (phones, 8): the members' mean of each output."""
        out = self.members(features[None], pooled[None], phones[None], words[None])
        return out.columns().mean(0)[0]

    def _views(self, words: Tensor) -> list[Tensor]:
        """(examples, phones, phones) averages: the phone before, the next, the word, the phrase."""
        own, other = words[:, :, None], words[:, None, :]
        visible = (other >= 0) & (other <= own) if self.causal else (other >= 0) & (own >= 0)
        places = torch.arange(words.shape[1])
        offset = places[None, :] - places[:, None]
        masks = [
            visible & (offset == -1),
            visible & (offset == 1),
            visible & (own == other),
            visible,
        ]
        return [mask.float() / mask.float().sum(2, keepdim=True).clamp(min=1) for mask in masks]
