"""`call` and `@transaction`: identities, reruns, failures and what a call costs."""

import asyncio
from contextlib import suppress

import psycopg
import pytest
from attrs import frozen
from sqlalchemy import text

from perdure import (
    DefinitionError,
    Doc,
    Fail,
    InvalidValue,
    Refused,
    TaskError,
    durable,
    task,
    transaction,
)
from tests.calls.helpers import AT_ONCE, identities, note, rerun_once, spy
from tests.functions.helpers import until_diverged
from tests.tasks.helpers import Gate, echo, home, kinds, order, outcome, result


@frozen
class Card:
    cents: int


async def test_calls_are_numbered_per_name_or_named_by_an_escaped_key(launch):
    odd = spy("a/b:c%", [])

    @durable("inner")
    async def inner(ctx, _):
        await ctx.call(echo, 0)

    @durable("subject")
    async def subject(ctx, _):
        await ctx.call(echo, 0)
        await ctx.call(odd, 0)
        await ctx.call(echo, 0, key="x/y:z%")
        await ctx.map(echo, [1, 2])
        await ctx.call(inner, 0)

    await result(handle := await launch(subject, inner, odd))
    assert await identities(handle) == [
        "test.echo:0",
        "a%2Fb%3Ac%25:0",
        "test.echo:key:x%2Fy%3Az%25",
        "test.echo:1",
        "test.echo:2",
        "inner:0",
        "inner:0/test.echo:0",
    ]


async def test_phases_make_calls_that_share_their_numbers_with_created_tasks(launch):
    @task("subject")
    async def subject(rt):
        await rt.call(echo, 0)
        async with rt.commit() as tx:
            tx.wait([tx.create_task(echo, 1)], then=second())

    @subject.phase
    async def second(rt):
        await rt.delay(0)
        await rt.complete([await rt.call(echo, 2), *await rt.map(echo, [3])])

    handle = await launch(subject)
    assert await result(handle) == [2, 3]
    assert await identities(handle) == [f"test.echo:{n}" for n in range(4)]


async def test_inputs_and_results_keep_their_types_on_a_rerun_too(launch):
    seen = []

    @durable("double")
    async def double(ctx, card: Card) -> Card:
        return Card(card.cents * 2)

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, card: Card) -> Card:
        seen.append([await ctx.call(double, card), *await ctx.map(double, [card])])
        rerun_once(ctx)
        return seen[-1][0]

    assert await result(await launch(subject, double, input=Card(2))) == Card(4)
    assert seen == [[Card(4), Card(4)]] * 2


async def test_a_rerun_gets_the_same_results_and_failures_without_running_them(launch):
    ran, seen = [], []
    step = spy("step", ran)

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        first = await ctx.call(step, "good")
        with pytest.raises(TaskError) as raised:
            await ctx.call(step, "bad")
        seen.append((first, raised.value.outcome, str(raised.value)))
        rerun_once(ctx)

    await result(await launch(subject, step))
    assert ran == ["good", "bad"]
    assert seen[0] == seen[1]
    assert (seen[0][1].status, seen[0][1].message) == ("failed", "as ordered")


async def test_a_rerun_joins_a_call_that_is_still_running(launch):
    gate, ids = Gate(), []

    @durable("slow")
    async def slow(ctx, _):
        ids.append(ctx.task_id)
        await gate.hold()
        return "done"

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        waiting = asyncio.ensure_future(ctx.call(slow, None))
        await gate.reached()
        if ctx.attempt == 1:
            waiting.cancel()
        rerun_once(ctx)
        gate.open()
        return await waiting

    handle = await launch(subject, slow)
    assert await result(handle) == "done"
    assert [call.task_id for call in (await handle.inspect()).calls] == ids


async def test_gathered_calls_are_numbered_as_written_however_they_finish(launch):
    second_done = asyncio.Event()

    @durable("step")
    async def step(ctx, n):
        await second_done.wait() if n == 0 else second_done.set()
        return n

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        first, second = ctx.call(step, 0), ctx.call(step, 1)
        results = await asyncio.gather(second, first)
        rerun_once(ctx)
        return results

    handle = await launch(subject, step)
    assert await result(handle) == [1, 0]
    calls = (await handle.inspect()).calls
    assert [(call.identity, call.input) for call in calls] == [("step:0", 0), ("step:1", 1)]


async def test_a_call_needs_a_key_where_timing_would_decide_its_number(launch):
    async def needs_key(rt, key):
        with pytest.raises(Refused, match="key="):
            await rt.call(echo, 0)
        with pytest.raises(Refused, match="key="):
            await rt.map(echo, [0])
        await rt.call(echo, 0, key=key)

    @task("subject")
    async def subject(rt):
        await asyncio.create_task(needs_key(rt, "aside"))
        await rt.checkpoint(last())
        await needs_key(rt, "late")

    @subject.phase
    async def last(rt):
        await rt.complete(None)

    await result(handle := await launch(subject))
    assert await identities(handle) == ["test.echo:key:aside", "test.echo:key:late"]


@pytest.mark.parametrize("caught", [False, True])
async def test_a_rerun_with_another_input_is_blocked_naming_the_call_and_the_field(launch, caught):
    got = []

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        with suppress(*[BaseException] * caught):
            got.append(await ctx.call(echo, {"same": 0, "nonce": ctx.attempt}))
        rerun_once(ctx)

    detail = await until_diverged(await launch(subject))
    assert all(part in detail for part in ("test.echo:0", "/nonce", "memo", "on_stale"))
    assert got == [{"same": 0, "nonce": 1}]


async def test_a_key_serves_one_name_once_in_an_owners_life(launch):
    @task("subject")
    async def subject(rt):
        await rt.call(echo, 0, key="a")
        await rt.call(note, "another name", key="a")
        await rt.map(echo, ["b"], key=str)
        with pytest.raises(Refused, match="key:a"):
            await rt.call(echo, 0, key="a")
        for keys in (["c", "b"], ["d", "d"]):
            with pytest.raises(Refused, match=f"key:{keys[1]}"):
                await rt.map(echo, keys, key=str)
        await rt.checkpoint(later())

    @subject.phase
    async def later(rt):
        with pytest.raises(Refused, match="key:b"):
            await rt.call(echo, "b", key="b")
        await rt.complete(await rt.map(echo, ["c", "d"], key=str))

    assert await result(await launch(subject, note)) == ["c", "d"]


async def test_an_error_in_a_call_reaches_its_owner_as_a_task_error(launch):
    @durable("broken")
    async def broken(ctx, _):
        raise KeyError("gone")

    @durable("subject")
    async def subject(ctx, _):
        with pytest.raises(TaskError, match="broken:0") as raised:
            await ctx.call(broken, None)
        return [raised.value.outcome.status, raised.value.outcome.error_type]

    assert await result(await launch(subject, broken)) == ["faulted", "KeyError"]


async def test_a_call_runs_on_another_worker_that_has_its_code(launch, open_worker):
    remote = spy("remote", [])

    @durable("subject")
    async def subject(ctx, _):
        return [await ctx.call(remote, 0), *await ctx.map(remote, [1, 2])]

    await open_worker(remote)
    assert await result(await launch(subject)) == [0, 1, 2]


async def test_an_owner_that_fails_aborts_the_call_that_it_has_just_started(launch):
    gate = Gate()

    @durable("slow")
    async def slow(ctx, _):
        await gate.hold()

    @durable("subject")
    async def subject(ctx, _):
        waiting = asyncio.ensure_future(ctx.call(slow, None))
        await gate.reached()
        waiting.cancel()
        raise Fail("no more")

    handle = await launch(subject, slow)
    assert (await outcome(handle)).status == "failed"
    assert [call.outcome.status for call in (await handle.inspect()).calls] == ["aborted"]


async def test_a_call_with_effects_is_on_record_before_it_runs(launch, client):
    @durable("charge", effects=True)
    async def charge(ctx, _):
        return (await (await client.task(ctx.task_id)).info()).status

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.call(charge, None)

    assert await result(await launch(subject, charge)) == "running"


async def test_an_abort_handler_cannot_receive(launch):
    @task("subject")
    async def subject(rt):
        await rt.sleep(3600, then=rt.state)

    @subject.on_abort
    async def undo(rt):
        with pytest.raises(Refused, match="abort handler"):
            await rt.receive(order)
        await rt.complete("refused")

    await (handle := await launch(subject)).abort()
    assert await result(handle) == "refused"


async def test_a_call_inside_a_commit_or_with_a_wrong_input_is_refused(launch):
    @durable("pay")
    async def pay(ctx, card: Card) -> None: ...

    @task("subject")
    async def subject(rt):
        async with rt.commit():
            with pytest.raises(Refused):
                await rt.call(echo, 0)
        with pytest.raises(InvalidValue, match="cents"):
            await rt.call(pay, Card("five"))
        await rt.complete(await rt.call(pay, Card(5)))

    await result(handle := await launch(subject, pay))
    assert await identities(handle) == ["pay:0"]


@pytest.mark.parametrize("decorator", [durable, transaction])
def test_a_function_takes_exactly_one_input(decorator):
    async def two(first, a, b): ...

    with pytest.raises(DefinitionError, match="input"):
        decorator("two")(two)


@pytest.mark.parametrize("callee", [spy("step", []), note], ids=["durable", "transaction"])
async def test_a_finished_call_costs_one_commit(open_worker, database_url, schema, callee):
    @durable("subject")
    async def subject(ctx, count):
        for _ in range(count):
            await ctx.call(callee, "x")

    async def commits(count):
        before = commits_so_far()
        await result(await worker.start(subject, count))
        return commits_so_far() - before

    def commits_so_far():
        with psycopg.connect(database_url) as connection:
            return (
                connection.execute(f"SELECT sum(number) FROM {schema}.receipts").fetchone()[0] or 0
            )

    worker = await open_worker(subject, callee)
    assert await commits(20) - await commits(0) == 20


async def test_a_transaction_is_applied_once_and_not_at_all_if_it_raises(launch, client):
    counter = Doc("counter", list[int])

    @transaction("count")
    async def count(tx, n: int) -> int:
        (numbers := await tx.doc(counter)).append(n)
        tx.append("counted", n)
        if n < 0:
            raise Fail("negative")
        return len(numbers)

    @durable("subject", retry=AT_ONCE)
    async def subject(ctx, _):
        assert not hasattr(ctx, "commit")
        first = await ctx.call(count, 7)
        with pytest.raises(TaskError):
            await ctx.call(count, -1)
        rerun_once(ctx)
        return [first, await ctx.call(count, 8)]

    handle = await launch(subject, count)
    assert await result(handle) == [1, 2]
    assert await (await home(client, handle)).read(counter) == [7, 8]
    assert await kinds(client, handle) == ["counted"] * 2


async def test_a_transaction_is_rerun_after_a_conflict(launch, client):
    runs = []

    @transaction("contended")
    async def contended(tx, _):
        runs.append(None)
        tx.append("written", None)
        if len(runs) == 1:
            conflict = "DO $$ BEGIN RAISE serialization_failure; END $$"
            await (await tx.connection()).execute(text(conflict))
        return len(runs)

    @durable("subject")
    async def subject(ctx, _):
        return await ctx.call(contended, None)

    handle = await launch(subject, contended)
    assert await result(handle) == 2
    assert await kinds(client, handle) == ["written"]
