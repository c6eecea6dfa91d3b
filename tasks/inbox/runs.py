"""The inbox: how submissions are queued, placed in the transcript, run and settled."""

from collections.abc import Mapping
from functools import reduce
from operator import attrgetter
from typing import Literal, TypeAlias

from attrs import frozen

from perdure.docs_store import entries
from perdure.docs_store.events import publish
from perdure.storage import observer
from perdure.storage.checks import check_choice, check_name
from perdure.storage.codec import JSON, stored_edit, untyped_text
from perdure.storage.codec.json_text import MAX_DEPTH, Json, dump, load
from perdure.storage.errors import Advice, ConversationBusy, ConversationIdle, InvalidValue, Refused
from perdure.storage.ids import new_id
from perdure.storage.notes import shown
from perdure.storage.rows.records import ConversationRow, SubmissionRow, TaskRow
from perdure.storage.rows.work import hint_for
from perdure.storage.settings import DEFAULT_SETTINGS, Settings
from perdure.tasks.inbox.requests import Accepted, Mismatch, Request
from perdure.tasks.limits import check_priority
from perdure.tasks.outcomes import StoredOutcome, explain
from perdure.tasks.rules.labels import encode_labels, merged
from perdure.tasks.rules.lifecycle import NewTask, create_task
from perdure.tasks.rules.ownership import active_roots, mark
from perdure.tasks.rules.waits import tell_waiters
from perdure.tasks.rules.work import TaskWork

WhenBusy: TypeAlias = Literal["follow_up", "steer", "reject"]
WhenIdle: TypeAlias = Literal["start", "reject"]

_QUEUED = "conversation_id = :id AND status = 'queued' AND mode = :mode ORDER BY seq"
_ANNOUNCED = ("id", "request_id", "status", "reason", "entry_id", "answer_id")
_PLACED = "conversation_id = :id AND status = 'placed'"
_OWNED_BELOW = """id <> :id AND id = ANY(ARRAY(
    WITH RECURSIVE links AS MATERIALIZED (
        SELECT c.id, (SELECT conversation_id FROM $schema.tasks WHERE id = c.owner_id) AS above
        FROM $schema.conversations c WHERE c.id <> c.family_id
            AND c.family_id = (SELECT family_id FROM $schema.conversations WHERE id = :id)
    ), below (id) AS (
        SELECT CAST(:id AS uuid) UNION SELECT links.id FROM below JOIN links ON above = below.id
    )
    TABLE below
))"""
# Rows of one flush share their stamp, so this holds only for a conversation made with the task.
_HAS_IT_ALONE = """
SELECT c.created_at = t.created_at AND NOT EXISTS (
    SELECT FROM $schema.tasks WHERE conversation_id = c.id AND owner_id IS NULL AND id <> t.id
) FROM $schema.tasks t, $schema.conversations c WHERE t.id = :id AND c.id = t.conversation_id
"""
_UNDONE_BY = """
SELECT target.name, target.undo FROM $schema.tasks undo, LATERAL (
    SELECT name, undo FROM $schema.tasks WHERE id = undo.undoes OFFSET 0
) target WHERE undo.maker_id = :id ORDER BY undo.ordinal
"""
_ARRIVAL = attrgetter("seq")
_MOST_TRACES = 16  # that a run of several inputs refers to


@frozen
class NewSubmission:
    mode: Literal["follow_up", "steer", "write", "proceed"]
    request: Request | None
    kind: str = "input"
    content: str = "null"
    head: str | None = None
    reject_when_busy: bool = False
    reject_when_idle: bool = False
    trace: str | None = None
    labels: str | None = None
    priority: int | None = None


@frozen
class EditedInput:
    """Content that a person has made from the plain JSON of an earlier input."""

    original: str  # as it is stored
    edited: Json


def new_input(
    settings: Settings,
    content: object,
    request_id: str | None,
    when_busy: WhenBusy,
    when_idle: WhenIdle,
    on_mismatch: Mismatch = "raise",
    labels: Mapping[str, str] | None = None,
    priority: int | None = None,
) -> NewSubmission:
    check_choice(when_busy, "`when_busy`", ("follow_up", "steer", "reject"), InvalidValue)
    check_choice(when_idle, "`when_idle`", ("start", "reject"), InvalidValue)
    what = "the submitted content"
    if isinstance(content, EditedInput):
        text = dump(stored_edit(load(content.original), content.edited, what, settings))
    else:
        text = untyped_text(content, what, settings, noted=True)
    if text.count("[") + text.count("{") >= MAX_DEPTH:
        JSON.to_json(
            [shown(text)],
            "the submitted content, in the list that a run gets",
            settings,
            limited=False,
        )
    return NewSubmission(
        "steer" if when_busy == "steer" else "follow_up",
        Request.of(
            request_id, "an input", text, on_mismatch=on_mismatch, keys=settings.secret_keys
        ),
        content=text,
        reject_when_busy=when_busy == "reject",
        reject_when_idle=when_idle == "reject",
        trace=observer.current.trace_here("submit"),
        labels=encode_labels(labels),
        priority=check_priority(priority),
    )


def new_write(
    settings: Settings,
    kind: str,
    data: object,
    head: str | None,
    request_id: str | None,
    on_mismatch: Mismatch = "raise",
) -> NewSubmission:
    check_name(kind, "an entry's kind")
    text = untyped_text(data, f"the data of entry {kind}", settings)
    head = entries.parse_head(head)
    request = Request.of(
        request_id,
        "a write",
        dump([kind, head]),
        text,
        on_mismatch=on_mismatch,
        keys=settings.secret_keys,
    )
    return NewSubmission("write", request, kind, text, head)


def new_proceed(request_id: str | None) -> NewSubmission:
    request, trace = Request.of(request_id, "a proceed"), observer.current.trace_here("proceed")
    return NewSubmission("proceed", request, reject_when_busy=True, trace=trace)


def submit(
    work: TaskWork, conversation: ConversationRow, new: NewSubmission, by_task_id: str | None = None
) -> Accepted:
    if new.request is not None and (earlier := new.request.earlier(work, conversation)):
        return earlier
    _check_acceptable(work, conversation, new)
    submission = SubmissionRow(
        id=new_id(),
        family_id=conversation.family_id,
        conversation_id=conversation.id,
        seq=work.next_position(conversation),
        request_id=new.request.id if new.request else None,
        mode=new.mode,
        kind=new.kind,
        content=new.content,
        head=new.head,
        by_task_id=by_task_id,
        trace=new.trace,
        labels=new.labels,
        priority=new.priority,
    )
    if by_task_id is not None:
        submission.priority = work.find(TaskRow, by_task_id).priority
    work.add(submission)
    if (inbox := conversation.known_inbox()) is not None:
        inbox[submission.id] = submission
    conversation.queued += 1
    if new.request is not None:
        new.request.record(work, conversation, submission.id)
    if conversation.run_id is None:
        if new.mode == "write":
            _place_write(work, conversation, submission)
        else:
            _start_run(work, conversation, [submission])
    else:
        _announce(work, conversation, submission)
    return Accepted(submission.id, submission.family_id)


def _check_acceptable(work: TaskWork, conversation: ConversationRow, new: NewSubmission) -> None:
    busy = conversation.run_id is not None
    if busy and new.reject_when_busy:
        raise ConversationBusy(
            f"Conversation {conversation.id} has a run.",
            advice=Advice.named(
                "queue_when_busy",
                'Try again after wait_idle(), or submit with when_busy="follow_up" to queue.',
            ),
        )
    if not busy and new.reject_when_idle:
        raise ConversationIdle(
            f"Conversation {conversation.id} has no run.",
            advice=Advice.named("start_when_idle", 'Use when_idle="start" to begin one.'),
        )
    if new.mode != "write" and conversation.responder is None:
        raise Refused(
            f"Conversation {conversation.id} has no responder to answer its inputs.",
            advice=Advice.named(
                "set_responder",
                "Set one with harness.conversation(id=…, responder=…), or"
                " harness.root(responder=…).",
            ),
        )
    if new.head is not None and new.head != "self":
        entries.locate_entry(work.flushed(), conversation, new.head)


# ---- Placing and settling ----


def _queued(
    work: TaskWork, conversation: ConversationRow, mode: str, how_many: str = "all"
) -> list[SubmissionRow]:
    if not conversation.queued:
        return []
    if conversation.inbox is not None:
        found = [s for s in conversation.inbox.values() if s.status == "queued" and s.mode == mode]
        return sorted(found, key=_ARRIVAL)[: None if how_many == "all" else 1]
    where = _QUEUED if how_many == "all" else _QUEUED + " LIMIT 1"
    return work.select(SubmissionRow, where, id=conversation.id, mode=mode)


def _announce(work: TaskWork, conversation: ConversationRow, submission: SubmissionRow) -> None:
    news = {name: getattr(submission, name) for name in _ANNOUNCED}
    publish(work, conversation, "submission", news)


def _move(
    work: TaskWork,
    conversation: ConversationRow,
    submission: SubmissionRow,
    status: Literal["placed", "done", "unanswered"],
) -> None:
    if submission.status == "queued":
        conversation.queued -= 1
        work.save(conversation)
    submission.status = status
    if status != "placed" and conversation.inbox:
        del conversation.inbox[submission.id]
    work.save(submission)
    _announce(work, conversation, submission)
    if status != "placed" and not work.is_new(submission):
        work.hints.add(hint_for(submission.id))
        tell_waiters(work, submission)


def _leave_unanswered(
    work: TaskWork,
    conversation: ConversationRow,
    submissions: list[SubmissionRow],
    reason: str,
    detail: str,
) -> None:
    for submission in submissions:
        submission.reason, submission.detail = reason, dump(detail)
        _move(work, conversation, submission, "unanswered")


def _add_entry(work: TaskWork, conversation: ConversationRow, submission: SubmissionRow) -> None:
    submission.entry_id = new_id()
    entries.append(
        work,
        conversation,
        submission.entry_id,
        submission.kind,
        submission.content,
        head=submission.head,
        by_task_id=submission.by_task_id,
    )


def _place_write(work: TaskWork, conversation: ConversationRow, write: SubmissionRow) -> None:
    if write.head is not None and write.head != "self":
        sql = work.flushed()
        head = entries.locate_entry(sql, conversation, write.head)
        if head.seq < entries.active_start(sql, conversation):
            why = "Its head lies before the start of the active transcript."
            _leave_unanswered(work, conversation, [write], "stale", why)
            return
    _add_entry(work, conversation, write)
    _move(work, conversation, write, "done")


def _place_writes(work: TaskWork, conversation: ConversationRow) -> bool:
    """Append the queued writes to the transcript, and return whether one was a reset."""
    writes = _queued(work, conversation, "write")
    for write in writes:
        _place_write(work, conversation, write)
    return any(write.kind == "reset" and write.head == "self" for write in writes)


def _join_run(work: TaskWork, conversation: ConversationRow, inputs: list[SubmissionRow]) -> str:
    """Give inputs to the run, and return their contents as a JSON array."""
    for submission in inputs:
        if submission.mode != "proceed":
            _add_entry(work, conversation, submission)
        submission.run_id = conversation.run_id
        _move(work, conversation, submission, "placed")
    return "[" + ",".join(s.content for s in inputs if s.mode != "proceed") + "]"


def _start_run(work: TaskWork, conversation: ConversationRow, inputs: list[SubmissionRow]) -> None:
    assert conversation.responder is not None
    run_id = conversation.run_id = new_id()
    contents = _join_run(work, conversation, inputs)
    trace = "\n".join([each.trace for each in inputs if each.trace][:_MOST_TRACES]) or None
    run = NewTask(run_id, conversation.responder, None, contents, trace=trace)
    run.labels = reduce(merged, (each.labels for each in inputs))
    run.priority = max((s.priority for s in inputs if s.priority is not None), default=None)
    create_task(work, conversation, run)


def become_run(work: TaskWork, task: TaskRow) -> bool:
    """Make a task the run of the conversation that was made for it, with its input as entries."""
    conversation = work.conversation_of(task)
    if task.maker_id or conversation.responder or conversation.parent_id:
        return conversation.run_id == task.id
    contents = load(work.body(task, "input"))
    if not isinstance(contents, list) or not work.flushed().value(_HAS_IT_ALONE, id=task.id):
        return False
    conversation.responder, conversation.run_id = task.name, task.id
    work.save(conversation)
    for content in contents:
        entries.append(work, conversation, new_id(), "input", dump(content))
    return True


def _queued_inputs(
    work: TaskWork, conversation: ConversationRow, steers: str = "all", follow_ups: str = "all"
) -> list[SubmissionRow]:
    inputs = _queued(work, conversation, "steer", steers)
    inputs += _queued(work, conversation, "follow_up", follow_ups)
    return sorted(inputs, key=_ARRIVAL)


def _inputs_of_run(work: TaskWork, conversation: ConversationRow) -> list[SubmissionRow]:
    if conversation.inbox is not None:
        placed = [each for each in conversation.inbox.values() if each.status == "placed"]
        return sorted(placed, key=_ARRIVAL)
    return work.select(SubmissionRow, _PLACED, id=conversation.id)


# ---- Boundaries, and the end of a run ----


def _rules_of(settings: Settings) -> str:
    return f"{settings.steering_mode} {settings.follow_up_mode} {settings.after_failed_run}"


_DEFAULT_RULES = _rules_of(DEFAULT_SETTINGS)


def adopt_inbox_rules(work: TaskWork, task: TaskRow) -> None:
    """Store this worker's settings as it starts a run, whose end any process may commit."""
    if task.maker_id is None and (conversation := work.conversation_of(task)).run_id == task.id:
        rules = _rules_of(work.settings)
        if rules != (conversation.inbox_rules or _DEFAULT_RULES):
            conversation.inbox_rules = rules
            work.save(conversation)


def conversation_answered_by(work: TaskWork, task: TaskRow, call: str) -> ConversationRow:
    conversation = work.conversation_of(task)
    if conversation.run_id != task.id:
        raise Refused(
            f"{task.label} is not its conversation's run, so it cannot call tx.{call}. Make it the"
            " conversation's responder, and start it with submit()."
        )
    return conversation


def boundary(work: TaskWork, run: TaskRow) -> str | None:
    """Place queued writes and steers. Returns the steers as a JSON array, or None after a reset."""
    conversation = conversation_answered_by(work, run, "boundary()")
    if _place_writes(work, conversation):
        conversation.run_stop = "reset"
        inputs = _inputs_of_run(work, conversation)
        _leave_unanswered(work, conversation, inputs, "reset", "The conversation was reset.")
    if conversation.run_stop == "reset":
        return None
    if conversation.run_stop == "aborted":
        return "[]"  # what arrives during an abort is for the next run
    steers = _queued(work, conversation, "steer", work.settings.steering_mode)
    return _join_run(work, conversation, steers)


def set_answer(work: TaskWork, run: TaskRow, entry_id: str) -> None:
    conversation = conversation_answered_by(work, run, "answer()")
    entries.locate_entry(work.flushed(), conversation, entry_id)
    conversation.run_answer_id = entry_id
    work.save(conversation)


def run_ended(work: TaskWork, conversation: ConversationRow, run: TaskRow) -> None:
    inputs = _inputs_of_run(work, conversation)
    outcome = StoredOutcome(str(run.outcome_status), work.body(run, "outcome"))
    answer_id, stopped = conversation.run_answer_id, conversation.run_stop
    conversation.run_id = conversation.run_answer_id = conversation.run_stop = None
    work.save(conversation)
    *modes, after_failure = (conversation.inbox_rules or _DEFAULT_RULES).split()
    if outcome.status == "completed":
        if answer_id is None:
            answer_id = new_id()
            entries.append(work, conversation, answer_id, "answer", outcome.text, by_task_id=run.id)
        for submission in inputs:
            submission.answer_id = answer_id
            _move(work, conversation, submission, "done")
    else:
        reason, why = stopped or outcome.run_reason(), explain(outcome.bad())
        _leave_unanswered(work, conversation, inputs, reason, why)
        if run.undos_made and (undone := work.flushed().rows(_UNDONE_BY, id=run.id)):
            data = dump([{"name": name, "undo": state} for name, state in undone])
            entries.append(work, conversation, new_id(), "undone", data, by_task_id=run.id)
        if after_failure == "withdraw" and stopped is None:
            queued = _queued_inputs(work, conversation)
            _leave_unanswered(work, conversation, queued, "run_failed", why)
    _place_writes(work, conversation)
    if following := _queued_inputs(work, conversation, *modes):
        _start_run(work, conversation, following)


# ---- Aborting ----


def withdraw_inputs(work: TaskWork, conversation: ConversationRow) -> None:
    if conversation.run_id is not None:
        conversation.run_stop = conversation.run_stop or "aborted"
        work.save(conversation)
        queued = _queued_inputs(work, conversation)
        _leave_unanswered(work, conversation, queued, "aborted", "The conversation was aborted.")


def abort_submission(
    work: TaskWork, id: str, family_id: str
) -> Literal["aborted", "already_placed", "settled"]:
    submission = work.get(SubmissionRow, id, family_id)
    if submission.status != "queued":
        return "already_placed" if submission.status == "placed" else "settled"
    conversation = work.get(ConversationRow, submission.conversation_id, family_id)
    _leave_unanswered(work, conversation, [submission], "aborted", "It was aborted while queued.")
    return "aborted"


def abort_conversation(
    work: TaskWork, conversation: ConversationRow, background: bool
) -> list[str]:
    """Mark a conversation's tasks, and return those to wait for until all have ended."""
    reached = [conversation]
    if background:
        reached += work.select(ConversationRow, _OWNED_BELOW, id=conversation.id)
    for each in reached:
        withdraw_inputs(work, each)
    roots = [t for t in active_roots(work, reached) if background or not t.background]
    marked = {task.id: task for task in mark(work, roots)}
    return [id for id, task in marked.items() if task.owner_id not in marked]
