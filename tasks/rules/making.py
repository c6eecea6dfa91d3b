"""Storing the tasks that a running task makes, and what it learns of those that it inherited."""

from collections.abc import Callable
from typing import Any

from attrs import Factory, define, evolve

from perdure.storage.errors import Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import ConversationRow, TaskRow, UsageRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.definition import Task
from perdure.tasks.forks.replay import note_empty_map
from perdure.tasks.queue.starting import begin_running
from perdure.tasks.rules.identities import key_used_twice
from perdure.tasks.rules.lifecycle import NewTask, create_task, refuse_if_closed
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.transitions import Fence
from perdure.tasks.rules.work import Stage, TaskWork

_DROP_TREES = f"""
WITH RECURSIVE tree (id) AS (
    SELECT unnest({IDS})
    UNION ALL
    SELECT below.id FROM tree, LATERAL (
        SELECT id FROM $schema.tasks WHERE maker_id = tree.id OFFSET 0
    ) below
),
events AS (DELETE FROM $schema.task_events WHERE task_id = ANY(ARRAY(TABLE tree))),
memos AS (DELETE FROM $schema.memos WHERE task_id = ANY(ARRAY(TABLE tree))),
signals AS (DELETE FROM $schema.signals WHERE task_id = ANY(ARRAY(TABLE tree))),
usages AS (DELETE FROM $schema.usages WHERE task_id = ANY(ARRAY(TABLE tree)))
DELETE FROM $schema.tasks WHERE id = ANY(ARRAY(TABLE tree))
"""


def make_tasks(
    work: TaskWork, maker: TaskRow, conversation: ConversationRow, news: list[NewTask]
) -> None:
    if keyed := {new.id: str(new.identity) for new in news if new.key_may_be_used}:
        for id in work.find_all(TaskRow, keyed):
            raise key_used_twice(keyed[id])
    for new in news:
        if new.dormant:
            _awaken(work, maker, new)
        else:
            create_task(work, conversation, new, maker)


def _awaken(work: TaskWork, maker: TaskRow, new: NewTask) -> None:
    """A fork has reached the call that holds its cut, which now goes on from there."""
    refuse_if_closed(maker, "child")
    task = work.get(TaskRow, new.id, maker.family_id)
    task.status, task.outcome_status, task.reuse = "pending", None, None
    task.ordinal, task.batch, task.called = new.ordinal, new.batch, new.called
    task.trace = new.trace or maker.trace
    task.version = task.version if task.step else new.version
    maker.dozing = maker.dozing or new.called
    work.save(maker)
    task.write("input", new.input)
    work.enqueue(task)
    count_activity(work, task, +1)


@define(eq=False)
class Birth:
    """A call that runs before it is stored. Its first commit stores it, as running."""

    owner: Fence
    new: NewTask
    definition: Task[Any, Any]
    worker_id: str
    on_stored: Callable[[], None] | None = None
    stored: bool = False

    def __call__(self, work: TaskWork) -> None:
        family = work.family(self.owner.family_id)
        if self.stored or self.new.id in family.rows:
            return
        if work.connected and work.look_up(TaskRow, self.new.id, family.id):
            return
        try:
            owner = self.owner.check(work)
        except Refused:
            return
        task = create_task(work, work.conversation_of(owner), self.new, owner)
        begin_running(work, task, self.definition, self.worker_id)
        work.after_commit.append(self._note_stored)

    def _note_stored(self) -> None:
        self.stored = True
        if self.on_stored is not None:
            self.on_stored()
            self.on_stored = None


def nearest_stored(work: TaskWork, fence: Fence) -> TaskRow:
    """The task itself, or an owner if it is a call that was aborted before it was stored."""
    while isinstance(birth := fence.birth, Birth) and not birth.stored:
        if fence.task_id in work.family(fence.family_id).rows:
            break
        fence = birth.owner
    return work.get(TaskRow, fence.task_id, fence.family_id)


@define
class Notes:
    """What a task has to store that can wait for its next commit."""

    usage: list[UsageRow] = Factory(list)
    # Inherited calls as the fork found them: their place, and whether they are stale.
    reached: dict[str, tuple[int, bool]] = Factory(dict)
    empty_maps: list[tuple[Stage, str]] = Factory(list)

    def __bool__(self) -> bool:
        return bool(self.usage or self.reached or self.empty_maps)

    def take(self) -> "Notes":
        if not self:
            return _NO_NOTES
        taken = Notes(self.usage, self.reached, self.empty_maps)
        self.usage, self.reached, self.empty_maps = [], {}, []
        return taken

    def put_back(self, taken: "Notes") -> None:
        self.usage += taken.usage
        self.reached = taken.reached | self.reached
        self.empty_maps += taken.empty_maps

    def store(self, work: TaskWork, task: TaskRow) -> None:
        for usage in self.usage:
            work.add(evolve(usage, task_id=task.id))
        for stage, name in self.empty_maps:
            note_empty_map(work, task, stage, name)
        if self.reached:
            for call in work.find_all(TaskRow, self.reached).values():
                call.ordinal, stale = self.reached[call.id]
                call.reuse = "stale" if stale else "reused"
                work.save(call)


_NO_NOTES = Notes()


def drop_calls(work: TaskWork, fork: TaskRow, ids: list[str]) -> None:
    """Inherited calls that a fork did not make are no part of it."""
    if ids:
        work.flushed().run(_DROP_TREES, ids=id_array(ids))
        work.save(fork)
