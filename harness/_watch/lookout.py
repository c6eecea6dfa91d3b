"""All that a harness can wait for in the store."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from perdure._watch.blocked_warnings import BlockedWarnings
from perdure._watch.hints import Hints
from perdure._watch.loops import Loops
from perdure._watch.timers import Timers
from perdure._watch.waiters import Awaited
from perdure.docs_store.events import read_news
from perdure.storage.errors import PerdureError
from perdure.storage.ids import id_array
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.inbox.info import read_settled
from perdure.tasks.info import read_endings
from perdure.tasks.rules.receiving import read_arrivals

_IDLE = f"SELECT id::text, holds = 0 FROM $schema.{{table}} WHERE id = ANY({IDS})"


def _read_idle(table: str, sql: Sql, ids: list[str]) -> dict[str, bool | None]:
    return {id: idle or None for id, idle in sql.rows(_IDLE.format(table=table), ids=id_array(ids))}


class Lookout:
    """One harness's loops, hints and waiters."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.loops = Loops()
        self.hints = hints = Hints(database, self.loops)
        self.task_ends = Awaited(hints, "task", "outcomes", read_endings)
        self.settlements = Awaited(hints, "submission", "submissions", read_settled)
        self.idleness = Awaited(
            hints, "conversation", "idleness", partial(_read_idle, "conversations")
        )
        self.subtrees = Awaited(hints, "task", "subtrees", partial(_read_idle, "tasks"))
        self.arrivals = Awaited(hints, "signal", "signals", read_arrivals)
        self.news = Awaited(hints, "conversation", "events", read_news)
        self.waits: Sequence[Awaited[Any]] = (
            self.task_ends,
            self.settlements,
            self.idleness,
            self.subtrees,
            self.arrivals,
            self.news,
        )
        self.event_reads: dict[tuple[str, int], asyncio.Task[Any]] = {}
        self.timers = Timers(database)
        self.blocked_warnings = BlockedWarnings(database)
        self.longest_wait: float | None = None  # for a client's wait that gives no timeout
        self.loops.on_failure.append(self.stop_waiting)

    def stop_waiting(self, failure: PerdureError | None = None) -> None:
        self.database.failure = self.database.failure or failure
        for part in self.waits:
            part.close(failure)
