"""A commit's working set, with what the task rules add to it."""

from datetime import datetime

from attrs import frozen

from perdure.storage.codec.json_text import Json, dump
from perdure.storage.ids import id_array
from perdure.storage.rows.records import AT_ONCE, ConversationRow, TaskEventRow, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.rows.work import FamilyCache, Work
from perdure.storage.settings import Settings

# Hints to other processes. Any other comes from `hint_for`.
QUEUE_HINT = "queue"  # a task can be claimed, now or at a new time
CHORES_HINT = "chores"  # a task is marked, set aside, or awaited from another family
PAUSES_HINT = "pauses"

DIVERGED = "diverged"  # why a task is set aside when a rerun does not fit its record
MISSING_KEY = "missing_key"

STARTING_COLUMNS = ("input", "args", "counts", "wake")


@frozen
class Progress:
    """How far a task has come: its step, and how many tasks it has made in that step."""

    step: int
    made: int


class TaskWork(Work):
    """A working set that also tracks the tasks which its changes have freed, queued or ended."""

    def __init__(self, sql: Sql | None, settings: Settings, cache: FamilyCache) -> None:
        super().__init__(sql, settings, cache)
        # What `settle` has yet to look at.
        self.unsettled: list[TaskRow] = []
        self.aborted_conversations: list[ConversationRow] = []
        self.enqueued: dict[TaskRow, None] = {}
        self.ended: list[TaskRow] = []
        self.placed: list[
            TaskRow
        ] = []  # running tasks that had places in limits, and may leave them
        self.older_workers: list[str] = []  # the live ones that cannot follow a record
        self.committing: dict[
            str, str
        ] = {}  # the tasks whose code is committing, to their families

    def conversation_of(self, task: TaskRow) -> ConversationRow:
        return self.get(ConversationRow, task.conversation_id, task.family_id)

    def enqueue(self, task: TaskRow, at: datetime = AT_ONCE) -> None:
        self.save(task)
        if not task.is_step:  # only its owner can start a step
            task.run_at = at
            self.enqueued[task] = None

    def wake(self, parked: TaskRow) -> None:
        if not parked.awaits_abort and parked.outcome_status is None:
            self.enqueue(parked)

    def keep_from_older_workers(self, task: TaskRow) -> None:
        """List them as unfit for a task that has a record, which they know to leave alone."""
        if self.older_workers:
            task.unfit_workers = list(self.older_workers)

    def load_bodies(self, tasks: list[TaskRow], columns: tuple[str, ...]) -> None:
        missing = {t.id: t for t in tasks if not all(column in t.body for column in columns)}
        if missing:
            statement = (
                f"SELECT id::text, {', '.join(columns)} FROM $schema.tasks WHERE id = ANY({IDS})"
            )
            for id, *texts in self.sql.rows(statement, ids=id_array(missing)):
                for column, text in zip(columns, texts, strict=True):
                    missing[id].body.setdefault(column, text)

    def body(self, task: TaskRow, column: str) -> str:
        self.load_bodies([task], (column,))
        return task.body[column]

    def record_event(
        self, task: TaskRow, type: str, detail: Json = None, *, with_checkpoint: bool = False
    ) -> None:
        task.events += 1
        self.save(task)
        self.add(
            TaskEventRow(
                task_id=task.id,
                number=task.events,
                family_id=task.family_id,
                type=type,
                step=task.step,
                phase=task.phase,
                args=task.body["args"] if with_checkpoint else None,
                counts=task.body["counts"] if with_checkpoint else None,
                detail=None if detail is None else dump(detail),
            )
        )
