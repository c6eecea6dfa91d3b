"""Telling that a worker has nothing left to do, and when it next will."""

import asyncio
from functools import partial

from perdure._client.harness import Parts
from perdure.storage.errors import DefinitionError
from perdure.storage.rows.sql import Sql
from perdure.tasks.definition import defined
from perdure.tasks.queue.backlog import read_backlog
from perdure.tasks.queue.due import find_chores
from perdure.tasks.rules.work import CHORES_HINT
from perdure.testing._worker import Supervisor, worker_of

_OTHER_WORKERS = "SELECT 1 FROM $schema.workers WHERE state = 'live' AND id <> :id LIMIT 1"
_PAUSE = 0.005
_TURNS = 30  # of the loop. Between a reply and the statement that it leads to, nothing shows work.
_MARGIN = 0.001  # so that a jump to a deadline is sure to pass it


async def _quiet_for(parts: Parts) -> float:
    """The seconds until the next deadline, or 0 if there is something to do now."""
    store, worker = parts.store, worker_of(parts)

    def next_work(sql: Sql) -> float:
        chores = find_chores(
            sql,
            worker.heartbeat.worker_id,
            worker.dispatcher.versions,
            store.settings.orphan_after,
            [],
        )
        executions = worker.dispatcher.executions
        unheard = [force or not executions.knows_of_abort(id) for id, _, force in chores.marked]
        pending = any(unheard) or chores.abandoned or chores.due_waits or chores.orphans
        queues = worker.dispatcher.queues
        return 0 if pending else min(queues.seconds_to_work(sql), chores.firing_in)

    def at_rest() -> bool:
        return (
            parts.committer.is_idle
            and not parts.committer.batch_lock.locked()  # a claim may be on its way back
            and not worker.dispatcher.executions.busy
            and not worker.dispatcher.executions.any_on_the_move()
            and store.timers.first_deadline > store.timers.latest_now() + _PAUSE
            and not worker.dispatcher.stopping
        )

    commits = store.commits
    if not at_rest():
        return 0
    if (queued := await parts.read(next_work)) <= 0:
        store.hints.deliver([CHORES_HINT])
        return 0
    for awaited in store.waits:
        await awaited.look_now()
    await parts.read(lambda sql: sql.run("SELECT"))  # time for whoever that woke to show it
    for _ in range(_TURNS):
        if not (parts.committer.is_idle and store.database.is_idle):
            return 0
        await asyncio.sleep(0)
    if not at_rest() or store.commits != commits:
        return 0
    return min(queued, store.timers.first_deadline - store.timers.earliest_now()) + _MARGIN


def _refuse_mistakes(sql: Sql, parts: Parts) -> None:
    """Either would make the worker look idle while the test's tasks are not."""
    if sql.row(_OTHER_WORKERS, id=worker_of(parts).heartbeat.worker_id):
        raise DefinitionError(
            "Another worker is running on the test's schema, and the test can neither see its"
            " tasks nor wake them. Have the code under test leave out resume(), and list its tasks"
            " in the test's `tasks`."
        )
    forgotten = {name for name, _ in defined} - parts.store.specs.keys()
    if names := [each.name for each in read_backlog(sql) if each.name in forgotten]:
        raise DefinitionError(f"The test's worker lacks {', '.join(names)}. Add that to `tasks`.")


async def until_idle(supervisor: Supervisor, timeout: float | None) -> float:
    """Returns the seconds until the next deadline."""
    parts = await supervisor.current()
    try:
        async with asyncio.timeout(timeout):
            while True:
                parts = await supervisor.current()
                try:
                    if seconds := await _quiet_for(parts):
                        await parts.read(partial(_refuse_mistakes, parts=parts))
                        return seconds
                except Exception:
                    if not worker_of(parts).dispatcher.stopping:  # or it crashed under the look
                        raise
                await asyncio.sleep(_PAUSE)
    except TimeoutError:
        busy = (
            ", ".join(worker_of(parts).dispatcher.executions.busy)
            or "a task that keeps starting anew"
        )
        raise TimeoutError(
            f"After {timeout} s there is still work going on: {busy}. Raise `timeout`, or have it"
            " wait with sleep, delay or receive, which a test can skip."
        ) from None
