import asyncio
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from accentor_clients import AsyncClient, Client
from accentor_protos.errors import AccentorError
from tests.server.harness import PATIENCE, ROOT, anonymous, toy_process, until
from tests.server.toy_engine import expected, sound

HAPROXY = shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")
pytestmark = pytest.mark.skipif(not HAPROXY, reason="HAProxy is not installed")


def open_streams(address):
    with Client(address, timeout=PATIENCE) as client, suppress(AccentorError):
        return client.info().streams


@pytest.fixture
def cluster(tmp_path):
    """The shipped configuration with other ports, in front of two engines."""
    with ExitStack() as stack:
        engines = [stack.enter_context(toy_process(metrics="0")) for _ in range(2)]
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = (ROOT / "deploy" / "haproxy.cfg").read_text()
        changes = {"bind 127.0.0.1:5570": f"bind fd@{listener.fileno()}", "20000": "200"}
        for number, engine in enumerate(engines, 1):
            port, http = (engine.ready[name].split(":")[-1] for name in ("bind", "metrics"))
            changes[f":557{number} port 957{number}"] = f":{port} port {http}"
        for old, new in changes.items():
            assert old in config
            config = config.replace(old, new)
        (tmp_path / "haproxy.cfg").write_text(config)
        command = [HAPROXY, "-db", "-f", tmp_path / "haproxy.cfg"]
        proxy = stack.enter_context(subprocess.Popen(command, pass_fds=[listener.fileno()]))
        stack.callback(proxy.kill)
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        until(lambda: open_streams(address) == 0)
        yield address, engines


def test_killing_one_of_two_engines_costs_no_event_and_repeats_none(cluster):
    address, engines = cluster
    recordings = [sound(10, seed) for seed in range(12)]

    async def main():
        async with AsyncClient(address, timeout=PATIENCE, retry_for=PATIENCE) as client:
            streams = [await client.stream("hello") for _ in recordings]
            loads = [open_streams(engine.ready["bind"]) for engine in engines]
            heard = []
            for stream, samples in zip(streams, recordings, strict=True):
                await stream.feed(np.split(samples, 2)[0])
                heard.append([await anext(stream) for _ in range(4)])
            engines[0].kill()
            for stream, samples, events in zip(streams, recordings, heard, strict=True):
                await stream.feed(np.split(samples, 2)[1])
                stream.finish()
                events += [event async for event in stream]
                assert anonymous(events[1:]) == anonymous(expected("hello", samples))
            assert min(loads) > 0
            assert sum(stream.replays > 0 for stream in streams) == loads[0]

    asyncio.run(main())
