"""The list of schedules, and one schedule with its firings and what can be done to it.

A name goes in the query and not in the path, since it may hold a slash.
"""

from starlette.responses import Response

from perdure._client.schedules import ScheduleHandle
from perdure.operations.failures import read_failures
from perdure.operations.holdups import read_holdups
from perdure.operations.pages import DEFAULT_LIMIT
from perdure.operations.schedules import backfill_between, list_firings, list_schedules
from perdure.operations.task_summaries import summarize
from perdure.storage.internals import internals
from perdure.tasks.rules.labels import SCHEDULE
from perdure.tasks.schedules.info import Firing
from perdure.web.console.searches import label_filter
from perdure.web.console.visits import Visit, action, view


async def _schedule(visit: Visit) -> ScheduleHandle:
    return await visit.harness.schedule(visit.exact_query("name"))


async def _tasks_of(visit: Visit, firings: list[Firing]) -> dict[str, object]:
    ids: list[str] = [firing.task_id for firing in firings if firing.task_id]
    return await internals(visit.harness).read(
        lambda sql: {
            "tasks": {task.id: task for task in summarize(sql, ids)},
            "holdups": read_holdups(sql, ids),
            "failures": read_failures(sql, ids),
        }
    )


async def show_schedules(visit: Visit) -> Response:
    after = visit.exact_query("after")
    found = await list_schedules(visit.harness, after or None, DEFAULT_LIMIT)
    tasks = await _tasks_of(visit, [each.last for each in found.items if each.last])
    return visit.page("schedules", found=found, after=after, **tasks)


async def show_schedule(visit: Visit) -> Response:
    schedule, after = await (await _schedule(visit)).info(), visit.query("after")
    firings = await list_firings(visit.harness, schedule.name, after or None, DEFAULT_LIMIT)
    return visit.page(
        "schedule",
        schedule=schedule,
        label=label_filter(SCHEDULE, schedule.name),
        firings=firings,
        after=after,
        **await _tasks_of(visit, list(firings.items)),
    )


async def pause(visit: Visit) -> Response:
    await (schedule := await _schedule(visit)).pause()
    return visit.redirect("schedule", name=schedule.name)


async def unpause(visit: Visit) -> Response:
    await (schedule := await _schedule(visit)).unpause()
    return visit.redirect("schedule", name=schedule.name)


async def trigger(visit: Visit) -> Response:
    task = await (await _schedule(visit)).trigger(request_id=visit.request_id())
    return visit.redirect("tasks", task.id)


async def backfill(visit: Visit) -> Response:
    name, until = visit.exact_query("name"), visit.field("until").strip() or "now"
    queued = await backfill_between(visit.harness, name, visit.field("since"), until)
    return visit.redirect(
        "schedule", name=name, notice="backfilled" if queued else "nothing_to_backfill"
    )


async def delete(visit: Visit) -> Response:
    await (await _schedule(visit)).delete()
    return visit.redirect("schedules", notice="deleted")


ROUTES = [
    view("/schedules", show_schedules),
    view("/schedule", show_schedule),
    *(
        action(f"/schedule/{act.__name__}", act, show_schedule)
        for act in (pause, unpause, trigger, backfill, delete)
    ),
]
