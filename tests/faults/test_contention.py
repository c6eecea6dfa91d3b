"""Commits that are cancelled, that stay open, and that deadlock."""

import asyncio
import random
from contextlib import AsyncExitStack, suppress

import anyio
import pytest

from perdure import CommitConflict, Doc, Runtime, task
from tests.faults.helpers import Account, account, echo, pay
from tests.faults.inspection import kinds_of_entries, restarts_of
from tests.faults.stage import PATIENCE, Stage

CONNECTIONS = 4

# ---- Cancelled callers ----


async def cancel_with_anyio(call, moment):
    async with anyio.create_task_group() as group:
        group.start_soon(call)
        await moment()
        group.cancel_scope.cancel()


async def cancel_the_task(call, moment, *, relentless=False):
    caller = asyncio.create_task(call())
    await moment()
    caller.cancel()
    while relentless and not caller.done():
        await asyncio.sleep(0)
        caller.cancel()
    with suppress(asyncio.CancelledError):
        await caller


async def cancel_the_task_again_and_again(call, moment):
    await cancel_the_task(call, moment, relentless=True)


async def document_and_entry(tx, stage):
    tx.append("paid")
    (await tx.doc(account)).payments += 1


async def two_entries(tx, stage):
    tx.append("paid")
    tx.append("paid")


@pytest.mark.parametrize(
    "cancel", [cancel_with_anyio, cancel_the_task, cancel_the_task_again_and_again]
)
@pytest.mark.parametrize(
    ("body", "each"),
    [(pay, (1, 1, 1)), (document_and_entry, (1, 1, 0)), (two_entries, (2, 0, 0))],
    ids=["user sql", "reading", "buffered"],
)
async def test_a_cancelled_commit_is_whole_or_absent_and_holds_on_to_nothing(
    client, open_client, stage, database, cancel, body, each
):
    harness = await open_client(connections=CONNECTIONS)
    conversation = await harness.conversation()
    dice, clock, acknowledged, rounds = random.Random(22), asyncio.get_running_loop().time, 0, 60

    async def commit():
        nonlocal acknowledged
        async with conversation.commit() as tx:
            await body(tx, stage)
        acknowledged += 1

    for _ in range(rounds):
        # An undisturbed commit shows that the lock is free, and how long there is to aim at.
        began = clock()
        await commit()
        delay = dice.uniform(0, clock() - began)
        await cancel(commit, lambda delay=delay: asyncio.sleep(delay if dice.random() < 0.9 else 0))
    await commit()

    async with AsyncExitStack() as stack:
        for _ in range(CONNECTIONS - 2):  # as many as may ever be open together
            other = await harness.conversation()
            await (await stack.enter_async_context(other.commit())).connection()
    payments = await database.payments(conversation)
    stored = payments[0] // each[0]
    assert payments == tuple(stored * part for part in each)
    assert rounds < acknowledged <= stored
    assert acknowledged <= 2 * rounds, "no commit was cancelled"
    await database.until(
        "NOT EXISTS (SELECT FROM pg_locks WHERE relation = '$schema.families'::regclass)"
    )


@pytest.mark.parametrize("cancel", [cancel_with_anyio, cancel_the_task])
async def test_a_caller_cancelled_while_it_waits_for_the_lock_does_not_take_it_later(
    client, open_client, stage, database, cancel
):
    conversation = await client.conversation()
    same = await (await open_client()).conversation(id=conversation.id)

    async def commit():
        async with same.commit() as tx:
            await pay(tx, stage)

    async with AsyncExitStack() as stack:
        # Entered elsewhere, or the caller would count as being inside this block.
        tx = await asyncio.create_task(stack.enter_async_context(conversation.commit()))
        await tx.connection()
        await cancel(commit, lambda: database.until_waiting_for_locks(1))
    await commit()

    assert await database.payments(conversation) == (1, 1, 1)


@pytest.mark.parametrize("cancel", [cancel_with_anyio, cancel_the_task])
async def test_a_caller_cancelled_in_its_own_slow_sql_lets_go_of_the_lock(
    client, stage, database, cancel
):
    conversation = await client.conversation()
    sleeping = "bool_or(wait_event = 'PgSleep' AND query ~ '$schema') FROM pg_stat_activity"

    async def slow_commit():
        async with conversation.commit() as tx:
            await pay(tx, stage)
            await (await tx.connection()).exec_driver_sql(f"SELECT pg_sleep(20) -- {stage.schema}")

    await cancel(slow_commit, lambda: database.until(sleeping))
    async with conversation.commit() as tx:
        await pay(tx, stage)

    assert await database.payments(conversation) == (1, 1, 1)


# ---- A block that stays open ----


@pytest.mark.parametrize("holder", ["the worker", "another process"])
async def test_an_open_block_with_a_crowd_behind_it_holds_up_no_other_conversation(
    client, open_client, stage, database, holder
):
    worker = await open_client(echo, connections=CONNECTIONS, concurrency=2)
    busy = await worker.conversation()
    locked = busy if holder == "the worker" else await client.conversation(id=busy.id)
    queued = [await busy.start(echo, number) for number in range(10)]
    is_open, may_close = asyncio.Event(), asyncio.Event()

    async def stay_open():
        async with locked.commit() as tx:
            await tx.doc(account)
            is_open.set()
            await may_close.wait()

    async def reading_commit():
        async with busy.commit() as tx:
            await tx.doc(account)

    async with asyncio.TaskGroup() as group:
        group.create_task(stay_open())
        await is_open.wait()
        await worker.resume()
        crowd = [group.create_task(busy.write("note")) for _ in range(20)]
        crowd += [group.create_task(reading_commit()) for _ in range(20)]

        other = await worker.conversation()
        async with other.commit() as tx:
            await pay(tx, stage)
        for starter in (worker, client):
            assert await (await starter.start(echo, 7)).result(PATIENCE) == 7
        # Had the others stood behind the crowd, it would have timed out by now.
        assert not any(each.done() for each in crowd)
        may_close.set()

    assert [await handle.result(PATIENCE) for handle in queued] == list(range(10))
    assert await kinds_of_entries(busy) == ["note"] * 20


# ---- Deadlocks ----

vault = Doc("faults.vault", Account, scope="global")


async def open_vaults(tx, stage):
    """Opens its own vault, and once its rival has done so too, the rival's."""
    rival = stage.part("b" if stage.name == "a" else "a")
    (await tx.doc(vault, key=stage.name)).payments += 1
    stage.note("holding")
    await rival.reached("holding")
    (await tx.doc(vault, key=rival.name)).payments += 1


async def transfer(rt: Runtime[Stage, None]):
    async with rt.commit() as tx:
        await open_vaults(tx, rt.input)
        tx.complete(None)


safe_transfer = task("faults.transfer")(transfer)
unsafe_transfer = task("faults.unsafe_transfer", replay="unsafe")(transfer)


async def vaults(harness):
    return [(await harness.read(vault, key=key)).payments for key in "ab"]


@pytest.mark.parametrize("exist", [True, False], ids=["stored", "new"])
async def test_of_two_commits_that_open_documents_in_opposite_order_one_gets_a_conflict(
    client, stage, exist
):
    if exist:
        async with (await client.conversation()).commit() as tx:
            for key in "ab":
                await tx.doc(vault, key=key)

    async def commit(name):
        async with (await client.conversation()).commit() as tx:
            await open_vaults(tx, stage.part(name))

    results = await asyncio.gather(commit("a"), commit("b"), return_exceptions=True)

    (error,) = filter(None, results)
    assert isinstance(error, CommitConflict)
    assert await vaults(client) == [1, 1]


async def test_a_phase_that_loses_a_deadlock_reruns_uncounted(open_worker, stage):
    worker = await open_worker(safe_transfer, restart_limit=1)
    handles = [await worker.start(safe_transfer, stage.part(name)) for name in "ab"]

    for handle in handles:
        await handle.result(PATIENCE)
        assert await restarts_of(handle) == []
    assert sorted(stage.part(name).count("holding") for name in "ab") == [1, 2]
    assert await vaults(worker) == [2, 2]


async def test_an_unsafe_phase_that_loses_a_deadlock_ends_interrupted(open_worker, stage):
    worker = await open_worker(unsafe_transfer)
    handles = [await worker.start(unsafe_transfer, stage.part(name)) for name in "ab"]

    outcomes = sorted([await handle.wait(PATIENCE) for handle in handles], key=lambda o: o.status)

    assert [outcome.status for outcome in outcomes] == ["completed", "failed"]
    assert outcomes[1].message == "interrupted"
    assert await vaults(worker) == [1, 1]
