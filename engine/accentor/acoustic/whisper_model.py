"""Finds Whisper's weights, and keeps the graphs built from them."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from accentor.arrays import Floats, Ints
from accentor.environment import cache_folder
from accentor_protos.errors import AccentorError

REPOSITORY = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
LAYERS, HEADS, HEAD_SIZE = 4, 6, 64
WIDTH = HEADS * HEAD_SIZE
HEARD_FRAMES = 96  # a chunk attends to the last of them, its own included: 1.9 s
OUTPUT_LAYERS = (1, 3)  # the lower one expects real words less
BLOCKS = {
    f"layers.{layer}.{last}": [f"layers.{layer}.{first}" for first in firsts]
    for layer in range(LAYERS)
    for last, firsts in (
        ("self_attn.out_proj", [f"self_attn.{part}_proj" for part in "qkv"]),
        ("fc2", ["fc1"]),
    )
}
"""Each block's last product, and those that feed it. Pruning cuts the channels between them."""
VECTORS = "vectors.npz"
_STEP = 0.3  # of a row's typical change
_PREFIX = "model.encoder."
_WEIGHTS, _MEGABYTES = "model.safetensors", 151
_INSTEAD = (
    f"put {_WEIGHTS} from huggingface.co/{REPOSITORY} in a folder and set ACCENTOR_WHISPER to it; "
    "or use --features mfcc, which needs no download"
)
_WEIGHTS_SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
_GRAPH_VERSION = 3  # raise it with every change to whisper_graph.py


def encoder_folder(tuning: Path | None) -> Path:
    """Holds what `write_encoder` wrote, on first use."""
    tuned = hashlib.sha256(tuning.read_bytes()).hexdigest()[:12] if tuning else "published"
    folder = cache_folder() / f"whisper-tiny-{REVISION[:8]}-{tuned}-v{_GRAPH_VERSION}"
    if not (folder / VECTORS).exists():
        _store(encoder_weights(tuning), folder)
    return folder


def encoder_weights(tuning: Path | None) -> dict[str, Floats]:
    with safe_open(find_weights(), "np") as file:
        weights = {
            name.removeprefix(_PREFIX): file.get_tensor(name)
            for name in file.keys()  # noqa: SIM118
            if name.startswith(_PREFIX)
        }
    if tuning:
        weights = select_channels(weights, kept_channels(tuning))
        with np.load(tuning) as changes:
            for name in weights.keys() & set(changes):
                weights[name] = weights[name] + changes[name] * changes[f"{name}.step"]
    return weights


def kept_channels(tuning: Path | None) -> dict[str, Ints]:
    """Of each block; none if the encoder is whole."""
    if not tuning:
        return {}
    with np.load(tuning) as stored:
        return {name: stored[name] for name in BLOCKS if name in stored}


def select_channels(weights: Mapping[str, Floats], kept: Mapping[str, Ints]) -> dict[str, Floats]:
    left = dict(weights)
    for last, channels in kept.items():
        left[f"{last}.weight"] = weights[f"{last}.weight"].take(channels, axis=1)
        left |= {n: e[channels] for n, e in weights.items() if n.rpartition(".")[0] in BLOCKS[last]}
    return left


def save_tuning(weights: Mapping[str, Floats], kept: Mapping[str, Ints], path: Path) -> None:
    """Each change as a small whole number of steps, which compresses to a few bits."""
    arrays: dict[str, Any] = dict(kept)
    for name, published in select_channels(encoder_weights(None), kept).items():
        if not (change := weights[name] - published).any():
            continue
        spread = np.sqrt(np.mean(change**2, axis=-1, keepdims=True)) + np.float32(1e-12)
        step = arrays[f"{name}.step"] = spread * np.float32(_STEP if change.ndim > 1 else 0.05)
        arrays[name] = np.clip(np.round(change / step), -127, 127).astype(np.int8)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **arrays)


def find_weights() -> Path:
    folder = os.environ.get("ACCENTOR_WHISPER")
    path = Path(folder, _WEIGHTS) if folder else _download()
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        message = f"cannot read {path} ({error.strerror}): {_INSTEAD}"
        raise AccentorError("model_unavailable", message) from error
    if digest != _WEIGHTS_SHA256:
        raise AccentorError(
            "model_unavailable", f"{path} is not {REPOSITORY} at revision {REVISION[:8]}"
        )
    return path


def _download() -> Path:
    from accentor.downloads import Download  # the hub is slow to import, and seldom needed

    return Download(REPOSITORY, [_WEIGHTS], _MEGABYTES, REVISION, _INSTEAD).fetch()[0]


def _store(weights: Mapping[str, Floats], folder: Path) -> None:
    """Another process sees each file whole or not at all, and `VECTORS` last."""
    from accentor.acoustic.whisper_graph import write_encoder

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as partial:
            write_encoder(weights, Path(partial))
            for path in sorted(Path(partial).iterdir(), key=lambda each: each.name == VECTORS):
                path.replace(folder / path.name)
    except OSError as error:
        raise AccentorError(
            "model_unavailable",
            f"cannot write {folder} ({error.strerror}); set ACCENTOR_CACHE to a writable folder",
        ) from error
