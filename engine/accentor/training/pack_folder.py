"""The folder that a pack is written to. Training never replaces what it did not make."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from accentor_protos.errors import AccentorError

_RECORD = "trained.json"
_PARTIAL = ".accentor-partial"
_EDITABLE = {
    *("rules.toml", "text.toml", "amendments.toml", "guessing.toml", "accents.toml"),
    *("tips.toml", "sentences.toml", "words.txt", "voice.toml", "unclear.toml"),
}


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(content: object, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")


class PackFolder:
    """`trained.json` lists each file that training wrote, with the digests it may have."""

    def __init__(self, folder: Path) -> None:
        """Refuses a folder that holds anything but a trained pack or a language's TOML files."""
        self.folder = folder
        self._written: dict[str, list[str]] = {}
        if folder.exists() and not folder.is_dir():
            raise self._not_mine("is a file")
        if (folder / _RECORD).exists():
            try:
                stored = (folder / _RECORD).read_bytes()
                self._written = msgspec.json.decode(stored, type=dict[str, list[str]])
            except msgspec.DecodeError as error:
                raise self._not_mine(f"holds another program's {_RECORD}") from error
        elif others := {each.name for each in folder.glob("[!.]*")} - _EDITABLE:
            raise self._not_mine(f"holds {min(others)}, which training did not write")
        self._check(self._written)

    def edited(self) -> list[Path]:
        """The user's own TOML files: training reads them, and leaves them as they are."""
        return [self.folder / name for name in sorted(_EDITABLE) if self._is_users(name)]

    def install(self, source: Path) -> None:
        """The manifest goes first and comes back last, so a half-written pack never loads."""
        kept = {path.name for path in self.edited()}
        names = [p.relative_to(source).as_posix() for p in sorted(source.rglob("*")) if p.is_file()]
        new = {name: [digest(source / name)] for name in names if name not in kept}
        self._check([*new, *self._written])
        self.folder.mkdir(parents=True, exist_ok=True)
        old = {name: digests for name, digests in self._written.items() if name not in kept}
        self._record({name: old.get(name, []) + new.get(name, []) for name in old | new})
        inside = {path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*")}
        for name in inside & {"manifest.json", *(old.keys() - new.keys())}:
            (self.folder / name).unlink()
        for name in sorted(new, key=lambda name: name == "manifest.json"):
            self._write(name, (source / name).read_bytes())
        self._record(new)

    def _is_users(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and digest(path) not in self._written.get(name, ())

    def _check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in _EDITABLE and self._is_users(name):
                raise self._not_mine(f"holds a {name} that is not as training left it")

    def _record(self, written: dict[str, list[str]]) -> None:
        self._write(_RECORD, msgspec.json.format(msgspec.json.encode(written)))
        self._written = written

    def _write(self, name: str, content: bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / _PARTIAL).write_bytes(content)
        (self.folder / _PARTIAL).replace(self.folder / name)

    def _not_mine(self, cause: str) -> AccentorError:
        return AccentorError("bad_option", f"{self.folder} {cause}; move it, or give another --out")
