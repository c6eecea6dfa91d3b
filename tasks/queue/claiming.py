"""Locking due tasks, for a worker to start."""

import json
from collections.abc import Mapping

from attrs import Factory, define

from perdure.storage.rows.records import ABORTED, CALLED, RESUMED, ConversationRow, TaskRow
from perdure.tasks.definition import Spec
from perdure.tasks.queue.heads import IS_FIT, Queue
from perdure.tasks.queue.starting import SMALL_INPUT
from perdure.tasks.rules.work import STARTING_COLUMNS, TaskWork

# The lock is on the family, and the task is read again once it is held. OFFSET 0 keeps the order
# of the index below the lock, so that no more families are locked than the limits let through.
_LOCK_DUE = f"""
SELECT a.number, head.id::text, head.family_id::text, head.version, $schema.now(), head.size
FROM json_to_recordset(CAST(:asks AS json)) AS a(
    number int, name text, lane int, stage int, rank int, line text, version int, count int
), LATERAL (
    SELECT t.id, t.size, f.id AS family_id, f.version
    FROM (
        SELECT id, family_id, octet_length(input) + octet_length(args) AS size FROM $schema.tasks
        WHERE name = a.name AND lane = a.lane AND stage = a.stage AND rank = a.rank
            AND line = a.line AND run_at <= (SELECT $schema.now())
            AND coalesce(version, 0) <= a.version AND {IS_FIT}
        ORDER BY run_at, ordinal OFFSET 0
    ) t, LATERAL (
        SELECT id, version FROM $schema.families WHERE id = t.family_id
        FOR NO KEY UPDATE SKIP LOCKED
    ) f
    LIMIT a.count
) head
WHERE (SELECT state FROM $schema.workers WHERE id = CAST(:worker_id AS uuid)) = 'live' AND (
    a.stage & {RESUMED | ABORTED} > 0 OR (SELECT at FROM $schema.pauses WHERE name = a.name) IS NULL
)
LIMIT :count
"""


@define(eq=False)
class Ask:
    """A request for the first tasks of one line, and what it got."""

    queue: Queue
    line: str
    count: int
    is_cut_short: bool = False  # its line's turn goes on in the next claim
    got: list[TaskRow] = Factory(list)


@define
class Budget:
    """The bytes of input that one claim may still fetch. Small tasks pass whatever is left."""

    left: int

    def admits(self, size: int) -> bool:
        if size <= SMALL_INPUT:
            return True
        self.left, had_some = self.left - size, self.left > 0
        return had_some


def lock_due_tasks(
    work: TaskWork,
    worker_id: str,
    specs: Mapping[str, Spec],
    asks: list[Ask],
    count: int,
    budgets: tuple[Budget, Budget],
) -> int:
    """Serve the asks in turn, from families that nobody holds, up to `count` tasks in all.

    `budgets` are for new runs and for calls. Returns how many it saw, which is more than it gives.
    """
    asked = [
        ask.queue._asdict()
        | {"number": number, "line": ask.line, "count": ask.count}
        | {"version": specs[ask.queue.name].version}
        for number, ask in enumerate(asks)
    ]
    seen = work.sql.rows(_LOCK_DUE, asks=json.dumps(asked), worker_id=worker_id, count=count)
    rows = [row for row in seen if budgets[asks[row[0]].queue.stage & CALLED].admits(row[-1])]
    for _, _, family_id, version, *_ in rows:
        work.locked(family_id, version)
    work.preload(TaskRow, [(id, family_id) for _, id, family_id, *_ in rows])
    due = []
    for number, id, family_id, _, now, _ in rows:
        task = work.get(TaskRow, id, family_id)
        if task.run_at is not None and task.run_at <= now:
            asks[number].got.append(task)
            due.append(task)
    work.load_bodies(due, STARTING_COLUMNS)
    # With this cached too, the task's commits can go in a batch.
    work.preload(ConversationRow, [(task.conversation_id, task.family_id) for task in due])
    return len(seen)
