"""Submitting to a conversation, and following what was submitted."""

from typing import Annotated, Literal

from attrs import frozen
from fastapi import Request, Response

from perdure.operations.conversations import SubmissionSummary
from perdure.operations.conversations import list_submissions as read_submissions
from perdure.storage.codec.json_text import Json
from perdure.storage.rows.records import SubmissionStatus
from perdure.tasks.inbox.info import SubmissionInfo
from perdure.tasks.inbox.runs import WhenBusy, WhenIdle
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import (
    IN_ANY_CASE,
    NamedConversation,
    NamedSubmission,
    Opened,
    Paging,
    RequestId,
    Wait,
    wait_a_while,
)
from perdure.web.api.routing import Body, new_router, reply

router = new_router("submissions")


class NewSubmission(Body):
    content: Json
    when_busy: WhenBusy = "follow_up"
    when_idle: WhenIdle = "start"
    labels: dict[str, str] | None = None
    priority: int | None = None


@frozen
class SubmissionAbort:
    result: Literal["aborted", "already_placed", "settled"]


@router.post("/conversations/{c}/submissions", response_model=model_of(SubmissionInfo))
async def submit(
    conversation: NamedConversation, body: NewSubmission, request_id: RequestId
) -> Response:
    """Give the responder an input. Other content under the same Idempotency-Key is a 422."""
    submission = await conversation.submit(
        body.content,
        request_id=request_id,
        when_busy=body.when_busy,
        when_idle=body.when_idle,
        labels=body.labels,
        priority=body.priority,
    )
    return reply(await submission.info(), replayed=submission.duplicate)


@router.get("/conversations/{c}/submissions", response_model=page_model(SubmissionSummary))
async def list_submissions(
    harness: Opened,
    conversation: NamedConversation,
    status: Annotated[SubmissionStatus | None, IN_ANY_CASE] = None,
    *,
    page: Paging,
) -> Response:
    """Newest first."""
    return reply(await read_submissions(harness, conversation.id, status, *page))


@router.get("/submissions/{id}", response_model=model_of(SubmissionInfo))
async def show_submission(
    request: Request, submission: NamedSubmission, wait: Wait = 0
) -> Response:
    """As it stands, once it is settled or the wait is over."""
    await wait_a_while(request, submission.wait, wait)
    return reply(await submission.info())


@router.post("/submissions/{id}/abort", response_model=model_of(SubmissionAbort))
async def abort_submission(submission: NamedSubmission) -> Response:
    """Withdraw it if it is still queued."""
    return reply(SubmissionAbort(await submission.abort()))
