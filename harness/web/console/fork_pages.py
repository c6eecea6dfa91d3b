"""Forking a run before one of its calls, and comparing two runs."""

from collections import Counter
from typing import Any, Literal

from attrs import evolve
from starlette.responses import Response

from perdure._client.fork_inputs import Edited
from perdure._client.handles import TaskHandle
from perdure.agent import fork_run
from perdure.agent._forking import is_agents_run
from perdure.operations.catalog import read_catalog
from perdure.operations.forks import (
    compare_in_outline,
    preview_of,
    read_cut,
    read_in_snapshot,
    read_run,
    whole_batch,
    with_payloads,
)
from perdure.operations.holdups import read_holdups
from perdure.operations.lookup import find_task, resolve_id
from perdure.storage.codec.json_text import identical, same
from perdure.storage.errors import NotFound
from perdure.storage.internals import internals
from perdure.storage.notes import resealed_json
from perdure.storage.notes import shown as shown_json
from perdure.tasks.forks.reports import Call, CallDiff
from perdure.tasks.outcomes import Completed
from perdure.tasks.rules.usage import total
from perdure.web.console.texts import MOST_EDITED, indented, slice_of
from perdure.web.console.visits import WORDING, Visit, action, view

_ON_STALE: dict[str, Literal["rerun", "reuse", "fault"]] = {"reuse": "reuse", "fault": "fault"}


def _is_broken(call: Call) -> bool:
    return call.outcome is not None and call.outcome.status != "completed"


async def _newer_version(visit: Visit, name: str, version: int | None) -> int | None:
    """The version that would run a fork, if that is not its source's."""
    kind = (await read_catalog(visit.harness)).get(name)
    return kind.version if kind and version and kind.version > version else None


async def show_fork(visit: Visit) -> Response:
    id = await resolve_id(visit.harness, "task", visit.path("id"))
    before = visit.field("before") or visit.exact_query("before")
    edit = visit.field("edit") or visit.exact_query("edit")
    try:
        cut = await read_cut(visit.harness, id, before or None, edit or None)
    except NotFound:
        if not visit.query("again"):
            raise
        # A fork may end before it reaches its cut.
        before, cut = "", await read_cut(visit.harness, id, None)
    root, preview = cut.root, preview_of(cut, WORDING)
    calls = [
        evolve(call, reused=True) if call.identity == edit else call
        for call in preview.calls
        if not call.identity.startswith(f"{edit}/")
    ]
    path = "/".join(level.next_call.identity for level in cut.levels if level.next_call)
    rerun = [root, *(node for _, node in cut.rerun())]
    at = next((index for index, call in enumerate(calls) if call.identity == (edit or path)), 0)
    outcome = calls[at].outcome if edit else None
    return visit.page(
        "fork",
        task=root.task,
        before=before or path,
        cut=path,
        edit=edit,
        result=indented(outcome.result if isinstance(outcome, Completed) else None, MOST_EDITED),
        whole_batch=whole_batch(cut),
        newer_version=await _newer_version(visit, root.task.name, root.task.version),
        broken_reused=sum(_is_broken(c) for c in calls if c.reused and c.identity != edit),
        calls=slice_of(calls, visit.number("page"), showing=at),
        reused=sum(call.reused for call in calls),
        saved=total(usage for node in cut.reused for usage in node.usage),
        repaid=total(usage for node in rerun for usage in node.usage),
        repeats_effects=preview.refusal is not None,
        is_agent=is_agents_run(root.task.name, [call.identity for call in calls]),
        input=indented(shown_json(root.input), MOST_EDITED),
    )


async def _new_input(visit: Visit, source: TaskHandle[Any]) -> Edited | None:
    if "input" not in visit.form:
        return None
    edited = visit.json_field("input")
    return None if identical(edited, (await source.info()).input) else Edited(edited)


async def fork(visit: Visit) -> Response:
    source = await find_task(visit.harness, visit.path("id"))
    input, call = await _new_input(visit, source), visit.field("edit")
    terms: dict[str, Any] = {
        "before": visit.field("before") or None,
        "results": {call: Edited(visit.json_field("result"))} if call else {},
        "repeat_effects": bool(visit.field("repeat_effects")),
        "request_id": visit.request_id(),
    }
    if visit.field("agent"):
        new = await fork_run(
            source,
            input=None if input is None else input.data,
            instructions=visit.field("instructions") or None,
            model=visit.field("model").strip() or None,
            **terms,
        )
    else:
        on_stale = _ON_STALE.get(visit.field("on_stale"), "rerun")
        new = await source.fork(input=input or ..., on_stale=on_stale, **terms)
    return visit.redirect("compare", source.id, new.id)


def _marks(row: CallDiff) -> list[str]:
    """What the comparison can be narrowed to."""
    calls = [call for call in (row.a, row.b) if call is not None]
    holds = {
        "changed": row.changed and all(call.status == "terminal" for call in calls),
        "reused": any(call.reused for call in calls),
        "stale": any(call.stale for call in calls),
    }
    return [mark for mark in holds if holds[mark]]


async def choose_comparison(visit: Visit) -> Response:
    a, b = [await resolve_id(visit.harness, "task", visit.query(side)) for side in "ab"]
    return visit.redirect("compare", a, b)


async def show_comparison(visit: Visit) -> Response:
    only, page = visit.query("only"), visit.number("page")
    keys = internals(visit.harness).store.settings.secret_keys or ()
    ids = [await resolve_id(visit.harness, "task", visit.path(side)) for side in "ab"]

    def read(sql: Any) -> dict[str, Any]:
        a, b = (read_run(sql, id) for id in ids)
        comparison = compare_in_outline(sql, a, b, keys)
        marked = [(row, _marks(row)) for row in comparison.calls]
        shown = slice_of([row for row, marks in marked if not only or only in marks], page)
        calls = [call for row in shown.rows for call in (row.a, row.b) if call]
        return {
            "runs": [a, b],
            "inputs_differ": not same(*(resealed_json(run.task.input, keys) for run in (a, b))),
            "comparison": comparison,
            "counts": Counter(mark for _, marks in marked for mark in marks),
            "rows": evolve(shown, rows=with_payloads(sql, shown.rows, keys)),
            "holdups": read_holdups(sql, [c.task_id for c in calls if c.status != "terminal"]),
        }

    return visit.page("compare", only=only, **await read_in_snapshot(visit.harness, read))


ROUTES = [
    view("/tasks/{id}/fork", show_fork),
    action("/tasks/{id}/fork", fork, show_fork),
    view("/compare", choose_comparison),
    view("/compare/{a}/{b}", show_comparison),
]
