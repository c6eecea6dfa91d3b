"""Waits with a timeout, which warn if nobody can serve them."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TypeVar

from perdure._watch.lookout import Lookout
from perdure._watch.waiters import Awaited
from perdure.storage.errors import CommitConflict, InvalidValue, Unavailable
from perdure.storage.log import log
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.info import find_blockages, read_endings

T = TypeVar("T")

_FIRST_DOUBT = 1.0  # seconds into a wait at which it first checks that somebody can serve it
_LAST_LOOK = 1.0

# The tasks on which a wait depends.
TASK_AND_CHILDREN = """id = ANY(CAST(:id AS uuid) || ARRAY(
    SELECT id FROM $schema.tasks WHERE maker_id = :id AND owner_id IS NOT NULL
    ORDER BY made_in DESC, ordinal DESC LIMIT 100
))"""
RUN_OF_SUBMISSION = """id = (
    SELECT run_id FROM $schema.conversations
    WHERE id = (SELECT conversation_id FROM $schema.submissions WHERE id = :id)
)"""


class BlockedWarning:
    """Warns once if no live worker can run the tasks that `depends_on` selects for an id."""

    def __init__(self, store: Lookout, id: str, depends_on: str) -> None:
        self._database = store.database
        self._id, self._depends_on = id, depends_on
        self._over = False
        self._check_after(_FIRST_DOUBT)

    def _check_after(self, seconds: float) -> None:
        def check() -> None:
            if not self._database.closed:
                self._database.spawn(self._database.run_once(self.check))
                self._check_after(min(2 * seconds, 60))

        self._timer = asyncio.get_running_loop().call_later(seconds, check)

    def check(self, sql: Sql) -> None:
        tasks = sql.records(TaskRow, self._depends_on, id=self._id)
        blockages = find_blockages(sql, tasks)
        task = next((task for task in tasks if task.id in blockages), None)
        if task is not None and not self._over:
            self.cancel()
            log.warning(
                "waiting for a task that no live worker can run",
                task=task.name,
                task_id=task.id,
                reason=blockages[task.id].reason,
            )

    def cancel(self) -> None:
        self._over = True
        self._timer.cancel()


async def wait_for(
    store: Lookout, awaited: Awaited[T], id: str, timeout: float | None, depends_on: str
) -> T:
    if timeout is not None and (not isinstance(timeout, int | float) or timeout != timeout):
        raise InvalidValue(f"`timeout` is {timeout!r}. Give a number of seconds, or None.")
    timeout = store.longest_wait if timeout is None else timeout
    warning = BlockedWarning(store, id, depends_on)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await awaited.watch(id)
        # However short the timeout, what has already happened is returned.
        with suppress(TimeoutError, Unavailable, CommitConflict):
            async with asyncio.timeout(_LAST_LOOK):
                if (value := await awaited.peek(id)) is not None:
                    return value
                await store.database.read(warning.check)
        raise TimeoutError(f"Gave up waiting for {id} after {timeout} s. The work goes on.")
    finally:
        warning.cancel()


async def wait_for_tasks(store: Lookout, ids: list[str]) -> None:
    while ids:
        await wait_for(store, store.task_ends, ids[-1], None, TASK_AND_CHILDREN)
        # Look at the next few together, rather than wait for each in turn.
        batch, ids = ids[-200:], ids[:-200]
        endings = await store.database.read_patiently(partial(read_endings, ids=batch))
        ids += [id for id in batch if id in endings and endings[id] is None]
