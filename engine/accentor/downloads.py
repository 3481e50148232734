"""A model on the Hugging Face hub: whether it is here, and how far its download has come."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import tqdm

from accentor_protos.errors import AccentorError


class Download:
    def __init__(
        self,
        repository: str,
        files: Sequence[str],
        megabytes: int,
        revision: str | None = None,
        instead: str = "",
    ) -> None:
        """`instead` says what else someone with no network can do."""
        self._repository, self._files, self._revision = repository, files, revision
        self._advice = "Connect to the internet for one run" + (instead and f"; or {instead}")
        self.megabytes = megabytes
        self.share = 0.0
        """Of the whole, 0-1, while it is being fetched."""
        self._lock = Lock()

    @property
    def is_here(self) -> bool:
        return all(map(self._cached, self._files))

    def fetch(self) -> list[Path]:
        """The files. Only those that are missing are asked for."""
        with self._lock:
            return [self._cached(name) or self._get(name) for name in self._files]

    def _cached(self, name: str) -> Path | None:
        found = try_to_load_from_cache(self._repository, name, revision=self._revision)
        return Path(found) if isinstance(found, str) else None

    def _get(self, name: str) -> Path:
        download = self

        class Watched(tqdm):
            counted = 0.0  # by each bar, as a file may have two; a hidden one keeps no count

            def update(self, n: float | None = 1) -> Any:
                self.counted += n or 0
                share = min(self.counted / 1e6 / download.megabytes, 1)
                download.share = max(download.share, share)
                return super().update(n)

        try:
            return Path(
                hf_hub_download(self._repository, name, revision=self._revision, tqdm_class=Watched)
            )
        except Exception as error:  # the hub raises its own errors, its HTTP client's and OSError
            cause = str(error).partition("\n")[0]
            message = f"cannot get {name} from huggingface.co/{self._repository} ({cause})"
            raise AccentorError("model_unavailable", f"{message}. {self._advice}.") from error
