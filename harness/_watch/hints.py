"""Wake-ups between processes. A hint only says to look now: polling is the guarantee."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import psycopg

from perdure._watch.loops import Loops
from perdure.storage.errors import PerdureError
from perdure.storage.postgres.pool import RETRY_PAUSE, Database
from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.postgres.translating import our_errors
from perdure.storage.postgres.watchdog import line_of
from perdure.storage.postgres.wire import hear_notices
from perdure.storage.shielding import shield

T = TypeVar("T")

EVERYTHING = "*"
_PING_EVERY = 3
_MOST_HINTS = 800  # of 8 characters each; a NOTIFY payload is under 8,000 bytes


class Hints:
    """Sends and hears the short notices by which a commit says what has changed."""

    def __init__(self, database: Database, loops: Loops) -> None:
        self.database, self.loops = database, loops
        self._sender = secrets.token_hex(6)
        self._receivers: list[Callable[[Collection[str], bool], None]] = []
        self._listening = False

    def payload(self, hints: set[str], *, to_self: bool = False) -> str | None:
        """The text of a NOTIFY. A process ignores its own, unless it is sent `to_self`."""
        if not hints:
            return None
        sender = "-" if to_self else self._sender
        return " ".join([sender, *(hints if len(hints) <= _MOST_HINTS else [EVERYTHING])])

    def subscribe(self, receiver: Callable[[Collection[str], bool], None]) -> None:
        self._receivers.append(receiver)

    def deliver(self, hints: Collection[str], *, local: bool = True) -> None:
        for receiver in self._receivers:
            receiver(hints, local)

    def listen(self) -> None:
        """Start hearing other processes. A harness does so once it waits or works."""
        if not self._listening and not self.database.settings.pooler:
            self._listening = True
            self.loops.start("listener", self._listen)

    async def _listen(self) -> None:
        while True:
            with suppress(PerdureError), our_errors():
                connection = await self._ask(self.database.connect_driver())
                # If this is cancelled, the database closes the connection, after its last question.
                with suppress(psycopg.Error):
                    await self._listen_on(connection)
                await connection.close()
            await asyncio.sleep(RETRY_PAUSE)

    def _ask(self, question: Coroutine[Any, Any, T]) -> Awaitable[T]:
        return shield(self.database.spawn(question))

    async def _listen_on(self, connection: DriverConnection) -> None:
        """Hear notices, and in between make sure that the server is there and still the primary."""
        database, line = self.database, line_of(connection)
        connection.add_notify_handler(lambda notice: self._hear(notice.payload))
        await self._ask(connection.execute(f'LISTEN "{database.settings.schema}"'))
        self.deliver([EVERYTHING])  # whatever was sent while we were not listening
        while not line.is_stale:
            await hear_notices(connection, self._hear, _PING_EVERY)
            if not await self._ask(database.greet(connection)):
                database.renew()

    def _hear(self, payload: str) -> None:
        sender, _, hints = payload.partition(" ")
        if sender != self._sender:
            self.deliver(hints.split(), local=False)
