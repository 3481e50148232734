"""Ways to reach an engine."""

from accentor_clients.async_client import AsyncClient, AsyncStream
from accentor_clients.client import Client, RemoteStream

__all__ = ["AsyncClient", "AsyncStream", "Client", "RemoteStream"]
