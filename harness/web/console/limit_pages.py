"""Limits with how much of each is in use, and pausing the tasks of a name."""

from starlette.responses import Response

from perdure.operations.catalog import read_catalog
from perdure.operations.flow import read_flow, set_pause
from perdure.web.console.visits import Visit, action, view


async def show_limits(visit: Visit) -> Response:
    flow, catalog = await read_flow(visit.harness), await read_catalog(visit.harness)
    paused = {each.name for each in flow.pauses}
    return visit.page(
        "limits",
        flow=flow,
        pausable=[name for name in catalog if name not in paused],
        chosen=visit.exact_query("name"),
    )


async def pause(visit: Visit) -> Response:
    await set_pause(visit.harness, visit.field("name"), paused=True)
    return visit.redirect("limits")


async def unpause(visit: Visit) -> Response:
    await set_pause(visit.harness, visit.field("name"), paused=False)
    return visit.redirect("limits")


ROUTES = [
    view("/limits", show_limits),
    action("/limits/pause", pause, show_limits),
    action("/limits/unpause", unpause, show_limits),
]
