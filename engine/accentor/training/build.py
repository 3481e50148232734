"""Builds the English pack, in stages that a stopped build does not repeat."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import get_context
from pathlib import Path

import msgspec
import torch

from accentor.features.front_end import load_front_end
from accentor.lattice.frames import AcousticModel
from accentor.lattice.segments import Weights
from accentor.pack import BUILT_IN, FORMAT, LIVE, PHRASE, Manifest, Setup, Vocabulary
from accentor.training.acoustic import train_acoustic_model
from accentor.training.calibration import calibrate
from accentor.training.corpus import Recording, read_corpus
from accentor.training.counterfactuals import Counterfactuals
from accentor.training.encoding import Encoded, encode_takes
from accentor.training.examples import Example, ExampleMaker
from accentor.training.head import train_head
from accentor.training.labels import Alignments, seed_alignments
from accentor.training.lexicon import build_language
from accentor.training.realign import realign
from accentor.training.replay import Replayer
from accentor.training.takes import Take
from accentor.training.workspace import Workspace

_SOURCE = BUILT_IN / "en-us"
_FOLDS = 3


@dataclass(frozen=True)
class Recipe:
    """How much is spent on one pass of one front end."""

    learner_variants: int
    native_variants: int
    """Channels, counting the clean one."""
    adapter_steps: int
    native_stride: int
    """The head learns from one native take in this many."""
    head_members: int
    head_steps: int


RECIPES = {
    ("whisper", PHRASE): Recipe(3, 2, 3000, 3, 5, 1500),
    ("whisper", LIVE): Recipe(2, 2, 3000, 4, 3, 1500),
    ("mfcc", PHRASE): Recipe(2, 1, 1500, 4, 3, 1200),
    ("mfcc", LIVE): Recipe(1, 1, 1500, 6, 3, 1000),
}
SETUPS = {
    "whisper": Setup("whisper", Weights()),
    "mfcc": Setup("mfcc", Weights()),
    "mfcc-ldm": Setup("mfcc", Weights(ldm=0.35, posterior=0.0)),  # the papers' own
}


class Builder:
    def __init__(self, speech: Path, work: Path, language: Path) -> None:
        torch.set_num_threads(1)
        self.work, self.vocabulary = Workspace(work), Vocabulary(language)
        self._corpora = {
            name: read_corpus(speech / name / "train.jsonl") for name in ("learners", "native")
        }
        self._phones = len(self.vocabulary.language.phones)

    def encoded(self, front_end: str, mode: str, corpus: str, variant: int) -> list[Encoded]:
        takes = [Take(recording, variant) for recording in self._corpora[corpus]]
        name = f"{front_end}/{mode}/states/{corpus}-{variant}"
        return encode_takes(takes, load_front_end(front_end), mode == LIVE, self.work, name)

    @cached_property
    def alignments(self) -> Alignments:
        """pocketsphinx labels a sample; then the lattice relabels, better each time."""
        language = self.vocabulary.language
        learners, natives = (self.encoded("whisper", PHRASE, name, 0) for name in self._corpora)
        good = [each for each in self._corpora["learners"] if (each.row.accuracy or 0) >= 7]
        sample: list[Recording] = self._corpora["native"][::7] + good[::4]
        labels = self.work.stage("alignments/seed", partial(seed_alignments, sample, language))
        rounds = [("seed", 700, learners + natives[::3]), ("aligner", 1200, learners + natives)]
        for number, (name, steps, relabelled) in enumerate(rounds, 1):
            folder = self._acoustic(name, learners + natives, labels, False, steps)
            replayer = Replayer(self.vocabulary, AcousticModel(folder, Weights()), live=False)
            relabel = partial(realign, relabelled, replayer, language)
            labels = self.work.stage(f"alignments/{number}", relabel)
        return labels

    def data(self, front_end: str, mode: str) -> list[Encoded]:
        recipe = RECIPES[front_end, mode]
        variants = {"learners": recipe.learner_variants, "native": recipe.native_variants}
        return [
            each
            for corpus, count in variants.items()
            for variant in range(count)
            for each in self.encoded(front_end, mode, corpus, variant)
        ]

    def acoustic(self, front_end: str, mode: str, without_fold: int | None) -> Path:
        data = self.data(front_end, mode)
        kept = [each for each in data if each.take.recording.fold(_FOLDS) != without_fold]
        name = "all" if without_fold is None else f"without-{without_fold}"
        steps = RECIPES[front_end, mode].adapter_steps * (3 if without_fold is None else 2) // 2
        return self._acoustic(
            f"{front_end}/{mode}/{name}", kept, self.alignments, mode == LIVE, steps
        )

    def examples(self, features: str, mode: str) -> list[Example]:
        """Each speaker is heard by an acoustic model that was not trained on them, as users are."""
        front_end = SETUPS[features].front_end
        recipe = RECIPES[front_end, mode]

        def of_fold(fold: int) -> list[Example]:
            model = AcousticModel(self.acoustic(front_end, mode, fold), SETUPS[features].weights)
            replayer = Replayer(self.vocabulary, model, mode == LIVE)
            make = ExampleMaker(
                replayer, self.vocabulary.language, Counterfactuals(self.vocabulary)
            )
            return make(
                [
                    each
                    for index, each in enumerate(self.data(front_end, mode))
                    if each.take.recording.fold(_FOLDS) == fold
                    and (not each.take.recording.native or index % recipe.native_stride == 0)
                ]
            )

        name = f"{features}/{mode}/examples"
        stages = [
            self.work.stage(f"{name}-{fold}", partial(of_fold, fold)) for fold in range(_FOLDS)
        ]
        return [example for stage in stages for example in stage]

    def build_pass(self, features: str, mode: str, out: Path) -> None:
        front_end, name = SETUPS[features].front_end, f"{features}/{mode}/head"
        recipe = RECIPES[front_end, mode]
        folder = self.work.folder / name

        def train() -> None:
            examples = self.examples(features, mode)
            held_out = train_head(
                examples, recipe.head_members, mode == LIVE, recipe.head_steps, folder
            )
            _write_json(calibrate(examples, held_out), folder / "calibration.json")

        self.work.stage(f"{name}/done", train)
        for source in (self.acoustic(front_end, mode, None), folder):
            ignored = shutil.ignore_patterns("done.*")
            shutil.copytree(source, out / features / mode, ignore=ignored, dirs_exist_ok=True)

    def _acoustic(
        self, name: str, data: Sequence[Encoded], labels: Alignments, live: bool, steps: int
    ) -> Path:
        folder = self.work.folder / name
        train = partial(train_acoustic_model, data, labels, self._phones, live, steps, folder)
        self.work.stage(f"{name}/done", train)
        return folder


def build_pack(speech: Path, work: Path, out: Path, jobs: int) -> None:
    language = work / "language"
    Workspace(work).stage("language", partial(_build_language, language))
    _ = Builder(speech, work, language).alignments  # once, before the passes share them
    shutil.copytree(language, out, dirs_exist_ok=True)
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        list(pool.map(partial(_build_pass, speech, work, language, out), (PHRASE, LIVE)))
    _write_json(Manifest(FORMAT, _SOURCE.name, SETUPS), out / "manifest.json")


def _build_language(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for written in ("phones.tsv", "*.toml", "LICENSE*"):
        for path in _SOURCE.glob(written):
            shutil.copyfile(path, folder / path.name)
    build_language(_SOURCE, folder)


def _build_pass(speech: Path, work: Path, language: Path, out: Path, mode: str) -> None:
    builder = Builder(speech, work, language)
    for features in SETUPS:
        builder.build_pass(features, mode, out)


def _write_json(content: object, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
