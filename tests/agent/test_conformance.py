"""pydantic-ai's own suite for durable engines."""

import pytest
from pydantic_ai.durable_exec.conformance import DurableEngineSuite, EngineRun

from perdure import Context, Signal, durable
from perdure.agent.pydantic_ai import PerdureDurability
from tests.support.harness_fixtures import until_status

pytestmark = pytest.mark.slow

again = Signal("test.again", None)


class Engine:
    """Its function is parked once the agent has answered, so a signal makes the worker rerun it."""

    name = "perdure"

    def __init__(self, open_worker):
        self._open_worker = open_worker

    def durability(self):
        return PerdureDurability()

    async def run(self, agent, prompt):
        @durable("test.conform")
        async def conform(ctx: Context, prompt: str) -> None:
            try:
                self._outputs.append((await agent.run(prompt)).output)
            except Exception as error:
                self._outputs.append(error)
            await ctx.receive(again)

        self._outputs = []
        self._harness = await self._open_worker(conform, park_after=0)
        return await self._parked(await self._harness.start(conform, prompt))

    async def recover(self, run, *, after=None):
        handle = await self._harness.task(run.id)
        if after is not None:
            fork = await handle.fork(before=run.units[after], repeat_effects=True)
            return await self._parked(fork)
        await handle.signal(again, None)
        await handle.result(30)
        return await self._report(handle)

    async def _parked(self, handle):
        await until_status(handle, "sleeping")
        return await self._report(handle)

    async def _report(self, handle):
        (output,), self._outputs = self._outputs, []
        calls = (await handle.inspect()).calls
        ended_well = {call.identity: call.outcome.status == "completed" for call in calls}
        return EngineRun(
            handle.id,
            output,
            units=[identity for identity, well in ended_well.items() if well],
            failed=[identity for identity, well in ended_well.items() if not well],
        )


class TestPerdure(DurableEngineSuite):
    @pytest.fixture
    def engine(self, open_worker):
        return Engine(open_worker)
