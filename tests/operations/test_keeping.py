"""Workers that prune by themselves."""

from perdure import Settings
from tests.schedules.helpers import DAY, echo, slow, tasks_of
from tests.support.harness_fixtures import until


async def test_workers_remove_what_has_ended_and_leave_what_is_live(open_client, open_worker):
    client = await open_client()
    live = await client.start(slow, DAY)
    await client.start_many(echo, range(20), request_id=str)
    for _ in range(2):
        await open_worker(echo, slow, keep=0.1)

    async def only_the_live_one_is_left():
        return [task.id for task in await tasks_of(client)] == [live.id]

    await until(only_the_live_one_is_left)


async def test_the_clock_of_a_test_counts_toward_keep(perdure_harness):
    async with perdure_harness(tasks=[echo], settings=Settings(keep=30 * DAY)) as harness:
        await harness.start(echo, 1)
        await harness.advance(29 * DAY)
        assert len(await tasks_of(harness)) == 1
        await harness.advance(2 * DAY)
        assert await tasks_of(harness) == []
