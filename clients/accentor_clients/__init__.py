"""Ways to reach an engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from accentor_clients.async_client import AsyncClient, AsyncStream
    from accentor_clients.client import Client, RemoteStream

__all__ = ["AsyncClient", "AsyncStream", "Client", "RemoteStream"]


def __getattr__(name: str) -> Any:
    # On demand, so that `accentor score` prints its table without asyncio and ZeroMQ.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "async_client" if name.startswith("Async") else "client"
    return getattr(import_module(f"{__name__}.{module}"), name)
