"""The sockets' options, and where they may be bound."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import zmq

from accentor.server.settings import Settings
from accentor_protos.errors import AccentorError
from accentor_protos.wire import MAX_MESSAGE_BYTES

_CUT_OFF_BYTES = 4 * MAX_MESSAGE_BYTES  # libzmq hangs up without a word; below this we explain
_UNREAD_REQUESTS = 64  # a connection; then TCP holds the sender back
ENDLESS_BYTES = 2 * _CUT_OFF_BYTES
"""Of one message, in any number of frames."""
QUEUED_BYTES = _UNREAD_REQUESTS * MAX_MESSAGE_BYTES + ENDLESS_BYTES
"""The most that a sound client can have sent to an engine that is not reading yet."""
_MAX_SUBSCRIPTION_BYTES = 4096
_LINGER_MS = 2000  # for the last events to leave at shutdown


def waiting(socket: zmq.Socket) -> Iterator[list[bytes]]:
    """The messages that have arrived."""
    while True:
        try:
            yield socket.recv_multipart(zmq.DONTWAIT)
        except zmq.Again:
            return


def allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is below a large machine's capacity."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS refuses "unlimited"
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def is_local(address: str) -> bool:
    scheme, _, place = address.partition("://")
    if scheme != "tcp":
        return scheme == "ipc"
    try:
        return ip_address(place.rpartition(":")[0].strip("[]")).is_loopback
    except ValueError:  # *, or an interface's name
        return False


def open_router(context: zmq.Context, settings: Settings) -> zmq.Socket:
    socket = _open(context, zmq.ROUTER, settings)
    socket.setsockopt(zmq.ROUTER_MANDATORY, 1)  # or a full or vanished peer loses events silently
    socket.setsockopt(zmq.MAXMSGSIZE, _CUT_OFF_BYTES)
    socket.setsockopt(zmq.RCVHWM, _UNREAD_REQUESTS)
    return socket


def open_feed(context: zmq.Context, settings: Settings) -> zmq.Socket:
    socket = _open(context, zmq.XPUB, settings)
    socket.setsockopt(zmq.XPUB_MANUAL, 1)
    socket.setsockopt(zmq.MAXMSGSIZE, _MAX_SUBSCRIPTION_BYTES)
    return socket


def bind(socket: zmq.Socket, address: str) -> str:
    """Gives the address as bound, with any port that was left to the system filled in."""
    address = address.replace("tcp://localhost:", "tcp://127.0.0.1:")  # bind resolves no names
    if socket.getsockopt(zmq.MECHANISM) != zmq.CURVE and not is_local(address):
        raise AccentorError(
            "bad_option",
            f"{address} is not a loopback address such as tcp://127.0.0.1:5570; "
            "any other needs --key and --client-keys (see `accentor keygen`)",
        )
    path = Path(address.removeprefix("ipc://"))
    if address.startswith("ipc://") and os.path.lexists(path) and not path.is_socket():
        # libzmq would delete it.
        raise AccentorError("bad_option", f"cannot bind {address}: a file of that name exists")
    socket.setsockopt(zmq.IPV6, "[" in address)
    try:
        socket.bind(address)
    except zmq.ZMQError as error:
        cause = zmq.strerror(error.errno or 0)
        raise AccentorError("bad_option", f"cannot bind {address}: {cause}") from error
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def _open(context: zmq.Context, kind: int, settings: Settings) -> zmq.Socket:
    socket = context.socket(kind)
    socket.setsockopt(zmq.SNDHWM, settings.unread_events)
    socket.setsockopt(zmq.LINGER, _LINGER_MS)
    socket.setsockopt(zmq.BACKLOG, 1024)  # a school connects on the bell
    # Not ZMTP heartbeats: libzmq 4.3 can abort when one falls due on a full queue.
    socket.setsockopt(zmq.TCP_KEEPALIVE, 1)
    socket.setsockopt(zmq.TCP_KEEPALIVE_IDLE, 60)
    return socket
