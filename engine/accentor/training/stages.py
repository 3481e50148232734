"""Runs the stages of training, and keeps each result under a hash of its code and its inputs."""

import hashlib
import inspect
import os
import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from threading import Lock
from time import process_time
from typing import Any, TypeVar

import filelock
import msgspec
import torch
from rich.console import Console
from rich.progress import Progress

from accentor.training.pack_folder import digest
from accentor_protos.errors import AccentorError

T = TypeVar("T")
progress = Progress(console=Console(stderr=True))
_ROOT = Path(__file__).parents[1]
_STAMP, _DONE = "accentor-train.txt", "done.pickle"
_performing = Lock()  # stages in one process would share their random numbers


class Stages:
    """A stage is a function whose first argument is a folder of its own, for any large results.

    The work folder holds pickles, which a pack never does.
    """

    def __init__(self, folder: Path, pool: Executor) -> None:
        self._folder, self._pool, self._identify = folder, pool, cache(self._identify_file)
        self._begun, self._beginning = dict[Path, Future](), Lock()

    def run(self, title: str, stage: Callable[..., T], *arguments: object) -> T:
        return self._gather(title, stage, [arguments])[0]

    def run_here(
        self, title: str, stage: Callable[..., T], *arguments: object, **settings: object
    ) -> T:
        """For a stage that shows its own progress. `settings` must not change its result."""
        folder = self._place(stage, arguments)
        if not (folder / _DONE).exists():
            _perform(lambda *given: stage(*given, **settings), folder, arguments)
        value, spent = _result(folder)
        say(f"{title}: {spent:.0f} s of CPU")
        return value

    def map(
        self, title: str, stage: Callable[..., T], items: Sequence, *more: object, shard: int = 100
    ) -> list[T]:
        """The stage's result for each `shard` of the items."""
        shards = [items[first : first + shard] for first in range(0, len(items), shard)]
        return self._gather(title, stage, [(each, *more) for each in shards]) if items else []

    def _gather(self, title: str, stage: Callable[..., T], calls: Sequence[tuple]) -> list[T]:
        folders = [self._place(stage, arguments) for arguments in calls]
        wanted = {
            f: call for f, call in zip(folders, calls, strict=True) if not (f / _DONE).exists()
        }
        with self._beginning:  # two threads may want the same stage
            for folder in (each for each in wanted if each not in self._begun):
                self._begun[folder] = self._pool.submit(_perform, stage, folder, wanted[folder])
        task = progress.add_task(title, total=len(calls), completed=len(calls) - len(wanted))
        for folder in wanted:
            self._begun[folder].result()
            progress.advance(task)
        progress.remove_task(task)
        results = [_result(folder) for folder in folders]
        spent = sum(seconds for _, seconds in results)
        say(f"{title}: {spent:.0f} s of CPU" if wanted else f"{title}: done before")
        return [value for value, _ in results]

    def _place(self, stage: Callable, arguments: tuple) -> Path:
        inputs = str(self._folder), _code(Path(inspect.getfile(stage))), arguments
        encoded = msgspec.msgpack.encode(inputs, enc_hook=self._identify, order="deterministic")
        return self._folder / stage.__name__ / hashlib.sha256(encoded).hexdigest()[:20]

    def _identify_file(self, path: Path) -> object:
        """Another stage's file goes by its name, which holds a hash; any other by its content."""
        if path.is_relative_to(self._folder):
            return str(path)
        files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
        return [(each.name, digest(each)) for each in files if each.is_file()]


@contextmanager
def open_stages(folder: Path, jobs: int) -> Iterator[Stages]:
    """For one run at a time, in a folder that holds nothing else."""
    stamp = folder / _STAMP
    if folder.exists() and not stamp.exists() and (folder.is_file() or any(folder.iterdir())):
        message = f"{folder} is not a work folder of training; give another --work"
        raise AccentorError("bad_option", message)
    folder.mkdir(parents=True, exist_ok=True)
    stamp.write_text("Finished stages of training. The pack does not need them.\n")
    try:
        lock = filelock.FileLock(folder / "accentor-train.lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise AccentorError("bad_option", f"another run is training in {folder}") from error
    context = get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _give_way) if jobs > 1 else ThreadPoolExecutor(1)
    with lock, progress:
        try:
            yield Stages(folder.resolve(), pool)
        finally:
            pool.shutdown(cancel_futures=True)


def _give_way() -> None:
    """To a stage that is `run_here`, for which the end of the run waits."""
    if hasattr(os, "nice"):
        os.nice(10)


def say(message: str) -> None:
    progress.console.print(message, markup=False, highlight=False)


def keep(content: object, path: Path) -> Path:
    path.write_bytes(pickle.dumps(content))
    return path


def gather(paths: Sequence[Path]) -> list[Any]:
    """The lists that `keep` wrote, joined."""
    return [each for path in paths for each in pickle.loads(path.read_bytes())]


def _perform(stage: Callable, folder: Path, arguments: tuple) -> None:
    with _performing:
        torch.set_num_threads(1)
        torch.manual_seed(0)
        folder.mkdir(parents=True, exist_ok=True)
        began, result = process_time(), stage(folder, *arguments)
        keep((result, process_time() - began), folder / "partial").replace(folder / _DONE)


def _result(folder: Path) -> tuple[Any, float]:
    return pickle.loads((folder / _DONE).read_bytes())


@cache
def _code(module: Path) -> list[str]:
    """The digests of a module and of all that it imports from Accentor, however indirectly."""
    modules = [module]
    for each in modules:
        for package, name in re.findall(r"from accentor(\S*) import \(?\s*(\w+)", each.read_text()):
            base = _ROOT.joinpath(*package.split("."))
            found = [
                path for path in (base.with_suffix(".py"), base / f"{name}.py") if path.exists()
            ]
            modules += [path for path in found if path not in modules]
    return [digest(each) for each in modules]
