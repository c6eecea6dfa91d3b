"""Tasks whose code is missing or has changed: blocking, migrating and orphaning."""

import pytest
from attrs import evolve, frozen

from perdure import Orphaned, Runtime, task
from tests.support.harness_fixtures import until, until_status
from tests.tasks.helpers import (
    children,
    echo,
    ending,
    let_worker_catch_up,
    listed,
    order,
    outcome,
    result,
    sleeper,
    status,
)


def release(version, migration=None, size_type=int):
    @task("subject", version=version)
    async def subject(rt):
        await rt.sleep(signals=[order.key()], then=ship(1))

    @subject.phase
    async def ship(rt, size: size_type):
        await rt.complete([version, rt.input, size])

    @subject.on_abort
    async def undo(rt):
        await rt.complete(["undone", rt.state.args["size"]])

    if migration:
        subject.migrate(migration)
    return subject


@pytest.fixture
def left_asleep(harness_on_schema, client):
    """Starts a task on a worker that stops once the task sleeps."""

    async def left_asleep(definition, *others):
        async with harness_on_schema(definition, *others) as worker:
            await worker.resume()
            handle = await client.start(definition.name, "old")
            await until_status(handle, "sleeping")
        return handle

    return left_asleep


async def blocked_for(handle, reason):
    async def blocked():
        info = await handle.info()
        return info if info.blocked == reason else None

    return await until(blocked)


async def test_a_task_that_no_worker_has_delays_nothing_and_runs_when_one_does(client, open_worker):
    await open_worker(echo, concurrency=1)
    handle = await client.start("subject", None)
    await let_worker_catch_up(client)
    info = await handle.info()
    assert (info.status, info.blocked) == ("pending", "missing_task")
    await open_worker(release(3))
    info = await until_status(handle, "sleeping")
    assert (info.version, info.blocked) == (3, None)


def broken(stored):
    raise KeyError("size")


@pytest.mark.parametrize(
    ("unfit", "reason"),
    [
        (release(1), "task_too_old"),
        (release(3), "migration_failed"),
        (release(3, broken), "migration_failed"),
        (release(3, lambda stored: None), "migration_failed"),
        (release(3, lambda stored: evolve(stored, phase="gone")), "migration_failed"),
        (release(3, lambda stored: evolve(stored, args={"other": 1})), "migration_failed"),
        (release(2, size_type=str), "migration_failed"),
    ],
    ids=["older", "no migration", "raises", "returns nothing", "phase", "argument", "type"],
)
async def test_a_task_that_the_code_does_not_fit_stays_until_fitting_code_arrives(
    left_asleep, open_worker, client, unfit, reason
):
    handle = await left_asleep(release(2))
    await handle.signal(order, "go")
    await open_worker(unfit, echo, concurrency=1)
    info = await blocked_for(handle, reason)
    await let_worker_catch_up(client)
    assert (info.status, info.version, info.state.args) == ("sleeping", 2, {"size": 1})
    assert info.blocked_detail
    await open_worker(release(2))
    assert await result(handle) == [2, "old", 1]


@frozen
class Parcel:
    weight: int


async def test_an_unfit_input_faults_a_task_started_by_name(open_worker, client):
    @task("typed")
    async def typed(rt: Runtime[Parcel, None]):
        await rt.complete(None)

    await open_worker(typed)
    fault = await outcome(await client.start("typed", {"weight": "heavy"}))
    assert fault.status == "faulted"
    assert "weight" in fault.message


@pytest.mark.parametrize("aborted", [False, True])
async def test_a_migration_is_called_once_for_any_gap_and_stored_at_the_next_start(
    left_asleep, open_worker, client, aborted
):
    calls = []

    def migration(stored):
        calls.append(stored.version)
        return evolve(stored, input="new", args={"size": 10})

    handle = await left_asleep(release(1))
    await open_worker(release(4, migration), echo)
    await let_worker_catch_up(client)
    assert (await handle.info()).version == 1
    await (handle.abort() if aborted else handle.signal(order, "go"))
    assert await result(handle) == (["undone", 10] if aborted else [4, "new", 10])
    info = await handle.info()
    assert (calls, info.version, info.input) == ([1], 4, "new")


async def test_an_older_versions_result_stays_readable_after_its_type_has_changed(
    launch, open_client
):
    @task("priced")
    async def old(rt: Runtime[None, int]):
        await rt.complete(5)

    @task("priced", version=2)
    async def new(rt: Runtime[None, Parcel]):
        await rt.complete(Parcel(5))

    await result(await launch(old))
    (info,) = await listed(await open_client(new))
    assert info.outcome.result == 5


async def test_a_task_that_no_worker_ever_had_is_orphaned_but_only_by_a_worker(client, open_worker):
    handle = await client.start("subject", None)
    await handle.abort()
    with pytest.raises(TimeoutError):
        await handle.wait(0)
    await open_worker(echo)
    assert await outcome(handle) == Orphaned(reason="missing_task")


async def test_an_abort_during_a_deploy_waits_for_the_handler(left_asleep, open_worker, client):
    handle = await left_asleep(release(1))
    await handle.abort()
    await open_worker(echo, orphan_after=3600)
    await let_worker_catch_up(client)
    assert await status(handle) != "terminal"
    await open_worker(release(1))
    assert await result(handle) == ["undone", 1]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (echo, "missing_task"),
        (release(1), "task_too_old"),
        (release(3, broken), "migration_failed"),
    ],
)
async def test_a_marked_task_is_orphaned_once_no_fitting_worker_has_been_seen_for_long(
    left_asleep, open_worker, code, reason
):
    handle = await left_asleep(release(2))
    await handle.abort()
    await open_worker(code, orphan_after=0.2, poll=0.05)
    assert await outcome(handle) == Orphaned(reason=reason)


async def test_a_client_can_orphan_a_blocked_task_at_once(left_asleep):
    handle = await left_asleep(release(1))
    await handle.abort()
    assert await handle.abort(orphan=True) == "marked"
    assert (await handle.info()).outcome == Orphaned(reason="missing_task")


async def test_orphaning_waits_for_the_subtree_and_spares_what_can_run(
    left_asleep, open_worker, client
):
    @task("parent")
    async def parent(rt):
        async with rt.commit() as tx:
            tx.create_task(sleeper, None)
            tx.sleep(3600, then=rt.state)

    handle = await left_asleep(parent)
    (child,) = await children(client, handle)
    await open_worker(sleeper)
    await handle.abort(orphan=True)
    assert (await ending(handle), await ending(child)) == ("orphaned", "aborted")
    assert (await child.info()).ended_at <= (await handle.info()).ended_at


async def test_an_owner_can_list_a_child_whose_result_type_has_since_changed(
    harness_on_schema, client, open_worker
):
    @task("priced")
    async def old(rt: Runtime[None, int]):
        await rt.complete(5)

    @task("priced", version=2)
    async def new(rt: Runtime[None, Parcel]):
        await rt.complete(Parcel(5))

    @task("parent")
    async def parent(rt):
        async with rt.commit() as tx:
            tx.create_task(old, None)
            tx.sleep(signals=[order.key()], then=look())

    @parent.phase
    async def look(rt):
        await rt.complete([info.status for info in await rt.children()])

    handle = await client.start(parent, None)
    async with harness_on_schema(parent, old) as worker:
        await worker.resume()
        await result((await children(client, handle))[0])
    await open_worker(parent, new)
    await handle.signal(order, "go")
    assert await result(handle) == ["terminal"]
