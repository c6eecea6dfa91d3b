"""Serving the app with uvicorn, and ending a wait when its client goes or the server stops."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from attrs import frozen
from fastapi import FastAPI
from starlette.requests import Request

from perdure.storage.errors import DefinitionError
from perdure.storage.shielding import shield

_GRACE = 5  # seconds for requests that are under way

_POLL = 0.2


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


class Stopping:
    """Whether the server has been told to stop.

    ASGI has no word of that until every response has ended, so uvicorn's own flag is read. A host's
    uvicorn is found through the signal handler that it has installed.
    """

    def __init__(self) -> None:
        self.server: object = None
        self._watching: asyncio.Task[None] | None = None

    async def wait(self) -> None:
        watching = self._watching
        if not watching or watching.done() or watching.get_loop() is not asyncio.get_running_loop():
            self._watching = watching = asyncio.create_task(self._watch())
        await shield(watching)

    async def _watch(self) -> None:
        server = self.server or getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
        while not getattr(server, "should_exit", False):
            await asyncio.sleep(_POLL)


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def while_wanted(request: Request, work: Coroutine[Any, Any, object]) -> None:
    """Run `work` until it ends, the client goes or the server stops."""
    stopping: Stopping = request.app.state.stopping
    rivals = [asyncio.create_task(c) for c in (work, _disconnection(request), stopping.wait())]
    try:
        done, _ = await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for rival in rivals:
            rival.cancel()
        await asyncio.gather(*rivals, return_exceptions=True)
    for rival in done:
        rival.result()
