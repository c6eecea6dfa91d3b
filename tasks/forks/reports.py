"""What a run did and cost, and how two runs differ."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from attrs import Factory, asdict, frozen

from perdure.docs_store.entries import segments
from perdure.storage.codec.json_text import Json, differences
from perdure.storage.ids import TaskId, parse_id
from perdure.storage.notes import shown
from perdure.storage.rows.records import ConversationRow, Status, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.sealing import Keys, resealed
from perdure.tasks.forks.trees import GUEST, Node, load_tree, with_guests
from perdure.tasks.outcomes import Completed, Outcome, StoredOutcome, shown_result
from perdure.tasks.rules.identities import REPLACED, escape
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.undoing import undo_state
from perdure.tasks.rules.usage import Usage, total

_TOP_LEVEL = """
SELECT id::text FROM $schema.tasks t
WHERE conversation_id = :id AND maker_id IS NULL AND position <= :last
    AND NOT EXISTS (
        SELECT FROM $schema.entries
        WHERE conversation_id = :id AND seq > :last AND by_task_id = t.id
    )
ORDER BY created_at, ordinal, id
"""


@frozen(kw_only=True)
class Call:
    """One child, at any depth. `identity` is its path, as in "research:0/look_up:key:refunds"."""

    identity: str
    task_id: TaskId[Any]
    input: Json
    outcome: Outcome[Json] | None
    effects: bool
    reused: bool
    stale: bool  # reused, though the fork would have given it another input
    edited: bool = False  # a fork was given its result
    undo: str | None = None  # as in `TaskInfo`
    undoes: TaskId[Any] | None = None  # if it is an undo
    status: Status = "terminal"
    usage: Usage = Factory(Usage)  # its own and its subtree's
    created_at: datetime | None = None
    ended_at: datetime | None = None


@frozen(kw_only=True)
class RunReport:
    calls: Sequence[Call]  # the whole tree, in the order made
    forked_from: TaskId[Any] | None
    cut: str | None
    spent: Usage  # what this run paid for
    inherited: Usage  # what the calls that it reused had cost
    outcome: Outcome[Json] | None = None


@frozen(kw_only=True)
class CallDiff:
    identity: str
    a: Call | None
    b: Call | None
    changed: bool  # one-sided, or the outcomes differ, or it has effects and the inputs do
    input_paths: Sequence[str]  # JSON Pointers to what differs
    output_paths: Sequence[str]


@frozen(kw_only=True)
class Comparison:
    calls: Sequence[CallDiff]
    output_paths: Sequence[str] = ()  # to what differs between the runs' own outcomes

    @property
    def changed(self) -> bool:
        return bool(self.output_paths) or any(call.changed for call in self.calls)


def _outcome(node: Node, keys: Keys) -> Outcome[Json] | None:
    status = node.task.outcome_status
    if status is None or node.outcome is None:
        return None
    return StoredOutcome(status, resealed(node.outcome, keys)).read(shown_result, node.task.name)


def list_calls(
    root: Node, would_reuse: Container[Node] | None = None, keys: Keys = ()
) -> list[Call]:
    """Flatten a run's calls. With `would_reuse` it previews which of them a fork would reuse."""
    tree = list(root.walk())
    usage: dict[Node, Usage] = {}
    for _, node in reversed(tree):
        usage[node] = total([*node.usage, *(usage[call] for call in node.calls)])
    return [
        Call(
            identity=path,
            task_id=TaskId(node.task.id),
            input=shown(resealed(node.input, keys)),
            outcome=_outcome(node, keys),
            effects=node.has_effects,
            reused=node.task.reuse is not None if would_reuse is None else node in would_reuse,
            stale=would_reuse is None and node.task.reuse == "stale",
            edited=node.task.reuse == "edited",
            undo=undo_state(node.task),
            undoes=TaskId(node.task.undoes) if node.task.undoes else None,
            status=node.task.status,
            usage=usage[node],
            created_at=node.created_at.astimezone(UTC),
            ended_at=node.ended_at and node.ended_at.astimezone(UTC),
        )
        for path, node in tree
    ]


def report_on(root: Node, keys: Keys) -> RunReport:
    nodes = [root, *(node for _, node in root.walk())]
    origin = Origin.load(root.origin) if root.origin else None
    return RunReport(
        calls=list_calls(root, keys=keys),
        forked_from=TaskId(origin.source_id) if origin else None,
        cut=origin.cut if origin else None,
        spent=total(usage for node in nodes if not node.task.reuse for usage in node.usage),
        inherited=total(usage for node in nodes if node.task.reuse for usage in node.usage),
        outcome=_outcome(root, keys),
    )


def _output_paths(a: Outcome[Json] | None, b: Outcome[Json] | None) -> list[str]:
    """Pointers into the results where both completed, and into the outcomes where neither did."""
    if a is None or b is None:
        return [] if a is b else [""]
    if isinstance(a, Completed) and isinstance(b, Completed):
        return differences(a.result, b.result)
    if isinstance(a, Completed) or isinstance(b, Completed):
        return [""]
    # One error has another traceback after any edit to the code around it.
    fields = [asdict(o, recurse=False, filter=lambda f, _: f.name != "traceback") for o in (a, b)]
    return differences(*fields)


def _diff(identity: str, a: Call | None, b: Call | None) -> CallDiff:
    inputs = differences(a.input, b.input) if a and b else []
    outputs = _output_paths(a.outcome, b.outcome) if a and b else []
    changed = a is None or b is None or bool(outputs or (inputs and (a.effects or b.effects)))
    return CallDiff(
        identity=identity, a=a, b=b, changed=changed, input_paths=inputs, output_paths=outputs
    )


def _comparable(run: RunReport, other: RunReport) -> dict[str, Call]:
    """Its calls, less what no fork copies: undos, replaced calls, and a reused call's guests."""
    reused = tuple(f"{call.identity}/" for call in other.calls if call.reused)
    undos = tuple(f"{call.identity}/" for call in run.calls if call.undoes)
    return {
        call.identity: call
        for call in run.calls
        if not (GUEST in call.identity and call.identity.startswith(reused))
        if not (REPLACED in call.identity or f"{call.identity}/".startswith(undos))
    }


def compare_runs(a: RunReport, b: RunReport) -> Comparison:
    """Align two runs' calls in a's order. A call of b alone precedes the next shared one."""
    in_a, in_b = _comparable(a, b), _comparable(b, a)
    ahead_of: dict[str | None, list[str]] = defaultdict(list)
    next_shared = None
    for identity in reversed(in_b):
        if identity in in_a:
            next_shared = identity
        else:
            ahead_of[next_shared].append(identity)
    order = [i for shared in in_a for i in (*reversed(ahead_of[shared]), shared)]
    order += reversed(ahead_of[None])
    return Comparison(
        calls=[_diff(identity, in_a.get(identity), in_b.get(identity)) for identity in order],
        output_paths=_output_paths(a.outcome, b.outcome),
    )


def report_by_id(sql: Sql, id: str, keys: Keys) -> RunReport:
    """A task's report, or one for a conversation, whose calls are its top-level tasks."""
    id = parse_id(id, "task")
    if (conversation := sql.record(ConversationRow, id)) is None:
        return report_on(with_guests(sql, load_tree(sql, id)), keys)
    tasks = [
        with_guests(sql, load_tree(sql, task_id)) for task_id in _top_level_tasks(sql, conversation)
    ]
    counts = Counter[str]()
    for node in tasks:
        node.task.owner_id, name = id, escape(node.task.name)
        node.task.identity = f"{name}:{counts[name]}"
        counts[name] += 1
    root = TaskRow(id, conversation.family_id, id, "conversation", None)
    return report_on(Node(root, datetime.min, None, "null", None, None, tasks), keys)


def _top_level_tasks(sql: Sql, conversation: ConversationRow) -> Iterator[str]:
    """With those that had ended in its ancestors when it was forked."""
    for segment in segments(conversation):
        rows = sql.rows(_TOP_LEVEL, id=segment.conversation_id, last=segment.seq)
        yield from (id for (id,) in rows)
