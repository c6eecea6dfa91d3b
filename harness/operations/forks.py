"""What a fork of a run would do, its input when that is given as JSON, and comparing two runs.

A comparison does not load every payload of both. Outcomes are loaded only where their hashes
differ, and all else only for the rows of one page.
"""

from collections.abc import Sequence
from typing import Any

from attrs import evolve, frozen

from perdure._client.harness import Harness
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.timeline import Span, Timeline, read_info, read_timeline
from perdure.storage.codec.json_text import differences
from perdure.storage.errors import NotFound, Refused, Wording, message_of
from perdure.storage.ids import TaskId, id_array
from perdure.storage.internals import internals
from perdure.storage.notes import shown
from perdure.storage.rows.sql import IDS, Sql
from perdure.storage.sealing import Keys, resealed
from perdure.tasks.forks.cuts import Cut, find_cut, refuse_repeated_effects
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
from perdure.tasks.rules.origins import Origin
from perdure.tasks.rules.usage import Usage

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


async def read_cut(harness: Harness, task_id: str, before: str | None) -> Cut:
    return await internals(harness).read(lambda sql: find_cut(sql, load_tree(sql, task_id), before))


def preview_of(cut: Cut, wording: Wording) -> ForkPreview:
    calls = list_calls(cut.root, cut.reused)
    try:
        refuse_repeated_effects(cut)
    except Refused as refusal:
        return ForkPreview(calls, message_of(refusal, wording))
    return ForkPreview(calls, None)


@frozen
class Run:
    task: TaskInfo[Any]
    origin: Origin | None
    timeline: Timeline


def read_run(sql: Sql, id: str) -> Run:
    # The task is read first: if it has ended, so has its tree.
    task = read_info(sql, id)
    origin = sql.value(_ORIGIN, id=id)
    return Run(task, origin and Origin.load(origin), read_timeline(sql, id, to_compare=True))


def _outcomes(sql: Sql, ids: list[str], keys: Keys) -> dict[str, Outcome[Any]]:
    return {
        id: StoredOutcome(status, resealed(text, keys)).read(shown_result, name)
        for id, name, status, text in sql.rows(_OUTCOMES, ids=id_array(ids))
    }


def _outline(run: Run, calls: dict[str, Span], outcomes: dict[str, Outcome[Any]]) -> RunReport:
    return RunReport(
        calls=[
            Call(
                identity=path,
                task_id=TaskId(span.id),
                input=None,
                outcome=outcomes.get(span.id),
                effects=False,
                reused=span.reuse is not None,
                stale=span.reuse == "stale",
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
    pairs = ((span, in_b[path]) for path, span in in_a.items() if path in in_b)
    suspects = [(x, y) for x, y in pairs if (x.state, x.outcome_hash) != (y.state, y.outcome_hash)]
    outcomes = _outcomes(sql, [span.id for pair in suspects for span in pair], keys)
    return compare_runs(_outline(a, in_a, outcomes), _outline(b, in_b, outcomes))


def with_payloads(sql: Sql, rows: Sequence[CallDiff], keys: Keys) -> list[CallDiff]:
    ids: list[str] = [call.task_id for row in rows for call in (row.a, row.b) if call]
    inputs = {id: shown(resealed(text, keys)) for id, text in sql.rows(_INPUTS, ids=id_array(ids))}
    outcomes = _outcomes(sql, ids, keys)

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
