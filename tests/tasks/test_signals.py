"""Sleeping, and signals."""

from contextlib import suppress
from datetime import UTC, datetime

import psycopg
import pytest
from psycopg import sql

from perdure import Expired, InvalidValue, NotFound, Received, Refused, Wake, task
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import (
    UNKNOWN_ID,
    Gate,
    add_last_phase,
    echo,
    let_worker_catch_up,
    order,
    result,
    sleeper,
    status,
)

A, B = order.key("a"), order.key("b")
LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def sleeping(*sleeps, hold=None):
    """A task that makes these sleeps in turn, and the list of its wakes and refusals."""
    wakes = []

    @task("subject")
    async def subject(rt):
        await rt.checkpoint(nap(0))

    @subject.phase
    async def nap(rt, n: int):
        if rt.wake:
            wakes.append(rt.wake)
        if n == len(sleeps):
            if hold:
                await hold()
            wakes.append([await rt.signal_value(order, key=key) for key in "ab"])
            await rt.complete(None)
            return
        try:
            await rt.sleep(**sleeps[n], then=nap(n + 1))
        except Refused:
            wakes.append("refused")
            await rt.checkpoint(nap(n + 1))

    return subject, wakes


def by(key):
    return Wake(reason="signal", signal=key)


@pytest.mark.parametrize(
    "sleep", [{"seconds": 0.05}, {"seconds": -1}, {"until": LONG_AGO}], ids=str
)
async def test_a_sleep_without_keys_wakes_for_time(launch, sleep):
    subject, wakes = sleeping(sleep)
    await result(await launch(subject))
    assert wakes == [Wake(reason="time"), [None, None]]


async def test_a_sleep_lasts_until_its_deadline(launch):
    subject, _ = sleeping({"seconds": 0.3})
    handle = await launch(subject)
    await result(handle)
    events = {event.type: event for event in await handle.history()}
    deadline = datetime.fromisoformat(events["sleep"].detail["until"])
    assert (deadline - events["created"].at).total_seconds() >= 0.3
    assert events["woke"].at >= deadline


async def test_a_sleep_holds_no_process_and_survives_a_restart(harness_on_schema, client, launch):
    async with harness_on_schema(sleeper, echo, concurrency=1) as first:
        await first.resume()
        handle = await client.start(sleeper, None)
        info = await until_status(handle, "sleeping")
        await let_worker_catch_up(client)
    assert info.awaiting_signals == [order.key()]
    assert await handle.signal(order, "go") == "delivered"
    await launch(echo)
    assert await result(handle) == "go"


async def test_a_task_may_sleep_on_the_same_checkpoint(launch):
    runs = []

    @task("subject")
    async def subject(rt):
        runs.append(True)
        await (rt.sleep(0, then=rt.state) if len(runs) < 3 else rt.complete(len(runs)))

    assert await result(await launch(subject)) == 3


async def test_only_a_listed_key_wakes_a_sleep(launch, client):
    subject, wakes = sleeping({"seconds": 3600, "signals": [B]})
    handle = await launch(subject)
    await until_status(handle, "sleeping")
    await handle.signal(order, "1", key="a")
    await let_worker_catch_up(client)
    assert await status(handle) == "sleeping"
    await handle.signal(order, "2", key="b")
    await result(handle)
    assert wakes == [by(B), [Received(value="1"), Received(value="2")]]


async def test_early_signals_are_kept_and_used_up_one_at_a_time_as_listed(client, open_worker):
    subject, wakes = sleeping(
        {"signals": [B, A]}, {"signals": [B]}, {"signals": [A], "until": LONG_AGO}
    )
    handle = await client.start(subject, None)
    assert await handle.signal(order, "first", key="a") == "delivered"
    assert await handle.signal(order, "second", key="a") == "duplicate"
    assert await handle.signal(order, "other", key="b") == "delivered"
    await open_worker(subject)
    await result(handle)
    assert wakes == [by(B), "refused", by(A), [Received(value="first"), Received(value="other")]]


async def test_a_deadline_expires_every_listed_key(launch):
    gate = Gate()
    subject, wakes = sleeping({"signals": [A, B], "seconds": 0}, {"signals": [B]}, hold=gate.hold)
    handle = await launch(subject)
    await gate.reached()
    assert [await handle.signal(order, "late", key=key) for key in "ab"] == ["closed"] * 2
    gate.open()
    await result(handle)
    assert wakes == [Wake(reason="expired"), "refused", [Expired(), Expired()]]


async def test_a_key_is_closed_from_its_deadline_on_though_no_worker_has_woken_the_task(
    harness_on_schema, client
):
    gate = Gate()

    @task("subject")
    async def subject(rt):
        await gate.hold()
        await rt.sleep(0, signals=[A], then=rt.state)

    handle = await client.start(subject, None)
    # While it drains, the worker lets the phase commit and claims nothing more.
    async with harness_on_schema(subject, drain=30) as worker:
        await worker.resume()
        await gate.reached()
        gate.open()
    assert await status(handle) == "sleeping"
    assert await handle.signal(order, "late", key="a") == "closed"


async def test_a_signal_to_a_terminal_completing_or_marked_task_is_closed(launch, client):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.create_task(sleeper, None)
            tx.complete(None)

    completing, terminal = await launch(subject), await client.start(echo, None)
    await until_status(completing, "completing")
    await result(terminal)
    gate = Gate()

    @task("undoing")
    async def undoing(rt):
        await rt.sleep(signals=[order.key()], then=rt.state)

    @undoing.on_abort
    async def undo(rt):
        await gate.hold()

    marked = await launch(undoing)
    await marked.abort()
    for handle in (completing, terminal, marked):
        assert await handle.signal(order, "late") == "closed"


async def test_a_signal_needs_a_known_task_and_a_value_of_its_type(client):
    handle = await client.start(sleeper, None)
    with pytest.raises(InvalidValue, match="order"):
        await handle.signal(order, 5)
    with pytest.raises(NotFound, match=UNKNOWN_ID):
        async with (await client.conversation()).commit() as tx:
            await tx.signal(UNKNOWN_ID, order, "go")
    assert await handle.signal(order, "go") == "delivered"


async def test_a_signal_rolls_back_with_its_commit(launch, client):
    handle = await launch(sleeper)
    await until_status(handle, "sleeping")
    with suppress(KeyError):
        async with (await client.conversation()).commit() as tx:
            assert await tx.signal(handle.id, order, "lost") == "delivered"
            raise KeyError
    assert await handle.signal(order, "kept") == "delivered"
    assert await result(handle) == "kept"


async def test_a_commit_may_signal_the_key_that_it_sleeps_on(launch):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            await tx.signal(rt.task_id, order, "go", key="a")
            tx.sleep(signals=[A], then=last)

    last = add_last_phase(subject)
    assert await result(await launch(subject)) == "resumed"


async def test_time_is_the_databases(launch, database_url, schema):
    subject, wakes = sleeping({"seconds": 86_400})
    handle = await launch(subject, poll=0.05)
    await until_status(handle, "sleeping")
    skip_a_week = sql.SQL(
        "CREATE OR REPLACE FUNCTION {}.now() RETURNS timestamptz LANGUAGE sql"
        " AS $$SELECT clock_timestamp() + interval '7 days'$$"
    )
    with psycopg.connect(database_url) as connection:
        connection.execute(skip_a_week.format(sql.Identifier(schema)))
    await result(handle)
    assert wakes[0].reason == "time"
