"""Runs a tool in a task of its own, with no model."""

from typing import Any

from perdure import Fail, Runtime, task
from perdure.agent import ToolContext
from perdure.agent._tool_context import ToolOutput
from perdure.agent.tools import bash


def task_for(tool):
    """A task that takes the tool's arguments, and returns its captured output and its result."""

    @task(f"tools.{tool.name}", replay=tool.replay)
    async def call(rt: Runtime[dict[str, Any], list[str]]):
        output = ToolOutput(rt.output, tool.keep)
        context = ToolContext(rt, output, "")
        try:
            result = await tool.run(context, tool.validate(rt.input))
        except Fail as failure:
            result = f"Fail: {failure.message}"
        finally:
            output.flush()
        await rt.complete([context.captured(), result])

    return call


async def run_tool(open_worker, tool, **arguments):
    call = task_for(tool)
    return await (await (await open_worker(call)).start(call, arguments)).result()


async def output_until(harness, handle, ending):
    """The stored output of a task's conversation, once it ends like this."""
    conversation = await harness.conversation(id=(await handle.info()).conversation_id)
    text = ""
    async with conversation.watch() as events:
        async for event in events:
            text += event.data["text"] if event.type == "output" else ""
            if text.endswith(ending):
                break
    return text


run_bash = task_for(bash)
TASKS = [run_bash]
