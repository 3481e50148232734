"""A head for a language with no experts' marks.

Errors are learnt from counterfactual references. The network sees nothing that tells one phone or
word from another, so a few hundred words are enough. A mark says where the evidence lies between
that of natives and that of certain errors.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from accentor.arrays import Floats
from accentor.scoring import evidence as e
from accentor.scoring.head import WORD_WRONG
from accentor.training.data import examples as x
from accentor.training.data.examples import Example
from accentor.training.models.head_network import any_wrong
from accentor.training.models.networks import export, optimise

_EVIDENCE = [
    e.SUBSTITUTED, e.DELETED, e.ADDED_BEFORE, e.ADDED_AFTER, e.OFF_PATH, e.NO_FRAMES,
    e.MEAN_POSTERIOR, e.PEAK_POSTERIOR, e.MARGIN, e.SURENESS, e.LDM_SCORE, e.LDM_MARGIN,
    e.LENGTH, e.LENGTH_DEVIATION, e.HESITATION_BEFORE, e.ADDED_FRAMES,
    e.FIRST, e.LAST, e.WORD_LENGTH, e.WORD_ERROR, e.SAME_BEFORE, e.SAME_AFTER, e.LEXICAL_ODDS,
]  # fmt: skip
_WIDTH, _STEPS, _BATCH, _RATE, _DECAY = 16, 200, 256, 1e-2, 2.0
_USUAL = 0.9  # this share of natives' phones and phrases gets full marks
_ERROR_MARK = 0.3  # of the median certain error
_LEAST_RANGE = 2.0  # log odds, from full marks to that
_MARK_PER_DEVIATION = 0.1  # lost in fluency or prosody, past what is usual
_LEAST_DEVIATION = 0.1
_TOTAL = (0.7, 0.2, 0.1)  # accuracy, fluency, prosody


class NativeHead(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        """`sample` is (phones, features), and sets the scales."""
        super().__init__()
        self.mean: Tensor = nn.Buffer(sample[:, _EVIDENCE].mean(0))
        self.scale: Tensor = nn.Buffer(1 / (sample[:, _EVIDENCE].std(0) + 0.1))
        self.error = nn.Sequential(
            nn.Linear(len(_EVIDENCE), _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1)
        )
        self.odds_range: Tensor = nn.Buffer(torch.tensor([-3.0, 0.0]))
        """A phone's log odds: the highest that is usual in natives, and the median of errors."""
        self.usual_habits: Tensor = nn.Buffer(torch.zeros(4))
        self.habit_deviations: Tensor = nn.Buffer(torch.ones(4))

    def phone_odds(self, features: Tensor) -> Tensor:
        standard = (features[:, _EVIDENCE] - self.mean) * self.scale
        return self.error(standard.clamp(-5, 5))[:, 0] - 3

    def forward(self, features: Tensor, words: Tensor) -> Tensor:
        """(phones, …) to (phones, 8), in the order that `accentor.scoring.head` names."""
        same_word = (words[:, None] == words[None, :]).float()
        odds = self.phone_odds(features)
        word_odds = any_wrong(same_word @ functional.softplus(odds))
        usual, wrong = self.odds_range
        mark = (1 - (1 - _ERROR_MARK) * (odds - usual) / (wrong - usual)).clamp(0, 1)
        worst = 1 - (same_word * (1 - mark)).amax(1)
        word_mark = (worst + same_word @ mark / same_word.sum(1)) / 2

        excess = ((habits(features) - self.usual_habits) / self.habit_deviations).clamp(min=0)
        lost = _MARK_PER_DEVIATION * excess.view(2, 2).sum(1)
        utterance = torch.cat([word_mark.mean()[None], (1 - lost).clamp(min=0)])
        utterance = torch.cat([utterance, (utterance * torch.tensor(_TOTAL)).sum()[None]])
        own = torch.stack([mark, word_mark, odds, word_odds], 1)
        return torch.cat([own, utterance.expand_as(own)], 1)


def habits(features: Tensor) -> Tensor:
    """(4,) of a run of words: slowness and pauses; then uneven timing and a flat voice."""
    lengths, pitch = features[:, e.LENGTH_DEVIATION], features[:, e.PITCH]
    pauses = features[:, e.PAUSE_BEFORE] + features[:, e.HESITATION_BEFORE]
    spread = (pitch - pitch.mean()).abs().mean()
    unevenness = (lengths - lengths.mean()).abs().mean()
    return torch.stack([lengths.mean(), pauses.mean(), unevenness, -torch.log(spread + 0.2)])


def train_native_head(examples: Sequence[Example], folds: int, out: Path) -> list[Floats]:
    """Writes head.onnx. Gives each example's words' odds from a head that left its fold out."""
    export(_fit(examples), _inputs(examples[0]), ["marks"], {0: "phones"}, out / "head.onnx")
    without = [_fit([each for each in examples if each.fold != fold]) for fold in range(folds)]
    with torch.no_grad():
        return [without[each.fold](**_inputs(each))[:, WORD_WRONG].numpy() for each in examples]


def _fit(examples: Sequence[Example]) -> NativeHead:
    pieces = [torch.from_numpy(each.features).float() for each in examples]
    features = torch.cat(pieces)
    truth = torch.from_numpy(np.concatenate([each.truth for each in examples]))
    firsts = np.concatenate([np.diff(each.tokens, prepend=-1) != 0 for each in examples])
    network = NativeHead(features)
    losses = _losses(network, features, truth, torch.from_numpy(firsts))
    optimise({network: 1.0}, lambda _: losses, _STEPS, _RATE, _DECAY)

    with torch.no_grad():
        odds = network.phone_odds(features)
        usual = odds[truth[:, x.CHANGED] == 0].quantile(_USUAL)
        wrong = odds[truth[:, x.PHONE_WRONG] == 1].median()
        network.odds_range.copy_(torch.stack([usual, wrong.fmax(usual + _LEAST_RANGE)]))
        plain = [piece for piece, each in zip(pieces, examples, strict=True) if each.faithful]
        natives = torch.stack([habits(each) for each in plain])
        network.usual_habits.copy_(natives.quantile(_USUAL, dim=0))
        network.habit_deviations.copy_(natives.std(0, correction=0).clamp(min=_LEAST_DEVIATION))
    return network


def _inputs(example: Example) -> dict[str, Tensor]:
    return {
        "features": torch.from_numpy(example.features).float(),
        "words": torch.from_numpy(example.tokens),
    }


def _losses(
    network: NativeHead, features: Tensor, truth: Tensor, firsts: Tensor
) -> Iterator[Tensor]:
    words = firsts.cumsum(0) - 1
    word_wrong = truth[firsts, x.WORD_WRONG]
    while True:
        chosen = torch.rand(len(word_wrong)) < _BATCH / len(word_wrong)
        rows = chosen[words]
        odds = network.phone_odds(features[rows])
        sums = torch.zeros(len(word_wrong)).index_add(0, words[rows], functional.softplus(odds))
        yield functional.binary_cross_entropy_with_logits(
            any_wrong(sums[chosen]), word_wrong[chosen]
        ) + functional.binary_cross_entropy_with_logits(odds, truth[rows, x.PHONE_WRONG])
