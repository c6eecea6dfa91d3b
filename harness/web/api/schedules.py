"""Defining, listing and steering schedules."""

from typing import Annotated
from urllib.parse import unquote

from attrs import frozen
from fastapi import Depends, Path, Response
from pydantic import Field

from perdure._client.schedules import ScheduleHandle
from perdure.operations.schedules import backfill_between, list_firings
from perdure.operations.schedules import list_schedules as read_schedules
from perdure.storage.codec.json_text import Json
from perdure.tasks.info import TaskInfo
from perdure.tasks.schedules.info import Firing, ScheduleInfo
from perdure.tasks.schedules.stored import Missed, Overlap
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import Opened, Paging, RequestId
from perdure.web.api.routing import Body, new_router, reply
from perdure.web.api.tasks import reply_with_task

router = new_router("schedules")

Name = Annotated[str, Path(description="A schedule's name. Write / as %2F.")]


class NewSchedule(Body):
    task: str
    input: Json = None
    cron: str | None = Field(None, description="Five fields. Give this or `every`.")
    every: float | None = Field(None, description="Seconds.")
    tz: str = Field("UTC", description="The IANA zone that `cron` is in.")
    overlap: Overlap = "skip"
    missed: Missed = "latest"
    labels: dict[str, str] | None = None


class Span(Body):
    since: str = Field(description="A moment, such as `2026-03-14` or `3d ago`.")
    until: str = "now"


@frozen
class Backfill:
    queued: int


async def _schedule(harness: Opened, name: Name) -> ScheduleHandle:
    return await harness.schedule(unquote(name))


NamedSchedule = Annotated[ScheduleHandle, Depends(_schedule)]


@router.get("/schedules", response_model=page_model(ScheduleInfo))
async def list_schedules(harness: Opened, page: Paging) -> Response:
    """By name, each with its next and last firings."""
    return reply(await read_schedules(harness, *page))


@router.put("/schedules/{name}", response_model=model_of(ScheduleInfo))
async def set_schedule(harness: Opened, name: Name, body: NewSchedule) -> Response:
    """Create or replace it. One that is paused stays so."""
    return reply(await (await harness.schedule(unquote(name), **dict(body))).info())


@router.get("/schedules/{name}", response_model=model_of(ScheduleInfo))
async def show_schedule(schedule: NamedSchedule) -> Response:
    """Its definition, with its next and last firings."""
    return reply(await schedule.info())


@router.get("/schedules/{name}/firings", response_model=page_model(Firing))
async def list_schedule_firings(harness: Opened, name: Name, page: Paging) -> Response:
    """What became of each of its times, newest first."""
    return reply(await list_firings(harness, unquote(name), *page))


@router.post("/schedules/{name}/pause", response_model=model_of(ScheduleInfo))
async def pause_schedule(schedule: NamedSchedule) -> Response:
    """Stop its times from coming. Firings that are queued still run."""
    await schedule.pause()
    return reply(await schedule.info())


@router.post("/schedules/{name}/unpause", response_model=model_of(ScheduleInfo))
async def unpause_schedule(schedule: NamedSchedule) -> Response:
    """Go on from its next time."""
    await schedule.unpause()
    return reply(await schedule.info())


@router.post("/schedules/{name}/trigger", response_model=model_of(TaskInfo))
async def trigger_schedule(
    harness: Opened, schedule: NamedSchedule, request_id: RequestId
) -> Response:
    """Start its task now, even if it is paused or its last task is live."""
    return await reply_with_task(harness, await schedule.trigger(request_id=request_id))


@router.post("/schedules/{name}/backfill", response_model=model_of(Backfill))
async def backfill_schedule(harness: Opened, name: Name, body: Span) -> Response:
    """Queue each past time in a span that has not run."""
    return reply(Backfill(await backfill_between(harness, unquote(name), body.since, body.until)))


@router.delete("/schedules/{name}", response_model=model_of(ScheduleInfo))
async def delete_schedule(schedule: NamedSchedule) -> Response:
    """Remove it and its firings, and give it as it was. The tasks that it has started go on."""
    info = await schedule.info()
    await schedule.delete()
    return reply(info)
