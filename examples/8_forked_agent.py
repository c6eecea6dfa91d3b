"""An agent refunds a teapot, and then is rude. Fork it at that turn, and compare."""

import asyncio

from tour_support import open_store, say, show

from perdure import Call, Completed
from perdure.agent import (
    Agent,
    AssistantMessage,
    Listener,
    ModelRequest,
    ScriptedModel,
    ToolCall,
    ToolResult,
    fork_run,
    request_of,
    tool,
)

refunds: list[int] = []


@tool(replay="safe")
def look_up(item: str) -> int:
    """Find what the customer paid, in cents."""
    return 900


@tool()
def refund(cents: int) -> str:
    """Pay the customer back."""
    refunds.append(cents)
    return f"refunded {cents}"


def pretend(request: ModelRequest, on_text: Listener) -> AssistantMessage | str:
    """Stands in for a real model, which follows its instructions to the letter."""
    last = request.messages[-1]
    if not isinstance(last, ToolResult):
        call = ToolCall(id="1", name="look_up", arguments={"item": "teapot"})
    elif last.name == "look_up":
        call = ToolCall(id="2", name="refund", arguments={"cents": int(last.output)})
    elif "kind" in request.instructions:
        return "I am sorry about the teapot. Your $9 is on its way."
    else:
        return "Done. Be more careful."
    return AssistantMessage(tool_calls=[call])


support = Agent(
    "support", model=ScriptedModel(pretend), instructions="Be brief.", tools=[look_up, refund]
)


def gist(call: Call | None) -> str:
    result = call.outcome.result if call and isinstance(call.outcome, Completed) else ""
    if isinstance(result, dict):
        return str(result["text"] or f"calls {result['tool_calls'][0]['name']}")
    return str(result)


async def main() -> None:
    async with open_store(support) as harness:
        await harness.resume()

        say("Each request to the model, and each call of a tool, is a task of the run.")
        run = await harness.start(support, ["My teapot came broken."])
        await run.wait()
        calls = (await run.inspect()).calls
        for call in calls:
            show(call.identity, gist(call))

        say("The last turn is bad. This is what the model was sent:")
        request = await request_of(harness, calls[-1].task_id)
        show("instructions", request.instructions)
        show("messages", len(request.messages))

        say("Fork before that turn, with other instructions, and compare.")
        fork = await fork_run(run, before=calls[-1].identity, instructions="Be kind.")
        await fork.wait()
        for row in (await harness.compare(run.id, fork.id)).calls:
            show(row.identity, f"changed: {gist(row.b)}" if row.changed else "same")

        say(
            "Fork it from its first turn. The model asks for the refund again, and gets its record."
        )
        again = await fork_run(run, before=calls[0].identity, instructions="Be kind.")
        show("answer", await again.result())
        show("refunds in all", len(refunds))


if __name__ == "__main__":
    asyncio.run(main())
