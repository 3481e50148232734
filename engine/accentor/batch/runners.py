"""Three places to score rows. Each gives its lines in the rows' order."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from threading import Thread

from accentor.batch.rows import Scorer, failed_line
from accentor.manifest import Row
from accentor_protos.errors import AccentorError

Lines = Generator[bytes, None, None]

_ROWS_AHEAD = 16  # for each core: enough that one long recording leaves no core idle
_KILLER = AccentorError("internal", "the process scoring this row died")


def run_here(scorer: Scorer, rows: Sequence[Row]) -> Lines:
    yield from map(scorer, rows)


def run_in_processes(scorer: Scorer, rows: Sequence[Row], jobs: int) -> Lines:
    """The first row goes alone: at first to fill the caches, and after a death to find why."""
    done = 0
    while done < len(rows):
        first = done
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            yield pool.submit(scorer, rows[first]).result()
            done += 1
            for future in _submit_ahead(pool, scorer, rows[done:], jobs * _ROWS_AHEAD):
                yield future.result()
                done += 1
        except BrokenProcessPool:
            if done == first:
                yield failed_line(rows[done], _KILLER)
                done += 1
        finally:
            pool.shutdown(cancel_futures=True)


def run_on_cluster(scorer: Scorer, rows: Sequence[Row], address: str) -> Lines:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        message = "--scheduler needs Dask: install accentor[cluster]"
        raise AccentorError("bad_option", message) from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AccentorError("unreachable", f"no Dask scheduler at {address}: {error}") from error
    with client:
        cores = max(sum(client.nthreads().values()), 16)  # more may join
        futures = _submit_ahead(client.get_executor(pure=False), scorer, rows, cores * _ROWS_AHEAD)
        for row, future in zip(rows, futures, strict=True):
            try:
                yield future.result()
            except KilledWorker:
                yield failed_line(row, _KILLER)


def _submit_ahead(
    executor: Executor, scorer: Scorer, rows: Sequence[Row], ahead: int
) -> Iterator[Future[bytes]]:
    """Unlike `Executor.map`, holds only `ahead` results in memory."""
    futures = (executor.submit(scorer, row) for row in rows)
    pending = deque(islice(futures, ahead))
    while pending:
        yield pending.popleft()
        pending.extend(islice(futures, 1))


def _follow_parent() -> None:
    """Or a pool's processes would outlive a parent that is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()
