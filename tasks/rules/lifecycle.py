"""Creating a task, and fixing its outcome."""

from attrs import define

from perdure.storage.errors import Refused
from perdure.storage.rows.records import ConversationRow, TaskRow
from perdure.tasks.definition import defined
from perdure.tasks.outcomes import StoredOutcome
from perdure.tasks.rules.inheriting import leave_source
from perdure.tasks.rules.labels import index_labels, merged
from perdure.tasks.rules.ownership import count_activity, is_under_abort, mark_subtrees
from perdure.tasks.rules.waits import member_went_bad
from perdure.tasks.rules.work import TaskWork


@define
class NewTask:
    """All that is needed to store a new task."""

    id: str
    name: str
    version: int | None
    input: str
    child: bool = False  # of its maker; otherwise its conversation owns it
    background: bool = False
    called: bool = False
    identity: str | None = None
    made_in: int = 0
    ordinal: int = 0
    batch: str | None = None
    key_may_be_used: bool = False  # by an earlier phase, which only the store can tell
    dormant: bool = False
    plain: bool = False
    is_step: bool = False
    opaque: bool = False  # a step that has values which its input does not show
    any_input: bool = False  # a rerun may give it another than it had
    effects: bool = False  # whatever its definition says
    trace: str | None = None
    labels: str | None = None  # its own, beside those that it inherits
    priority: int | None = None
    request_id: str | None = None
    defers_undo: bool = False
    is_shared_out: bool = False
    replaces: str | None = None  # the id of the earlier call that had its identity


def refuse_if_closed(owner: TaskRow, what: str) -> None:
    if owner.marked or owner.outcome_status is not None:
        state = "is being aborted" if owner.marked else "has its outcome"
        raise Refused(
            f"{owner.label} {state}, so it cannot own a new {what}. Let a conversation own the"
            ' work: pass owner="conversation" to create_task, or owned=False for a conversation.'
        )


def create_task(
    work: TaskWork, conversation: ConversationRow, new: NewTask, maker: TaskRow | None = None
) -> TaskRow:
    task = TaskRow(new.id, conversation.family_id, conversation.id, new.name, new.version)
    task.background, task.identity, task.trace = new.background, new.identity, new.trace
    task.effects, task.priority = new.effects, new.priority
    task.labels = merged(conversation.labels, merged(maker.labels if maker else None, new.labels))
    task.request_id, task.position = new.request_id, conversation.last_seq
    if maker is not None:
        if maker.inherits:
            leave_source(work, maker, new.ordinal)
        if maker.priority is not None:
            own = defined.get((new.name, new.version))
            task.priority = max(maker.priority, (own and own.priority) or maker.priority)
        task.defers_undo = new.defers_undo
        if new.child:
            if not new.called:
                refuse_if_closed(maker, "child")
            task.owner_id = maker.id
        if maker.first_made_in < 0:
            maker.first_made_in = new.made_in
        maker.last_made_in = max(maker.last_made_in, new.made_in)
        maker.dozing = maker.dozing or new.called
        work.save(maker)
        task.maker_id, task.made_in, task.ordinal = maker.id, new.made_in, new.ordinal
        task.batch, task.called = new.batch, new.called
        task.plain, task.is_step = new.plain, new.is_step
        task.trace = task.trace or maker.trace  # a process with no telemetry passes it on
        task.position = work.commit_start(conversation) - 1
    task.is_shared_out = new.is_shared_out
    task.unsent = {"input": new.input, "args": "{}", "counts": "{}", "wake": "null"}
    task.body = dict(task.unsent)
    task.marked = not new.child and is_under_abort(work, task)
    work.add(task)
    if task.labels:
        index_labels(work, task)
    work.enqueue(task)
    count_activity(work, task, +1)
    return task


def decide(work: TaskWork, task: TaskRow, outcome: StoredOutcome) -> None:
    """Fix a task's outcome. It ends when its subtree has."""
    task.status, task.outcome_status = "completing", outcome.status
    task.write("outcome", outcome.text)
    task.worker_id = task.run_at = None
    work.save(task)
    work.unsettled.append(task)
    if outcome.status != "completed":
        if task.unwinding:
            task.undo = None  # its abort handler has taken the undo's place
        mark_subtrees(work, [task])
        member_went_bad(work, task)
