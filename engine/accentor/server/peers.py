"""Who is at the other end of each of a socket's connections, and how much they have sent."""

import fcntl
import socket
import struct
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import zmq
from zmq.utils.monitor import recv_monitor_message

from accentor.server.keys import Gate
from accentor.server.owner import is_owner
from accentor.server.usher import Usher

INSIDE_ADDRESS = "inproc://engine"

_EVENTS = zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED
_BYTES_RECEIVED = struct.Struct("=128xQ")  # of Linux's `tcp_info`


@dataclass(slots=True)
class _Connection:
    finished_message: bool = False
    """Since the last audit."""
    read_before: int = 0
    """Bytes, as of an audit that followed a whole message."""
    over_limit: bool = False


class Peers:
    """Make it before the socket is bound. libzmq names a connection by its file descriptor."""

    def __init__(self, watched: zmq.Socket, gate: Gate | Usher) -> None:
        self._socket, self._gate = watched, gate
        gate.guard(watched)
        address = f"inproc://peers-{id(self)}"
        watched.monitor(address, _EVENTS)
        self.monitor = watched.context.socket(zmq.PAIR)
        """Call `catch_up` when this can be read."""
        self.monitor.set_hwm(0)  # a full one would stop libzmq's only I/O thread
        self.monitor.connect(address)
        self._connections: dict[int, _Connection] = {}

    def __len__(self) -> int:
        return len(self._connections)

    def messages(self) -> Iterator[list[zmq.Frame]]:
        """Those that have arrived."""
        with suppress(zmq.Again):
            while frames := self._socket.recv_multipart(zmq.DONTWAIT, copy=False):
                if connection := self._connections.get(descriptor_of(frames[-1])):
                    connection.finished_message = True
                yield frames

    def client_of(self, frame: zmq.Frame, routing_id: bytes = b"") -> str | None:
        """Its key's name. With no keys: empty for the engine's owner, and None for another user."""
        if (descriptor := descriptor_of(frame)) < 0:
            mark, name = routing_id[:1], routing_id[1:].rpartition(b"/")[0]
            return name.decode() if mark == b"+" else None
        if isinstance(self._gate, Gate):
            return self._gate.client_of(frame)
        return "" if self._gate.is_owners(frame, descriptor) else None

    def catch_up(self) -> None:
        while self.monitor.getsockopt(zmq.EVENTS) & zmq.POLLIN:  # type: ignore[operator]
            news = recv_monitor_message(self.monitor)
            descriptor = int(news["value"])
            if news["event"] == zmq.EVENT_DISCONNECTED:
                self._connections.pop(descriptor, None)
                continue
            self._connections[descriptor] = _Connection()
            if isinstance(self._gate, Usher):
                self._gate.note(descriptor, _is_owners(descriptor))

    def cut_off_endless(self, limit: int) -> int:
        """Hang up on those that have sent `limit` bytes and not ended a message; say how many.

        libzmq limits a frame, but holds any number of them until the last one comes. It takes
        two calls, with `messages` read in between, since whole ones may only be queued.
        """
        self.catch_up()
        cut = 0
        for descriptor, connection in self._connections.items():
            read = _bytes_read(descriptor)
            if connection.finished_message:
                connection.read_before = read
            was_over, connection.over_limit = (
                connection.over_limit,
                read - connection.read_before > limit,
            )
            connection.finished_message = False
            if was_over and connection.over_limit:
                connection.read_before = read
                hang_up(descriptor)
                cut += 1
        return cut

    def close(self) -> None:
        self._socket.disable_monitor()
        self.monitor.close(0)


def inside_id(client: str | None, unique: str) -> bytes:
    """A routing id that names a client. It is believed only from within this process."""
    return (f"-/{unique}" if client is None else f"+{client}/{unique}").encode()


def descriptor_of(frame: zmq.Frame) -> int:
    """-1 for a message from this process."""
    try:
        return int(frame.get(zmq.SRCFD))
    except zmq.ZMQError:
        return -1


def hang_up(descriptor: int) -> None:
    with suppress(OSError), _borrowed(descriptor) as connection:
        connection.shutdown(socket.SHUT_RDWR)


def _is_owners(descriptor: int) -> bool:
    with suppress(OSError), _borrowed(descriptor) as connection:
        return is_owner(connection)
    return False


def _bytes_read(descriptor: int) -> int:
    """By libzmq; 0 where the system does not count them."""
    if sys.platform == "linux":
        with suppress(OSError), _borrowed(descriptor) as connection:
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
            (unread,) = struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))
            return _BYTES_RECEIVED.unpack(info)[0] - unread
    return 0


@contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    connection = socket.socket(fileno=descriptor)
    try:
        yield connection
    finally:
        connection.detach()
