"""Workers, the backlog, and the tasks that no worker can run."""

from starlette.responses import Response

from perdure.operations.status import read_status
from perdure.web.console.visits import Action, View, Visit


async def show_workers(visit: Visit) -> Response:
    return visit.page("workers", status=await read_status(visit.harness))


ROUTES: list[View | Action] = [View("/workers", show_workers)]
