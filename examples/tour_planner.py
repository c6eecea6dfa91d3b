"""An agent to talk to in the console. It streams, asks for approval and edits a document."""

import asyncio
from collections.abc import Callable

from attrs import Factory, define

from perdure import Context, Doc
from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Hooks,
    ModelRequest,
    ScriptedModel,
    ToolCall,
    ToolContext,
    ToolResult,
    tool,
)


@define
class Trip:
    stops: list[str] = Factory(list)


trip = Doc("planner.trip", Trip, history="rewindable", fork="as_of")


@tool()
async def add_stop(context: ToolContext, stop: str) -> str:
    """Add a stop to the trip."""
    async with context.commit() as tx:
        stops = (await tx.doc(trip)).stops
        stops.append(stop)
    return f"It is stop {len(stops)}."


def ask_before_booking(context: Context, call: ToolCall) -> AskApproval | None:
    is_booking = "book" in call.arguments["stop"].lower()
    return AskApproval("A booking cannot be taken back.") if is_booking else None


async def pretend(request: ModelRequest, on_text: Callable[[str], None]) -> AssistantMessage:
    """Stands in for a real model: whatever it is told becomes a stop."""
    last, calls = request.messages[-1], []
    if not isinstance(last, ToolResult):
        text = "That fits the day, so I will add it to the trip."
        calls = [ToolCall(id="stop", name="add_stop", arguments={"stop": last.text})]
    elif last.error:
        text = "I have left that out. Tell me what you would like instead."
    else:
        text = f"Done. {last.output} Tell me where to go next."
    for word in text.split():
        on_text(f"{word} ")
        await asyncio.sleep(0.08)
    return AssistantMessage(text=text, tool_calls=calls)


planner = Agent(
    "planner",
    model=ScriptedModel(pretend),
    tools=[add_stop],
    hooks=Hooks(before_tool=ask_before_booking),
)
