"""Workers whose code differs from that of the tasks in the queue, or from each other's."""

import asyncio

import pytest
from attrs import define, evolve

from perdure import Doc, Runtime, task
from tests.faults.helpers import echo
from tests.faults.inspection import restarts_of
from tests.faults.stage import PATIENCE, Stage
from tests.support.harness_fixtures import until

# ---- Unfit tasks at the head of the queue ----

UNFIT, FIT = 1000, 10


def job(version, name="faults.job", migration=None):
    @task(name, version=version)
    async def job(rt: Runtime[int, int]):
        await rt.complete(rt.input)

    if migration:
        job.migrate(migration)
    return job


async def rows_read_of_tasks(database):
    """A server process has reported all that it read by the time it has gone."""
    await database.until(
        "NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = '$schema')"
    )
    return await database.value("""
        SELECT pg_stat_get_tuples_returned(indrelid) + sum(pg_stat_get_tuples_returned(indexrelid))
        FROM pg_index WHERE indrelid = '$schema.tasks'::regclass GROUP BY indrelid
    """)


@pytest.mark.no_tables  # an earlier test's deleted rows would count as read
@pytest.mark.parametrize(
    "unfit",
    [job(2, "faults.unknown"), job(3), job(1)],
    ids=["unknown name", "newer version", "older version"],
)
async def test_a_worker_reads_none_of_the_tasks_that_it_cannot_run(
    harness_on_schema, database, schema, monkeypatch, unfit
):
    ours = job(2)
    with monkeypatch.context() as patch:
        patch.setenv("PGAPPNAME", schema)
        async with harness_on_schema() as client:
            blocked = await asyncio.gather(*(client.start(unfit, n) for n in range(UNFIT)))
            ids = [(await client.start(ours, number)).id for number in range(FIT)]
    before = await rows_read_of_tasks(database)

    with monkeypatch.context() as patch:
        patch.setenv("PGAPPNAME", schema)
        async with harness_on_schema(ours, concurrency=1) as worker:
            await worker.resume()
            assert [await (await worker.task(id)).result(PATIENCE) for id in ids] == [*range(FIT)]
            info = await (await worker.task(blocked[0].id)).info()

    assert FIT <= await rows_read_of_tasks(database) - before < UNFIT
    assert info.status == "pending"
    assert info.blocked


async def test_tasks_whose_migration_fails_are_tried_once_and_the_rest_run(open_client):
    tried = []

    def migration(stored):
        tried.append(stored.input)
        raise KeyError("amount")

    old, new = job(1), job(2, migration=migration)
    worker = await open_client(new, concurrency=2, poll=0.01)
    blocked = [await worker.start(old, number) for number in range(20)]
    await worker.resume()

    async def all_tried():
        return len(tried) >= 20

    await until(all_tried)
    for number in range(20):
        assert await (await worker.start(new, number)).result(PATIENCE) == number
    assert sorted(tried) == list(range(20))
    assert {(await handle.info()).blocked for handle in blocked} == {"migration_failed"}


# ---- Old and new workers side by side ----


@task("faults.order", version=1)
async def old_order(rt: Runtime[Stage, str]):
    await rt.checkpoint(charge(euros=3))


@old_order.phase
async def charge(rt: Runtime[Stage, str], euros: int):
    rt.input.note("old")
    await rt.input.cue("finish")
    await rt.complete(f"{euros} euros")


@task("faults.order", version=2)
async def new_order(rt: Runtime[Stage, str]):
    await rt.checkpoint(collect(cents=300))


@new_order.phase
async def collect(rt: Runtime[Stage, str], cents: int):
    await rt.complete(f"{cents} cents")


@new_order.migrate
def to_cents(stored):
    if stored.phase == "charge":
        return evolve(stored, phase="collect", args={"cents": 100 * stored.args["euros"]})
    return stored


async def test_in_a_rolling_deploy_new_tasks_go_to_new_code_and_old_ones_migrate(
    client, harness_on_schema, open_worker, stage
):
    async with harness_on_schema(old_order) as old:
        await old.resume()
        under_way = await client.start(old_order, stage)
        await stage.reached("old")
        await open_worker(new_order)
        for starter in [old, client] * 5:
            assert await (await starter.start(new_order, stage)).result(PATIENCE) == "300 cents"

    assert await under_way.result(PATIENCE) == "300 cents"
    assert stage.count("old") == 1
    assert [event.type for event in await under_way.history()].count("migrated") == 1
    assert await restarts_of(under_way) == []


@define
class Euros:
    euros: int = 0


@define
class Cents:
    cents: int = 0


old_balance = Doc("faults.balance", Euros)
new_balance = Doc(
    "faults.balance", Cents, version=2, migrate=lambda data, _: {"cents": 100 * data["euros"]}
)


async def edit(rt, doc):
    async with rt.commit() as tx:
        await tx.doc(doc)


async def read(rt, doc):
    await rt.read(doc)


async def read_in_a_task_group(rt, doc):
    async with asyncio.TaskGroup() as group:
        group.create_task(rt.read(doc))


async def read_twice_at_once(rt, doc):
    results = await asyncio.gather(rt.read(doc), rt.read(doc), return_exceptions=True)
    if errors := [result for result in results if isinstance(result, Exception)]:
        raise ExceptionGroup("as a task group would", errors)


def accountant(doc, meet):
    @task("faults.accountant")
    async def accountant(rt: Runtime[Stage, int]):
        rt.input.note(f"version {doc.version}")
        await meet(rt, doc)
        await rt.complete(doc.version)

    return accountant


@pytest.mark.parametrize("meet", [edit, read, read_in_a_task_group, read_twice_at_once])
async def test_an_old_worker_that_meets_a_newer_document_leaves_the_task_for_a_new_one(
    client, open_worker, stage, meet
):
    conversation = await client.conversation()
    async with conversation.commit() as tx:
        (await tx.doc(new_balance)).cents = 150
    old = await open_worker(accountant(old_balance, meet), echo, poll=0.05)
    handle = await conversation.start(accountant(old_balance, meet), stage)

    async def set_aside():
        info = await handle.info()
        assert info.outcome is None
        return info.blocked

    assert await until(set_aside, 10) == "task_too_old"
    assert await (await old.start(echo, 1)).result(PATIENCE) == 1
    await open_worker(accountant(new_balance, meet))

    assert await handle.result(PATIENCE) == 2
    assert stage.count("version 1") == 1
    assert await restarts_of(handle) == []
    assert await conversation.read(new_balance) == Cents(150)
