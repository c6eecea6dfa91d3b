"""Waiting for other tasks.

A waiter counts down its members. A child carries the step in which its owner waits on it; any
other member has a row in `waits`. Either kind counts only while the waiter is still at that step.
"""

from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import SubmissionRow, TaskRow, WaitRow
from perdure.storage.rows.sql import IDS
from perdure.tasks.rules.ownership import active_children, mark
from perdure.tasks.rules.undoing import undo_owed
from perdure.tasks.rules.work import CHORES_HINT, TaskWork

# Two waits in different families can close one ring between them, so they are checked in turn.
_LOCK_RINGS = "SELECT pg_advisory_xact_lock(hashtextextended('perdure rings ' || :schema, 0))"

# Every task that cannot end before the waiter does, and the task through which that is so.
_HELD_UP = """
WITH RECURSIVE held_up (id, through) AS (
    SELECT CAST(:id AS uuid), CAST(NULL AS uuid)
    UNION
    SELECT above.id, held_up.id FROM held_up, LATERAL (
        SELECT coalesce(t.owner_id, (
            SELECT owner_id FROM $schema.conversations WHERE id = t.conversation_id
        )) AS id
        FROM $schema.tasks t WHERE t.id = held_up.id AND NOT t.background
        UNION ALL
        SELECT w.waiter_id FROM $schema.waits w WHERE w.member_id = held_up.id AND NOT w.due AND (
            SELECT status = 'waiting' AND step = w.step AND awaiting > 0 AND NOT marked
            FROM $schema.tasks WHERE id = w.waiter_id
        )
    ) above WHERE above.id IS NOT NULL
)
SELECT id::text, through::text, (SELECT name FROM $schema.tasks WHERE id = held_up.id) FROM held_up
"""

_TAKE_LOCAL = """
DELETE FROM $schema.waits WHERE member_id = :id AND family_id = :family_id
RETURNING waiter_id::text, step
"""
_MAKE_DUE = "UPDATE $schema.waits SET due = true WHERE member_id = :id RETURNING 1"
_TAKE_DUE = (
    "DELETE FROM $schema.waits WHERE family_id = :id AND due RETURNING waiter_id::text, step"
)
_TERMINAL = f"SELECT id::text FROM $schema.tasks WHERE id = ANY({IDS}) AND status = 'terminal'"


def begin_wait(work: TaskWork, waiter: TaskRow, on: list[str], policy: str) -> None:
    """Make a task wait for the distinct tasks `on`. It is already at its next checkpoint."""
    found = work.find_all(TaskRow, on)
    for id in on:
        if id not in found:
            raise Refused(
                f"{waiter.label} cannot wait on task {id}, which does not exist. Wait on ids that"
                " create_task or start returned, from commits that were stored."
            )
        if policy == "fail_fast" and found[id].owner_id != waiter.id:
            raise Refused(
                f"{waiter.name} cannot wait fail_fast on task {id}, which it does not own."
                ' Use policy="all_settled" to wait for other tasks.'
            )
    live = [member for member in found.values() if member.status != "terminal"]
    if others := {member.id for member in live if member.owner_id != waiter.id}:
        _refuse_ring(work, waiter, others)

    waiter.status, waiter.policy = "waiting", policy
    waiter.write("wake", dump({"reason": "tasks", "ended": on}))
    waiter.awaiting = len(live) if policy != "any" else int(0 < len(live) == len(on))
    work.save(waiter)
    if waiter.awaiting == 0:
        work.enqueue(waiter)
        return
    for member in live:
        if member.owner_id == waiter.id:
            member.awaited_in = waiter.step
        else:
            member.has_waiters = True
            work.add(WaitRow(member.id, waiter.id, waiter.step, waiter.family_id))
        work.save(member)
    if policy == "fail_fast" and any(map(_is_bad, found.values())):
        _fail_fast(work, waiter)


def _refuse_ring(work: TaskWork, waiter: TaskRow, members: set[str]) -> None:
    sql = work.flushed()
    sql.run(_LOCK_RINGS, schema=sql.schema)
    through: dict[str, tuple[str | None, str]] = {}
    for id, below, name in sql.rows(_HELD_UP, id=waiter.id):
        through.setdefault(id, (below, name))
    link = next((id for id in through if id in members), None)
    if link is None:
        return
    ring = [waiter.label]
    while link is not None:
        below, name = through[link]
        ring.append(f"{name} ({link})")
        link = below
    raise Refused(
        f"This wait would close a ring, in which each task waits on or owns the next:"
        f" {' -> '.join(ring)}. None of them could end. Use a signal to hear from an owner."
    )


def _is_bad(task: TaskRow) -> bool:
    return task.outcome_status not in (None, "completed")


def _waits_in(waiter: TaskRow, step: int | None) -> bool:
    return (
        waiter.status == "waiting"
        and waiter.step == step
        and waiter.awaiting > 0
        and not (waiter.marked or waiter.parked)
    )


def _fail_fast(work: TaskWork, waiter: TaskRow) -> None:
    waiter.policy = "all_settled"  # the siblings end badly too, and need not fire it again
    work.save(waiter)
    members = [c for c in active_children(work, [waiter]) if c.awaited_in == waiter.step]
    for member in members:
        member.defers_undo = True
        work.save(member)
    mark(
        work, [member for member in members if member.status != "terminal" and not _is_bad(member)]
    )


def _waiting_owner(work: TaskWork, child: TaskRow) -> TaskRow | None:
    if child.owner_id is None or child.awaited_in is None:
        return None
    owner = work.get(TaskRow, child.owner_id, child.family_id)
    return owner if _waits_in(owner, child.awaited_in) else None


def member_went_bad(work: TaskWork, member: TaskRow) -> None:
    owner = _waiting_owner(work, member)
    if owner is not None and owner.policy == "fail_fast":
        _fail_fast(work, owner)


def _count_down(work: TaskWork, waiter: TaskRow) -> None:
    waiter.awaiting -= 1
    work.save(waiter)
    if waiter.awaiting == 0:
        undo_owed(work, waiter)
        if waiter.last_undo is None:
            work.enqueue(waiter)
        else:  # its next phase hears of an error only when that is undone
            last = work.get(TaskRow, waiter.last_undo, waiter.family_id)
            waiter.awaiting, last.awaited_in = 1, waiter.step
            work.save(last)


def _deliver(work: TaskWork, family_id: str, statement: str, /, **parameters: str) -> None:
    rows = work.flushed().rows(statement, **parameters)
    work.preload(TaskRow, [(waiter_id, family_id) for waiter_id, _ in rows])
    for waiter_id, step in rows:
        waiter = work.get(TaskRow, waiter_id, family_id)
        work.save(waiter)  # its row in `waits` is gone, so there is something to commit
        if waiter.parked:
            work.wake(waiter)
        elif _waits_in(waiter, step):
            _count_down(work, waiter)


def member_ended(work: TaskWork, member: TaskRow) -> None:
    if owner := _waiting_owner(work, member):
        _count_down(work, owner)
    tell_waiters(work, member)


def tell_waiters(work: TaskWork, member: TaskRow | SubmissionRow) -> None:
    if member.has_waiters:
        _deliver(work, member.family_id, _TAKE_LOCAL, id=member.id, family_id=member.family_id)
        # Waking a task in another family needs that family's lock, which this commit must not
        # wait for. A worker delivers these afterwards.
        if work.sql.rows(_MAKE_DUE, id=member.id):
            work.hints.add(CHORES_HINT)


def deliver_due_waits(work: TaskWork, family_id: str) -> None:
    work.family(family_id)
    _deliver(work, family_id, _TAKE_DUE, id=family_id)


def resume_waiter(work: TaskWork, waiter: TaskRow) -> None:
    """Record which members have ended, for an `any` wait, where some may still be live."""
    if waiter.policy == "any":
        on = load(waiter.body["wake"])["ended"]
        ended = {id for (id,) in work.flushed().rows(_TERMINAL, ids=id_array(on))}
        wake = {"reason": "tasks", "ended": [id for id in on if id in ended]}
        waiter.write("wake", dump(wake))
        work.record_event(waiter, "woke", wake)
