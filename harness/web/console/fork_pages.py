"""Forking a run before one of its calls, and comparing two runs."""

import asyncio
from collections import Counter
from functools import partial
from typing import Any

from attrs import evolve
from starlette.responses import Response

from perdure._client.fork_inputs import Edited
from perdure._client.handles import TaskHandle
from perdure.agent import fork_run
from perdure.agent._forking import is_agents_run
from perdure.operations.forks import (
    compare_in_outline,
    preview_of,
    read_cut,
    read_run,
    with_payloads,
)
from perdure.operations.lookup import find_task, resolve_id
from perdure.storage.codec.json_text import identical, same
from perdure.storage.internals import internals
from perdure.storage.notes import resealed_json
from perdure.storage.notes import shown as shown_json
from perdure.tasks.forks.reports import CallDiff
from perdure.tasks.rules.usage import total
from perdure.web.console.texts import indented, slice_of
from perdure.web.console.visits import WORDING, Visit, action, view

_MOST_EDITED = 200_000  # characters


async def show_fork(visit: Visit) -> Response:
    id = await resolve_id(visit.harness, "task", visit.path("id"))
    before = visit.field("before") or visit.query("before")
    cut = await read_cut(visit.harness, id, before or None)
    root, preview = cut.root, preview_of(cut, WORDING)
    calls = preview.calls
    path = "/".join(level.next_call.identity for level in cut.levels if level.next_call)
    nodes = [root, *(node for _, node in root.walk())]
    at = next((index for index, call in enumerate(calls) if call.identity == path), 0)
    return visit.page(
        "fork",
        task=root.task,
        before=before or path,
        cut=path,
        calls=slice_of(calls, visit.number("page"), showing=at),
        reused=sum(call.reused for call in calls),
        saved=total(usage for node in nodes if node in cut.reused for usage in node.usage),
        repaid=total(usage for node in nodes if node not in cut.reused for usage in node.usage),
        repeats_effects=preview.refusal is not None,
        is_agent=is_agents_run(root.task.name, [call.identity for call in calls]),
        input=indented(shown_json(root.input), _MOST_EDITED),
    )


async def _new_input(visit: Visit, source: TaskHandle[Any]) -> object:
    if "input" not in visit.form:
        return ...
    edited = visit.json_field("input")
    # An input that is left alone keeps its version, and so can still be migrated.
    if identical(edited, (await source.info()).input):
        return ...
    return Edited(edited)


async def fork(visit: Visit) -> Response:
    source = await find_task(visit.harness, visit.path("id"))
    before, input = visit.field("before") or None, await _new_input(visit, source)
    if visit.field("agent"):
        new = await fork_run(
            source,
            before=before,
            input=input.data if isinstance(input, Edited) else None,
            instructions=visit.field("instructions") or None,
            model=visit.field("model").strip() or None,
            repeat_effects=bool(visit.field("repeat_effects")),
            request_id=visit.request_id(),
        )
        return visit.redirect("compare", source.id, new.id)
    new = await source.fork(
        before=before,
        input=input,
        repeat_effects=bool(visit.field("repeat_effects")),
        on_stale="fault" if visit.field("fault_if_stale") else "rerun",
        request_id=visit.request_id(),
    )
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
    read, only = internals(visit.harness).read, visit.query("only")
    keys = internals(visit.harness).store.settings.secret_keys or ()
    ids = [await resolve_id(visit.harness, "task", visit.path(side)) for side in "ab"]
    a, b = await asyncio.gather(*(read(partial(read_run, id=id)) for id in ids))
    comparison = await read(lambda sql: compare_in_outline(sql, a, b, keys))
    marked = [(row, _marks(row)) for row in comparison.calls]
    wanted = [row for row, marks in marked if not only or only in marks]
    shown = slice_of(wanted, visit.number("page"))
    return visit.page(
        "compare",
        runs=[a, b],
        inputs_differ=not same(*(resealed_json(run.task.input, keys) for run in (a, b))),
        comparison=comparison,
        counts=Counter(mark for _, marks in marked for mark in marks),
        only=only,
        rows=evolve(shown, rows=await read(lambda sql: with_payloads(sql, shown.rows, keys))),
    )


ROUTES = [
    view("/tasks/{id}/fork", show_fork),
    action("/tasks/{id}/fork", fork, show_fork),
    view("/compare", choose_comparison),
    view("/compare/{a}/{b}", show_comparison),
]
