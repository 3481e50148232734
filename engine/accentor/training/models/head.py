"""Trains the head: the detector, and then the marker, which reads it.

Each member leaves a fold of the speakers out, and is judged on them. One more hears them all, and
learns from the others' mean too. That is the one that the pack gets.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from accentor.arrays import Floats
from accentor.pack import Figures
from accentor.scoring.evidence import LDM_MARGIN, LDM_SCORE, LEXICAL_ODDS, PAUSE_BEFORE, WORD_ERROR
from accentor.scoring.impression import HABITS, IMPRESSION
from accentor.training.data import examples as x
from accentor.training.data.examples import Example
from accentor.training.models.calibration import calibrate, held_out_figures
from accentor.training.models.head_network import OVERVIEWED, HeadNetwork, Overview
from accentor.training.models.native_head import train_native_head
from accentor.training.models.networks import export, half_precision, optimise
from accentor.training.models.ridge import NATIVE_WEIGHT, fit_marks
from accentor.training.models.talker import fit_talker
from accentor.training.pack_folder import write_json
from accentor.training.stages import gather

_MARKS, _WRONG = [x.PHONE_MARK, x.WORD_MARK], [x.PHONE_WRONG, x.WORD_WRONG]
_BATCH, _POOL = 32, 20  # examples; batches sorted by length together
_CROP_WORDS = 9  # natives' long sentences are cut to the length of learners'
_RATE, _MARK_DECAY, _ERROR_DECAY = 3e-3, 0.3, 0.1
_MARK_WEIGHTS = (1, 2, 8, 8, 8, 8)
_MARK_NATIVES, _ERROR_NATIVES = 0.25, 0.7  # shares of the examples drawn
_ERROR_STEPS = 3  # for each of the marks', which have far fewer examples to learn from
_FEATURE_RIDGE, _STATE_RIDGE = 0.01, 3.0
_IMPRESSION_RIDGE, _HABIT_RIDGE = 0.4, 0.016
_WRONG_PHONE, _WRONG_WORD = 0.1, 0.3  # what the experts give where something else is plainly said
_MISREADINGS = 4.0  # their weight: readers misread spellings far more often than made errors do
_FROM_OTHERS = 0.5  # of the last member's targets
_FIRST_MARKS = 0.35  # of the marker's batches see no further than a first verdict does
_PUNCTUATION_PAUSE = np.log1p(2)  # natives' texts have no punctuation to excuse a longer pause
_WITHOUT_LDM = 0.15  # so that one head serves to measure what the LDMs add


class _Batch:
    """Arrays of (examples, phones, …)."""

    def __init__(self, examples: Sequence[Example], folds: int) -> None:
        self._examples, self._longest = examples, max(len(each.phones) for each in examples)
        self.features, self.phones = self._padded("features", 0).float(), self._padded("phones", 0)
        self.pooled, self.words = self._padded("pooled", 0).float(), self._padded("tokens", -1)
        self.truth = self._padded("truth", np.nan)
        self.utterance = torch.tensor(np.array([each.utterance for each in examples])).float()
        self.native = torch.tensor([each.native for each in examples])
        self.folds = torch.tensor([each.fold for each in examples])
        self.seen = (self.folds != torch.arange(folds + 1)[:, None])[..., None, None]
        self.per_word = 1 / (self.words[:, :, None] == self.words[:, None, :]).sum(2)

    def targets(self, truth: Tensor, outputs: Tensor) -> Tensor:
        """For each member. `truth` is (examples, phones, n), and `outputs` are the members'."""
        truth = truth.nan_to_num()
        taught = truth + _FROM_OTHERS * (outputs[:-1].detach().mean(0) - truth)
        return torch.stack([*[truth] * (len(outputs) - 1), taught])

    def _padded(self, name: str, filler: float) -> Tensor:
        first = getattr(self._examples[0], name)
        rows = np.full((len(self._examples), self._longest, *first.shape[1:]), filler, first.dtype)
        for row, each in zip(rows, self._examples, strict=True):
            row[: len(each.phones)] = getattr(each, name)
        return torch.from_numpy(rows)


def fit_head(
    out: Path, shards: list[Path], folds: int, steps: int, false_alarms: float, seed: int
) -> tuple[Path, Figures]:
    """A stage: the head and its calibration, and free speech's impression if there are marks."""
    examples: list[Example] = gather(shards)
    faithful = [each for each in examples if each.faithful]
    torch.manual_seed(seed)
    if all(each.native for each in examples):
        odds = train_native_head(examples, folds, out)
    else:
        steps = min(steps, len(examples))
        odds = _train(examples, folds, steps, np.random.default_rng(seed), out)
        _fit_impression(faithful, out)
    fit_talker(faithful, out)
    unheard = [pair for pair in zip(examples, odds, strict=True) if pair[0].calibrates]
    write_json(calibrate(unheard, false_alarms), out / "calibration.json")
    return out, held_out_figures(unheard, false_alarms)


def _train(
    examples: Sequence[Example], folds: int, steps: int, rng: np.random.Generator, out: Path
) -> list[Floats]:
    """Writes head.onnx. Gives each example's words' odds by the member that left it out."""
    sample = _Batch([examples[i] for i in rng.permutation(len(examples))[:300]], folds)
    real = sample.words >= 0
    network = HeadNetwork(sample.features[real], sample.pooled[real], folds + 1)

    def detect(batch: _Batch) -> Tensor:
        with half_precision():
            return network.detector(network.describe(batch.features, batch.phones, batch.words))

    def mark(batch: _Batch) -> Tensor:
        described = network.describe(batch.features, batch.phones, batch.words)
        phrase = described.past if rng.random() < _FIRST_MARKS else described.whole
        with half_precision():
            return network.marker(described, batch.pooled[..., 2:], batch.pooled[..., :2], phrase)

    stateless = [replace(each, pooled=each.pooled[:, :0]) for each in examples]
    losses = (_error_loss(detect(b), b) for b in _batches(stateless, _ERROR_NATIVES, folds, rng))
    optimise({network.detector: 1.0}, lambda _: losses, _ERROR_STEPS * steps, _RATE, _ERROR_DECAY)
    odds = _held_out(detect, stateless, folds)

    # The odds travel with the states.
    marked = [
        replace(each, pooled=np.c_[own.astype(np.float16), each.pooled])
        for each, own in zip(examples, odds, strict=True)
        if each.native or each.faithful
    ]
    losses = (_mark_loss(mark(b), b) for b in _batches(marked, _MARK_NATIVES, folds, rng))
    optimise({network.marker: 1.0}, lambda _: losses, steps, _RATE, _MARK_DECAY)
    _fit_overview(network.overview, examples)

    network.keep_last_member()
    inputs = {name: getattr(sample, name)[0] for name in ("features", "pooled", "phones", "words")}
    export(network, inputs, ["marks"], {0: "phones"}, out / "head.onnx")
    return [each[:, 1] for each in odds]


def _fit_overview(overview: Overview, examples: Sequence[Example]) -> None:
    marked = [each for each in examples if each.faithful]
    means = np.array(
        [np.c_[e.features[:, OVERVIEWED], e.pooled].mean(axis=0, dtype=float) for e in marked]
    )
    ridges = np.where(np.arange(means.shape[1]) < len(OVERVIEWED), _FEATURE_RIDGE, _STATE_RIDGE)
    weights = fit_marks(means, marked, ridges)
    overview.weight[:], overview.bias[:] = torch.tensor(weights[:-1]), torch.tensor(weights[-1])


def _fit_impression(examples: Sequence[Example], out: Path) -> None:
    summaries = np.array([each.impression[:-1] for each in examples], float)
    ridges = np.full(summaries.shape[1], _IMPRESSION_RIDGE)
    ridges[-HABITS:] = _HABIT_RIDGE
    weights = 100 * fit_marks(summaries, examples, ridges)[:, [0, -1]]
    np.save(out / IMPRESSION, weights.astype(np.float32))


@torch.no_grad()
def _held_out(
    run: Callable[[_Batch], Tensor], examples: Sequence[Example], folds: int
) -> list[Floats]:
    order = sorted(range(len(examples)), key=lambda i: len(examples[i].phones))
    found: dict[int, Tensor] = {}
    for first in range(0, len(order), _BATCH):
        chosen = order[first : first + _BATCH]
        batch = _Batch([examples[index] for index in chosen], folds)
        found.update(zip(chosen, run(batch)[batch.folds, range(len(chosen))], strict=True))
    return [found[index][: len(each.phones)].numpy() for index, each in enumerate(examples)]


def _batches(
    examples: Sequence[Example], native_share: float, folds: int, rng: np.random.Generator
) -> Iterator[_Batch]:
    native = np.array([each.native for each in examples])
    odds = np.where(native, native_share, 1 - native_share) / np.bincount(native)[1 * native]
    while True:
        chosen = rng.choice(len(examples), _BATCH * _POOL, p=odds / odds.sum())
        drawn = sorted((_vary(examples[i], rng) for i in chosen), key=lambda each: len(each.phones))
        for index in rng.permutation(_POOL):
            yield _Batch(drawn[index * _BATCH : (index + 1) * _BATCH], folds)


def _vary(example: Example, rng: np.random.Generator) -> Example:
    example = replace(example, features=(features := example.features.copy()))
    if rng.random() < _WITHOUT_LDM:
        features[:, [LDM_SCORE, LDM_MARGIN]] = 0
    if not example.native:
        return example
    features[features[:, PAUSE_BEFORE] > _PUNCTUATION_PAUSE, PAUSE_BEFORE] = 0
    first = rng.choice(example.tokens)
    kept = slice(
        *np.searchsorted(example.tokens, [first, first + rng.integers(1, _CROP_WORDS + 1)])
    )
    fields = ("features", "pooled", "phones", "tokens", "truth")
    return replace(example, **{name: getattr(example, name)[kept] for name in fields})


def _mark_loss(marks: Tensor, batch: _Batch) -> Tensor:
    real = batch.words >= 0
    utterance = batch.utterance[:, None].expand(-1, real.shape[1], -1)
    given, wrong = batch.truth[..., _MARKS], batch.truth[..., _WRONG]
    made = (batch.truth[..., [x.CHANGED]] != x.UNCHANGED) & real[..., None]
    assumed = 1 - wrong * (1 - torch.tensor([_WRONG_PHONE, _WRONG_WORD]))
    truth = torch.cat([torch.where(made, assumed, given), utterance], dim=2)
    shares = torch.stack([real, batch.per_word, *[real / real.sum(1, keepdim=True)] * 4], dim=2)
    weights = shares * torch.tensor(_MARK_WEIGHTS) * ~truth.isnan() * batch.seen
    weights *= torch.where(batch.native, NATIVE_WEIGHT, 1.0)[:, None, None]
    return ((marks - batch.targets(truth, marks)) ** 2 * weights).sum() / _BATCH


def _error_loss(odds: Tensor, batch: _Batch) -> Tensor:
    truth = batch.truth[..., _WRONG]
    shares = torch.stack([torch.ones_like(batch.per_word), batch.per_word], dim=2)
    targets, weights = batch.targets(truth, odds.sigmoid()), shares * ~truth.isnan() * batch.seen
    lexical = (batch.features[..., LEXICAL_ODDS] - batch.features[..., WORD_ERROR]).exp()
    weights = weights * (1 + (_MISREADINGS - 1) * lexical[..., None] * truth.nan_to_num())
    loss = functional.binary_cross_entropy_with_logits(odds, targets, weights, reduction="sum")
    return loss / _BATCH
