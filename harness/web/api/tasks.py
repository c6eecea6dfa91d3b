"""Starting, finding, steering, forking and comparing tasks."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from attrs import frozen
from fastapi import Query, Request, Response
from pydantic import Field

from perdure._client.fork_inputs import Edited
from perdure._client.handles import TaskHandle
from perdure._client.harness import Harness
from perdure.operations.forks import ForkPreview, preview_of, read_cut
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.moments import resolve_moment
from perdure.operations.task_filters import complete_filter, parse_labels
from perdure.operations.task_list import list_tasks as search_tasks
from perdure.operations.task_summaries import TaskSummary
from perdure.operations.timeline import read_info
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue
from perdure.storage.internals import internals
from perdure.tasks.forks.reports import CallDiff, RunReport
from perdure.tasks.info import TaskEvent, TaskInfo
from perdure.tasks.rules.deferring import Debounce
from perdure.tasks.rules.signals import Delivery, Signal
from perdure.tasks.search import OutcomeStatus, StatusFilter, TaskFilter
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import (
    IN_ANY_CASE,
    Id,
    NamedTask,
    Opened,
    Paging,
    RequestId,
    Wait,
    wait_a_while,
    with_its_plus,
)
from perdure.web.api.routing import WORDING, Body, new_router, reply

router = new_router("tasks")

_CUT = "The cut: a call's name, identity or path."


class Burst(Body):
    key: str
    seconds: float = Field(description="The task is due once no start has come for this long.")
    at_most: float | None = Field(None, description="Or this long after the first start.")


class NewTask(Body):
    name: str
    input: Json = None
    conversation: str | None = Field(None, description="A name or an id. By default, a new one.")
    background: bool = Field(False, description="It does not keep `conversation` busy.")
    labels: dict[str, str] | None = None
    priority: int | None = Field(None, description="Higher runs first.")
    delay: float | None = Field(None, description="Seconds until it is due.")
    at: str | None = Field(None, description="When it is due. With no zone, it is in UTC.")
    debounce: Burst | None = Field(None, description="Make one task of the starts with this key.")


class AbortOptions(Body):
    orphan: bool = Field(False, description="Give up at once on tasks that no worker can run.")
    force: bool = Field(False, description="Stop clean-up and abort handlers too.")


class RetryOptions(Body):
    on_stale: Literal["rerun", "reuse"] = Field(
        "rerun", description="`reuse` keeps the recorded results of calls whose inputs differ."
    )
    repeat_effects: bool = Field(False, description="Calls may have their outside effects again.")
    discard_cleanup: bool = Field(False, description="Go on in spite of calls made to clean up.")


class NewSignal(Body):
    name: str
    key: str = "default"
    value: Json = None
    many: bool = Field(False, description="The signal queues its values.")


class NewTaskFork(Body):
    before: str | None = Field(None, description=_CUT)
    results: dict[str, Json] = Field({}, description="New results for calls, by identity.")
    input: Json = Field(None, description="Leave it out to keep the source's.")
    repeat_effects: bool = False
    on_stale: Literal["rerun", "reuse", "fault"] = "rerun"


@frozen
class TaskAbort:
    result: Literal["marked", "terminal"]


@frozen
class SignalDelivery:
    result: Delivery


@frozen
class TaskHistory:
    events: Sequence[TaskEvent]


@frozen
class TaskComparison:
    changed: bool
    calls: Sequence[CallDiff]
    output_paths: Sequence[str]


async def reply_with_task(harness: Harness, task: TaskHandle[Any]) -> Response:
    """Its info, with the result as JSON even in a host that has the task's code and types."""
    info = await internals(harness).read(partial(read_info, id=str(task.id)))
    return reply(info, replayed=task.duplicate)


@router.post("/tasks", response_model=model_of(TaskInfo))
async def start_task(harness: Opened, body: NewTask, request_id: RequestId) -> Response:
    """A worker that has its code runs it. Another input under the same Idempotency-Key is a 422."""
    start: Callable[..., Awaitable[TaskHandle[Any]]] = harness.start
    if body.conversation is not None:
        owner = await find_conversation(harness, body.conversation, cautious=True)
        start = partial(owner.start, background=body.background)
    elif body.background:
        raise InvalidValue("Only a conversation has a background. Give `conversation` too.")
    if body.debounce is not None:
        if body.conversation is not None:
            raise InvalidValue("A debounced task is in no conversation. Leave `conversation` out.")
        start = partial(start, debounce=Debounce(**dict(body.debounce)))
    task = await start(
        body.name,
        body.input,
        request_id=request_id,
        labels=body.labels,
        priority=body.priority,
        delay=body.delay,
        at=None if body.at is None else await resolve_moment(harness, body.at),
    )
    return await reply_with_task(harness, task)


@router.get("/tasks", response_model=page_model(TaskSummary))
async def list_tasks(
    harness: Opened,
    status: Annotated[
        StatusFilter | None, IN_ANY_CASE, Query(description="A status, an outcome, or `live`.")
    ] = None,
    name: str | None = None,
    search: Annotated[
        str | None, Query(description="A part of a name, or the start of an id.")
    ] = None,
    conversation: Annotated[str | None, Query(description="A name or an id.")] = None,
    top_level: Annotated[bool, Query(description="Only those that no task owns.")] = False,
    outcome: Annotated[OutcomeStatus | None, IN_ANY_CASE] = None,
    label: Annotated[list[str] | None, Query(description="As NAME=VALUE. Repeatable.")] = None,
    request_id: Annotated[
        str | None, Query(description="The one that it was started with.")
    ] = None,
    since: Annotated[str | None, Query(description="Of its end, or its start while live.")] = None,
    until: str | None = None,
    blocked: bool | None = None,
    undo_failed: bool = False,
    *,
    page: Paging,
) -> Response:
    """Newest first. A page may be short, or even empty, and still have a `next`."""
    wanted = TaskFilter(
        status=status,
        name=name,
        search=search,
        top_level=top_level,
        outcome=outcome,
        labels=parse_labels(label or ()),
        request_id=request_id,
        blocked=blocked,
        undo_failed=undo_failed,
    )
    moments = (text and with_its_plus(text) for text in (since, until))
    wanted = await complete_filter(harness, wanted, conversation, *moments)
    return reply(await search_tasks(harness, wanted, *page))


@router.get("/tasks/{id}", response_model=model_of(TaskInfo))
async def show_task(request: Request, harness: Opened, task: NamedTask, wait: Wait = 0) -> Response:
    """As it stands, once it has ended or the wait is over."""
    await wait_a_while(request, task.wait, wait)
    return await reply_with_task(harness, task)


@router.get("/tasks/{id}/report", response_model=model_of(RunReport))
async def report_on_task(task: NamedTask) -> Response:
    """Its calls at every depth, and what they cost."""
    return reply(await task.inspect())


@router.get("/tasks/{id}/history", response_model=model_of(TaskHistory))
async def show_task_history(task: NamedTask) -> Response:
    """Its checkpoints, waits, retries and outcome, oldest first."""
    return reply(TaskHistory(await task.history()))


@router.post("/tasks/{id}/abort", response_model=model_of(TaskAbort))
async def abort_task(task: NamedTask, body: AbortOptions | None = None) -> Response:
    """Mark it and its subtree, without waiting."""
    options = body.model_dump() if body else {}
    return reply(TaskAbort(await task.abort(**options)))


@router.post("/tasks/{id}/retry", response_model=model_of(TaskInfo))
async def retry_task(
    harness: Opened, task: NamedTask, body: RetryOptions | None = None
) -> Response:
    """Reopen a run that has failed, faulted or diverged. If an undo of it failed, rerun that."""
    await task.retry(**(body.model_dump() if body else {}))
    return await reply_with_task(harness, task)


@router.post("/tasks/{id}/undo", response_model=model_of(TaskInfo))
async def undo_task(harness: Opened, task: NamedTask) -> Response:
    """Take back the work of a run that has completed, without waiting."""
    await task.undo()
    return await reply_with_task(harness, task)


@router.post("/tasks/{id}/signals", response_model=model_of(SignalDelivery))
async def signal_task(task: NamedTask, body: NewSignal, request_id: RequestId) -> Response:
    """The first value for a name and key stands, unless the signal queues its values."""
    signal = Signal(body.name, object, many=body.many)
    return reply(
        SignalDelivery(await task.signal(signal, body.value, key=body.key, request_id=request_id))
    )


@router.get("/tasks/{id}/fork-preview", response_model=model_of(ForkPreview))
async def preview_fork(
    harness: Opened, task: NamedTask, before: Annotated[str | None, Query(description=_CUT)] = None
) -> Response:
    """Which calls a fork would reuse, and the refusal that it gets without `repeat_effects`."""
    return reply(preview_of(await read_cut(harness, task.id, before), WORDING))


@router.post("/tasks/{id}/forks", response_model=model_of(TaskInfo))
async def fork_task(
    harness: Opened, task: NamedTask, body: NewTaskFork, request_id: RequestId
) -> Response:
    """Run a task that has ended again, reusing each call whose input is the same."""
    input = Edited(body.input) if "input" in body.model_fields_set else ...
    fork = await task.fork(
        before=body.before,
        input=input,
        results={identity: Edited(value) for identity, value in body.results.items()},
        repeat_effects=body.repeat_effects,
        on_stale=body.on_stale,
        request_id=request_id,
    )
    return await reply_with_task(harness, fork)


@router.get("/tasks/{id}/compare/{other}", response_model=model_of(TaskComparison))
async def compare_tasks(harness: Opened, task: NamedTask, other: Id) -> Response:
    """Align the calls of two tasks, and say what differs."""
    found = await harness.compare(task.id, (await find_task(harness, unquote(other))).id)
    return reply(TaskComparison(found.changed, found.calls, found.output_paths))
