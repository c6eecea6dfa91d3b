"""Approvals and questions: tool calls that sleep until somebody decides or answers."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from attrs import field, frozen

from perdure import Delivery, Harness, InvalidValue, Json, Signal, Status, TaskHandle, TaskInfo


@frozen
class Verdict:
    approved: bool
    reason: str = ""
    arguments: Json = None  # in place of those shown


# The key of each is the id of the entry that asks, so nothing is decided before it is shown.
verdict = Signal("agent.approval", Verdict)
answer = Signal("agent.answer", str)

_OF_A_HOST: Sequence[Status] = ("pending", "running", "waiting", "sleeping")


@frozen(kw_only=True)
class Approval:
    """A call that waits for a decision. If it is approved, it runs with exactly these arguments."""

    id: str  # of its entry of kind "approval"
    conversation_id: str
    agent: str
    call_id: str
    tool: str
    arguments: Json
    reason: str
    _call: TaskHandle[Any] = field(eq=False, repr=False)

    async def approve(self, *, arguments: Json = None) -> Delivery:
        """With `arguments`, the call runs with those, and the model is told."""
        if not isinstance(arguments, dict | None):
            raise InvalidValue(
                f"`arguments` is a {type(arguments).__name__}. Give all of the call's arguments as"
                " one JSON object, or leave it out."
            )
        return await self._call.signal(verdict, Verdict(True, arguments=arguments), key=self.id)

    async def deny(self, reason: str = "") -> Delivery:
        """The model is told the reason."""
        return await self._call.signal(verdict, Verdict(approved=False, reason=reason), key=self.id)


@frozen(kw_only=True)
class Question:
    """A call of `ask_user` that waits for its answer."""

    id: str  # of its entry of kind "question"
    conversation_id: str
    agent: str
    call_id: str
    text: str
    choices: Sequence[str]  # suggestions, to which an answer is not bound
    _call: TaskHandle[Any] = field(eq=False, repr=False)

    async def answer(self, text: str) -> Delivery:
        return await self._call.signal(answer, text, key=self.id)


async def pending_approvals(harness: Harness, *, conversation: str | None = None) -> list[Approval]:
    """The calls that wait for a decision, with subagents', oldest first."""
    return [
        Approval(
            tool=task.input["name"], arguments=args["arguments"], reason=args["reason"], **rest
        )
        async for task, args, rest in _asleep_on(verdict, harness, conversation)
    ]


async def pending_questions(harness: Harness, *, conversation: str | None = None) -> list[Question]:
    """The questions that wait for an answer, with subagents', oldest first."""
    return [
        Question(
            text=args["arguments"]["question"], choices=args["arguments"].get("choices", []), **rest
        )
        async for _, args, rest in _asleep_on(answer, harness, conversation)
    ]


async def _asleep_on(
    signal: Signal[Any], harness: Harness, conversation: str | None
) -> AsyncIterator[tuple[TaskInfo[Any], Json, dict[str, Any]]]:
    """Each such call's task, its checkpoint, and the fields that approvals and questions share."""
    if conversation is None:
        tasks = [task async for task in harness.tasks(status="sleeping")]
    else:
        tasks = sorted(await _live_under(harness, conversation), key=lambda task: task.created_at)
    for task in tasks:
        for awaited in task.awaiting_signals:
            if awaited.name == signal.name and task.state is not None:
                shared = {
                    "id": awaited.key,
                    "conversation_id": task.conversation_id,
                    "agent": task.name.removesuffix(".tool"),
                    "call_id": task.input["id"],
                    "call": await harness.task(task.id),
                }
                yield task, task.state.args, shared


async def _live_under(harness: Harness, conversation: str) -> list[TaskInfo[Any]]:
    live = {
        task.id: task
        for status in _OF_A_HOST
        async for task in harness.tasks(status=status, conversation=conversation)
    }
    found = list(live.values())
    for task in live.values():
        match task.state and (task.state.phase, task.state.args):
            case ("await_answer", {"conversation": str(hosted), "submission": _}):
                found += await _live_under(harness, hosted)
    return found
