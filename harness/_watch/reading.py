"""Reads that hosts and tasks share. They differ only in whether they sit out an outage."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any, Protocol, TypeVar

from perdure._watch.lookout import Lookout
from perdure.docs_store import entries, reading
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, Revision
from perdure.docs_store.entries import END, Entry
from perdure.docs_store.events import Event, key_for_news, position_after, read_events
from perdure.storage.errors import NotFound
from perdure.storage.ids import is_derived
from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings
from perdure.storage.shielding import shield

T = TypeVar("T")

# Pages start small, for the reader who wants only the newest few.
_FIRST_PAGE, _LARGEST_PAGE = 8, 1024
_PATIENCE = (0.02, 0.04, 0.08, 0.16, 0.32, 0.64)  # seconds


class Reader(Protocol):
    """Runs a read. A client's reports an outage, and a task's waits until it is over."""

    def __call__(self, function: Callable[[Sql], T], /) -> Awaitable[T]: ...


async def document_history(
    read: Reader,
    doc: Doc[Any] | str,
    key: str | None,
    of: str | None,
    home: Home,
    settings: Settings,
) -> AsyncIterator[Revision[Any]]:
    history = await read(lambda sql: reading.HistoryReader(sql, doc, key, of, home))
    while rows := await read(history.next_page):
        for row in rows:
            yield history.replay(row, settings)


async def transcript(
    read: Reader,
    conversation_id: str,
    after: str | None,
    newest_first: bool,
    pin: Callable[[int], Awaitable[int]] | None = None,
) -> AsyncIterator[Entry]:
    """Yield a conversation's entries, from the one that follows `after` in the order read.

    `pin` gets the conversation's last position, and gives the last one to read.
    """

    def bounds(sql: Sql) -> tuple[ConversationRow, int, int]:
        conversation = sql.require(ConversationRow, conversation_id)
        if after is None:
            return conversation, 0, END
        seq = entries.locate_entry(sql, conversation, after).seq
        return (conversation, 0, seq - 1) if newest_first else (conversation, seq + 1, END)

    conversation, first, last = await read(bounds)
    if pin is not None:
        last = min(last, await pin(conversation.last_seq))
    segments, size = entries.segments(conversation), _FIRST_PAGE
    for segment in reversed(segments) if newest_first else segments:
        while first <= min(last, segment.seq):
            rows = await read(
                partial(
                    entries.read_page,
                    conversation_id=segment.conversation_id,
                    first=first,
                    last=min(last, segment.seq),
                    size=size,
                    newest_first=newest_first,
                )
            )
            for row in rows:
                yield entries.to_entry(row)
            if len(rows) < size:
                break
            first, last = (first, rows[-1][-1] - 1) if newest_first else (rows[-1][-1] + 1, last)
            size = min(4 * size, _LARGEST_PAGE)


class _Watcher:
    """Iterates over events. It is no generator, which a timeout around `anext` would finish."""

    def __init__(self, store: Lookout, id: str, position: int) -> None:
        self._store, self._id, self._position = store, id, position
        self._unseen: deque[Event] = deque()
        self._caught_up = False

    def __aiter__(self) -> "_Watcher":
        return self

    async def __anext__(self) -> Event:
        while not self._unseen:
            if self._caught_up:
                await self._store.news.watch(key_for_news(self._id, self._position))
            events, self._position, self._caught_up = await self._store.database.patiently(
                self._next_page
            )
            self._unseen.extend(events)
        return deepcopy(self._unseen.popleft())  # other watchers may have the same

    def _next_page(self) -> Awaitable[tuple[list[Event], int, bool]]:
        """Watchers that are at the same position share one read."""
        database, reads = self._store.database, self._store.event_reads
        if (key := (self._id, self._position)) not in reads:
            page = partial(read_events, id=self._id, after=self._position)
            reads[key] = database.spawn(database.read(page))
            reads[key].add_done_callback(lambda _: reads.pop(key))
        return shield(reads[key])


async def open_watcher(store: Lookout, id: str, after: str | None) -> AsyncIterator[Event]:
    """Start following a conversation. Each watcher reads at its own pace, and holds up no other."""
    start = await store.database.read(
        lambda sql: position_after(sql, sql.require(ConversationRow, id), after)
    )
    return _Watcher(store, id, start)


@asynccontextmanager
async def watch(store: Lookout, id: str, after: str | None) -> AsyncIterator[AsyncIterator[Event]]:
    yield await open_watcher(store, id, after)


async def once_stored(task_id: str, act: Callable[[], Awaitable[T]]) -> T:
    """Act on a task. A call may have handed out its id a moment before it has a row."""
    for pause in _PATIENCE if is_derived(task_id) else ():
        with suppress(NotFound):
            return await act()
        await asyncio.sleep(pause)
    return await act()
