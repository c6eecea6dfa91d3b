"""Tasks as users see them: their state, their outcomes and their history."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import Factory, frozen

from perdure.storage.codec.json_text import Json, load
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import TaskId, id_array, not_found
from perdure.storage.notes import shown
from perdure.storage.rows.records import Status, TaskRow, select_list
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.outcomes import Outcome, ResultReader, StoredOutcome, shown_result
from perdure.tasks.phases import FIRST_PHASE, Checkpoint
from perdure.tasks.queue.holds import find_holds
from perdure.tasks.queue.workers import Blockage, blockage, capabilities
from perdure.tasks.rules.labels import load_labels
from perdure.tasks.rules.signals import SignalKey, sleep_terms
from perdure.tasks.rules.undoing import undo_state

R = TypeVar("R")

# How to read a task's result, from its name and version, as far as this process knows it.
ResultTypes: TypeAlias = Callable[[str, int | None], ResultReader]

_DESCRIBE = f"""
SELECT created_at, ended_at, input, outcome,
    CASE WHEN outcome_status IS NULL THEN args END,
    CASE WHEN marked OR outcome_status IS NOT NULL THEN NULL WHEN status = 'sleeping' THEN wake
    ELSE (
        SELECT json_build_object('until', NULL, 'signals', json_agg(ARRAY[s.name, s.key]))::text
        FROM $schema.signals s WHERE task_id = r.id AND s.step = r.step AND state = 'awaited'
        HAVING count(*) > 0
    ) END,
    {select_list(TaskRow)}
FROM $schema.tasks r WHERE {{where}}
"""
NOT_DORMANT = "reuse IS DISTINCT FROM 'dormant'"
_ENDINGS = f"""
SELECT id::text, name, version, status = 'terminal' AND {NOT_DORMANT}, outcome_status,
    CASE WHEN status = 'terminal' THEN outcome END
FROM $schema.tasks WHERE id = ANY({IDS})
"""
_LIFE = (
    "SELECT created_at, decided_at, outcome_status, phase, events FROM $schema.tasks WHERE id = :id"
)
_EVENTS = """
SELECT type, at, phase, args, detail FROM $schema.task_events
WHERE task_id = :id AND number <= :events ORDER BY number
"""


@frozen(kw_only=True)
class TaskInfo(Generic[R]):
    id: TaskId[R]
    name: str
    version: int  # 0 for a task started by name, until a worker gives it one
    conversation_id: str
    owner_id: TaskId[Any] | None
    created_at: datetime
    input: Json
    status: Status
    awaiting_signals: Sequence[SignalKey]
    state: Checkpoint | None
    outcome: Outcome[R] | None
    abort_requested: bool
    blocked: str | None
    restarts: int
    blocked_detail: str | None = None
    identity: str | None = None  # under its owner, for a child
    background: bool = False
    ended_at: datetime | None = None
    undo: Literal["running", "done", "failed"] | None = None  # of its work and its subtree's
    labels: Mapping[str, str] = Factory(dict)
    request_id: str | None = None
    due_at: datetime | None = None  # for a pending task that has been put off
    priority: int = 0  # its definition's shows once it has begun
    held_by: str | None = None  # the limit that it is waiting for, or "pause"


@frozen(kw_only=True)
class TaskEvent:
    """One step in a task's life. `args` is given where the step stored a checkpoint."""

    type: Literal[
        "created",
        "checkpoint",
        "wait",
        "sleep",
        "woke",
        "retry",
        "restart",
        "migrated",
        "abort",
        "dropped",
        "outcome",
    ]
    at: datetime
    phase: str
    args: Json = None
    detail: Json = None


@frozen
class Ending:
    """How a task ended, with what is needed to find the type of its result."""

    name: str
    version: int | None
    outcome: StoredOutcome

    @classmethod
    def of(cls, task: TaskRow) -> "Ending":
        """For a row that holds its outcome."""
        outcome = StoredOutcome(str(task.outcome_status), task.body["outcome"])
        return cls(task.name, task.version, outcome)


def read_endings(sql: Sql, ids: list[str]) -> dict[str, Ending | None]:
    """For each of these tasks that exists, how it ended, or None while it is live."""
    return {
        id: Ending(name, version, StoredOutcome(status, text)) if terminal else None
        for id, name, version, terminal, status, text in sql.rows(_ENDINGS, ids=id_array(ids))
    }


def find_blockages(sql: Sql, tasks: list[TaskRow]) -> dict[str, Blockage]:
    live = [task for task in tasks if task.outcome_status is None]
    known = capabilities(sql, {task.name for task in live})
    found = {task.id: blockage(task, known[task.name]) for task in live}
    return {id: why for id, why in found.items() if why is not None}


def describe_tasks(
    sql: Sql, types: ResultTypes, where: str, **parameters: Any
) -> list[TaskInfo[Any]]:
    rows = sql.rows(_DESCRIBE.format(where=where), **parameters)
    tasks = [TaskRow(*row[6:]) for row in rows]
    blockages, holds = find_blockages(sql, tasks), find_holds(sql, tasks)
    return [
        _describe(task, blockages.get(task.id), holds.get(task.id), types, *row[:6])
        for task, row in zip(tasks, rows, strict=True)
    ]


def _read_leniently(outcome: StoredOutcome, task: TaskRow, types: ResultTypes) -> Outcome[Any]:
    """A result that an older version stored must not keep its task from being listed."""
    try:
        return outcome.read(types(task.name, task.version), task.name)
    except InvalidValue:
        return outcome.read(shown_result, task.name)


def _describe(
    task: TaskRow,
    blocked: Blockage | None,
    held_by: str | None,
    types: ResultTypes,
    created_at: datetime,
    ended_at: datetime | None,
    input: str,
    outcome: str,
    args: str | None,
    sleep: str | None,
) -> TaskInfo[Any]:
    decided = task.outcome_status and StoredOutcome(task.outcome_status, outcome)
    due = task.run_at if task.status == "pending" else None
    return TaskInfo(
        id=TaskId(task.id),
        name=task.name,
        version=task.version or 0,
        conversation_id=task.conversation_id,
        owner_id=TaskId(task.owner_id) if task.owner_id else None,
        identity=task.identity if task.owner_id else None,
        background=task.background,
        created_at=created_at.astimezone(UTC),
        ended_at=ended_at and ended_at.astimezone(UTC),
        input=shown(input),
        status=task.status,
        awaiting_signals=sleep_terms(load(sleep))[0] if sleep else [],
        state=Checkpoint(phase=task.phase, args=shown(args)) if args else None,
        outcome=_read_leniently(decided, task, types) if decided else None,
        abort_requested=task.marked,
        blocked=blocked.reason if blocked else None,
        blocked_detail=blocked.detail if blocked else None,
        restarts=task.restarts,
        priority=task.priority or 0,
        held_by=held_by,
        undo=undo_state(task),
        labels=dict(load_labels(task.labels)),
        request_id=task.request_id,
        due_at=due.astimezone(UTC) if due and due > created_at else None,
    )


def read_history(sql: Sql, id: str) -> list[TaskEvent]:
    life = sql.row(_LIFE, id=id)
    if life is None:
        raise not_found("task", id)
    created_at, decided_at, outcome, last_phase, count = life
    events = [TaskEvent(type="created", at=created_at.astimezone(UTC), phase=FIRST_PHASE, args={})]
    events += [
        TaskEvent(
            type=type,
            at=at.astimezone(UTC),
            phase=phase,
            args=args and shown(args),
            detail=detail and shown(detail),
        )
        for type, at, phase, args, detail in sql.rows(_EVENTS, id=id, events=count)
    ]
    if outcome is not None:
        at = decided_at.astimezone(UTC)
        events.append(
            TaskEvent(type="outcome", at=at, phase=last_phase, detail={"status": outcome})
        )
    return events


def all_blocked(sql: Sql, ids: list[str]) -> bool:
    tasks = sql.records(TaskRow, f"id = ANY({IDS}) AND status <> 'terminal'", ids=id_array(ids))
    return bool(tasks) and len(find_blockages(sql, tasks)) == len(tasks)
