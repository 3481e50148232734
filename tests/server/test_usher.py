"""Whose a message is, when its connection has gone and another has the descriptor."""

from contextlib import closing

import pytest
import zmq

from accentor.server import peers as peers_module
from accentor.server.peers import Peers, descriptor_of
from accentor.server.usher import Usher
from tests.server.harness import until


@pytest.mark.parametrize("owners", [(False, True), (True, True), (True, False), (False, False)])
def test_each_message_is_read_after_both_have_connected(monkeypatch, tmp_path, owners):
    address = f"ipc://{tmp_path}/socket"
    with (
        zmq.Context() as context,
        closing(Usher(context)) as usher,
        context.socket(zmq.ROUTER) as router,
        closing(Peers(router, usher)) as peers,
    ):

        def attend():
            peers.catch_up()
            usher.admit(peers.catch_up)
            return len(peers)

        router.bind(address)
        for is_owner in owners:
            monkeypatch.setattr(peers_module, "is_owner", lambda _, answer=is_owner: answer)
            with context.socket(zmq.DEALER) as client:
                shaken = client.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED)
                client.connect(address)
                client.send(b"%d" % is_owner)
                until(lambda shaken=shaken: attend() and shaken.poll(10))
                client.disable_monitor()
                shaken.close()
            until(lambda: not attend())
        frames = []
        until(lambda: frames.extend(frame for _, frame in peers.messages()) or len(frames) == 2)

        assert descriptor_of(frames[0]) == descriptor_of(frames[1])
        admitted = sorted(each.bytes for each in frames if peers.client_of(each) == "")
        # What an owner left unread is forfeit once a stranger has the descriptor.
        assert admitted == [b"1"] * (sum(owners) if owners[1] else 0)
