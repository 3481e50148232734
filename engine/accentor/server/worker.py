"""A worker process: loads the engines, then turns orders into reports until its parent goes."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import zmq

from accentor.server.logs import log_to_stderr
from accentor.server.orders import Beat, Ready, Report, Said, Unable, pack, unpack_orders
from accentor.server.sockets import waiting
from accentor_protos.errors import AccentorError
from accentor_protos.events import Model

if TYPE_CHECKING:
    from accentor.engine import Engine

Loader = Callable[[], "list[Engine]"]
"""Sent to each worker, so it must pickle."""

_BEAT_SECONDS = 1
_REPORT_SECONDS = 0.05  # the longest that a busy worker keeps news other than events
_SWITCH_SECONDS = 0.0002  # the loop waits this long for the GIL each time it has released it
_NICENESS = 10  # a scripted worker then wins 90% of a shared core, more than it is let to fill


class Role(NamedTuple):
    capacity: int | None
    """None: measure it."""
    free_speech: bool = False
    loads_recogniser: bool = False
    """As it starts, and not for its first stream."""


def load_engines(packs: list[str], features: list[str], recogniser: str | None) -> list[Engine]:
    """With no `features`, every front end that each pack supports, its default first."""
    from accentor.engine import Engine

    engines = []
    for name in packs:
        first = Engine.load(name, features=features[0] if features else None, recogniser=recogniser)
        others = [each for each in features or first.available_features if each != first.features]
        engines += [first, *map(first.with_features, others)]
    return engines


def start_worker(address: str, load: Loader, role: Role, log_level: int) -> subprocess.Popen[bytes]:
    """Not by `multiprocessing`, which adds a process and imports the command line again.

    The worker's standard input stays open, and ends when this process does.
    """
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, env=environment)
    assert process.stdin
    process.stdin.write(pickle.dumps((address, load, role, log_level)))
    return process


def work() -> None:
    address, load, role, log_level = pickle.load(sys.stdin.buffer)
    if role.free_speech:
        os.nice(_NICENESS)  # before any thread starts: on Linux each has its own
    # A terminal or service manager signals the whole group; the parent decides when work stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log_to_stderr(log_level)
    socket = zmq.Context().socket(zmq.PAIR)
    socket.set_hwm(0)  # the streams' windows bound what is in flight
    socket.setsockopt(zmq.LINGER, 0)
    socket.connect(address)
    engines: dict[Model, Engine] = {}
    try:
        for engine in load():
            model = Model(pack=engine.pack_name, features=engine.features)
            if engines.setdefault(model, engine) is not engine:
                raise AccentorError("bad_option", f"{model.pack} is named twice")
            engine.warm_up()
            if role.loads_recogniser:
                engine.load_recogniser()
        natives = [engine.native_rates for engine in engines.values()]
        socket.send(pack([Ready(list(engines), natives, role.capacity or _measure(engines))]))
    except AccentorError as error:
        socket.send(pack([Unable(error.code, error.message)]))
    _serve(socket, engines)


def _measure(engines: dict[Model, Engine]) -> int:
    from accentor.server.capacity import measure_capacity

    return min(map(measure_capacity, engines.values()))


def _serve(socket: zmq.Socket, engines: dict[Model, Engine]) -> None:
    from accentor.server.scheduler import Scheduler  # keeps numpy out of the parent

    parent, (woken, waker) = sys.stdin.fileno(), os.pipe()
    scheduler = Scheduler(engines, partial(os.write, waker, b"."))
    poller = zmq.Poller()
    for source in (socket, woken, parent):
        poller.register(source, zmq.POLLIN)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # or each full collection would stop the loop to walk the engines

    busy, beat_at, reported_at, cpu = True, 0.0, 0.0, time.process_time()
    while True:
        ready = dict(poller.poll(0 if busy else 1000 * _BEAT_SECONDS))
        if parent in ready:
            return scheduler.close()
        if woken in ready:
            os.read(woken, 4096)
        for (frame,) in waiting(socket) if socket in ready else ():
            for order in unpack_orders(frame):
                scheduler.obey(order)
        busy = scheduler.step()

        now, reports = time.monotonic(), scheduler.reports
        if now - beat_at >= _BEAT_SECONDS:
            spent = time.process_time() - cpu
            reports.append(Beat(spent))
            beat_at, cpu = now, cpu + spent
        if reports and (not busy or now - reported_at > _REPORT_SECONDS or _has_event(reports)):
            socket.send(pack(reports))
            reports.clear()
            reported_at = now


def _has_event(reports: list[Report]) -> bool:
    return any(isinstance(report, Said) for report in reports)
