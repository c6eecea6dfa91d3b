"""The routes under /api. They are an app apart from the console's, since their errors are JSON."""

from collections.abc import Callable

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from perdure._harness import Harness
from perdure.web._paths import is_for_api
from perdure.web._stopping import Stopping


class ApiRoutes:
    def __init__(self, app: ASGIApp, harness: Callable[[], Harness], stopping: Stopping) -> None:
        self._console = app
        self._api = api = FastAPI(openapi_url=None)
        api.state.harness, api.state.stopping = harness, stopping

        @api.get("/api/health")
        async def health() -> dict[str, str]:
            await harness()._read(lambda sql: sql.value("SELECT 1"))
            return {"status": "ok"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._api if scope["type"] == "http" and is_for_api(scope) else self._console
        await app(scope, receive, send)
