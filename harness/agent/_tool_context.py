"""`ToolContext`: what a running tool can see and do."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

from perdure import Context, Runtime, Tx
from perdure.agent._capping import CappedText, Keep
from perdure.agent._media import Media

_STORED_IN_FULL = 128 * 1024  # characters
_EXCERPT = 4 * 1024
_EXCERPTS_PER_DOUBLING = 16
_FIRST_INTERVAL = 0.25


class ToolContext(Context):
    """The context of the task that makes one call of a tool."""

    def __init__(self, rt: Runtime[Any, Any], output: "ToolOutput", call_id: str) -> None:
        super().__init__(rt)
        self.call_id = call_id  # the model's id for this call
        self.media: list[Media] = []  # that the call's result will carry
        self._rt = rt
        self._output = output

    @asynccontextmanager
    async def commit(self) -> AsyncIterator[Tx]:
        """A block whose writes are stored as one unit when it exits."""
        async with self._rt.commit() as tx:
            yield cast(Tx, _WritesOnly(tx))

    def output(self, text: str, *, channel: str | None = None, as_owner: bool = False) -> None:
        """Report progress, from any thread. Past 128 KiB, only excerpts of it are stored."""
        if isinstance(text, str) and channel is None and not as_owner:
            self._output.write(text)
        else:
            super().output(text, channel=channel, as_owner=as_owner)

    def captured(self) -> str:
        """All that the tool has passed to `output`, capped as the model would be sent it."""
        return self._output.text()


class ToolOutput:
    """What one call of a tool has written: capped for the model, and stored for watchers.

    It stores the first of the output in full, and then the newest of it, ever less often. So what
    is stored grows with the logarithm of the time taken, however much is written.
    """

    def __init__(self, store: Callable[[str], None], keep: Keep) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._captured = CappedText(keep)
        self._loop = asyncio.get_running_loop()
        self._room = _STORED_IN_FULL
        self._newest = ""
        self._unstored = 0
        self._excerpts = 0

    def write(self, text: str) -> None:
        with self._lock:
            self._captured.write(text)
            start = text[: self._room]
            if start:
                self._room -= len(start)
                self._store(start)
            if excess := len(text) - len(start):
                if not self._unstored:
                    wait = _FIRST_INTERVAL * 2 ** (self._excerpts // _EXCERPTS_PER_DOUBLING)
                    self._loop.call_soon_threadsafe(self._loop.call_later, wait, self.flush)
                self._unstored += excess
                self._newest = (self._newest + text[-min(excess, _EXCERPT) :])[-_EXCERPT:]

    def text(self) -> str:
        with self._lock:
            return self._captured.text()

    def followed_by(self, ending: str) -> str:
        with self._lock:
            return self._captured.followed_by(ending)

    def flush(self) -> None:
        with self._lock:
            if not self._unstored:
                return
            skipped = self._unstored - len(self._newest)
            gap = f"\n[{skipped:,} characters of output were not stored.]\n" if skipped else ""
            self._store(gap + self._newest)
            self._newest, self._unstored = "", 0
            self._excerpts += 1


class _WritesOnly:
    """A task's commit, less the calls that decide what becomes of the task."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx

    def __getattr__(self, name: str) -> Any:
        if not hasattr(Tx, name):
            raise AttributeError(
                f"A tool's commit is a Tx, which has no `{name}`. To end the call, return or raise."
            )
        return getattr(self._tx, name)
