"""The console's pages."""

from collections.abc import Callable

from fastapi import FastAPI
from starlette.responses import PlainTextResponse

from perdure._harness import Harness


def add_console(app: FastAPI, harness: Callable[[], Harness]) -> None:
    """Call `harness` in each request, because a host opens it after the app is made."""

    @app.get("/")
    async def home() -> PlainTextResponse:
        return PlainTextResponse("perdure")
