"""An ordinary agent of pydantic-ai, which stalls where $STALL_AT says, for a test to kill it."""

import os
import time
from pathlib import Path

from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from perdure import Context, durable
from perdure.agent.pydantic_ai import PerdureDurability
from tests.agent.helpers import forever


async def reach(point):
    if os.environ.get("STALL_AT") == point:
        print("stalling")
        await forever()


async def respond(messages, info):
    usage = RequestUsage(input_tokens=1000, output_tokens=100)
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("refund", {"cents": 900})], usage=usage)
    await reach("answer")
    result = messages[-1].parts[0].content
    return ModelResponse([TextPart(os.environ.get("PREFACE", "") + result)], usage=usage)


agent = Agent(
    FunctionModel(respond, model_name="claude-haiku-4-5"),
    name="triage",
    capabilities=[PerdureDurability()],
    instructions=lambda: f"It is {time.time()}." if "STALL_AT" in os.environ else "Be brief.",
)


@agent.tool_plain
async def refund(cents: int) -> str:
    with Path(os.environ["REFUNDS"]).open("a") as refunds:
        print(cents, file=refunds)
    await reach("refund")
    return "refunded"


@durable("test.triage")
async def triage(ctx: Context, question: str) -> str:
    return (await agent.run(question)).output


TASKS = [triage]
