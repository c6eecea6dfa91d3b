"""Limits and pauses."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Path, Response

from perdure.operations.flow import Flow, Pause, read_flow, set_pause
from perdure.web.api.openapi import model_of
from perdure.web.api.parameters import Opened
from perdure.web.api.routing import new_router, reply

router = new_router("limits")

Name = Annotated[str, Path(description="The name of a kind of task. Write / as %2F.")]


@router.get("/limits", response_model=model_of(Flow))
async def list_limits(harness: Opened) -> Response:
    """The limits that live workers have, and the names that are paused."""
    return reply(await read_flow(harness))


@router.put("/pauses/{name}", response_model=model_of(Pause))
async def pause_tasks(harness: Opened, name: Name) -> Response:
    """Start no task of this name. Those that have begun go on."""
    return reply(await set_pause(harness, unquote(name), paused=True))


@router.delete("/pauses/{name}", response_model=model_of(Pause))
async def unpause_tasks(harness: Opened, name: Name) -> Response:
    """Let tasks of this name start again."""
    return reply(await set_pause(harness, unquote(name), paused=False))
