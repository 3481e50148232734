"""With no keys: tells the messages of the user who runs the engine from those of other users.

libzmq names a message's connection by its file descriptor, which another may have taken by the time
that it is read. So each handshake waits here for a numbered ticket, which its messages then carry.
"""

import math
from collections.abc import Callable

import zmq

from accentor.server.sockets import waiting

_ZAP = "inproc://zeromq.zap.01"  # RFC 27: libzmq asks whoever is bound here


class Usher:
    def __init__(self, context: zmq.Context) -> None:
        self.socket = context.socket(zmq.REP)
        """Call `admit` when this can be read."""
        self.socket.bind(_ZAP)
        self._next_ticket = 0
        self._owners_from: dict[int, float] = {}
        """By descriptor: the ticket since which none but the owner has held it."""

    def guard(self, socket: zmq.Socket) -> None:
        socket.setsockopt(zmq.ZAP_DOMAIN, b"accentor")

    def admit(self, catch_up: Callable[[], None]) -> None:
        """`catch_up` has `note` told of every connection so far."""
        for version, request, *_ in waiting(self.socket):
            catch_up()
            self.socket.send_multipart(
                [version, request, b"200", b"", b"%d" % self._next_ticket, b""]
            )
            self._next_ticket += 1

    def note(self, descriptor: int, is_owners: bool) -> None:
        since = min(self._owners_from.get(descriptor, math.inf), self._next_ticket)
        self._owners_from[descriptor] = since if is_owners else math.inf

    def is_owners(self, frame: zmq.Frame, descriptor: int) -> bool:
        return int(frame.get("User-Id")) >= self._owners_from[descriptor]

    def close(self) -> None:
        self.socket.close(0)
