"""Trains the head. Each member leaves some speakers out, and is judged on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from accentor.arrays import Floats
from accentor.scoring.evidence import LDM_MARGIN, LDM_SCORE
from accentor.training import examples as x
from accentor.training.examples import Example
from accentor.training.head_network import HeadNetwork
from accentor.training.networks import export, optimise

_BATCH, _POOL = 32, 20  # examples; batches sorted by length together
_CROP_WORDS = 9  # natives' long sentences are cut to the length of learners'
_NATIVE_MARKS = 0.15  # their full marks are assumed, not given
_RATE, _DECAY = 3e-3, 0.3
_WORD_WEIGHT, _UTTERANCE_WEIGHT = 2, 8
_NATIVE_SHARE = 0.35
_WITHOUT_LDM = 0.15  # so that one head serves to measure what the LDMs add


class _Batch(NamedTuple):
    inputs: tuple[Tensor, ...]
    truth: Tensor
    utterance: Tensor
    native: Tensor
    folds: Tensor


def train_head(
    examples: Sequence[Example], members: int, causal: bool, steps: int, out: Path
) -> list[Floats]:
    """Writes head.onnx. Gives each example's outputs from the member that left it out."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    sample = _collate([examples[i] for i in rng.permutation(len(examples))[:300]], members).inputs
    real = sample[3] >= 0
    network = HeadNetwork(sample[0][real], sample[1][real], members, causal)
    batches = _batches(examples, members, rng)
    optimise({network: 1.0}, (_loss(network, batch) for batch in batches), steps, _RATE, _DECAY)

    names = ["features", "pooled", "phones", "words"]
    inputs = {name: each[0] for name, each in zip(names, sample, strict=True)}
    export(network, inputs, ["marks"], {0: "phones"}, out / "head.onnx")
    held_out = []
    with torch.no_grad():
        for first in range(0, len(examples), _BATCH):
            chosen = examples[first : first + _BATCH]
            batch = _collate(chosen, members)
            outputs = network.members(*batch.inputs).columns()[batch.folds, range(len(chosen))]
            held_out += [
                o[: len(each.phones)].numpy() for o, each in zip(outputs, chosen, strict=True)
            ]
    return held_out


def _batches(
    examples: Sequence[Example], members: int, rng: np.random.Generator
) -> Iterator[_Batch]:
    native = np.array([each.take.recording.native for each in examples])
    odds = np.where(native, _NATIVE_SHARE / native.sum(), (1 - _NATIVE_SHARE) / (~native).sum())
    while True:
        drawn = [_vary(examples[i], rng) for i in rng.choice(len(examples), _BATCH * _POOL, p=odds)]
        drawn.sort(key=lambda each: len(each.phones))
        for index in rng.permutation(_POOL):
            yield _collate(drawn[index * _BATCH : (index + 1) * _BATCH], members)


def _vary(example: Example, rng: np.random.Generator) -> Example:
    if rng.random() < _WITHOUT_LDM:
        example = replace(example, features=example.features.copy())
        example.features[:, [LDM_SCORE, LDM_MARGIN]] = 0
    if not example.take.recording.native:
        return example
    first = rng.choice(example.tokens)
    kept = slice(
        *np.searchsorted(example.tokens, [first, first + rng.integers(1, _CROP_WORDS + 1)])
    )
    fields = ("features", "pooled", "phones", "tokens", "truth")
    return replace(example, **{name: getattr(example, name)[kept] for name in fields})


def _collate(examples: Sequence[Example], members: int) -> _Batch:
    longest = max(len(each.phones) for each in examples)

    def padded(name: str, filler: float) -> Tensor:
        first = getattr(examples[0], name)
        rows = np.full((len(examples), longest, *first.shape[1:]), filler, first.dtype)
        for row, each in zip(rows, examples, strict=True):
            row[: len(each.phones)] = getattr(each, name)
        return torch.from_numpy(rows)

    recordings = [each.take.recording for each in examples]
    return _Batch(
        (
            padded("features", 0).float(),
            padded("pooled", 0).float(),
            padded("phones", 0),
            padded("tokens", -1),
        ),
        padded("truth", np.nan),
        torch.tensor(np.array([each.utterance for each in examples]), dtype=torch.float32),
        torch.tensor([each.native for each in recordings]),
        torch.tensor([each.fold(members) for each in recordings]),
    )


def _loss(network: HeadNetwork, batch: _Batch) -> Tensor:
    out, words = network.members(*batch.inputs), batch.inputs[3]
    seen = (batch.folds != torch.arange(len(out.phone_mark))[:, None])[..., None].float()
    marked = seen * torch.where(batch.native, _NATIVE_MARKS, 1.0)[:, None]
    per_word = 1 / (words[:, :, None] == words[:, None, :]).sum(2)
    per_utterance = (words >= 0) / (words >= 0).sum(1, keepdim=True)

    def squared(predicted: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
        return ((predicted - truth.nan_to_num()) ** 2 * weight * ~truth.isnan()).sum()

    def logistic(odds: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
        target = truth.nan_to_num().expand_as(odds)
        losses = functional.binary_cross_entropy_with_logits(odds, target, reduction="none")
        return (losses * weight * ~truth.isnan()).sum()

    truth = batch.truth.permute(2, 0, 1)
    return (
        squared(out.phone_mark, truth[x.PHONE_MARK], marked)
        + _WORD_WEIGHT * squared(out.word_mark, truth[x.WORD_MARK], marked * per_word)
        + _UTTERANCE_WEIGHT
        * squared(out.utterance, batch.utterance[:, None], (marked * per_utterance)[..., None])
        + logistic(out.phone_wrong, truth[x.PHONE_WRONG], seen)
        + logistic(out.word_wrong, truth[x.WORD_WRONG], seen * per_word)
    ) / _BATCH
