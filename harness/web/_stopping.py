"""Ending a wait or a stream when its client goes or the server stops."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

from starlette.requests import Request

_POLL = 0.2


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
        await asyncio.shield(watching)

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
