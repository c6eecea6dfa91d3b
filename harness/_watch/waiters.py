"""Waiting for something in the store. All waiters of one kind share each query."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Generic, TypeVar

from perdure._watch.hints import EVERYTHING, Hints
from perdure.storage.errors import CommitConflict, PerdureError, Unavailable
from perdure.storage.ids import not_found
from perdure.storage.postgres.pool import RETRY_PAUSE
from perdure.storage.postgres.translating import harness_closed
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import hint_for

T = TypeVar("T")

_IDS_PER_QUERY = 2000
_A_DAY = 86_400


def _id_in(key: str) -> str:
    """The key of a watcher has its position before its conversation's id, and a mark after."""
    return key.rpartition(" ")[2].rstrip("+")


class Alarm:
    """Lets a loop sleep until it is rung or a time has come."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def sleep_until(self, when: float) -> None:
        loop = asyncio.get_running_loop()
        timer = loop.call_at(min(when, loop.time() + _A_DAY), self.ring)
        try:
            await self._rung.wait()
        finally:
            timer.cancel()
            self._rung.clear()


class Awaited(Generic[T]):
    """Everybody who waits for one kind of thing, and the loop that polls for them.

    `look` gives, for each id that exists, what its waiters get, or None if they must wait on.
    """

    def __init__(
        self,
        hints: Hints,
        noun: str,
        name: str,
        look: Callable[[Sql, list[str]], Mapping[str, T | None]],
    ) -> None:
        self._database = hints.database
        self._hints = hints
        self._noun, self._name = noun, name
        self._look = look
        self._waiters: dict[str, dict[asyncio.Future[T], bool]] = {}
        self._ids_by_hint: dict[str, set[str]] = {}
        self._due: set[str] = set()
        self._alarm = Alarm()
        self._polling = self._closed = False
        self._page = _IDS_PER_QUERY  # less after a failure, since the values may be large
        hints.subscribe(self._hear)

    def watch(self, id: str, *, expected: bool = False) -> asyncio.Future[T]:
        """A future for an id's value. `expected`: this process is about to store that id."""
        self._database.check_loop()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.give_to(future, id, expected=expected)
        return future

    def give_to(self, future: asyncio.Future[T], id: str, *, expected: bool) -> None:
        """`watch`, for a future that the caller has already."""
        if self._closed:
            future.set_exception(self._database.failure or harness_closed())
            return
        if not self._polling:
            self._polling = True
            self._hints.loops.start(f"poller of {self._name}", self._poll)
            self._hints.listen()
        future.add_done_callback(partial(self._unwatch, id))
        self._waiters.setdefault(id, {})[future] = expected
        self._ids_by_hint.setdefault(hint_for(id), set()).add(id)
        if not expected:
            self._due.add(id)
            self._alarm.ring()

    def _unwatch(self, id: str, future: asyncio.Future[T]) -> None:
        waiters = self._waiters.get(id)
        if waiters is not None:
            waiters.pop(future, None)
            if not waiters:
                self._take(id)

    async def peek(self, id: str) -> T | None:
        return (await self._database.read(lambda sql: self._look(sql, [id]))).get(id)

    async def look_now(self) -> None:
        if self._waiters:
            await self._check(list(self._waiters))

    def is_awaited(self, id: str) -> bool:
        return id in self._waiters

    def resolve(self, id: str, value: T) -> None:
        for future in self._take(id):
            future.set_result(value)

    def _fail(self, id: str, error: Exception) -> None:
        for future in self._take(id):
            future.set_exception(error)

    def _take(self, id: str) -> list[asyncio.Future[T]]:
        self._due.discard(id)
        ids = self._ids_by_hint.get(hint_for(id), set())
        ids.discard(id)
        if not ids:
            self._ids_by_hint.pop(hint_for(id), None)
        return [future for future in self._waiters.pop(id, ()) if not future.done()]

    def _hear(self, hints: Collection[str], local: bool) -> None:
        if not self._waiters:
            return
        if EVERYTHING in hints:
            self._due.update(self._waiters)
        for hint in hints:
            self._due.update(self._ids_by_hint.get(hint, ()))
        if self._due:
            self._alarm.ring()

    async def _poll(self) -> None:
        clock, interval = asyncio.get_running_loop().time, self._database.settings.poll
        poll_at = clock() + interval
        unpolled: list[str] = []
        while True:
            if clock() >= poll_at:
                poll_at = clock() + interval
                # A huge fan-out is polled a part at a time, unless polling is all there is.
                unpolled = unpolled or list(self._waiters)
                count = len(unpolled) if self._database.settings.pooler else _IDS_PER_QUERY
                self._due.update(id for id in unpolled[-count:] if id in self._waiters)
                del unpolled[-count:]
            if self._due:
                await self._check([self._due.pop() for _ in range(min(len(self._due), self._page))])
            else:
                await self._alarm.sleep_until(poll_at)

    async def _check(self, ids: list[str]) -> None:
        try:
            found = await self._database.read(lambda sql: self._look(sql, ids))
        except (Unavailable, CommitConflict):
            self._page = max(1, len(ids) // 4)
            await asyncio.sleep(RETRY_PAUSE)
            self._due.update(id for id in ids if id in self._waiters)
            return
        except PerdureError as error:
            for id in ids:
                self._fail(id, error)
            return
        self._page = min(4 * self._page, _IDS_PER_QUERY)
        for id in ids:
            if id not in found:
                for future, expected in list(self._waiters.get(id, {}).items()):
                    if not expected and not future.done():
                        future.set_exception(not_found(self._noun, _id_in(id)))
            elif (value := found[id]) is not None:
                self.resolve(id, value)

    def close(self, failure: PerdureError | None) -> None:
        self._closed = True
        for id in list(self._waiters):
            closed = Unavailable(f"The harness closed while waiting for {self._noun} {_id_in(id)}.")
            self._fail(id, failure or closed)
