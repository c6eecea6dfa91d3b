"""A second process submits one request twice, queues a follow-up, and aborts it."""

import asyncio
import sys

from tour_support import another_process, open_store, say, show

from perdure import Runtime, Signal, task

go_ahead = Signal("ops.go_ahead", bool)


@task("ops.deployer")
async def deployer(rt: Runtime[list[str], str]) -> None:
    """A responder: its input is the submitted contents, and its result is the answer."""
    await rt.sleep(signals=[go_ahead.key()], then=deploy())


@deployer.phase
async def deploy(rt: Runtime[list[str], str]) -> None:
    await rt.complete(f"done: {', '.join(rt.input)}")


async def client(conversation_id: str) -> None:
    """The second process, which lists no tasks and runs none."""
    async with open_store() as harness:
        conversation = await harness.conversation(id=conversation_id)

        say("A second process submits request deploy-7f3a, then retries it.")
        first = await conversation.submit("deploy v2", request_id="deploy-7f3a")
        again = await conversation.submit("deploy v2", request_id="deploy-7f3a")
        show("first", f"{first.id}  duplicate={first.duplicate}")
        show("again", f"{again.id}  duplicate={again.duplicate}")

        say("The conversation is busy with it, so a follow-up queues, and can be withdrawn.")
        follow_up = await conversation.submit("drop the old tables")
        show("follow-up", (await follow_up.info()).status)
        await follow_up.abort()
        withdrawn = await follow_up.info()
        show("after abort()", f"{withdrawn.status}: {withdrawn.reason}")

        run_id = (await first.info()).run_id
        assert run_id is not None
        await (await harness.task(run_id)).signal(go_ahead, True)
        await first.wait()


async def main() -> None:
    async with open_store(deployer) as harness:
        await harness.resume()
        conversation = await harness.conversation(responder=deployer)
        async with another_process(__file__, conversation.id) as process:
            if await process.wait() != 0:
                raise RuntimeError("The second process failed.")

        say("The transcript has the request once, and nothing of the follow-up.")
        async for entry in conversation.entries():
            show(entry.kind, entry.data)


if __name__ == "__main__":
    asyncio.run(client(sys.argv[1]) if sys.argv[1:] else main())
