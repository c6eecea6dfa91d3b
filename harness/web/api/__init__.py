"""The routes under /api. They are an app apart from the console's, since their errors are JSON."""

from importlib.metadata import version
from urllib.parse import quote

from fastapi import Request, Response
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from perdure.web._paths import is_for_api, own_path
from perdure.web._problems import problem
from perdure.web.api import (
    agents,
    conversations,
    documents,
    events,
    flow,
    schedules,
    store,
    submissions,
    tasks,
)
from perdure.web.api.openapi import DescribedApi

_ROUTERS = [
    part.router
    for part in (
        submissions,
        events,
        conversations,
        tasks,
        schedules,
        flow,
        agents,
        documents,
        store,
    )
]
_DOCUMENT = "/api/openapi.json"


async def _no_route(request: Request, error: Exception) -> Response:
    path = own_path(request.scope)
    routes = [route for router in _ROUTERS for route in router.routes if isinstance(route, Route)]
    methods = {m for route in routes if route.path_regex.match(path) for m in route.methods or ()}
    if isinstance(error, HTTPException) and error.status_code == 405:
        allowed = ", ".join(sorted(methods)) or "GET"
        detail = f"This route does not take {request.method}. It takes {allowed}."
        return problem(405, "method_not_allowed", detail, {"Allow": allowed})
    return problem(
        404,
        "no_route",
        f"There is no route {path[:200]}. {_DOCUMENT} lists them. In a name, write / as %2F.",
    )


def _for_routing(scope: Scope) -> Scope:
    """The path is matched while still escaped, and a blank parameter counts as absent."""
    prefix = quote(scope.get("root_path", ""))
    given = [field for field in scope["query_string"].split(b"&") if field.partition(b"=")[2]]
    path = prefix + own_path(scope)
    return {**scope, "root_path": prefix, "path": path, "query_string": b"&".join(given)}


class ApiRoutes:
    def __init__(self, app: ASGIApp, state: State) -> None:
        self._console = app
        self._api = DescribedApi(
            title="perdure",
            version=version("perdure"),
            openapi_url=_DOCUMENT,
            docs_url=None,  # both of these pages load their scripts from a CDN
            redoc_url=None,
            redirect_slashes=False,
            exception_handlers={HTTPException: _no_route},
        )
        self._api.state = state
        for router in _ROUTERS:
            self._api.include_router(router)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and is_for_api(scope):
            await self._api(_for_routing(scope), receive, send)
        else:
            await self._console(scope, receive, send)
