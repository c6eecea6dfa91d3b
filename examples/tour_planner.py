"""An agent to talk to in the console. It streams, asks for approval and edits a document."""

import asyncio
from collections.abc import Callable
from itertools import takewhile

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
    UserMessage,
    tool,
)
from perdure.agent.tools import ask_user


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
    is_booking = "book" in call.arguments.get("stop", "").lower()
    return AskApproval("A booking cannot be taken back.") if is_booking else None


def call_for(wish: UserMessage, id: str) -> ToolCall:
    if wish.media:
        question = {"question": "Which way up?", "choices": ["The north spur", "The ford"]}
        return ToolCall(id=id, name="ask_user", arguments=question)
    return ToolCall(id=id, name="add_stop", arguments={"stop": wish.text})


async def pretend(request: ModelRequest, on_text: Callable[[str], None]) -> AssistantMessage:
    """Stands in for a real model: whatever it is told becomes a stop."""
    news = list(takewhile(lambda m: not isinstance(m, AssistantMessage), request.messages[::-1]))
    wishes = [message for message in news[::-1] if isinstance(message, UserMessage)]
    results = [message for message in news if isinstance(message, ToolResult)]
    calls = [call_for(wish, f"call-{number}") for number, wish in enumerate(wishes)]
    if calls:
        text = "That fits the day, so I will see to it."
    elif not results or results[0].error:
        text = "I have left that out. Tell me what you would like instead."
    else:
        text = f"Done. {results[0].output} Tell me where to go next."
    for word in text.split():
        on_text(f"{word} ")
        await asyncio.sleep(0.08)
    return AssistantMessage(text=text, tool_calls=calls)


planner = Agent(
    "planner",
    model=ScriptedModel(pretend),
    tools=[add_stop, ask_user],
    hooks=Hooks(before_tool=ask_before_booking),
)
