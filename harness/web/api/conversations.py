"""Making, listing, reading and forking conversations."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Query, Response
from pydantic import Field

from perdure.docs_store.entries import Entry
from perdure.operations.conversations import ConversationSummary, describe_conversation
from perdure.operations.conversations import list_conversations as read_conversations
from perdure.operations.conversations import list_entries as read_entries
from perdure.operations.lookup import find_conversation, resolve_id
from perdure.operations.moments import resolve_point
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import NamedConversation, Opened, Paging, RequestId
from perdure.web.api.routing import Body, new_router, reply
from perdure.web.api.tasks import TaskComparison

router = new_router("conversations")


class NewConversation(Body):
    name: str | None = None
    responder: str | None = Field(None, description="The name of the task that answers.")
    labels: dict[str, str] | None = None


class ConversationChange(Body):
    responder: str = Field(description="The name of the task that answers from the next run on.")


class NewConversationFork(Body):
    at: str | None = Field(None, description="An entry's or a revision's id, or a moment.")
    before: str | None = Field(None, description="In place of `at`: the first entry to leave out.")
    name: str | None = None


@router.post("/conversations", response_model=model_of(ConversationSummary))
async def open_conversation(
    harness: Opened, body: NewConversation, request_id: RequestId
) -> Response:
    """With a name it is found or created, and with none it is new for each Idempotency-Key."""
    conversation = await harness.conversation(
        body.name, responder=body.responder, labels=body.labels, request_id=request_id
    )
    return reply(await describe_conversation(harness, conversation.id))


@router.get("/conversations", response_model=page_model(ConversationSummary))
async def list_conversations(
    harness: Opened,
    all: Annotated[bool, Query(description="Also those with no name and no responder.")] = False,
    *,
    page: Paging,
) -> Response:
    """Newest first."""
    return reply(await read_conversations(harness, *page, all=all))


@router.get("/conversations/{c}", response_model=model_of(ConversationSummary))
async def show_conversation(harness: Opened, conversation: NamedConversation) -> Response:
    return reply(await describe_conversation(harness, conversation.id))


@router.get("/conversations/{c}/compare/{other}", response_model=model_of(TaskComparison))
async def compare_conversations(
    harness: Opened, conversation: NamedConversation, other: str
) -> Response:
    """Align the runs of two conversations and their calls, and say what differs."""
    found = await harness.compare(
        conversation.id, (await find_conversation(harness, unquote(other))).id
    )
    return reply(TaskComparison(found.changed, found.calls, found.output_paths))


@router.patch("/conversations/{c}", response_model=model_of(ConversationSummary))
async def set_responder(
    harness: Opened, conversation: NamedConversation, body: ConversationChange
) -> Response:
    await harness.conversation(id=conversation.id, responder=body.responder)
    return reply(await describe_conversation(harness, conversation.id))


@router.get("/conversations/{c}/entries", response_model=page_model(Entry))
async def list_entries(
    harness: Opened, conversation: NamedConversation, newest_first: bool = False, *, page: Paging
) -> Response:
    """The transcript, with what a fork has inherited. `after` may be any entry's id."""
    after, limit = page
    after = after and await resolve_id(harness, "entry", after)
    return reply(await read_entries(conversation, after, limit, newest_first=newest_first))


@router.post("/conversations/{c}/forks", response_model=model_of(ConversationSummary))
async def fork_conversation(
    harness: Opened, conversation: NamedConversation, body: NewConversationFork
) -> Response:
    """A new conversation with this one's entries up to and including `at`, or `before` one."""
    at = None if body.at is None else await resolve_point(harness, body.at)
    before = None if body.before is None else await resolve_id(harness, "entry", body.before)
    fork = await conversation.fork(at, before=before, name=body.name)
    return reply(await describe_conversation(harness, fork.id))
