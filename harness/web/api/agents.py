"""Deciding an agent's calls, answering its questions, reading its requests and forking its runs."""

from typing import Annotated
from urllib.parse import unquote

from attrs import frozen
from fastapi import Depends, Query, Response
from pydantic import Field

from perdure.agent import Approval, Question, fork_run, pending_approvals, pending_questions
from perdure.operations.agents import SentRequest, find_pending, read_request
from perdure.operations.lookup import find_conversation
from perdure.storage.codec.json_text import Json
from perdure.tasks.info import TaskInfo
from perdure.tasks.rules.signals import Delivery
from perdure.web.api.openapi import model_of, page_model
from perdure.web.api.parameters import Id, NamedTask, Opened, RequestId
from perdure.web.api.routing import Body, new_router, reply

router = new_router("agents")


class Approving(Body):
    arguments: dict[str, Json] | None = Field(None, description="In place of those shown.")


class Denying(Body):
    reason: str = Field("", description="The model is told it.")


class Answering(Body):
    text: str


class NewAgentFork(Body):
    before: str | None = Field(None, description="Force this request or call, and all later ones.")
    input: list[Json] | None = None
    instructions: str | None = None
    model: str | None = None
    results: dict[str, str] = Field({}, description="New results for tools' calls, by identity.")


@frozen
class Decided:
    result: Delivery


async def _within(
    harness: Opened,
    conversation: Annotated[
        str | None, Query(description="Only its own and its subagents'.")
    ] = None,
) -> str | None:
    return None if conversation is None else (await find_conversation(harness, conversation)).id


Within = Annotated[str | None, Depends(_within)]


@router.get("/approvals", response_model=page_model(Approval))
async def list_approvals(harness: Opened, conversation: Within) -> Response:
    """All the calls that wait for a decision, oldest first."""
    return reply(
        {"items": await pending_approvals(harness, conversation=conversation), "next": None}
    )


@router.post("/approvals/{id}/approve", response_model=model_of(Decided))
async def approve_call(harness: Opened, id: Id, body: Approving) -> Response:
    approval = await find_pending(harness, unquote(id), pending_approvals)
    return reply(Decided(await approval.approve(arguments=body.arguments)))


@router.post("/approvals/{id}/deny", response_model=model_of(Decided))
async def deny_call(harness: Opened, id: Id, body: Denying) -> Response:
    approval = await find_pending(harness, unquote(id), pending_approvals)
    return reply(Decided(await approval.deny(body.reason)))


@router.get("/questions", response_model=page_model(Question))
async def list_questions(harness: Opened, conversation: Within) -> Response:
    """All the questions that wait for an answer, oldest first."""
    return reply(
        {"items": await pending_questions(harness, conversation=conversation), "next": None}
    )


@router.post("/questions/{id}/answer", response_model=model_of(Decided))
async def answer_question(harness: Opened, id: Id, body: Answering) -> Response:
    question = await find_pending(harness, unquote(id), pending_questions)
    return reply(Decided(await question.answer(body.text)))


@router.get("/tasks/{id}/request", response_model=model_of(SentRequest))
async def show_request(harness: Opened, task: NamedTask) -> Response:
    """What the model was sent by this task, which is one of an agent's requests."""
    return reply(await read_request(harness, task.id))


@router.post("/tasks/{id}/agent-forks", response_model=model_of(TaskInfo))
async def fork_agents_run(task: NamedTask, body: NewAgentFork, request_id: RequestId) -> Response:
    """Run an agent's run again with a change, repeating no tool's effect unasked."""
    fork = await fork_run(task, **dict(body), request_id=request_id)
    return reply(await fork.info(), replayed=fork.duplicate)
