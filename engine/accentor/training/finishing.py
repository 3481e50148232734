"""The last stages: a pack is put together, tried, and measured on natives."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx

from accentor.diagnosis.natives import rates_from
from accentor.engine import Engine
from accentor.pack import find_pack
from accentor.scoring.tendencies import NATIVE_RATES
from accentor.training.corpus import Recording, by_speaker
from accentor.training.pack_folder import write_json
from accentor_protos.errors import AccentorError


def assemble(out: Path, parts: Sequence[tuple[Path, str]], documents: Mapping[str, object]) -> Path:
    """A stage. Each part is a file, or a folder of them, and its place in the pack."""
    pack = out / "pack"
    shutil.rmtree(pack, ignore_errors=True)
    for source, place in parts:
        files = sorted(source.rglob("*.*")) if source.is_dir() else [source]
        for path in (each for each in files if each.suffix != ".pickle"):
            target = pack / place / path.relative_to(source if source.is_dir() else source.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    for name, content in documents.items():
        write_json(content, pack / name)
    check_pack(pack)
    return pack


def check_pack(pack: Path) -> None:
    """Every model must be finite, and load."""
    for path in sorted(pack.glob("*/*")):
        arrays: list[np.ndarray] = []
        if path.suffix == ".onnx":
            arrays += map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
        elif path.suffix in (".npz", ".npy"):
            stored = np.load(path)
            arrays += stored.values() if path.suffix == ".npz" else [stored]
        if not all(np.isfinite(each).all() for each in arrays):
            name = path.relative_to(pack)
            raise AccentorError("bad_pack", f"training failed: {name} holds NaN; give more speech")
    for features in find_pack(pack)[1].features:
        Engine.load(pack, features=features)


def measure_natives(out: Path, pack: Path, features: str, natives: Sequence[Recording]) -> Path:
    """A stage: how often the pack finds fault with natives, whom it should not have heard."""
    engine = Engine.load(pack, features=features)
    speakers = {
        str(index): [engine.score(each.row.path, each.row.text, accent=each.accent) for each in own]
        for index, own in enumerate(by_speaker(natives))
    }
    write_json(rates_from(speakers), out / NATIVE_RATES)
    return out / NATIVE_RATES
