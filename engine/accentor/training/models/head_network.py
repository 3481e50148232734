"""The scoring head: a detector of errors, and a marker that reads the detector's odds.

Only the marker sees the encoder's states: a detector that did could learn the training words.
Each is several members side by side in training, and the last member alone is exported.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.scoring import evidence as e
from accentor.scoring.head import CONTEXT_WORDS

_MARK_WIDTH, _MARK_DEPTH = 64, 2
_ERROR_WIDTH = 96  # with one layer, so that only a word and its context decide
_STATE_DROPOUT, _PHONE_DROPOUT = 0.8, 0.3  # of the pooled states: dimensions, whole phones
# In standard deviations. The evidence is cleaner for the voices that the encoder was tuned on.
_ERROR_NOISE, _MARK_NOISE, _FEATURE_LIMIT = 0.4, 0.5, 5.0
_OVERVIEW_SHARE = 0.5
_OVERVIEW_PHONES = 3, 14  # its share grows between these: a mean of a few tells only which they are
OVERVIEWED = [column for column in range(e.PROFILE) if column not in (e.LDM_SCORE, e.LDM_MARGIN)]


class Described:
    """What both networks are given. Tensors are ([examples,] phones, …)."""

    def __init__(self, standard: Tensor, phones: Tensor, words: Tensor) -> None:
        """`words` numbers the words, and is -1 in padding."""
        self.standard, self.phones = standard, phones
        places = torch.arange(words.shape[-1])
        offset, back = places - places[:, None], words[..., None] - words[..., None, :]
        real = words[..., None, :] >= 0
        self.same_word = (back == 0).float()
        self.near = [(offset == -1).float(), (offset == 1) * self.same_word, _mean(self.same_word)]
        """(…, phones, phones) averages: the phone before, the next in the word, and the word."""
        self.past = _mean((real & (back >= 0) & (back <= CONTEXT_WORDS)).float())
        self.whole = _mean(real.float().expand_as(self.past))


def _mean(mask: Tensor) -> Tensor:
    return mask / mask.sum(-1, keepdim=True).clamp(min=1)


class _Linear(nn.Module):
    """One linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain * inputs**-0.5)
        self.bias = nn.Parameter(torch.zeros(members * outputs))

    def forward(self, x: Tensor) -> Tensor:
        """([members,] examples, phones, inputs) to (members, examples, phones, outputs).

        (phones, inputs) is for a network of one member.
        """
        if x.ndim == 2:
            return torch.addmm(self.bias, x, self.weight[0])
        members, _, outputs = self.weight.shape
        y = x.flatten(-3, -2) @ self.weight + self.bias.view(members, 1, outputs)
        return y.view(members, *x.shape[-3:-1], outputs)


class _Trunk(nn.Module):
    """Lets each phone see its neighbours, its word and the phrase."""

    def __init__(self, members: int, columns: int, width: int, depth: int, noise: float) -> None:
        super().__init__()
        self.noise, self.identities = noise, e.phones_in(columns)
        self.input = _Linear(members, columns + self.identities, width)
        self.mixers = nn.ModuleList(_Linear(members, 5 * width, width) for _ in range(depth))
        self.outputs = nn.ModuleList(_Linear(members, width, width, 0.3) for _ in range(depth))

    def forward(self, described: Described, phrase: Tensor, more: Tensor | None = None) -> Tensor:
        standard = described.standard
        if self.training:
            standard = standard + self.noise * torch.randn_like(standard)
        identity = (described.phones[..., None] == torch.arange(self.identities)).float() * 3
        x = self.input(torch.cat([standard, identity], dim=-1))
        x = functional.gelu(x if more is None else x + more)
        for mixer, output in zip(self.mixers, self.outputs, strict=True):
            context = torch.cat([x, *(view @ x for view in (*described.near, phrase))], dim=-1)
            x = x + output(functional.gelu(mixer(context)))
        return x


class Detector(nn.Module):
    """Whether something else was said. It decides before there is more, so it never looks ahead."""

    def __init__(self, members: int, columns: int) -> None:
        super().__init__()
        self.trunk = _Trunk(members, columns, _ERROR_WIDTH, 1, _ERROR_NOISE)
        self.output = _Linear(members, _ERROR_WIDTH, 1, 0.3)

    def forward(self, described: Described) -> Tensor:
        """(…, phones, 2): log odds for the phone and for its word."""
        phone = self.output(self.trunk(described, described.past)).float() - 3
        word = any_wrong((described.same_word @ functional.softplus(phone)).float())
        return torch.cat([phone, word], dim=-1)


def any_wrong(surprise: Tensor) -> Tensor:
    """A word's log odds, from minus the log probability that all its phones are right."""
    surprise = surprise + 1e-5
    return surprise + torch.log(1 - torch.exp(-surprise))


class Marker(nn.Module):
    """How a teacher would mark it."""

    def __init__(self, members: int, columns: int, pooled: Tensor) -> None:
        super().__init__()
        self.mean: Tensor = nn.Buffer(pooled.mean(0))
        self.scale: Tensor = nn.Buffer(1 / pooled.std(0))
        self.states = _Linear(members, pooled.shape[1] + 2, _MARK_WIDTH, 0.3)
        self.trunk = _Trunk(members, columns, _MARK_WIDTH, _MARK_DEPTH, _MARK_NOISE)
        self.phone = _Linear(members, _MARK_WIDTH, 1, 0.1)
        self.word_summary = _Linear(members, 2 * _MARK_WIDTH, _MARK_WIDTH)
        self.word = _Linear(members, _MARK_WIDTH, 1, 0.1)
        self.utterance_summary = _Linear(members, _MARK_WIDTH, _MARK_WIDTH)
        self.utterance = _Linear(members, _MARK_WIDTH, 4, 0.1)

    def forward(self, described: Described, pooled: Tensor, odds: Tensor, phrase: Tensor) -> Tensor:
        """(…, phones, 6), 0-1: marks for phone, word and utterance (four)."""
        states = (pooled - self.mean) * self.scale
        if self.training:
            kept = torch.rand(len(states), 1, states.shape[2]) > _STATE_DROPOUT
            states = states * (kept / (1 - _STATE_DROPOUT))
            states = states * (torch.rand(*states.shape[:2], 1) > _PHONE_DROPOUT)
        more = self.states(torch.cat([states, 8 * (odds / 2).sigmoid()], dim=-1))
        x = self.trunk(described, phrase, more)
        word, whole = described.near[2] @ x, phrase @ x
        marks = [
            self.phone(x) + 2.5,
            self.word(functional.gelu(self.word_summary(torch.cat([word, whole], dim=-1)))) + 2.5,
            self.utterance(functional.gelu(self.utterance_summary(whole))) + 1,
        ]
        return torch.cat(marks, dim=-1).float().sigmoid()


class Overview(nn.Module):
    """The utterance's marks again, as a linear map of its phones' means.

    From so few speakers, a network learns the utterance's marks too well. The two err differently.
    """

    def __init__(self, states: int) -> None:
        super().__init__()
        self.weight: Tensor = nn.Buffer(torch.zeros(len(OVERVIEWED) + states, 4))
        self.bias: Tensor = nn.Buffer(torch.ones(4))

    def forward(self, marks: Tensor, features: Tensor, pooled: Tensor) -> Tensor:
        """Tempers the utterance's `marks`, (phones, 4)."""
        own = (torch.cat([features[:, OVERVIEWED], pooled], dim=1) @ self.weight).mean(0)
        fewest, enough = _OVERVIEW_PHONES
        heard = torch.ones_like(marks).sum(0)
        share = _OVERVIEW_SHARE * ((heard - fewest) / (enough - fewest)).clamp(0, 1)
        return marks + share * ((own + self.bias).clamp(0, 1) - marks)


class HeadNetwork(nn.Module):
    def __init__(self, features: Tensor, pooled: Tensor, members: int) -> None:
        """`features` and `pooled` are samples, (phones, …), that set the scales."""
        super().__init__()
        self.mean: Tensor = nn.Buffer(features.mean(0))
        self.scale: Tensor = nn.Buffer(1 / (features.std(0) + 0.1))
        self.detector = Detector(members, features.shape[1])
        self.marker = Marker(members, features.shape[1], pooled)
        self.overview = Overview(pooled.shape[1])

    def describe(self, features: Tensor, phones: Tensor, words: Tensor) -> Described:
        standard = ((features - self.mean) * self.scale).clamp(-_FEATURE_LIMIT, _FEATURE_LIMIT)
        return Described(standard, phones, words)

    def keep_last_member(self) -> None:
        for layer in (each for each in self.modules() if isinstance(each, _Linear)):
            layer.bias = nn.Parameter(layer.bias.data[-layer.weight.shape[2] :])
            layer.weight = nn.Parameter(layer.weight.data[-1:])

    def forward(self, features: Tensor, pooled: Tensor, phones: Tensor, words: Tensor) -> Tensor:
        """One example and one member: (phones, …) to (phones, 8), as `scoring.head` names them."""
        described = self.describe(features, phones, words)
        odds = self.detector(described)
        marks = self.marker(described, pooled, odds, described.whole)
        return torch.cat([marks[:, :2], odds, self.overview(marks[:, 2:], features, pooled)], dim=1)
