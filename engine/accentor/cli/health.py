"""`accentor health`."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Exit, Option

from accentor_protos.wire import DEFAULT_ADDRESS


def health(
    connect: Annotated[str, Option(metavar="ADDR", help="The engine.")] = DEFAULT_ADDRESS,
    key: Annotated[Path | None, Option(help="This client's .key_secret file.")] = None,
    engine_key: Annotated[Path | None, Option(help="The engine's .key file.")] = None,
    timeout: Annotated[float, Option(min=0, help="Seconds to wait for an answer.")] = 5,
) -> None:
    """Print an engine's state as JSON. Exits with 0 only if it is ready."""
    from accentor_clients import Client

    with Client(connect, key=key, engine_key=engine_key, timeout=timeout) as client:
        info = client.info()
    print(msgspec.json.encode(info).decode())
    if info.status != "ready":
        raise Exit(1)
