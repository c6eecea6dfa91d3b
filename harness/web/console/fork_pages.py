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
from perdure.storage.errors import NotFound, Refused
from perdure.storage.internals import internals
from perdure.storage.notes import resealed_json
from perdure.storage.notes import shown as shown_json
from perdure.tasks.forks.reports import Call, CallDiff
from perdure.tasks.rules.usage import total
from perdure.web.console.texts import indented, slice_of
from perdure.web.console.visits import WORDING, Visit, action, view

_MOST_EDITED = 200_000  # characters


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
    try:
        cut = await read_cut(visit.harness, id, before or None)
    except NotFound:
        if not visit.query("again"):
            raise
        # A fork may end before it reaches its cut.
        before, cut = "", await read_cut(visit.harness, id, None)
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
        whole_batch=whole_batch(cut),
        newer_version=await _newer_version(visit, root.task.name, root.task.version),
        broken_reused=sum(call.reused and _is_broken(call) for call in calls),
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
    edited, info = visit.json_field("input"), await source.info()
    # An input that is left alone keeps its version, and so can still be migrated.
    if identical(edited, info.input):
        return ...
    newer = await _newer_version(visit, info.name, info.version)
    if newer and visit.field("written_for") != str(newer):
        raise Refused(
            f"The input is of version {info.version}, and an edited one is not migrated.",
            advice=f"Write all of it as version {newer} takes it, and tick the box that says so.",
        )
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
        on_stale=_ON_STALE.get(visit.field("on_stale"), "rerun"),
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
