"""The web console: pages rendered on the server, which one small script keeps up to date."""

from importlib.resources import files

from starlette.responses import Response
from starlette.routing import Route

from perdure.storage.errors import NotFound
from perdure.web.console import (
    bulk_pages,
    conversation_pages,
    eval_pages,
    fork_pages,
    health_pages,
    limit_pages,
    schedule_pages,
    start_pages,
    task_pages,
    value_pages,
)
from perdure.web.console.visits import Visit, view

_ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def _asset(name: str, media_type: str) -> Route:
    content = (files(__package__) / "static" / name).read_bytes()

    async def send(visit: Visit) -> Response:
        return Response(content, 200, {"Cache-Control": "private, max-age=86400"}, media_type)

    return view(f"/static/{name}", send)


async def _no_such_page(visit: Visit) -> Response:
    raise NotFound("The console has no page at this address. Check it, or begin at the overview.")


ROUTES = [
    *health_pages.ROUTES,
    *task_pages.ROUTES,
    *bulk_pages.ROUTES,
    *start_pages.ROUTES,
    *schedule_pages.ROUTES,
    *limit_pages.ROUTES,
    *eval_pages.ROUTES,
    *fork_pages.ROUTES,
    *conversation_pages.ROUTES,
    *value_pages.ROUTES,
    *(_asset(name, media_type) for name, media_type in _ASSETS.items()),
    view("/{rest:path}", _no_such_page),
]
