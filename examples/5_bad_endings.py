"""One task ends faulted and one orphaned, each with its reason."""

import asyncio

from tour_support import open_store, say, show, state_of

from perdure import Faulted, Runtime, TaskHandle, task


@task("report.average")
async def average(rt: Runtime[list[int], float]) -> None:
    await rt.complete(sum(rt.input) / len(rt.input))


async def main() -> None:
    async with open_store(average) as harness:
        await harness.resume()

        say("A task has a bug. Its error is stored, and the worker carries on.")
        buggy = await harness.start(average, [])
        outcome = await buggy.wait()
        assert isinstance(outcome, Faulted)
        show(average.name, state_of(await buggy.info()))
        lines = [line.strip() for line in outcome.traceback.splitlines()]
        show("from its traceback", next(line for line in lines if "rt.input" in line))

        say("A task is started by a name that no worker has. It waits for its code to be deployed.")
        stranded: TaskHandle[None] = await harness.start("report.retired", None)
        show("report.retired", state_of(await stranded.info()))

        say("It is aborted. With no code there is no abort handler to run, so it is orphaned.")
        await stranded.abort()
        await stranded.wait()
        show("report.retired", state_of(await stranded.info()))


if __name__ == "__main__":
    asyncio.run(main())
