"""A pack: a language as data. docs/packs.md gives the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from accentor.acoustic.frames import AcousticModel
from accentor.acoustic.front_end import load_front_end
from accentor.acoustic.segments import Weights
from accentor.acoustic.talker import TALKER
from accentor.lattice.text_graph import TextGraphs
from accentor.lattice.word_graph import WordGraphs
from accentor.lexicon.rules import Rules
from accentor.lexicon.teaching import TaughtLanguage
from accentor.scoring.analysis import Analyser
from accentor.scoring.head import Head
from accentor.scoring.impression import IMPRESSION
from accentor_protos.errors import AccentorError

FORMAT = 2
BUILT_IN = Path(__file__).parent / "packs"
TUNING = "tuning.npz"
_MODELS_FOLDER = {1: "phrase", FORMAT: ""}  # within a front end's, by format


class Figures(msgspec.Struct, frozen=True):
    """Shares, on natives whom the models did not hear, at a threshold set on others."""

    right_words_flagged: float
    one_phone_away_caught: float
    right_words: int
    changed_words: int


class Setup(msgspec.Struct, frozen=True):
    """One choice of `--features`."""

    front_end: str
    weights: Weights
    expert_calibrated: bool = True
    """Whether its scores were fitted to experts' marks."""
    held_out: Figures | None = None


class Files(NamedTuple):
    """Of one choice of `--features`."""

    models: Path
    """The folder of its adapter, LDMs and head."""
    tuning: Path | None


class Manifest(msgspec.Struct, frozen=True):
    format: int
    name: str
    features: dict[str, Setup]
    """The first is the default."""
    language: str | None = None
    """Its ISO 639 code, such as `en` or `sv`: what free speech is recognised as."""

    def choose(self, features: str | None) -> tuple[str, Setup]:
        name = features or next(iter(self.features))
        if name not in self.features:
            choices = ", ".join(self.features)
            raise AccentorError("bad_option", f"features is {name!r}; this pack has {choices}")
        return name, self.features[name]

    def files(self, pack: Path, features: str) -> Files:
        tuning = pack / features / TUNING
        models = pack / features / _MODELS_FOLDER[self.format]
        return Files(models, tuning if tuning.exists() else None)


class Vocabulary:
    """All of a pack that does not depend on the front end."""

    def __init__(self, folder: Path) -> None:
        self.language = TaughtLanguage.load(folder)
        self.rules = Rules(folder / "rules.toml", self.language.phones)
        self.words = WordGraphs(self.language, self.rules)
        self.texts = TextGraphs(
            self.words, self.rules.fillers, self.language.phones.having(["diphthong"])
        )


class Ear:
    """The stages of one choice of `--features` that come before the head."""

    def __init__(self, files: Files, setup: Setup, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.acoustic = load_acoustic_model(files, setup)
        vowels, durations = vocabulary.language.phones.vowels, self.acoustic.scorer.log_durations
        self.analyser = Analyser(vocabulary.words, vowels, durations)


class Models(Ear):
    """All of them."""

    def __init__(self, files: Files, setup: Setup, vocabulary: Vocabulary) -> None:
        super().__init__(files, setup, vocabulary)
        self.head = Head(files.models)
        optional = (files.models / name for name in (IMPRESSION, TALKER))
        self.impression, self.talker = (np.load(e) if e.exists() else None for e in optional)
        self.expert_calibrated = setup.expert_calibrated
        self.judging = vocabulary.language, vocabulary.rules.names, self.head.calibration
        """What a `Judge` needs of the pack."""


def load_acoustic_model(files: Files, setup: Setup) -> AcousticModel:
    front_end = load_front_end(setup.front_end, files.tuning)
    return AcousticModel(front_end, files.models, setup.weights)


@contextmanager
def reading_pack(folder: Path) -> Iterator[None]:
    try:
        yield
    except AccentorError:
        raise
    except Exception as error:  # each kind of file has a reader with errors of its own
        raise AccentorError("bad_pack", f"the pack at {folder} is damaged: {error}") from error


def find_pack(pack: str | PathLike[str]) -> tuple[Path, Manifest]:
    """`pack` is a built-in pack's name, or a folder."""
    built_in = {folder.name: folder for folder in BUILT_IN.iterdir()}
    folder = built_in.get(pack, Path(pack)) if isinstance(pack, str) else Path(pack)
    try:
        content = msgspec.json.decode((folder / "manifest.json").read_bytes(), type=dict)
        if content.get("format") not in tuple(_MODELS_FOLDER):
            raise AccentorError(
                "bad_pack",
                f"{pack} has pack format {content.get('format')}; this release reads 1 to {FORMAT}",
            )
        return folder, msgspec.convert(content, Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise AccentorError(
            "bad_pack", f"{pack} is not a pack ({error}); built in: {', '.join(sorted(built_in))}"
        ) from error
