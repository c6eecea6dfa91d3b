"""Warning those who wait for a task that no live worker can run. Their waits share each look."""

import asyncio
import contextvars
import math
from collections import defaultdict
from functools import partial

from attrs import define

from perdure.storage.ids import id_array
from perdure.storage.log import log
from perdure.storage.postgres.pool import Database
from perdure.storage.rows.records import TaskRow, select_list
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.info import find_blockages

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0
_ROUNDING = 0.5  # seconds, within which waits are looked at together
_WAITS_PER_LOOK = 200

# The ids of the tasks on which the wait for `awaited.id` depends.
TASK_AND_CHILDREN = """awaited.id || ARRAY(
    SELECT id FROM $schema.tasks WHERE maker_id = awaited.id AND owner_id IS NOT NULL
    ORDER BY made_in DESC, ordinal DESC LIMIT 100
)"""
RUN_OF_SUBMISSION = """ARRAY(
    SELECT run_id FROM $schema.conversations
    WHERE id = (SELECT conversation_id FROM $schema.submissions WHERE id = awaited.id)
)"""
TASKS_OF_CONVERSATION = """ARRAY(
    SELECT id FROM $schema.tasks
    WHERE conversation_id = awaited.id AND owner_id IS NULL AND active AND NOT background LIMIT 100
)"""
_DEPENDED_ON = f"""
SELECT awaited.id::text, {select_list(TaskRow)} FROM unnest({IDS}) AS awaited (id), LATERAL (
    SELECT * FROM $schema.tasks WHERE id = ANY({{ids}}) OFFSET 0
) r WHERE r.status <> 'terminal'
"""


@define(eq=False)
class BlockedWarning:
    """The one warning that a wait may give."""

    id: str
    depends_on: str
    pause: float = _FIRST_PAUSE  # before the next look
    round: "dict[BlockedWarning, None] | None" = None  # those that share that look
    is_over: bool = False

    def cancel(self) -> None:
        self.is_over = True
        if self.round is not None:
            del self.round[self]
            self.round = None


def warn_if_blocked(sql: Sql, warnings: list[BlockedWarning]) -> None:
    by_kind: dict[str, set[str]] = defaultdict(set)
    for warning in warnings:
        by_kind[warning.depends_on].add(warning.id)
    found = [
        (id, TaskRow(*columns))
        for depends_on, ids in by_kind.items()
        for id, *columns in sql.rows(_DEPENDED_ON.format(ids=depends_on), ids=id_array(ids))
    ]
    blockages = find_blockages(sql, [task for _, task in found])
    blocked = {id: task for id, task in reversed(found) if task.id in blockages}
    for warning in warnings:
        if not warning.is_over and (task := blocked.get(warning.id)) is not None:
            warning.cancel()
            log.warning(
                "waiting for a task that no live worker can run",
                task=task.name,
                task_id=task.id,
                reason=blockages[task.id].reason,
            )


class BlockedWarnings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loop = asyncio.get_running_loop()
        self._rounds: dict[float, dict[BlockedWarning, None]] = {}  # by when each is due

    def begin(self, id: str, depends_on: str) -> BlockedWarning:
        self._schedule(warning := BlockedWarning(id, depends_on))
        return warning

    def _schedule(self, warning: BlockedWarning) -> None:
        due = math.ceil((self._loop.time() + warning.pause) / _ROUNDING) * _ROUNDING
        if due not in self._rounds:
            self._rounds[due] = {}
            self._loop.call_at(due, self._look, due, context=contextvars.Context())
        warning.round = self._rounds[due]
        warning.round[warning] = None

    def _look(self, due: float) -> None:
        warnings = list(self._rounds.pop(due))
        if warnings and not self._database.closed:
            self._database.spawn(self._look_at(warnings))
            for warning in warnings:
                warning.pause = min(2 * warning.pause, _LONGEST_PAUSE)
                self._schedule(warning)

    async def _look_at(self, warnings: list[BlockedWarning]) -> None:
        for start in range(0, len(warnings), _WAITS_PER_LOOK):
            some = warnings[start : start + _WAITS_PER_LOOK]
            await self._database.run_once(partial(warn_if_blocked, warnings=some))
