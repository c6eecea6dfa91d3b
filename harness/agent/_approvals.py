"""Approvals: tool calls that sleep until someone decides."""

from typing import Any

from attrs import field, frozen

from perdure import Delivery, Harness, Json, Signal, TaskHandle


@frozen
class Verdict:
    approved: bool
    reason: str = ""


# Its key is the id of the entry that shows the call, so nothing can be approved before it is shown.
verdict = Signal("agent.approval", Verdict)


@frozen(kw_only=True)
class Approval:
    """A call that waits for a decision. If it is approved, it runs with exactly these arguments."""

    id: str  # of its entry of kind "approval"
    conversation_id: str
    tool: str
    arguments: Json
    reason: str
    _call: TaskHandle[Any] = field(eq=False, repr=False)

    async def approve(self) -> Delivery:
        return await self._call.signal(verdict, Verdict(approved=True), key=self.id)

    async def deny(self, reason: str = "") -> Delivery:
        """The model is told the reason."""
        return await self._call.signal(verdict, Verdict(approved=False, reason=reason), key=self.id)


async def pending_approvals(harness: Harness, *, conversation: str | None = None) -> list[Approval]:
    """The calls that wait for a decision, oldest first. It needs none of the agent's code."""
    return [
        Approval(
            id=awaited.key,
            conversation_id=task.conversation_id,
            tool=task.input["name"],
            arguments=task.state.args["arguments"],
            reason=task.state.args["reason"],
            call=await harness.task(task.id),
        )
        async for task in harness.tasks(status="sleeping", conversation=conversation)
        for awaited in task.awaiting_signals
        if awaited.name == verdict.name and task.state is not None
    ]
