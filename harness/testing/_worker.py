"""A worker in the test's own process, which can be crashed or stopped at a commit and replaced."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from perdure._client.harness import Harness, Parts
from perdure._commit.store import Store
from perdure._runtime.middleware import Middleware, check_middleware
from perdure._runtime.schedules import Listed, check_listed
from perdure._worker.worker import Worker
from perdure.storage.internals import internals
from perdure.storage.settings import Settings
from perdure.tasks.queue.starting import Claim
from perdure.tasks.rules.work import TaskWork

When: TypeAlias = Literal["before", "after"]
Mishap: TypeAlias = Literal["crash", "deploy"]
# Hears of each commit of tasks, and says what is to befall the worker there, if anything.
Tripwire: TypeAlias = Callable[[When, TaskWork], Mishap | None]


@frozen
class Host:
    """What a test gives its worker."""

    tasks: list[Listed] = field(converter=check_listed)
    deps: object
    middleware: tuple[Middleware, ...] = field(converter=check_middleware)

    def open(
        self, kind: type[Harness], url: str, settings: Settings
    ) -> AbstractAsyncContextManager[Harness]:
        return kind.open(
            url, tasks=self.tasks, settings=settings, deps=self.deps, middleware=self.middleware
        )


class _Crashed(Exception):
    """What a worker that is supposed to be dead gets for trying to commit."""


class _MortalStore(Store):
    tripwire: Tripwire | None = None
    on_mishap: Callable[[Mishap], None]
    dead = False

    def _pass(self, when: When, work: TaskWork) -> None:
        if self.tripwire is not None and (mishap := self.tripwire(when, work)):
            if mishap == "crash":
                self.dead = self.loops.closing = True  # the errors of a crashed worker are expected
            self.on_mishap(mishap)

    def conclude(self, work: TaskWork, claims: list[Claim] | None) -> None:
        self._pass("before", work)
        if self.dead:
            raise _Crashed
        super().conclude(work, claims)

    def stored(self, work: TaskWork, claims: list[Claim]) -> None:
        self._pass("after", work)
        super().stored(work, claims)


class _MortalHarness(Harness):
    _store_class = _MortalStore


def worker_of(parts: Parts) -> Worker:
    assert parts.worker is not None
    return parts.worker


class Supervisor:
    """Keeps one worker running, until `stop`."""

    def __init__(self, url: str, host: Host, settings: Settings, tripwire: Tripwire | None) -> None:
        self._opening = partial(host.open, _MortalHarness, url, settings)
        self._tripwire = tripwire
        self._leave = asyncio.Event()
        self._stopping = False
        self._ready: asyncio.Future[Parts] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._supervise())

    async def current(self) -> Parts:
        either: list[asyncio.Future[Any]] = [self._ready, self._task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._task.done():
            self._task.result()
        return await self._ready

    async def _supervise(self) -> None:
        while not self._stopping:
            self._leave.clear()
            async with self._opening() as harness:
                self._arm(internals(harness))
                await harness.resume()
                if not self._leave.is_set():
                    self._ready.set_result(internals(harness))
                await self._leave.wait()

    def _arm(self, parts: Parts) -> None:
        def replace(mishap: Mishap) -> None:
            if self._ready.done():
                self._ready = asyncio.get_running_loop().create_future()
            self._leave.set()
            worker_of(parts).dispatcher.stopping = True
            if mishap == "crash":
                worker_of(parts).fall_silent()

        assert isinstance(parts.store, _MortalStore)
        parts.store.tripwire, parts.store.on_mishap = self._tripwire, replace

    async def stop(self) -> None:
        self._stopping = True
        self._leave.set()
        await self._task
