"""Retry policies and timeouts."""

import asyncio
import math

import pytest

from perdure import Retry, task
from tests.support.harness_fixtures import until
from tests.tasks.helpers import ending, let_worker_catch_up, outcome, result, status


async def retries(handle):
    return [event for event in await handle.history() if event.type == "retry"]


@pytest.mark.parametrize(("error", "expected"), [(KeyError, [1, 2, 3]), (ValueError, [1])])
async def test_only_a_matching_error_is_retried_until_attempts_run_out(launch, error, expected):
    attempts = []

    @task("subject", retry=Retry(3, delay=0, on=(LookupError,)))
    async def subject(rt):
        attempts.append(rt.attempt)
        raise error

    assert (await outcome(await launch(subject))).error_type == error.__name__
    assert attempts == expected


async def test_the_backoff_is_stored_jittered_and_holds_no_slot(open_worker, launch, client):
    @task("subject", retry=Retry(delay=1000, max_delay=5000))
    async def subject(rt):
        raise ValueError

    handles = [await launch(subject, concurrency=1), await client.start(subject, None)]
    events = [(await until(lambda h=handle: retries(h)))[0] for handle in handles]
    await let_worker_catch_up(client)
    await open_worker(subject)
    await let_worker_catch_up(client)
    assert len({event.detail["delay"] for event in events}) == 2
    assert all(500 <= event.detail["delay"] <= 1500 for event in events)
    assert [(await status(h), len(await retries(h))) for h in handles] == [("pending", 1)] * 2


async def test_the_backoff_grows_up_to_its_limit_and_is_waited_out(launch):
    @task("subject", retry=Retry(4, delay=0.01, factor=4, max_delay=0.1))
    async def subject(rt):
        raise ValueError

    handle = await launch(subject)
    await outcome(handle)
    events = await retries(handle)
    first, second, third = (event.detail["delay"] for event in events)
    assert first < second < third <= 0.1
    assert (events[2].at - events[0].at).total_seconds() >= second


async def test_an_endless_factor_with_no_delay_does_not_kill_the_worker(harness_on_schema):
    @task("subject", retry=Retry(3, delay=0, factor=math.inf))
    async def subject(rt):
        raise ValueError

    async with harness_on_schema(subject) as worker:
        await worker.resume()
        assert await ending(await worker.start(subject, None)) == "faulted"


async def test_the_count_starts_over_at_a_new_checkpoint_only(launch):
    seen = []

    @task("subject", retry=Retry(2, delay=0))
    async def subject(rt):
        seen.append(("start", rt.attempt))
        if rt.attempt == 1:
            raise ValueError
        await rt.checkpoint(second())

    @subject.phase
    async def second(rt):
        seen.append(("second", rt.attempt))
        await rt.checkpoint(second())
        raise ValueError

    assert await ending(await launch(subject)) == "faulted"
    assert seen == [("start", 1), ("start", 2), ("second", 1), ("second", 2)]


async def test_an_abort_ends_a_backoff(launch):
    @task("subject", retry=Retry(delay=3600, max_delay=3600))
    async def subject(rt):
        raise ValueError

    handle = await launch(subject)
    await until(lambda: retries(handle))
    await handle.abort()
    assert await ending(handle) == "aborted"


async def test_the_policy_covers_the_abort_handler(client, open_worker):
    @task("subject", retry=Retry(3, delay=0))
    async def subject(rt):
        pass

    @subject.on_abort
    async def undo(rt):
        if rt.attempt < 3:
            raise ValueError

    handle = await client.start(subject, None)
    await handle.abort()
    await open_worker(subject)
    assert await ending(handle) == "aborted"
    assert len(await retries(handle)) == 2


async def test_a_timeout_cancels_one_attempt_and_counts_as_a_timeout_error(launch):
    cancelled = []

    @task("subject", timeout=0.05, retry=Retry(2, delay=0, on=(TimeoutError,)))
    async def subject(rt):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(rt.attempt)

    fault = await outcome(await launch(subject))
    assert (fault.error_type, cancelled) == ("TimeoutError", [1, 2])


async def test_a_task_group_that_raises_is_retried_under_the_policy(launch):
    runs = []

    async def crash():
        raise ValueError

    @task("subject", retry=Retry(2, delay=0, on=(ValueError,)))
    async def subject(rt):
        runs.append(rt.attempt)
        if len(runs) == 1:
            async with asyncio.TaskGroup() as group:
                group.create_task(crash())
        await rt.complete(runs)

    assert await result(await launch(subject)) == [1, 2]


async def test_an_unsafe_task_is_not_retried_after_its_timeout(launch):
    runs = []

    @task("subject", timeout=0.05, retry=Retry(delay=0), replay="unsafe")
    async def subject(rt):
        runs.append(rt.attempt)
        await asyncio.Event().wait()

    assert await ending(await launch(subject)) != "completed"
    assert runs == [1]
