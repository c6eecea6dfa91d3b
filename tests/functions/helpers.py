"""An outside world that notes what is done to it, and ways to wait for a run's state."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack

from perdure import Fail, Signal, durable
from tests.support.harness_fixtures import until
from tests.tasks.helpers import Gate

DAY = 86_400
go = Signal("go", str)
queue = Signal("queue", int, many=True)


class World:
    def __init__(self):
        self.effects = []
        self.gates = defaultdict(Gate)

        @durable("act")
        async def act(ctx, what):
            self.effects.append(what)
            if what == "decline":
                raise Fail("declined", {"code": 51})
            if what == "break":
                raise ValueError("broken")
            return what

        @durable("later")
        async def later(ctx, input):
            """Acts after so many seconds."""
            await ctx.delay(input[1])
            return await ctx.call(act, input[0])

        @durable("held")
        async def held(ctx, what):
            await self.gates[what].hold()
            self.effects.append(what)
            return what

        self.act, self.later, self.held = act, later, held
        self.tasks = [act, later, held]


class Deploys:
    def __init__(self, open, common):
        self._open, self._common, self._stack = open, common, AsyncExitStack()

    async def __call__(self, *tasks, **settings):
        await self.stop()
        worker = await self._stack.enter_async_context(
            self._open(*tasks, *self._common, **settings)
        )
        await worker.resume()
        return worker

    async def stop(self):
        await self._stack.aclose()


async def until_info(handle, condition):
    async def reached():
        info = await handle.info()
        return info if condition(info) else None

    return await until(reached)


async def until_receiving(handle, key="default"):
    return await until_info(handle, lambda info: key in [k.key for k in info.awaiting_signals])


async def until_diverged(handle):
    return (await until_info(handle, lambda info: info.blocked == "diverged")).blocked_detail


async def until_true(condition):
    async def reached():
        return condition()

    await until(reached)


async def calls_of(handle):
    calls = (await handle.inspect()).calls
    return {call.identity: call.outcome.status if call.outcome else call.status for call in calls}


async def cancel_all(tasks):
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
