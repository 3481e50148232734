"""The results file. Until it is complete, a marker beside it says which job it is part of."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from accentor_protos.errors import AccentorError


class _Line(msgspec.Struct):
    error: object = None


_read = msgspec.json.Decoder(_Line).decode


class Output:
    """Earlier results in the file are replaced only once there is a new line to write."""

    def __init__(self, path: Path, job: str, restart: bool) -> None:
        self.rows = self.failed = 0
        self._path, self._job = path, job
        self._marker = Path(f"{path.resolve()}.unfinished")
        self._is_device = path.exists() and not path.is_file()  # such as /dev/stdout
        self._begun = self._is_device
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab")
            try:
                if not self._is_device:
                    self._lock()
                    if self._marker.exists() and not restart:
                        self._resume()
            except BaseException:
                self._file.close()
                raise

    def write(self, line: bytes) -> None:
        with self._explained():
            self._begin()
            self._file.write(line)
            self._file.flush()
        self._count(line)

    def complete(self) -> None:
        with self._explained():
            self._begin()
            if not self._is_device:
                self._marker.unlink()

    def close(self) -> None:
        with self._explained():
            self._file.close()

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise AccentorError("bad_option", f"another run is writing {self._path}") from None
            except OSError:
                pass  # the file system has no locks

    def _begin(self) -> None:
        if not self._begun:
            self._file.truncate(0)  # first, so that the marker never vouches for old lines
            self._marker.write_text(self._job)
            self._begun = True

    def _resume(self) -> None:
        """Keep the lines that were written whole."""
        if not self._path.stat().st_size:
            return
        if self._marker.read_text() != self._job:
            raise AccentorError(
                "bad_option",
                f"{self._path} holds an interrupted run of another manifest, version or options: "
                "add --restart to discard it",
            )
        kept = 0
        with self._path.open("rb") as lines:
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                try:
                    self._count(line)
                except msgspec.DecodeError:
                    break
                kept += len(line)
        self._file.truncate(kept)
        self._begun = True

    def _count(self, line: bytes) -> None:
        self.failed += _read(line).error is not None
        self.rows += 1

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"cannot write {self._path}: {error.strerror}"
            raise AccentorError("bad_option", message) from error
