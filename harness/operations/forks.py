"""What a fork of a run would do, its input when that is given as JSON, and comparing two runs.

A comparison does not load every payload of both. Outcomes are loaded only where their hashes
differ, and all else only for the rows of one page.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import evolve, frozen

from perdure._client.harness import Harness
from perdure.operations.holdups import Holdup, read_holdups
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.timeline import Span, Timeline, read_info, read_timeline
from perdure.storage.codec.json_text import Json, differences
from perdure.storage.errors import NotFound, Refused, Wording, message_of
from perdure.storage.ids import TaskId, id_array
from perdure.storage.internals import internals
from perdure.storage.notes import shown
from perdure.storage.rows.sql import BEGIN_SNAPSHOT, IDS, Sql
from perdure.storage.sealing import Keys, resealed
from perdure.tasks.forks.cuts import Cut, edited_call, find_cut, refuse_repeated_effects
from perdure.tasks.forks.reports import (
    Call,
    CallDiff,
    Comparison,
    RunReport,
    compare_runs,
    list_calls,
    report_by_id,
)
from perdure.tasks.forks.trees import load_tree
from perdure.tasks.info import TaskInfo
from perdure.tasks.outcomes import Outcome, StoredOutcome, shown_result
from perdure.tasks.rules.identities import escape
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.usage import Usage

T = TypeVar("T")

_ORIGIN = "SELECT origin FROM $schema.tasks WHERE id = :id"
_INPUTS = f"SELECT id::text, input FROM $schema.tasks WHERE id = ANY({IDS})"
_OUTCOMES = f"""
SELECT id::text, name, outcome_status, outcome FROM $schema.tasks
WHERE id = ANY({IDS}) AND status = 'terminal'
"""


@frozen
class ForkPreview:
    calls: Sequence[Call]
    refusal: str | None  # why it would be refused, unless it is allowed to repeat effects


async def read_cut(
    harness: Harness, task_id: str, before: str | None, edit: str | None = None
) -> Cut:
    """`edit` is the identity of a call that is to be given another result."""

    def read(sql: Sql) -> Cut:
        root = load_tree(sql, task_id)
        return find_cut(sql, root, before, {edited_call(root, edit): "null"} if edit else {})

    return await internals(harness).read(read)


def preview_of(cut: Cut, wording: Wording) -> ForkPreview:
    calls = list_calls(cut.root, cut.reused)
    try:
        refuse_repeated_effects(cut)
    except Refused as refusal:
        return ForkPreview(calls, message_of(refusal, wording))
    return ForkPreview(calls, None)


def whole_batch(cut: Cut) -> str | None:
    """If the cut reruns one item of a map and reuses others: the cut that reruns them all."""
    *owners, last = cut.levels
    if (call := last.next_call) is None or (batch := call.task.batch) is None:
        return None
    if not any(each.task.batch == batch and each in cut.reused for each in last.node.made):
        return None
    path = [level.next_call.identity for level in owners if level.next_call]
    return "/".join([*path, escape(call.task.name)])


@frozen
class Run:
    task: TaskInfo[Any]
    origin: Origin | None
    timeline: Timeline
    holdup: Holdup | None


async def read_in_snapshot(harness: Harness, function: Callable[[Sql], T]) -> T:
    """For a live fork, which may drop a call between one statement and the next."""

    def read(sql: Sql) -> T:
        sql.run(BEGIN_SNAPSHOT)
        found = function(sql)
        sql.run("COMMIT")
        return found

    return await internals(harness).read(read)


def read_run(sql: Sql, id: str) -> Run:
    task, timeline = read_info(sql, id), read_timeline(sql, id, to_compare=True)
    origin = sql.value(_ORIGIN, id=id)
    return Run(task, origin and Origin.load(origin), timeline, read_holdups(sql, [id]).get(id))


def _outcomes(sql: Sql, ids: list[str], keys: Keys) -> dict[str, Outcome[Any]]:
    return {
        id: StoredOutcome(status, resealed(text, keys)).read(shown_result, name)
        for id, name, status, text in sql.rows(_OUTCOMES, ids=id_array(ids))
    }


def _inputs(sql: Sql, ids: list[str], keys: Keys) -> dict[str, Json]:
    return {id: shown(resealed(text, keys)) for id, text in sql.rows(_INPUTS, ids=id_array(ids))}


def _outline(
    run: Run, calls: dict[str, Span], inputs: dict[str, Json], outcomes: dict[str, Outcome[Any]]
) -> RunReport:
    return RunReport(
        calls=[
            Call(
                identity=path,
                task_id=TaskId(span.id),
                input=inputs.get(span.id),
                outcome=outcomes.get(span.id),
                effects=span.effect_hash is not None,
                reused=span.reuse is not None,
                stale=span.reuse == "stale",
                edited=span.reuse == "edited",
                status=span.status,
                usage=Usage(cost=span.cost),
            )
            for path, span in calls.items()
        ],
        forked_from=None,
        cut=None,
        spent=run.timeline.spent,
        inherited=run.timeline.inherited,
        outcome=run.task.outcome,
    )


def compare_in_outline(sql: Sql, a: Run, b: Run, keys: Keys) -> Comparison:
    """It says which rows changed. Pass those that are to be shown to `with_payloads`."""
    in_a, in_b = ({s.path: s for s in run.timeline.spans if not s.guest} for run in (a, b))
    pairs = [(span, in_b[path]) for path, span in in_a.items() if path in in_b]
    suspects = [(x, y) for x, y in pairs if (x.state, x.outcome_hash) != (y.state, y.outcome_hash)]
    outcomes = _outcomes(sql, [span.id for pair in suspects for span in pair], keys)
    acting = [span.id for x, y in pairs if x.effect_hash != y.effect_hash for span in (x, y)]
    inputs = _inputs(sql, acting, keys)
    return compare_runs(_outline(a, in_a, inputs, outcomes), _outline(b, in_b, inputs, outcomes))


def with_payloads(sql: Sql, rows: Sequence[CallDiff], keys: Keys) -> list[CallDiff]:
    ids: list[str] = [call.task_id for row in rows for call in (row.a, row.b) if call]
    inputs, outcomes = _inputs(sql, ids, keys), _outcomes(sql, ids, keys)

    def whole(call: Call) -> Call:
        outcome = outcomes[call.task_id] if call.status == "terminal" else None
        return evolve(call, input=inputs[call.task_id], outcome=outcome)

    full = []
    for row in rows:
        a, b = (call and whole(call) for call in (row.a, row.b))
        paths = differences(a.input, b.input) if a and b else []
        full.append(evolve(row, a=a, b=b, input_paths=paths))
    return full


async def read_report(harness: Harness, text: str) -> RunReport:
    """The report of a task, or else of a conversation, that a person has named."""
    try:
        id: str = (await find_task(harness, text)).id
    except NotFound as no_task:
        try:
            id = (await find_conversation(harness, text)).id
        except NotFound:
            raise no_task from None
    keys = internals(harness).store.settings.secret_keys or ()
    return await internals(harness).read(lambda sql: report_by_id(sql, id, keys))
