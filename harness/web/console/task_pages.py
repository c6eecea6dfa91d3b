"""The list of tasks, one task with what can be done to it, and the workers that run them."""

from typing import Any, cast

from attrs import asdict
from starlette.responses import Response

from perdure.operations.conversations import list_documents
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.status import read_status
from perdure.operations.task_list import list_forks, list_tasks
from perdure.operations.timeline import cut_in_run, read_input_starts, read_overview
from perdure.storage.internals import internals
from perdure.tasks.search import STATUS_FILTERS, StatusFilter, TaskFilter
from perdure.web.console.texts import slice_of
from perdure.web.console.visits import Visit, action, view

_FILTERS = ("q", "status", "name", "conversation", "children")


async def home(visit: Visit) -> Response:
    return visit.redirect("tasks")


async def show_tasks(visit: Visit) -> Response:
    filters = {name: visit.query(name) for name in _FILTERS}
    conversation = None
    if filters["conversation"]:
        conversation = await find_conversation(visit.harness, filters["conversation"])
    wanted = TaskFilter(
        status=cast(StatusFilter | None, filters["status"].lower() or None),
        name=filters["name"] or None,
        search=filters["q"],
        conversation_id=conversation.id if conversation else None,
        top_level=not (filters["children"] or filters["q"] or filters["name"]),
    )
    after = visit.query("after")
    return visit.page(
        "tasks",
        found=await list_tasks(visit.harness, wanted, after or None),
        filters=filters,
        wanted=wanted,
        after=after,
        conversation=conversation,
        statuses=STATUS_FILTERS,
    )


async def show_task(visit: Visit) -> Response:
    harness = visit.harness
    handle = await find_task(harness, visit.path("id"))
    id = str(handle.id)
    stored = await internals(harness).read(lambda sql: read_overview(sql, id))
    state, history = visit.query("state"), await handle.history()
    spans = [span for span in stored.timeline.spans if state in ("", span.state)]
    shown = slice_of(spans, visit.number("page"))
    ids = [span.id for span in shown.rows]
    return visit.page(
        "task",
        **asdict(stored, recurse=False),
        state=state,
        spans=shown,
        inputs=await internals(harness).read(lambda sql: read_input_starts(sql, ids)),
        history=slice_of(history, visit.number("events"), showing=len(history) - 1),
        events=visit.number("events"),
        retries=sum(event.type == "retry" for event in history),
        restarts=sum(event.type == "restart" for event in history),
        cut=cut_in_run(stored.line),
        forks=await list_forks(harness, id),
        documents=(await list_documents(harness, id)).items,
    )


async def abort(visit: Visit) -> Response:
    handle = await find_task(visit.harness, visit.path("id"))
    result = await handle.abort(orphan=bool(visit.field("orphan")))
    return visit.redirect("tasks", handle.id, notice=result)


async def signal(visit: Visit) -> Response:
    handle = await find_task(visit.harness, visit.path("id"))
    name: Any = visit.field("name")
    value, key = visit.json_field("value"), visit.field("key") or "default"
    return visit.redirect("tasks", handle.id, notice=await handle.signal(name, value, key=key))


async def show_workers(visit: Visit) -> Response:
    return visit.page("workers", status=await read_status(visit.harness))


ROUTES = [
    view("/", home),
    view("/tasks", show_tasks),
    view("/tasks/{id}", show_task),
    action("/tasks/{id}/abort", abort, show_task),
    action("/tasks/{id}/signal", signal, show_task),
    view("/workers", show_workers),
]
