"""Reopening a task that has ended, so that it goes on from its record under its old id.

Its completed calls stand. Those that were undone are made anew, under new ids, and those whose
errors ended it are reopened in the same way when its rerun comes to them.
"""

from collections.abc import Iterator

from attrs import Factory, define, frozen

from perdure.docs_store.revisions import restore_documents_of
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.ids import derived_id
from perdure.storage.rows.records import SignalRow, TaskEventRow, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.tasks.forks.past import made_in_step, plain_calls
from perdure.tasks.forks.trees import Node, load_tree, with_new_ids
from perdure.tasks.outcomes import StoredOutcome, explain
from perdure.tasks.rules.children import set_aside_call
from perdure.tasks.rules.lifecycle import NewTask, create_task
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.parking import unpark
from perdure.tasks.rules.record import BEGINS, Recorder, Script, load_script
from perdure.tasks.rules.signals import begin_sleep, sleep_terms
from perdure.tasks.rules.waits import begin_wait
from perdure.tasks.rules.work import TaskWork

_LAST_WAIT = "task_id = :id AND step = :step AND type = 'wait' ORDER BY number DESC LIMIT 1"
_EXPIRED = "task_id = :id AND step = :step AND state = 'expired' AND after >= :made"
_DECIDED_AT = "SELECT decided_at FROM $schema.tasks WHERE id = :id"


@frozen
class ByHand:
    """The terms of a retry that somebody has asked for, which runs again even what has failed."""

    repeat_effects: bool = False
    reuse_stale: bool = False


@define
class Ended:
    """How a task came to its end, in terms of the calls and children that it made."""

    script: Script
    position: int  # in the record's order, of the wait that began its end
    wait: Json = None  # the members and policy of the wait that its last phase followed
    culprits: list[Node] = Factory(list)  # with those that were aborted beside them
    cleanups: list[Node] = Factory(list)


def how_it_ended(sql: Sql, node: Node) -> Ended:
    task, step = node.task, node.task.step
    plain = plain_calls(made_in_step(sql, task.id, step), handler=False)
    script = load_script(sql, task.id, step, task.recorded_in == step, plain)
    waits = sql.records(TaskEventRow, _LAST_WAIT, id=task.id, step=step) if task.events else []
    ended = Ended(script, len(script.order), load(str(waits[0].detail)) if waits else None)
    if task.outcome_status == "completed":
        return ended
    calls = [call for call in node.own_calls if call.task.made_in == step and call.task.called]
    if script.ending is not None:
        _, ended.position, culprits, cleanups = script.ending
    elif not task.records_order and calls:  # all that is known is which call came last
        last = calls[-1].task
        culprits = [
            c.identity
            for c in calls
            if c.task is last or (last.batch and c.task.batch == last.batch)
        ]
        cleanups = []
    else:
        culprits, cleanups = [], []
    aborts = [at for at, entry in enumerate(script.order) if entry[0] == "abort"]
    ended.position = min([ended.position, len(script.order), *aborts])
    ended.cleanups = [call for call in calls if call.identity in cleanups]
    members = set(ended.wait["on"] if ended.wait else ())
    bad = [call for call in node.own_calls if call.task.outcome_status != "completed"]
    named = {
        call
        for call in bad
        if call.task.id in members or (call.task.made_in == step and call.identity in culprits)
    }
    began = min([sql.value(_DECIDED_AT, id=task.id), *(c.ended_at for c in named if c.ended_at)])
    ended.culprits = [
        call
        for call in bad
        if call not in ended.cleanups
        and (call in named or (call.task.marked and (call.ended_at or began) >= began))
    ]
    return ended


def to_reopen(node: Node, ended: Ended) -> Iterator[Node]:
    """The children that run again under their old ids."""
    culprits = set(ended.culprits)
    for call in node.own_calls:
        is_due = call in culprits or (
            call.task.undos_made and call.task.outcome_status == "completed"
        )
        if is_due and not _is_made_anew(call, culprits) and call not in ended.cleanups:
            yield call


def _is_made_anew(call: Node, culprits: set[Node]) -> bool:
    return call.is_undone or (call.task.reuse is not None and call in culprits)


def reopen_calls(work: TaskWork, owner: TaskRow, calls: list[NewTask], script: Script) -> None:
    """Run calls that have ended again, under the same ids, as their owner's rerun comes to them."""
    work.preload(TaskRow, [(call.id, owner.family_id) for call in calls])
    for call in calls:
        task = work.get(TaskRow, call.id, owner.family_id)
        if task.status == "terminal":
            is_forced = call.identity in script.forced
            reopen(work, task, ByHand(*script.terms) if is_forced else None)
            if is_forced and task.step == 0:
                task.version = call.version
                task.write("input", call.input)


def reopen(work: TaskWork, task: TaskRow, by_hand: ByHand | None) -> None:
    """Reopen a task, and with it the children of its phases, which no rerun would come to."""
    reopened: list[tuple[TaskRow, Json]] = []
    stack = [task]
    while stack:
        children, wait = _reopen_one(work, task := stack.pop(), by_hand)
        reopened.append((task, wait))
        stack += children
    for task, wait in reopened:
        wake = load(task.body["wake"])
        if wait is not None:
            task.run_at = None
            begin_wait(work, task, wait["on"], wait["policy"])
            work.record_event(task, "wait", wait)
        elif wake and "signals" in wake:
            keys, until = sleep_terms(wake)
            task.run_at = None
            begin_sleep(work, task, until, keys)


def _reopen_one(
    work: TaskWork, task: TaskRow, by_hand: ByHand | None
) -> tuple[list[TaskRow], Json]:
    """Returns the children to reopen next, and the wait that the task must then go back to."""
    node = load_tree(work.flushed(), task.id) if by_hand or task.undos_made else None
    ended = how_it_ended(work.sql, node) if node else None
    if task.has_documents:
        restore_documents_of(work, task)
    outcome = StoredOutcome(str(task.outcome_status), work.body(task, "outcome"))
    why = {} if outcome.status == "completed" else {"message": explain(outcome.bad())[:1000]}
    work.record_event(task, "outcome", {"status": outcome.status, **why})
    work.record_event(task, "retry", {"attempt": task.attempt, "delay": 0, "after": outcome.status})
    task.outcome_status, task.attempt, task.restarts, task.undos_made = None, 1, 0, False
    task.marked, task.cleanup, task.orphan_reason = False, None, None
    task.unfit_workers = task.unfit_reason = task.unfit_detail = None
    count_activity(work, task, +1)
    work.load_bodies([task], ("args", "wake"))
    if task.parked:
        unpark(work, task)
    task.status = "pending"
    work.enqueue(task)
    if node is None or ended is None:
        return [], None
    if by_hand is None:
        ended.culprits, ended.position = [], len(ended.script.order)
    _rewind(work, task, node, ended, by_hand)
    return _renew_children(work, task, node, ended)


def _rewind(
    work: TaskWork, task: TaskRow, node: Node, ended: Ended, by_hand: ByHand | None
) -> None:
    """Cut the record back to the first call that runs again, and say which calls do."""
    calls = [c for c in node.own_calls if c.task.made_in == task.step and c.task.called]
    culprits, script, terms = set(ended.culprits), ended.script, by_hand or ByHand()
    anew = {call for call in calls if _is_made_anew(call, culprits)} | set(ended.cleanups)
    again = set(to_reopen(node, ended)).intersection(calls)
    first = min((call.task.ordinal for call in anew | again), default=None)
    begins = [(at, e[2]) for at, e in enumerate(script.order) if e[0] in BEGINS]
    length = min([ended.position, *(at for at, made in begins if first and made >= first)])
    still_due = script.forced if by_hand else script.again  # from a retry that never came to them
    again |= {call for call in calls if call.identity in still_due and call not in anew}
    loose = {
        call.task.id: _obstacle(call, terms)
        for call in calls
        if first and call.task.ordinal > first and call not in anew | again
    }
    recorder = Recorder(task.id, task.step, script)
    recorder.add(["afresh", length, ended.position])
    recorder.add(["rewind", length, []])
    recorder.add(
        [
            "retry",
            [call.identity for call in again],
            [call.task.id for call in anew],
            {} if terms.reuse_stale else loose,
            [terms.repeat_effects, terms.reuse_stale],
        ]
    )
    recorder.store(work, task)
    if made := [made for at, made in begins if at >= ended.position]:
        for row in work.select(SignalRow, _EXPIRED, id=task.id, step=task.step, made=made[0]):
            row.state, row.step, row.after, row.deadline = "awaited", -1, -1, None
            work.save(row)


def _obstacle(call: Node, terms: ByHand) -> str | None:
    """What forbids making a completed call anew, should its input differ."""
    tree = [call, *(node for _, node in call.walk())]
    if any(node.task.wrote for node in tree):
        return "it has written to the conversation already. Fork the task before that call"
    if not terms.repeat_effects and any(node.has_effects for node in tree):
        return "it has had its outside effects already. Retry with repeat_effects=True"
    return None


def _renew_children(
    work: TaskWork, task: TaskRow, node: Node, ended: Ended
) -> tuple[list[TaskRow], Json]:
    new_ids = {
        child.task.id: _make_anew(work, task, child)
        for child in node.own_calls
        if not child.task.called and _is_made_anew(child, set(ended.culprits))
    }
    if new_ids:
        task.write("args", with_new_ids(task.body["args"], new_ids))
    children = [child.task for child in to_reopen(node, ended) if not child.task.called]
    wait = load(with_new_ids(dump(ended.wait), new_ids))
    return [work.get(TaskRow, child.id, task.family_id) for child in children], wait


def _make_anew(work: TaskWork, owner: TaskRow, child: Node) -> str:
    old = work.get(TaskRow, child.task.id, owner.family_id)
    new = NewTask(derived_id(old.id, "again"), old.name, old.version, child.input, child=True)
    new.identity, new.made_in, new.ordinal, new.batch = (
        old.identity,
        old.made_in,
        old.ordinal,
        old.batch,
    )
    set_aside_call(work, old)
    return create_task(work, work.conversation_of(owner), new, owner).id
