"""The worker processes, as the socket's process sees them."""

import logging
import tempfile
import time

import zmq

from accentor.cores import keep_blas_to_one_thread
from accentor.scoring.tendencies import NativeRates
from accentor.server.logs import log
from accentor.server.orders import Order, Ready, Report, Unable, pack, unpack_reports
from accentor.server.settings import Settings
from accentor.server.sockets import waiting
from accentor.server.worker import Loader, Role, start_worker
from accentor_protos.errors import AccentorError
from accentor_protos.events import Model

_RESTART_SECONDS = 5.0  # between tries, for a worker that dies as it starts


class Worker:
    def __init__(self, context: zmq.Context, load: Loader, role: Role) -> None:
        self.role = role
        self._folder = tempfile.TemporaryDirectory(prefix="accentor-")  # no other user may enter
        address = f"ipc://{self._folder.name}/worker"
        self.socket = context.socket(zmq.PAIR)
        self.socket.set_hwm(0)  # the streams' windows bound what is in flight
        self.socket.setsockopt(zmq.LINGER, 0)
        self.socket.bind(address)
        level = logging.getLogger("accentor.server").getEffectiveLevel()
        self.process = start_worker(address, load, role, level)
        self.ready: Ready | None = None
        self.streams = 0
        self.orders: list[Order] = []
        self.started_at = self.heard_at = time.monotonic()

    def flush(self) -> None:
        if self.orders and self.ready:
            try:
                self.socket.send(pack(self.orders), zmq.DONTWAIT)
            except zmq.Again:  # with no limit on the queue, this means that the worker has gone
                self.process.kill()
            self.orders.clear()

    def receive(self) -> list[Report]:
        reports = [each for (frame,) in waiting(self.socket) for each in unpack_reports(frame)]
        if reports:
            self.heard_at = time.monotonic()
            if isinstance(reports[0], Ready):
                self.ready = reports[0]
                self._folder.cleanup()  # the connection outlives its file
                log(logging.INFO, "worker_ready", pid=self.process.pid)
        return reports

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.socket.close()
        self._folder.cleanup()


class Pool:
    def __init__(self, context: zmq.Context, settings: Settings, load: Loader) -> None:
        keep_blas_to_one_thread()
        self.workers: list[Worker] = []
        self.models: dict[Model, NativeRates] = {}
        self._context, self._settings, self._load = context, settings, load

    @property
    def capacity(self) -> int:
        """In scripted streams."""
        return sum(w.ready.capacity for w in self.workers if w.ready and not w.role.free_speech)

    def start_up(self, patience: float) -> bool:
        """Call until true. The first worker starts alone: it fills caches and measures capacity."""
        if not self.workers:
            self.workers.append(self._spawn(Role(self._settings.streams_per_worker)))
        for worker in self.workers:
            if not worker.ready and not worker.socket.poll(int(patience * 1000)):
                if worker.process.poll() is not None:
                    raise AccentorError("internal", "a worker died while starting")
                return False
            for report in worker.receive():
                if isinstance(report, Unable):
                    raise AccentorError(report.code, report.message)
                if isinstance(report, Ready) and not self.models:
                    self.models = dict(zip(report.models, report.natives, strict=True))
                    worker.role = Role(report.capacity)
        settings = self._settings
        free_speech = Role(settings.free_speech_streams, free_speech=True, loads_recogniser=True)
        roles = [self.workers[0].role] * settings.workers
        roles += [free_speech] * (settings.free_speech_workers or 0)
        missing = roles[len(self.workers) :]
        self.workers += map(self._spawn, missing)
        return not missing

    def least_loaded(self) -> Worker | None:
        """None if every worker is full."""
        scripted = [w for w in self.workers if w.ready and not w.role.free_speech]
        return _least_loaded(scripted)

    def least_loaded_for_free_speech(self) -> Worker | None:
        """None if each is full. One that is still starting keeps its streams waiting."""
        if not any(worker.role.free_speech for worker in self.workers):
            role = Role(self._settings.free_speech_streams, free_speech=True)
            self.workers.append(self._spawn(role))
        return _least_loaded([worker for worker in self.workers if worker.role.free_speech])

    def replace_lost(self, now: float) -> list[Worker]:
        """Start a worker in place of each that has died or hung, and return those."""
        lost = []
        for place, worker in enumerate(self.workers):
            hung = worker.ready and now - worker.heard_at > self._settings.hung_worker_seconds
            may_restart = worker.ready or now - worker.started_at > _RESTART_SECONDS
            if hung or (may_restart and worker.process.poll() is not None):
                worker.stop()
                process = worker.process
                cause = "hung" if hung else f"exit {process.returncode}"
                log(logging.ERROR, "worker_lost", pid=process.pid, cause=cause)
                self.workers[place] = self._spawn(worker.role)
                lost.append(worker)
        return lost

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()

    def _spawn(self, role: Role) -> Worker:
        return Worker(self._context, self._load, role)


def _least_loaded(workers: list[Worker]) -> Worker | None:
    with_room = [worker for worker in workers if worker.streams < (worker.role.capacity or 0)]
    return min(with_room, key=lambda worker: worker.streams, default=None)
