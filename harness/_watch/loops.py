"""The long-lived loops of one harness, in one task group: if one dies, the harness fails."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from anyio.abc import TaskGroup

from perdure.storage.errors import PerdureError
from perdure.storage.log import log
from perdure.storage.shielding import shield


class Loops:
    """Starts loops, and tells `on_failure` when one raises or is cancelled from outside."""

    def __init__(self) -> None:
        self.failure: PerdureError | None = None
        self.on_failure: list[Callable[[PerdureError], None]] = []
        self.closing = False  # from then on, no error is a failure

    async def open(self) -> None:
        # The group has an asyncio task of its own, since a host may close its harness in another
        # task than the one that opened it.
        ready: asyncio.Future[TaskGroup] = asyncio.get_running_loop().create_future()

        async def hold_group() -> None:
            async with anyio.create_task_group() as group:
                ready.set_result(group)
                await self._supervise("supervisor", anyio.sleep_forever)

        self._holder = asyncio.create_task(
            hold_group(), name="perdure supervisor", context=contextvars.Context()
        )
        self._group = await shield(ready)

    @property
    def cancelled(self) -> bool:
        """Whether the group is going down, as when a host cancels every asyncio task."""
        return self._holder.cancelling() > 0

    def start(self, name: str, loop: Callable[[], Awaitable[object]]) -> None:
        if self.failure is None and not self.closing:
            # An empty context, so that a loop keeps nothing of the caller that first needed it.
            contextvars.Context().run(
                lambda: self._group.start_soon(self._supervise, name, loop, name=f"perdure {name}")
            )

    async def _supervise(self, name: str, loop: Callable[[], Awaitable[object]]) -> None:
        try:
            await loop()
        except asyncio.CancelledError as error:
            self.fail(name, error)
            raise
        except Exception as error:
            self.fail(name, error)

    def check(self, name: str, part: asyncio.Future[Any]) -> None:
        """Fail if a short-lived helper of a loop has ended in an error."""
        if not part.cancelled() and (error := part.exception()) is not None:
            self.fail(name, error)

    def fail(self, name: str, error: BaseException) -> None:
        if self.failure is not None or self.closing:
            return
        log.error("a part of the harness has died", part=name, error_type=type(error).__name__)
        self.failure = PerdureError(
            f"The harness's {name} died of {type(error).__name__}, so it has stopped, and other"
            " workers take over its tasks. Fix the cause shown above, and start the process again."
        )
        self.failure.__cause__ = error
        for tell in self.on_failure:
            tell(self.failure)
        self._group.cancel_scope.cancel()

    async def close(self) -> None:
        self.closing = True
        self._group.cancel_scope.cancel()
        await asyncio.wait([self._holder])
