"""Keeping a toolset open for as long as a worker needs it, and opening it again when it drops."""

import asyncio
import contextvars
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic_ai.toolsets import AbstractToolset

_SECONDS_TO_CLOSE = 5


class Connection:
    """An asyncio task of its own holds it, since a toolset must be left where it was entered."""

    def __init__(self, toolset: AbstractToolset[Any]) -> None:
        self.calls = 0  # that are under way
        self.users = 0
        self._toolset = toolset
        self._holding: tuple[asyncio.Task[None], asyncio.Future[Exception | None]] | None = None
        server: Any = toolset
        if hasattr(server, "cache_tools"):
            # An MCP server is asked each time, which shows both a change and a dead connection.
            server.cache_tools = False
            if hasattr(server.client.transport, "keep_alive"):
                server.client.transport.keep_alive = False  # or its process outlasts the worker

    async def open(self) -> None:
        if self._holding is None or self._holding[0].done():
            opened: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
            # It is no part of the task that happens to need it first.
            holder = asyncio.create_task(self._hold(opened), context=contextvars.Context())
            self._holding = holder, opened
        if error := await asyncio.shield(self._holding[1]):
            raise error

    async def _hold(self, opened: asyncio.Future[Exception | None]) -> None:
        failure: Exception = ConnectionError("It was closed while it was being opened.")
        try:
            async with self._toolset:
                opened.set_result(None)
                await asyncio.Event().wait()
        except Exception as error:
            failure = error
        finally:
            if not opened.done():
                opened.set_result(failure)

    async def close(self) -> None:
        if self._holding is not None:
            holder, _ = self._holding
            if not holder.cancelling():
                holder.cancel()
            await asyncio.wait([holder], timeout=_SECONDS_TO_CLOSE)
            if self._holding is not None and self._holding[0] is holder:
                self._holding = None


# By the toolset's identity. Agents share one, or each would hold the other's dead session open.
_connections: dict[int, Connection] = {}


@asynccontextmanager
async def connection_to(toolset: AbstractToolset[Any]) -> AsyncIterator[Connection]:
    """It opens at its first use, so that a server which is down delays no worker's start."""
    connection = _connections.setdefault(id(toolset), Connection(toolset))
    connection.users += 1
    try:
        yield connection
    finally:
        connection.users -= 1
        if not connection.users:
            del _connections[id(toolset)]
            await connection.close()


def connections_of(toolset: AbstractToolset[Any]) -> list[Connection]:
    return [_connections[id(leaf)] for leaf in leaves_of(toolset)]


def leaves_of(toolset: AbstractToolset[Any]) -> list[AbstractToolset[Any]]:
    leaves: list[AbstractToolset[Any]] = []
    toolset.apply(leaves.append)
    return leaves
