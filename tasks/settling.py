"""Working out what follows from a commit's changes, so that it is stored in the same commit."""

from perdure.docs_store.revisions import retire_documents_of
from perdure.storage.rows.records import TaskRow
from perdure.storage.rows.work import hint_for
from perdure.tasks.inbox.runs import run_ended, withdraw_inputs
from perdure.tasks.outcomes import Orphaned, StoredOutcome, aborted
from perdure.tasks.rules.lifecycle import decide
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.parking import call_ended
from perdure.tasks.rules.undoing import has_work_to_undo, undo_before_end, undo_ended
from perdure.tasks.rules.waits import member_ended
from perdure.tasks.rules.work import TaskWork


def settle(work: TaskWork) -> None:
    """Move on every task that a change may have freed. A loop, since trees can be very deep."""
    while work.unsettled or work.aborted_conversations:
        # Inputs go first, or the end of an aborted run would start the next one.
        if work.aborted_conversations:
            withdraw_inputs(work, work.aborted_conversations.pop())
            continue
        task = work.unsettled.pop()
        if task.status == "completing":
            if not task.holds and has_work_to_undo(task):
                undo_before_end(work, task)
            if not task.holds:
                _end(work, task)
        elif task.marked and task.status not in ("running", "terminal"):
            _unwind_when_free(work, task)
        elif task.is_step and task.status == "pending" and _owner_of(work, task).outcome_status:
            decide(work, task, aborted())  # nobody is left to run it


def _owner_of(work: TaskWork, call: TaskRow) -> TaskRow:
    return work.get(TaskRow, str(call.owner_id), call.family_id)


def _unwind_when_free(work: TaskWork, task: TaskRow) -> None:
    if task.holds and (task.awaits_abort or task.orphan_reason is not None):
        task.run_at = None
        work.save(task)
    elif task.orphan_reason is not None:
        decide(work, task, StoredOutcome.of(Orphaned(reason=task.orphan_reason)))
    elif task.cleanup == "forced" or task.is_step:
        decide(work, task, aborted())
    elif task.run_at is None and not (task.parked and task.cleans_up):
        work.enqueue(task)


def _end(work: TaskWork, task: TaskRow) -> None:
    task.status = "terminal"
    work.save(task)
    work.ended.append(task)
    if not work.is_new(task):
        work.hints.add(hint_for(task.id))
    if task.has_documents:
        retire_documents_of(work, task)
    if task.undoes:
        undo_ended(work, task)
    member_ended(work, task)
    if task.owner_id is None:
        conversation = work.conversation_of(task)
        # Before the count drops, so that the conversation is never idle between two runs.
        if conversation.run_id == task.id:
            run_ended(work, conversation, task)
    count_activity(work, task, -1)
    if task.called and task.owner_id is not None and not task.undoes:
        owner = _owner_of(work, task)
        call_ended(work, owner, task)
        owner.dozing = owner.dozing and owner.holds > 0
        if not owner.awaits_abort:
            owner.restarts = 0
