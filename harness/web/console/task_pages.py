"""The list of tasks, and one task with what can be done to it."""

from typing import Any

from attrs import asdict
from starlette.responses import Response

from perdure.operations.agents import read_request
from perdure.operations.conversations import list_documents
from perdure.operations.failures import read_failures
from perdure.operations.holdups import read_holdups
from perdure.operations.lookup import find_task
from perdure.operations.pages import Page
from perdure.operations.signals import read_expected_shapes, read_sent_signals
from perdure.operations.task_list import list_forks, list_tasks
from perdure.operations.task_summaries import TaskSummary
from perdure.operations.timeline import cut_in_run, read_input_starts, read_line, read_overview
from perdure.storage.errors import InvalidValue, NotFound, Refused
from perdure.storage.internals import internals
from perdure.tasks.rules.signals import SignalKey
from perdure.web.console.bulk_pages import ACTIONS, verbs_for
from perdure.web.console.searches import STATUSES, filters_of, label_filter, resolve
from perdure.web.console.texts import slice_of
from perdure.web.console.visits import Visit, action, view


async def show_tasks(visit: Visit) -> Response:
    filters, after, read = filters_of(visit), visit.query("after"), internals(visit.harness).read
    try:
        wanted = await resolve(visit.harness, filters)
        found = await list_tasks(visit.harness, wanted, after or None)
    except (InvalidValue, NotFound) as mistake:  # the form stays, to be corrected
        visit, found = visit.failed(mistake), Page[TaskSummary]([], None)
    ids = [task.id for task in found.items]
    return visit.page(
        "tasks",
        found=found,
        holdups=await read(lambda sql: read_holdups(sql, ids)),
        failures=await read(lambda sql: read_failures(sql, ids)),
        filters=filters,
        after=after,
        statuses=STATUSES,
        verbs=verbs_for(filters),
    )


async def show_task(visit: Visit) -> Response:
    harness, read = visit.harness, internals(visit.harness).read
    handle = await find_task(harness, visit.path("id"))
    id = str(handle.id)
    stored = await read(lambda sql: read_overview(sql, id))
    state, history = visit.query("state"), await handle.history()
    spans = [span for span in stored.timeline.spans if state in ("", span.state)]
    shown = slice_of(spans, visit.number("page"))
    ids = [span.id for span in shown.rows]
    live = [span.id for span in shown.rows if span.status != "terminal"]
    return visit.page(
        "task",
        **asdict(stored, recurse=False),
        state=state,
        spans=shown,
        inputs=await read(lambda sql: read_input_starts(sql, ids)),
        holdups=await read(lambda sql: read_holdups(sql, live) | read_holdups(sql, [id])),
        failures=await read(lambda sql: read_failures(sql, ids)),
        sent=await read(lambda sql: read_sent_signals(sql, id)),
        shapes=await read(lambda sql: read_expected_shapes(sql, id)),
        history=slice_of(history, visit.number("events"), showing=len(history) - 1),
        events=visit.number("events"),
        retries=sum(event.type == "retry" for event in history),
        restarts=sum(event.type == "restart" for event in history),
        cut=cut_in_run(stored.line),
        forks=await list_forks(harness, id),
        documents=(await list_documents(harness, id)).items,
        label_filter=label_filter,
    )


async def show_request(visit: Visit) -> Response:
    id = (await find_task(visit.harness, visit.path("id"))).id
    request = await read_request(visit.harness, id)
    line = await internals(visit.harness).read(lambda sql: read_line(sql, id))
    newest = len(request.messages) - 1
    return visit.page(
        "request",
        id=id,
        request=request,
        messages=slice_of(request.messages, visit.number("page"), showing=max(0, newest)),
        line=line,
        cut=cut_in_run(line),
    )


async def abort(visit: Visit) -> Response:
    handle = await find_task(visit.harness, visit.path("id"))
    return visit.redirect("tasks", handle.id, notice=await ACTIONS["abort"](handle, visit.form))


async def _recover(visit: Visit, verb: str, notice: str) -> Response:
    """The form names the ending that was seen, so that a second click does not act on the next."""
    handle = await find_task(visit.harness, visit.path("id"))
    ended_at = (await handle.info()).ended_at
    if visit.field("ended_at") != (ended_at.isoformat() if ended_at else ""):
        return visit.redirect("tasks", handle.id, notice="moved_on")
    await ACTIONS[verb](handle, visit.form)
    return visit.redirect("tasks", handle.id, notice=notice)


async def retry(visit: Visit) -> Response:
    return await _recover(visit, "retry", "retried")


async def undo(visit: Visit) -> Response:
    return await _recover(visit, "undo", "undone")


async def signal(visit: Visit) -> Response:
    handle = await find_task(visit.harness, visit.path("id"))
    name: Any = visit.field("name")
    value, key = visit.json_field("value"), visit.field("key") or "default"
    info, address = await handle.info(), SignalKey(name=name, key=key)
    is_open = not (info.outcome or info.abort_requested)
    if is_open and address not in info.awaiting_signals and not visit.field("ahead"):
        sent = await internals(visit.harness).read(lambda sql: read_sent_signals(sql, handle.id))
        if any(each.key == address for each in sent):
            return visit.redirect("tasks", handle.id, notice="duplicate")
        raise Refused(
            f"{info.name} does not wait for signal {name} with key {key!r}, so nothing was sent.",
            advice='Check both, or tick "Send it ahead" if the task will ask for it later.',
        )
    return visit.redirect("tasks", handle.id, notice=await handle.signal(name, value, key=key))


ROUTES = [
    view("/tasks", show_tasks),
    view("/tasks/{id}", show_task),
    view("/tasks/{id}/request", show_request),
    action("/tasks/{id}/abort", abort, show_task),
    action("/tasks/{id}/retry", retry, show_task),
    action("/tasks/{id}/undo", undo, show_task),
    action("/tasks/{id}/signal", signal, show_task),
]
