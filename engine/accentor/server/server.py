"""The loop that owns the sockets: requests in, orders to the workers, events out."""

import logging
import math
import time
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from importlib.metadata import version
from itertools import islice
from typing import Literal

import zmq

from accentor.server.addresses import join_address
from accentor.server.feed import Feed
from accentor.server.keys import Gate
from accentor.server.logs import log
from accentor.server.metrics import Metrics, serve_metrics
from accentor.server.orders import Batched, Beat, Processed, Said, Unable
from accentor.server.outlet import Outlet
from accentor.server.owner import USERS_ARE_KNOWN
from accentor.server.peers import INSIDE_ADDRESS, Peers
from accentor.server.pool import Pool, Worker
from accentor.server.registrar import Registrar
from accentor.server.settings import Settings
from accentor.server.sockets import (
    ENDLESS_BYTES,
    QUEUED_BYTES,
    allow_many_connections,
    bind,
    open_feed,
    open_router,
)
from accentor.server.switchboard import Switchboard
from accentor.server.usher import Usher
from accentor.server.worker import Loader
from accentor_clients.link import new_context
from accentor_protos import wire
from accentor_protos.errors import AccentorError
from accentor_protos.events import Info, Limits
from accentor_protos.requests import InfoRequest, ProfileRequest, Start

_SWEEP_SECONDS = 0.5
_AUDIT_SECONDS = 0.02  # between looks at memory, while anyone is connected
# In seconds. Waking for every message costs a busy core a fifth more; a quiet one has CPU to spare.
_GATHER_A_STREAM, _LONGEST_GATHER = 0.0003, 0.009
_REQUESTS_A_TURN = 512  # so that a flood of requests cannot hold events back


class Server:
    """Binds at once; `run` starts the workers. Requests wait until they are ready."""

    def __init__(self, settings: Settings, load: Loader) -> None:
        _check(settings)
        self._settings, self._version = settings, version("accentor")
        self._deadline, self._serving = math.inf, False
        self._pages = 0
        self.metrics = Metrics()
        self.addresses: dict[str, str] = {}
        """As bound, with any port that was left to the system filled in."""
        allow_many_connections()
        with ExitStack() as resources:
            self.context = context = new_context()
            """Sockets of this context may connect to `INSIDE_ADDRESS`."""
            resources.callback(context.destroy)
            keys = settings.key and settings.client_keys and (settings.key, settings.client_keys)
            gate = resources.enter_context(
                closing(Gate(context, *keys) if keys else Usher(context))
            )
            self._usher = gate if isinstance(gate, Usher) else None
            if unknown := set(settings.monitors) - (
                gate.clients if isinstance(gate, Gate) else set()
            ):
                message = f"the monitor {min(unknown)!r} has no .key file in --client-keys"
                raise AccentorError("bad_option", message)
            # Sockets close before the gate, or they would admit any key in between.
            self._router = resources.enter_context(open_router(context, settings))
            self._peers = resources.enter_context(closing(Peers(self._router, gate)))
            self._router.bind(INSIDE_ADDRESS)
            self.addresses["bind"] = bind(self._router, settings.bind)
            self._feed = None
            if settings.publish:
                socket = resources.enter_context(open_feed(context, settings))
                subscribers = resources.enter_context(closing(Peers(socket, gate)))
                self.addresses["publish"] = bind(socket, settings.publish)
                self._feed = Feed(socket, subscribers, settings.monitors)
            self._all_peers = [self._peers, *([self._feed.peers] if self._feed else [])]
            self._pool = Pool(context, settings, load)
            resources.callback(self._pool.close)
            self._registrar = Registrar(settings.profiles)
            resources.callback(self._registrar.close)
            self._outlet = Outlet(self._router, self._feed)
            self._switchboard = Switchboard(
                settings, self._pool, self._outlet, self._registrar, self.metrics
            )
            self.metrics.streams.set_function(lambda: len(self._switchboard))
            self.metrics.capacity.set_function(lambda: self._pool.capacity)
            if settings.metrics:
                http = serve_metrics(settings.metrics, self.metrics, self._status)
                resources.callback(http.server_close)
                resources.callback(http.shutdown)
                self.addresses["metrics"] = join_address(http.server_address)
            self._resources = resources.pop_all()

    def stop(self) -> None:
        """Finish the open streams, or if called again end them. Safe in a signal handler."""
        grace = 0 if self._switchboard.draining else self._settings.drain_seconds
        self._deadline = time.monotonic() + grace
        self._switchboard.draining = True

    def run(self, beside: AbstractContextManager[None] = nullcontext()) -> None:  # noqa: B008
        """`beside` is entered once the engine is ready, and left after its last stream."""
        with self._resources:
            log(logging.INFO, "starting", workers=self._settings.workers)
            while not self._pool.start_up(_AUDIT_SECONDS):
                self._meet_peers()
                self._audit(QUEUED_BYTES)
                if self._switchboard.draining:
                    return
            self._serving = True
            self._resources.enter_context(beside)
            log(logging.INFO, "ready", **self.addresses, capacity=self._pool.capacity)
            self._serve()
            self._take_requests()  # so that the last to ask are refused, not ignored
            error = AccentorError("shutting_down", "the engine shut down", retryable=True)
            self._switchboard.fail_all(error)
        log(logging.INFO, "stopped")

    def _serve(self) -> None:
        listen_at = audit_at = sweep_at = now = time.monotonic()
        feed = self._feed
        doors = [peers.monitor for peers in self._all_peers]
        doors += [self._usher.socket] if self._usher else []
        others = doors + ([feed.socket] if feed else [])
        while now < self._deadline and (len(self._switchboard) or not self._switchboard.draining):
            workers, listening = self._pool.workers, now >= listen_at
            sockets = [worker.socket for worker in workers] + [self._router] * listening
            wake_at = min(sweep_at, audit_at) if any(self._all_peers) else sweep_at
            wait = max((wake_at if listening else listen_at) - now, 0)
            polled = [(source, zmq.POLLIN) for source in (*sockets, *others, self._registrar.bell)]
            ready = dict(zmq.zmq_poll(polled, math.ceil(wait * 1000)))
            now = time.monotonic()
            if not ready.keys().isdisjoint(doors):
                self._meet_peers()
            if feed and (feed.socket in ready or feed.peers.monitor in ready):
                feed.take_subscriptions()
            for worker in workers:
                if worker.socket in ready:
                    self._take_reports(worker)
            if self._registrar.bell in ready:
                self._registrar.deliver()
            if now >= listen_at:
                if 0 < self._take_requests() < _REQUESTS_A_TURN:
                    busiest = max(worker.streams for worker in workers)
                    listen_at = now + min(busiest * _GATHER_A_STREAM, _LONGEST_GATHER)
                if now >= audit_at:
                    self._audit(ENDLESS_BYTES)
                    audit_at = now + _AUDIT_SECONDS
            if now >= sweep_at:
                self._sweep(now)
                sweep_at = now + _SWEEP_SECONDS
            for worker in workers:
                worker.flush()

    def _meet_peers(self) -> None:
        def catch_up() -> None:
            for peers in self._all_peers:
                peers.catch_up()

        catch_up()
        if self._usher:
            self._usher.admit(catch_up)

    def _take_requests(self) -> int:
        taken = 0
        for sender, *frames in islice(self._peers.messages(), _REQUESTS_A_TURN):
            connection, taken = sender.bytes, taken + 1
            try:
                if len(frames) != 1:
                    raise wire.BadRequest(f"a message is one frame, not {len(frames)}")
                request = wire.decode_request(frames[0].bytes)
            except wire.BadRequest as error:
                self._switchboard.bad_request(connection, error)
                continue
            if isinstance(request, InfoRequest):
                self._outlet.send(connection, wire.encode(self._info()))
            elif isinstance(request, ProfileRequest):
                self._switchboard.profile(
                    connection, self._peers.client_of(frames[0], connection), request
                )
            elif isinstance(request, Start):
                self._switchboard.start(
                    connection, self._peers.client_of(frames[0], connection), request
                )
            else:
                self._switchboard.request(connection, request)
        return taken

    def _audit(self, limit: int) -> None:
        """Asking after every connection is dear, so it is done only while memory grows."""
        before, self._pages = self._pages, _resident_pages()
        if self._pages <= before:
            return
        if cut := sum(peers.cut_off_endless(limit) for peers in self._all_peers):
            self.metrics.bad_messages.inc(cut)
            log(logging.WARNING, "endless_message", connections=cut)

    def _take_reports(self, worker: Worker) -> None:
        for report in worker.receive():
            if isinstance(report, Said | Processed):
                self._switchboard.report(report)
            elif isinstance(report, Batched):
                self.metrics.batch.observe(report.size)
            elif isinstance(report, Beat):
                self.metrics.worker_cpu.inc(report.cpu_seconds)
            elif isinstance(report, Unable):
                log(logging.ERROR, "worker_unable", code=report.code, message=report.message)
                worker.process.kill()

    def _sweep(self, now: float) -> None:
        for worker in self._pool.replace_lost(now):
            self.metrics.worker_restarts.inc()
            error = AccentorError("internal", "the stream's worker process died", retryable=True)
            self._switchboard.fail_all(error, on=worker)
        self._switchboard.sweep(now)

    def _status(self) -> Literal["ready", "recovering", "draining"]:
        if self._switchboard.draining:
            return "draining"
        return "ready" if self._serving and self._pool.capacity else "recovering"

    def _info(self) -> Info:
        return Info(
            protocol=wire.PROTOCOL,
            version=self._version,
            status=self._status(),
            models=list(self._pool.models),
            streams=len(self._switchboard),
            capacity=self._pool.capacity,
            limits=Limits(
                message_bytes=wire.MAX_MESSAGE_BYTES,
                streams_per_connection=self._settings.streams_per_connection,
                idle_seconds=self._settings.idle_seconds,
            ),
        )


def _resident_pages() -> int:
    """0 where there is no /proc. The peak would not do: a process inherits its parent's."""
    with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as memory:
        return int(memory.read(200).split()[1])
    return 0


def _check(settings: Settings) -> None:
    if (settings.key is None) != (settings.client_keys is None):
        raise AccentorError("bad_option", "--key and --client-keys go together")
    telling = [settings.bind if settings.profiles else None, settings.publish]
    if not (settings.key or USERS_ARE_KNOWN) and any("tcp://" in (each or "") for each in telling):
        raise AccentorError(
            "bad_option",
            "this system cannot tell its users apart over TCP, so --profiles and --publish need "
            "an address such as ipc://accentor.socket, or --key and --client-keys",
        )
