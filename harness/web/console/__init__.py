"""The web console: pages rendered on the server, which one small script keeps up to date."""

from collections.abc import Callable
from importlib.resources import files

from fastapi import FastAPI
from starlette.responses import Response

from perdure._client.harness import Harness
from perdure.storage.errors import NotFound
from perdure.web.console import (
    conversation_pages,
    document_pages,
    fork_pages,
    task_pages,
    whole_values,
    worker_pages,
)
from perdure.web.console.visits import View, Visit

_ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def _asset(name: str, media_type: str) -> View:
    content = (files(__package__) / "static" / name).read_bytes()

    async def send(visit: Visit) -> Response:
        return Response(content, 200, {"Cache-Control": "private, max-age=86400"}, media_type)

    return View(f"/static/{name}", send)


async def _no_such_page(visit: Visit) -> Response:
    raise NotFound("The console has no page at this address. Check it, or begin at Tasks.")


def add_console(app: FastAPI, harness: Callable[[], Harness]) -> None:
    """`harness` is called in each request, because a host opens it after the app is made."""
    parts = task_pages, fork_pages, conversation_pages, document_pages, worker_pages, whole_values
    for part in parts:
        app.router.routes += [each.route(harness) for each in part.ROUTES]
    app.router.routes += [_asset(*asset).route(harness) for asset in _ASSETS.items()]
    app.router.routes.append(View("/{rest:path}", _no_such_page).route(harness))
