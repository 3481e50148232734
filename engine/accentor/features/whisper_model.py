"""Finds Whisper's weights, and keeps the graphs built from them."""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

from accentor_protos.errors import AccentorError

REPOSITORY = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
LAYERS, HEADS, HEAD_SIZE = 4, 6, 64
WIDTH = HEADS * HEAD_SIZE
_WEIGHTS = "model.safetensors"
_WEIGHTS_SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
_GRAPH_VERSION = 1  # raise it with every change to whisper_graph.py


def encoder_graphs() -> tuple[Path, Path]:
    """The live and the phrase graph, built on first use."""
    cache = Path(os.environ.get("ACCENTOR_CACHE") or platformdirs.user_cache_dir("accentor"))
    stem = f"whisper-tiny-{REVISION[:8]}-v{_GRAPH_VERSION}"
    live, phrase = cache / f"{stem}-live.onnx", cache / f"{stem}-phrase.onnx"
    if not (live.exists() and phrase.exists()):
        from accentor.features.whisper_graph import build_encoder

        weights = find_weights()
        _store(live, build_encoder(weights, live=True))
        _store(phrase, build_encoder(weights, live=False))
    return live, phrase


def find_weights() -> Path:
    folder = os.environ.get("ACCENTOR_WHISPER")
    try:
        path = Path(folder, _WEIGHTS) if folder else _download()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except Exception as error:  # the hub raises its own errors, its HTTP client's and OSError
        raise AccentorError(
            "model_unavailable",
            f"cannot get the {REPOSITORY} weights ({str(error).splitlines()[0]}). Connect to the "
            f"internet for one run; or put {_WEIGHTS} from huggingface.co/{REPOSITORY} in a folder "
            "and set ACCENTOR_WHISPER to it; or use --features mfcc, which needs no download.",
        ) from error
    if digest != _WEIGHTS_SHA256:
        raise AccentorError(
            "model_unavailable", f"{path} is not {REPOSITORY} at revision {REVISION[:8]}"
        )
    return path


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(REPOSITORY, _WEIGHTS, revision=REVISION))


def _store(path: Path, content: bytes) -> None:
    """Another process sees the whole file or none."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder, path.name)
            partial.write_bytes(content)
            partial.replace(path)
    except OSError as error:
        raise AccentorError(
            "model_unavailable",
            f"cannot write {path} ({error.strerror}); set ACCENTOR_CACHE to a writable folder",
        ) from error
