"""Whatever one task's code does, its worker lives on, with all its slots and connections."""

import asyncio
import gc
import threading

import anyio
import pytest
from attrs import define

from perdure import Fail, Retry, Runtime, task
from tests.faults.helpers import account, echo, held, payer
from tests.faults.stage import PATIENCE, Stage
from tests.support.harness_fixtures import until

SLOTS = 2


async def explode():
    await asyncio.sleep(0)
    raise ValueError("bad")


async def raises_in_an_asyncio_task_group(rt):
    async with asyncio.TaskGroup() as group:
        group.create_task(explode())


async def raises_in_an_anyio_task_group(rt):
    async with anyio.create_task_group() as group:
        group.start_soon(explode)


async def raises_after_handling_a_task_groups_error(rt):
    try:
        await raises_in_an_asyncio_task_group(rt)
    except ExceptionGroup:
        raise KeyError("other") from None


async def awaits_a_cancelled_task(rt):
    helper = asyncio.create_task(asyncio.Event().wait())
    helper.cancel()
    await helper


async def cancels_itself(rt):
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


async def raises_a_base_exception(rt):
    raise BaseException("odd")


async def raises_generator_exit(rt):
    raise GeneratorExit


async def raises_what_cannot_be_printed(rt):
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    raise Mute


async def raises_what_postgres_cannot_store(rt):
    raise ValueError("\0\ud800" * 100_000)


async def recurses_without_end(rt):
    await recurses_without_end(rt)


async def raises_inside_a_reading_commit(rt):
    async with rt.commit() as tx:
        await tx.doc(account)
        await explode()


async def runs_bad_sql(rt):
    async with rt.commit() as tx:
        await (await tx.connection()).exec_driver_sql("SELECT 1 / 0")


async def closes_the_lent_connection(rt):
    async with rt.commit() as tx:
        await (await tx.connection()).close()
        tx.complete(None)


async def spoils_a_draft(rt):
    async with rt.commit() as tx:
        (await tx.doc(account)).payments = object()


async def outlasts_its_timeout_inside_a_commit(rt):
    async with rt.commit() as tx:
        await tx.doc(account)
        await asyncio.Event().wait()


async def leaves_a_commit_open_in_the_background(rt):
    is_open = asyncio.Event()

    async def linger():
        async with rt.commit() as tx:
            await tx.doc(account)
            is_open.set()
            await rt.input.cue("finish")

    lingering.append(asyncio.create_task(linger()))
    await is_open.wait()
    raise ValueError("bad")


lingering = []


async def raises_a_fail_without_its_fields(rt):
    class Declined(Fail):
        def __init__(self):
            pass

    raise Declined


async def assert_all_slots_and_connections_are_free(worker, stage):
    parts = [stage.part(number) for number in range(SLOTS)]
    handles = [await worker.start(payer, part) for part in parts]
    for part in parts:
        await part.reached("open")
    for part, handle in zip(parts, handles, strict=True):
        part.note("finish")
        await handle.result(PATIENCE)


@pytest.mark.parametrize(
    "misdeed",
    [
        raises_in_an_asyncio_task_group,
        raises_in_an_anyio_task_group,
        raises_after_handling_a_task_groups_error,
        awaits_a_cancelled_task,
        cancels_itself,
        raises_a_base_exception,
        raises_generator_exit,
        raises_what_cannot_be_printed,
        raises_what_postgres_cannot_store,
        raises_a_fail_without_its_fields,
        recurses_without_end,
        raises_inside_a_reading_commit,
        runs_bad_sql,
        closes_the_lent_connection,
        spoils_a_draft,
        outlasts_its_timeout_inside_a_commit,
        leaves_a_commit_open_in_the_background,
    ],
)
async def test_a_misbehaving_task_ends_badly_and_costs_its_worker_nothing(
    client, harness_on_schema, stage, misdeed
):
    timeout = 0.5 if misdeed is outlasts_its_timeout_inside_a_commit else None

    @task("faults.unruly", timeout=timeout)
    async def unruly(rt: Runtime[Stage, None]):
        rt.input.note("started")
        await misdeed(rt)

    async with harness_on_schema(unruly, payer, concurrency=SLOTS, connections=SLOTS + 2) as worker:
        await worker.resume()
        try:
            for _ in range(SLOTS):
                outcome = await (await worker.start(unruly, stage)).wait(10)
                assert outcome.status in ("faulted", "failed")
            assert stage.count("started") == SLOTS
            await assert_all_slots_and_connections_are_free(worker, stage)
        finally:
            stage.note("finish")
            await asyncio.gather(*lingering, return_exceptions=True)
            lingering.clear()


async def test_an_error_from_a_task_group_uses_up_the_attempts_of_a_retry(open_worker, stage):
    @task("faults.grouped", retry=Retry(3, delay=0))
    async def grouped(rt: Runtime[Stage, None]):
        rt.input.note("started")
        await raises_in_an_asyncio_task_group(rt)

    handle = await (await open_worker(grouped)).start(grouped, stage)

    assert (await handle.wait(10)).status == "faulted"
    assert stage.count("started") == 3


@define
class Touchy:
    amount: int

    def __attrs_post_init__(self):
        raise KeyError("rates")


@pytest.mark.parametrize("typed", [True, False], ids=["stored with a version", "started by name"])
async def test_an_input_whose_class_raises_on_loading_does_not_kill_the_worker(
    client, open_worker, typed
):
    @task("faults.touchy")
    async def as_stored(rt: Runtime[dict[str, int], None]): ...

    @task("faults.touchy")
    async def as_run(rt: Runtime[Touchy, None]): ...

    handle = await client.start(as_stored if typed else "faults.touchy", {"amount": 1})
    worker = await open_worker(as_run, echo)

    async def dealt_with():
        info = await handle.info()
        return info.blocked == "migration_failed" or info.status == "terminal"

    await until(dealt_with)
    assert await (await worker.start(echo, 1)).result(PATIENCE) == 1


async def test_a_phase_that_runs_on_after_its_outcome_gets_no_task_stuck_behind_it(
    client, open_worker, stage
):
    @task("faults.lingerer")
    async def lingerer(rt: Runtime[Stage, None]):
        await rt.complete(None)
        await rt.input.cue("finish")

    full = await open_worker(lingerer, echo, concurrency=1)
    await (await full.start(lingerer, stage)).wait(PATIENCE)
    handle = await full.start(echo, 1)
    await open_worker(echo)

    assert await handle.result(10) == 1


async def test_a_closed_harness_leaves_no_connection_thread_or_asyncio_task(
    client, harness_on_schema, stage, database, schema, monkeypatch
):
    threads, tasks = set(threading.enumerate()), asyncio.all_tasks()
    ours = "FROM pg_stat_activity WHERE application_name = '$schema' AND pid <> pg_backend_pid()"
    monkeypatch.setenv("PGAPPNAME", schema)
    gc.disable()  # a leak that only the collector frees is a leak
    try:
        async with harness_on_schema(echo, held, payer) as worker:
            await worker.resume()
            await (await worker.start(echo, 1)).result(PATIENCE)
            await worker.start(held, stage)
            await worker.start(payer, stage)
            await stage.reached("open")
            assert await database.value(f"SELECT count(*) {ours}") > 0

        assert asyncio.all_tasks() <= tasks
        await database.until(f"count(*) = 0 {ours}")
    finally:
        gc.enable()
    left = set(threading.enumerate()) - threads
    assert [thread.name for thread in left if thread.name.startswith("perdure")] == []
