"""Finds a recogniser's weights, and keeps the model that is made from them."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from accentor.acoustic.whisper_model import REVISION
from accentor.downloads import Download
from accentor.environment import cache_folder
from accentor.recognition.conversion import FILES, convert
from accentor_protos.errors import AccentorError

REVISIONS = {
    "whisper-tiny": REVISION,
    "whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
}
DEFAULT = "whisper-small"
_MEGABYTES = {"whisper-tiny": 155, "whisper-base": 295, "whisper-small": 970}
_VERSION = 2  # raise it with every change to conversion.py


def usual_model(language: str) -> str:
    """`language` is an ISO 639 code."""
    monolingual = f"{DEFAULT}.{language}"
    return monolingual if monolingual in REVISIONS else DEFAULT


def missing_download(name: str) -> Download | None:
    """What `find_model` would first need."""
    is_missing = name in REVISIONS and not _converted_folder(_key(name)).exists()
    return _download(name) if is_missing else None


def find_model(name: str) -> Path:
    """A folder that CTranslate2 can load. `name` is one of `REVISIONS`, or a folder."""
    if name in REVISIONS:
        return _converted(_key(name), lambda: _download(name).fetch()[0].parent)
    folder = Path(name)
    if all((folder / file).is_file() for file in ("model.bin", "tokenizer.json")):
        return folder
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        cause = f"lacks {', '.join(missing)}" if folder.is_dir() else "is not a folder"
        names = ", ".join(REVISIONS)
        raise AccentorError("bad_option", f"the recogniser {name!r} {cause}; or choose {names}")
    with (folder / "model.safetensors").open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    return _converted(digest[:16], lambda: folder)


def _key(name: str) -> str:
    return f"{name}-{REVISIONS[name][:8]}"


def _converted_folder(key: str) -> Path:
    return cache_folder() / f"recogniser-{key}-v{_VERSION}"


def _converted(key: str, published: Callable[[], Path]) -> Path:
    cache, model = cache_folder(), _converted_folder(key)
    if not model.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as unfinished:
            convert(published(), Path(unfinished, "model"))
            with suppress(OSError):  # another process was quicker
                Path(unfinished, "model").rename(model)
    return model


def _download(name: str) -> Download:
    megabytes = _MEGABYTES[name.removesuffix(".en")]
    instead = f"put {', '.join(FILES)} from there in a folder, and give it as --recogniser"
    return Download(f"openai/{name}", FILES, megabytes, REVISIONS[name], instead)
