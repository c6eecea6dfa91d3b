"""Streams a real model, kills its worker in mid-answer, and resumes. See models.md."""

import asyncio
import sys

from perdure import Conversation, Harness, Settings
from perdure.agent import Agent, usage

QUESTION = "In two sentences, what is a lighthouse for?"
CHARACTERS_BEFORE_THE_KILL = 40
SETTINGS = Settings(schema="perdure_real_model")

agent = Agent(
    "real_model",
    model="openai-chat:HuggingFaceTB/SmolLM2-135M-Instruct",
    instructions="Answer briefly.",
    context_window=8192,
)


async def work() -> None:
    async with Harness.open(tasks=[agent], settings=SETTINGS) as harness:
        await harness.resume()
        await asyncio.Event().wait()


async def show_the_beginning(chat: Conversation) -> None:
    shown = 0
    async with chat.watch() as events:
        async for event in events:
            if event.type == "output":
                print(event.data["text"], end="", flush=True)
                shown += len(event.data["text"])
            if shown >= CHARACTERS_BEFORE_THE_KILL:
                return


async def main() -> None:
    async with Harness.open(tasks=[agent], settings=SETTINGS) as harness:
        chat = await harness.conversation(responder=agent)
        submission = await chat.submit(QUESTION)
        worker = await asyncio.create_subprocess_exec(sys.executable, __file__, "worker")
        try:
            await asyncio.wait_for(show_the_beginning(chat), 300)
        finally:
            worker.kill()
            print(f"\nThe worker is killed (exit status {await worker.wait()}).")

        await harness.resume()
        print(f"The submission is {(await submission.wait()).status}.")
        async for entry in chat.entries():
            if entry.kind == "assistant":
                print(f"{entry.data['stop']}: {entry.data['text']!r}")
        print(await chat.read(usage))


if __name__ == "__main__":
    asyncio.run(work() if sys.argv[1:] == ["worker"] else main())
