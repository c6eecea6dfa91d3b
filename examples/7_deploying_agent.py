"""An agent is killed in the middle of a shell command, and is then resumed and steered."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable

from tour_support import another_process, open_store, say, show

from perdure import Event
from perdure.agent import Agent, AssistantMessage, ModelRequest, ScriptedModel, ToolCall, ToolResult
from perdure.agent.tools import bash

DEPLOY_ALL = "echo built v2; echo uploading to 3 hosts; sleep 60"
DEPLOY_CANARY = "echo uploading to 1 host; sleep 0.2; echo healthy"


async def pretend(request: ModelRequest, on_text: Callable[[str], None]) -> AssistantMessage:
    """Stands in for a real model, such as model="anthropic:claude-sonnet-4-5"."""
    results = [message for message in request.messages if isinstance(message, ToolResult)]
    if not results:
        text, command = "I will build v2 and upload it to staging.", DEPLOY_ALL
    elif results[-1].error == "interrupted":
        text, command = "The upload was cut off. I will do the canary alone.", DEPLOY_CANARY
    else:
        text, command = "v2 is on the staging canary, and healthy.", None
    for word in text.split():
        on_text(f"{word} ")
        await asyncio.sleep(0.04)
    calls = [ToolCall(id=f"call_{len(results)}", name="bash", arguments={"command": command})]
    return AssistantMessage(text=text, tool_calls=calls if command else [])


deployer = Agent("deployer", model=ScriptedModel(pretend), tools=[bash])


async def follow(events: AsyncIterator[Event], *, until: str) -> None:
    """Print what is stored as it comes, up to and with a line that holds `until`."""
    speaker, line = "model", ""
    async for event in events:
        if event.type == "output":
            for character in event.data["text"]:
                print("" if line else f"    {speaker:<23} ", character, sep="", end="", flush=True)
                if character == "\n" and until in line:
                    return
                line = "" if character == "\n" else line + character
        elif event.type == "entry":
            kind, data = event.data["kind"], event.data["data"]
            if kind == "input":
                show("user", data)
            elif kind == "tool_result":
                show("result", data["error"] or data["output"].splitlines()[-1])
                speaker = "model"
            elif kind == "assistant":
                print()
                for call in data["tool_calls"]:
                    show("calls bash", call["arguments"]["command"])
                if until in line:
                    return
                speaker, line = "bash", ""


async def doomed_worker() -> None:
    async with open_store(deployer) as harness:
        await harness.resume()
        await asyncio.Event().wait()


async def main() -> None:
    async with open_store(deployer) as harness:  # only a client, until it resumes
        conversation = await harness.conversation(responder=deployer)
        async with conversation.watch() as events:
            async with another_process(__file__, "worker") as worker:
                say("A worker runs the agent. This process watches its words as they are stored.")
                request = await conversation.submit("Deploy to staging")
                await follow(events, until="uploading")
                worker.kill()
                say(f"The worker is killed with SIGKILL (exit status {await worker.wait()}).")

            await conversation.submit("Only the canary, please", when_busy="steer")
            await harness.resume()
            say("The user steers, and a new worker goes on. It does not run the command again.")
            await follow(events, until="on the staging canary")
        info = await request.wait()
        say("The first request has its answer:")
        show(info.status, info.answer and info.answer.data["text"])


if __name__ == "__main__":
    asyncio.run(doomed_worker() if sys.argv[1:] == ["worker"] else main())
