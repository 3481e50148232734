"""A recipe says which stages of training run on which speech. docs/packs.md gives the fields."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from accentor.acoustic.whisper_model import HEAD_SIZE, LAYERS
from accentor.pack import Setup
from accentor_protos.errors import AccentorError

RECIPES = Path(__file__).with_name("recipes")
Hours = dict[str, float]
"""By corpus."""


class Fitting(Struct, frozen=True, forbid_unknown_fields=True):
    hours: Hours
    steps: int
    """At most: small corpora get `passes` over their frames."""
    passes: float = 1000.0
    batch_frames: int = 2048


class Pruning(Struct, frozen=True, forbid_unknown_fields=True):
    heads: Annotated[int, Meta(ge=LAYERS)]
    units: Annotated[int, Meta(ge=LAYERS * HEAD_SIZE)]
    """Of attention, and feed-forward: how many stay, in all the layers together."""
    steps: int
    batch_frames: int = 768


class Models(Struct, frozen=True, forbid_unknown_fields=True):
    adapter: Fitting
    examples: Hours
    head_steps: int


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    corpora: list[str]
    aligners: list[Fitting]
    """Each is trained on the labels so far, and then labels the speech again."""
    models: dict[str, Models]
    """By `features`, or `other` for the rest."""
    false_alarms: float
    folds: int
    features: dict[str, Setup] = {}
    start: str | None = None
    tuning: Fitting | None = None
    pruning: Pruning | None = None
    """Comes last, on the tuning's speech."""
    labelled: Hours | None = None
    """By the last aligner; by default, everything."""
    development: list[str] = []
    """Corpora with no development speakers of their own, which give up twelfth 0."""
    calibration: list[int] = []
    """Twelfths of the speakers. With none to calibrate on, each fold is left out in turn."""
    accents: dict[str, str] = {}
    npad_segments: int = 150
    learn_habits: bool = False
    copies: int = 6
    seed: int = 0


def load_recipe(name: str) -> Recipe:
    """A built-in recipe's name, or a TOML file. It may change another, which it `extends`."""
    try:
        return msgspec.convert(_read(name), Recipe)
    except (OSError, msgspec.MsgspecError, RecursionError) as error:
        built_in = ", ".join(sorted(path.stem for path in RECIPES.iterdir()))
        message = f"the recipe {name} cannot be used: {error}; built in: {built_in}"
        raise AccentorError("bad_option", message) from error


def _read(name: str) -> dict:
    path = built_in if (built_in := RECIPES / f"{name}.toml").exists() else Path(name)
    fields = msgspec.toml.decode(path.read_bytes())
    return (_read(fields.pop("extends")) if "extends" in fields else {}) | fields
