"""A model that is made ready in the background, while a page shows how far that has come."""

from collections.abc import Callable
from threading import Thread
from typing import Literal

from msgspec import Struct

from accentor.downloads import Download
from accentor_protos.errors import AccentorError

State = Literal["absent", "idle", "fetching", "loading", "ready", "failed"]


class Readiness(Struct):
    state: State
    """`absent` needs a download, and `idle` only loading."""
    megabytes: int
    share: float
    message: str
    """Why it failed."""


class Need:
    """For one thread."""

    def __init__(self, download: Download | None, load: Callable[[], object]) -> None:
        self._download, self._load = download, load
        self._state: State | None = None
        self._message = ""

    def readiness(self) -> Readiness:
        download = self._download
        state = self._state or ("absent" if download and not download.is_here else "idle")
        size, share = (download.megabytes, download.share) if download else (0, 0.0)
        return Readiness(state, size, share, self._message)

    def begin(self) -> None:
        """Also tries again after a failure."""
        if self._state in (None, "failed"):
            is_absent = self._download and not self._download.is_here
            self._state, self._message = "fetching" if is_absent else "loading", ""
            Thread(target=self._prepare, daemon=True).start()  # Ctrl-C waits for no download

    def _prepare(self) -> None:
        try:
            if self._download:
                self._download.fetch()
            self._state = "loading"
            self._load()
            self._state = "ready"
        except Exception as error:
            self._message = error.message if isinstance(error, AccentorError) else repr(error)
            self._state = "failed"
