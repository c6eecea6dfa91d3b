"""Serving the app with uvicorn."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from attrs import frozen
from fastapi import FastAPI

from perdure.storage.errors import DefinitionError

_GRACE = 5  # seconds for requests that are under way


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's. uvicorn would raise them again before the harness closes."""
        yield


@frozen
class Address:
    host: str
    port: int

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        raise DefinitionError(
            f"Cannot listen on {host} port {port}: {error}. Give another --host or --port."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(app: FastAPI, host: str, port: int) -> AsyncIterator[Address]:
    """Serve what `create_app` made until the block is left. Port 0 takes any free one."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE,
    )
    app.state.stopping.server = server = _Server(config)
    with _listen(host, port) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield Address(*listener.getsockname()[:2])
        finally:
            server.should_exit = True
            await running
