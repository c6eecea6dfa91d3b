"""Forking a finished run: one commit copies what is reused, and restarts the task at the cut."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC
from typing import Any, TypeAlias, TypeVar

from attrs import Factory, evolve, frozen

from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc
from perdure.docs_store.drafts import Drafts
from perdure.docs_store.entries import Position, segments
from perdure.docs_store.forks import copy_as_they_were, fork_conversation
from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import id_array, new_id
from perdure.storage.rows.records import (
    ConversationRow,
    MemoRow,
    Record,
    SignalRow,
    TaskEventRow,
    TaskRow,
)
from perdure.storage.rows.sql import IDS
from perdure.tasks.forks.cuts import Cut, Level
from perdure.tasks.forks.inputs import new_inputs
from perdure.tasks.forks.past import made_in_step, plain_calls
from perdure.tasks.forks.trees import Node, with_new_ids
from perdure.tasks.outcomes import Aborted, StoredOutcome
from perdure.tasks.phases import FIRST_PHASE
from perdure.tasks.rules.identities import digest_of, task_id_for
from perdure.tasks.rules.labels import index_labels, merged
from perdure.tasks.rules.memos import memo_id
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.ownership import count_activity
from perdure.tasks.rules.record import (
    Recorder,
    Script,
    Value,
    inherited_entries,
    load_script,
    read_name,
    read_value,
)
from perdure.tasks.rules.signals import REQUEST_NOTE, SignalKey, signal_id
from perdure.tasks.rules.work import TaskWork

R = TypeVar("R", bound=Record)
DocumentChanges: TypeAlias = Mapping[Doc[Any], Mapping[str, object]]  # new values, by field

_NOT_REACHED = StoredOutcome.of(Aborted(reason="the fork has not reached this call"))


@frozen
class NewFork:
    id: str
    conversation_id: str  # a family that this commit has created
    before: str | None
    on_stale: str
    repeat_effects: bool
    input: tuple[int | None, str] | None  # its version and text, if it is not the source's
    trace: str | None
    request_id: str | None = None
    labels: str | None = None  # beside its source's
    documents: DocumentChanges = Factory(dict)


def fork_task(work: TaskWork, cut: Cut, new: NewFork) -> ConversationRow:
    source, seq = cut.root.task, cut.position
    parent = work.conversation_of(source)
    is_run = source.maker_id is None and source.name == parent.responder
    inputs = new_inputs(work.sql, cut, parent, new.input[1]) if is_run and new.input else None
    seq = inputs.position if inputs else seq
    segment = next(segment for segment in segments(parent) if seq <= segment.seq)
    moment = (cut.levels[-1].next_call or cut.root).created_at.astimezone(UTC).isoformat()
    at = Position(segment.conversation_id, seq)
    conversation = fork_conversation(work, parent, at, moment, new.conversation_id, None)
    if is_run:
        conversation.run_id = new.id
    conversation.labels = merged(conversation.labels, new.labels)
    copy_as_they_were(work, at.conversation_id, seq, conversation, conversation.id)
    fork = _Copier(work, cut, new).copy()
    if inputs:
        inputs.place(work, conversation)
    _change_documents(work, conversation, new.documents)
    if inputs or (new.documents and not (fork.step or cut.writers & cut.reused)):
        fork.position = conversation.last_seq  # so that a fork of this fork has them too
    work.enqueue(fork)
    count_activity(work, fork, +1)
    return conversation


def _change_documents(work: TaskWork, fork: ConversationRow, changes: DocumentChanges) -> None:
    if changes:
        work.flushed()  # a draft reads its copy from the store
    drafts = Drafts(Home(fork.id, conversation=fork))
    for doc, fields in changes.items():
        draft = drafts.open(work, doc, None, None)
        for name, value in fields.items():
            if isinstance(draft, dict):
                draft[name] = value
            elif hasattr(draft, name):
                setattr(draft, name, value)
            else:
                raise InvalidValue(f"Document {doc.kind} has no field {name!r}. Check its name.")
    drafts.save(work)


class _Copier:
    def __init__(self, work: TaskWork, cut: Cut, new: NewFork) -> None:
        self._work, self._cut, self._new = work, cut, new
        self._family_id = new.conversation_id
        kept = {*cut.reused, *cut.edited, *cut.holders, *(level.node for level in cut.levels)}
        self._tasks: list[TaskRow] = []
        self._nodes = [node for _, node in cut.root.walk(calls_only=False) if node in kept]
        self._ids = {cut.root.task.id: new.id}
        for node in self._nodes:
            self._ids[node.task.id] = task_id_for(self._ids[str(node.task.maker_id)], node.identity)
        self._events = self._by_task(TaskEventRow, " ORDER BY r.task_id, number")
        self._memos = self._by_task(MemoRow)
        self._signals = self._by_task(SignalRow)

    def _by_task(self, cls: type[R], order: str = "") -> dict[str, list[R]]:
        grouped = defaultdict(list)
        rows: Any = self._work.sql.records(
            cls, f"task_id = ANY({IDS}){order}", ids=id_array(self._ids)
        )
        for row in rows:
            grouped[row.task_id].append(row)
        return grouped

    def copy(self) -> TaskRow:
        # The fork meets these again, and finds out for itself whether they are stale.
        cut = self._cut
        levels = [*cut.levels, *(Level(node, None) for node in self._nodes if node in cut.holders)]
        replayed = {n for level in levels for n in level.node.made if n.task.made_in >= level.step}
        copies: dict[Node, TaskRow] = {}
        for node in reversed(self._nodes):
            if node in cut.edited:
                task = self._task(node)
                task.reuse, task.outcome_status = "edited", "completed"
                task.write("outcome", cut.edited[node])
            elif node in cut.reused:
                task = copies[node] = self._reuse(node)
                task.wrote = node in cut.writers or any(
                    copies[n].wrote for n in node.made if n in copies
                )
                if node.task.reuse == "edited" or (
                    node.task.reuse == "stale" and node not in replayed
                ):
                    task.reuse = node.task.reuse
        fork, *dormant = [self._restart(level) for level in levels]
        fork.request_id = self._new.request_id
        self._work.keep_from_older_workers(fork)
        fork.status, fork.trace = "pending", self._new.trace
        fork.maker_id = fork.owner_id = fork.identity = fork.batch = None
        fork.made_in, fork.ordinal, fork.called = 0, 0, False
        if self._new.input is not None:
            fork.version = fork.version if fork.step else self._new.input[0]
            fork.write("input", self._new.input[1])
        for task in dormant:
            task.reuse, task.outcome_status = "dormant", _NOT_REACHED.status
            task.write("outcome", _NOT_REACHED.text)
        for task in self._tasks:
            index_labels(self._work, task)
        return fork

    def _task(self, node: Node) -> TaskRow:
        source = node.task
        maker_id = self._ids.get(source.maker_id or "")
        task = TaskRow(
            id=self._ids[source.id],
            family_id=self._family_id,
            conversation_id=self._family_id,
            name=source.name,
            version=source.version,
            owner_id=maker_id if source.owner_id else None,
            maker_id=maker_id,
            identity=source.identity,
            made_in=source.made_in,
            ordinal=source.ordinal,
            batch=source.batch,
            called=source.called,
            is_step=source.is_step,
            priority=source.priority,
            records_order=True,
            position=min(source.position, self._cut.position),
            status="terminal",
            phase=source.phase,
            step=source.step,
            has_memos=source.has_memos,
            effects=source.effects or node.hosts_effects,
            has_handler=source.has_handler,
        )
        task.write("input", node.input)
        task.labels = merged(source.labels, self._new.labels)
        self._work.add(task)
        self._tasks.append(task)
        return task

    def _reuse(self, node: Node) -> TaskRow:
        task, source_id = self._task(node), node.task.id
        task.reuse, task.outcome_status = "reused", node.task.outcome_status
        task.write("outcome", str(node.outcome))
        self._add_history(task, self._events[source_id], self._memos[source_id])
        self._add_signals(task, self._signals[source_id])
        for usage in node.usage:
            self._work.add(evolve(usage, task_id=task.id, id=new_id(), family_id=self._family_id))
        return task

    def _restart(self, level: Level) -> TaskRow:
        """The task as it was when the phase that made the cut began, and all it knew by the cut."""
        node, step, cut = level.node, level.step, level.next_call
        task, source_id = self._task(node), node.task.id
        kept = [each.task.made_in for each in node.made if each.task.id in self._ids]
        is_root, reached = node is self._cut.root, self._reach(level)
        events = self._events[source_id]
        self._add_history(
            task,
            [
                event
                for event in events
                if step and event.step <= step and event.type in _STATE_EVENTS
            ],
            [memo for memo in self._memos[source_id] if (memo.step, memo.after) < reached],
        )
        phase, args, counts, wake = _state_at([e for e in events if step and e.step == step])
        task.phase, task.step, task.replays_in = phase, step, step
        task.first_made_in, task.last_made_in = min([step, *kept]), max([step, *kept])
        task.write("args", with_new_ids(args, self._ids))
        task.write("counts", counts)
        task.write("wake", with_new_ids(wake, self._ids))
        later = (e for e in events if e.type == "migrated" and e.step > step)
        if step and (migration := next(later, None)):
            before = load(str(migration.detail))
            task.version = before["from"]
            task.write("input", dump(before["input"]))
        gets_new_input = self._new.input is not None or not is_root
        origin = Origin(
            source_input=task.body["input"] if step and gets_new_input else None,
            source_id=source_id,
            cut=self._new.before,
            next_call=cut.identity if cut else None,
            on_stale=self._new.on_stale,
            input_digest=digest_of(node.input),
            repeat_effects=self._new.repeat_effects,
            woke_in=[e.step for e in events if e.type == "woke" and (e.step, -1) < reached],
        )
        task.write("origin", origin.dump())
        if is_root or cut is not None:
            task.inherits = True
            self._inherit_signals(task, source_id, reached)
            self._inherit_record(task, node.task, reached[1] if reached[0] == step else math.inf)
        if cut is not None and node.task.has_documents:
            fork = self._work.get(ConversationRow, self._family_id, self._family_id)
            position = self._cut.position
            task.has_documents = copy_as_they_were(self._work, source_id, position, fork, task.id)
        return task

    def _reach(self, level: Level) -> tuple[float, float]:
        """The step and ordinal of the first of a task's calls that is known to run again."""
        calls = [level.next_call] if level.next_call else level.node.own_calls
        first = next((call.task for call in calls if call not in self._cut.reused), None)
        return (math.inf, math.inf) if first is None else (first.made_in, first.ordinal)

    def _inherit_signals(self, task: TaskRow, source_id: str, reached: tuple[float, float]) -> None:
        signals = []
        for signal in self._signals[source_id]:
            if signal.state in ("used", "expired") and (signal.step, signal.after) < reached:
                if signal.step <= task.step:
                    signals.append(signal)
                elif signal.state == "used":  # a later phase of the fork takes it as it did
                    signals.append(evolve(signal, state="sent"))
        self._add_signals(task, signals)

    def _inherit_record(self, task: TaskRow, source: TaskRow, ordinal: float) -> None:
        """Give a fork the order, the timeouts and the reads that its source had by the cut."""
        sql, step = self._work.sql, task.step
        if source.recorded_in is None:
            return
        plain = plain_calls(made_in_step(sql, source.id, step), handler=False)
        script = load_script(sql, source.id, step, True, plain)
        recorder = Recorder(task.id, step, Script())
        changed = tuple(read_name(doc.kind) for doc in self._new.documents)
        for entry in inherited_entries(script, ordinal):
            if entry[0] == "value" and entry[1].startswith(changed):
                continue
            if entry[0] == "value":
                entry[-1] = Value(read_value(sql, source.id, step, entry[-1]))
            recorder.add(entry)
        recorder.add(["fork"])
        recorder.store(self._work, task)

    def _add_history(self, task: TaskRow, events: list[TaskEventRow], memos: list[MemoRow]) -> None:
        home: dict[str, Any] = {"task_id": task.id, "family_id": self._family_id}
        for task.events, event in enumerate(events, start=1):
            args = event.args and with_new_ids(event.args, self._ids)
            detail = event.detail and with_new_ids(event.detail, self._ids)
            self._work.add(evolve(event, number=task.events, args=args, detail=detail, **home))
        for memo in memos:
            self._work.add(evolve(memo, id=memo_id(task.id, memo.name), **home))

    def _add_signals(self, task: TaskRow, signals: list[SignalRow]) -> None:
        values = [signal for signal in signals if signal.position != REQUEST_NOTE]
        sent = Counter((signal.name, signal.key) for signal in values if signal.value is not None)
        for signal in values:
            id = signal_id(task.id, SignalKey(name=signal.name, key=signal.key), signal.position)
            queued = signal.queued and sent[signal.name, signal.key]
            home: dict[str, Any] = {"task_id": task.id, "family_id": self._family_id}
            self._work.add(evolve(signal, id=id, queued=queued, **home))


_STATE_EVENTS = ("checkpoint", "wait", "sleep", "woke", "migrated")


def _state_at(events: list[TaskEventRow]) -> tuple[str, str, str, str]:
    """The phase, arguments, counts and wake of one step, from its events."""
    phase, args, counts, wake = FIRST_PHASE, "{}", "{}", "null"
    for event in events:
        if event.args is not None and event.counts is not None:
            phase, args, counts = event.phase, event.args, event.counts
        if event.type == "wait":
            wake = dump({"reason": "tasks", "ended": load(str(event.detail))["on"]})
        elif event.type == "woke":
            wake = str(event.detail)
    return phase, args, counts, wake
