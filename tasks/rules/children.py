"""Storing the tasks that a running task makes, and what it learns of those that it inherited."""

from attrs import evolve

from perdure.storage.ids import id_array
from perdure.storage.rows.records import AFTER_ALL_STEPS, ConversationRow, TaskRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.phases import FIRST_PHASE
from perdure.tasks.rules.identities import REPLACED, digest_of, key_used_twice
from perdure.tasks.rules.inheriting import leave_source
from perdure.tasks.rules.lifecycle import NewTask, create_task, refuse_if_closed
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.work import TaskWork

_DROP_TREES = f"""
WITH RECURSIVE tree (id) AS (
    SELECT unnest({IDS})
    UNION ALL
    SELECT below.id FROM tree, LATERAL (
        SELECT id FROM $schema.tasks WHERE maker_id = tree.id OFFSET 0
    ) below
),
events AS (DELETE FROM $schema.task_events WHERE task_id = ANY(ARRAY(TABLE tree))),
records AS (DELETE FROM $schema.records WHERE task_id = ANY(ARRAY(TABLE tree))),
memos AS (DELETE FROM $schema.memos WHERE task_id = ANY(ARRAY(TABLE tree))),
signals AS (DELETE FROM $schema.signals WHERE task_id = ANY(ARRAY(TABLE tree))),
usages AS (DELETE FROM $schema.usages WHERE task_id = ANY(ARRAY(TABLE tree)))
DELETE FROM $schema.tasks WHERE id = ANY(ARRAY(TABLE tree))
"""
_FORGET_RUN = """
WITH events AS (DELETE FROM $schema.task_events WHERE task_id = :id),
signals AS (DELETE FROM $schema.signals WHERE task_id = :id),
usages AS (DELETE FROM $schema.usages WHERE task_id = :id)
SELECT max(made_in) FROM $schema.tasks WHERE maker_id = :id
"""
_CARRY_ON = f"UPDATE $schema.tasks SET made_in = :step WHERE id = ANY({IDS}) AND made_in < :step"


def make_tasks(
    work: TaskWork, maker: TaskRow, conversation: ConversationRow, news: list[NewTask]
) -> None:
    if keyed := {new.id: str(new.identity) for new in news if new.key_may_be_used}:
        for id in work.find_all(TaskRow, keyed):
            raise key_used_twice(keyed[id])
    for new in news:
        if new.replaces is not None:
            set_aside_call(work, work.get(TaskRow, new.replaces, maker.family_id))
        if new.dormant:
            _awaken(work, maker, new)
        else:
            create_task(work, conversation, new, maker)


def set_aside_call(work: TaskWork, call: TaskRow) -> None:
    """Keep a call as history, and free its identity for the one that replaces it."""
    call.identity, call.made_in = f"{REPLACED}{call.id[-8:]}:{call.identity}", AFTER_ALL_STEPS
    work.save(call)


def _start_over(work: TaskWork, maker: TaskRow, task: TaskRow) -> None:
    """Have a reused call run from its top, among the copies of its own calls."""
    origin = Origin.load(work.body(maker, "origin"))
    digest = digest_of(work.body(task, "input"))
    own = evolve(origin, next_call=None, source_input=None, input_digest=digest, woke_in=())
    steps = work.flushed().value(_FORGET_RUN, id=task.id)
    restart_from_top(task, own, -1 if steps is None else steps)


def restart_from_top(task: TaskRow, origin: Origin, last_made_in: int) -> None:
    task.phase, task.step, task.events, task.replays_in = FIRST_PHASE, 0, 0, 0
    task.first_made_in, task.last_made_in = min(0, last_made_in), max(0, last_made_in)
    for column, text in (("args", "{}"), ("counts", "{}"), ("wake", "null")):
        task.write(column, text)
    task.write("origin", origin.dump())


def _awaken(work: TaskWork, maker: TaskRow, new: NewTask) -> None:
    """A fork has reached a copied call that must run: it is stale, or holds one that must."""
    if not new.called:
        refuse_if_closed(maker, "child")
    task = work.get(TaskRow, new.id, maker.family_id)
    if maker.inherits:
        leave_source(work, maker, new.ordinal)
    if task.reuse != "dormant":
        _start_over(work, maker, task)
    task.status, task.outcome_status, task.reuse = "pending", None, None
    task.made_in, task.defers_undo = new.made_in, new.defers_undo
    task.effects = new.effects or (task.effects and task.step > 0)
    task.ordinal, task.batch, task.called = new.ordinal, new.batch, new.called
    task.trace = new.trace or maker.trace
    task.version = task.version if task.step else new.version
    maker.dozing = maker.dozing or new.called
    work.save(maker)
    task.write("input", new.input)
    work.enqueue(task)
    count_activity(work, task, +1)


def drop_calls(work: TaskWork, fork: TaskRow, ids: list[str]) -> None:
    """Drop the copied calls that a fork has not made, unless its next phase may yet make them."""
    if not ids:
        return
    if fork.outcome_status is None and Origin.load(work.body(fork, "origin")).on_stale == "rerun":
        work.flushed().run(_CARRY_ON, ids=id_array(ids), step=fork.step)
        fork.last_made_in = max(fork.last_made_in, fork.step)
    else:
        work.flushed().run(_DROP_TREES, ids=id_array(ids))
    work.save(fork)
