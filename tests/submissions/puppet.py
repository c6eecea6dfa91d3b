"""A responder whose every step is ordered by the test, so that no test has to race it."""

import asyncio
from typing import Any

from perdure import Runtime, task


class Run:
    def __init__(self, rt):
        self.id, self.input = rt.task_id, rt.input
        self._rt = rt
        self._orders = asyncio.Queue()

    async def obey(self):
        last = False
        while not last:
            action, last, done = await self._orders.get()
            try:
                await action(self._rt)
            finally:
                done.set()

    async def do(self, action, *, last=False):
        done = asyncio.Event()
        self._orders.put_nowait((action, last, done))
        await asyncio.wait_for(done.wait(), 30)

    async def boundary(self):
        steers = []

        async def take(rt):
            async with rt.commit() as tx:
                steers.extend(await tx.boundary())

        await self.do(take)
        return steers

    async def complete(self, answer):
        await self.do(lambda rt: rt.complete(answer), last=True)

    async def fail(self, message, **options):
        await self.do(lambda rt: rt.fail(message, **options), last=True)


class Puppet:
    def __init__(self):
        self.unwinding, self.may_unwind = asyncio.Event(), asyncio.Event()
        self.may_unwind.set()
        self._runs = asyncio.Queue()

        @task("test.puppet")
        async def respond(rt: Runtime[list[Any], Any]):
            self._runs.put_nowait(run := Run(rt))
            await run.obey()

        @respond.on_abort
        async def unwind(rt: Runtime[list[Any], Any]):
            self.unwinding.set()
            await self.may_unwind.wait()

        self.task = respond

    async def next_run(self):
        return await asyncio.wait_for(self._runs.get(), 30)


async def status(submission):
    return (await submission.info()).status


async def fate(submission):
    """Its answer, or else the reason why it has none."""
    info = await submission.wait(30)
    return info.answer.data if info.status == "done" else info.reason
