"""A task's output, and following a conversation from any process."""

import asyncio

import pytest
from attrs import define

from perdure import (
    Aborted,
    Context,
    Doc,
    InvalidValue,
    Refused,
    Retry,
    Runtime,
    durable,
    task,
)


@define
class Count:
    n: int = 0


count = Doc("watch.count", Count)


@task("watch.echo")
async def echo(rt: Runtime[list[str], str]):
    for word in rt.input[0].split():
        rt.output(word + " ")
    async with rt.commit() as tx:
        (await tx.doc(count)).n += 1
        tx.complete(rt.input[0])


async def take(events, number):
    return [await anext(events) for _ in range(number)]


async def test_a_watcher_in_another_process_sees_a_run_in_order(open_worker, open_client):
    await open_worker(echo, poll=60)
    root = await (await open_client(poll=60)).root(responder="watch.echo")
    async with root.watch() as events:
        submission = await root.submit("one two", request_id="r")
        seen = await take(events, 6)

    types = ["entry", "submission", "output", "doc", "entry", "submission"]
    assert [event.type for event in seen] == types
    assert (seen[0].data["kind"], seen[0].data["data"]) == ("input", "one two")
    assert seen[2].data == {"task_id": (await submission.info()).run_id, "text": "one two "}
    assert seen[3].data["kind"] == "watch.count"
    assert [seen[1].data["status"], seen[5].data["status"]] == ["placed", "done"]
    assert seen[5].data["answer_id"] == seen[4].data["id"]


async def test_resuming_from_cursors_among_concurrent_writers_has_no_gap_and_no_repeat(open_client):
    writers = [await (await open_client()).root() for _ in range(3)]

    async def write(root, name):
        for number in range(10):
            async with root.commit() as tx:
                for part in range(15):
                    tx.append("line", f"{name} {number} {part}")

    async def follow():
        seen, cursor = [], None
        while len(seen) < 450:
            async with writers[0].watch(after=cursor) as events:
                seen += await take(events, 45)
            cursor = seen[-1].cursor
        return seen

    seen, *_ = await asyncio.gather(follow(), *map(write, writers, "abc"))
    assert [event.data["id"] for event in seen] == [e.id async for e in writers[0].entries()]


async def test_a_watcher_that_reads_nothing_holds_no_writer_up_and_misses_nothing(open_client):
    root = await (await open_client()).root()
    async with root.watch() as events:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(events), 0.01)
        async with root.commit() as tx:
            ids = [tx.append("line", number) for number in range(450)]
        assert [event.data["id"] for event in await take(events, 450)] == ids


async def test_a_fork_s_watcher_sees_the_inherited_entries_and_then_its_own(open_client):
    root = await (await open_client()).root()
    kept = (await (await root.write("line", "kept")).info()).entry_id
    await root.write("line", "not inherited")
    fork = await root.fork(kept)
    await fork.write("line", "own")
    async with fork.watch() as events:
        assert [event.data["data"] for event in await take(events, 2)] == ["kept", "own"]


async def test_a_watcher_can_begin_now_or_after_an_entry(open_client):
    root = await (await open_client()).root()
    async with root.commit() as tx:
        first, _ = tx.append("line", 1), tx.append("line", 2)
    async with root.watch(after="now") as fresh, root.watch(after=first) as older:
        await root.write("line", 3)
        assert [(await anext(events)).data["data"] for events in (fresh, older)] == [3, 2]


@pytest.mark.parametrize("cursor", ["", "7", "x.y", "1.00000000", "9" * 5000])
async def test_a_cursor_of_no_event_here_is_refused(open_client, cursor):
    root = await (await open_client()).root()
    await root.write("line")
    with pytest.raises(InvalidValue, match="is not a cursor of conversation"):
        async with root.watch(after=cursor):
            pass


async def test_output_is_stored_while_the_phase_runs_and_its_abort_handler_reads_it(open_worker):
    read = []

    @task("watch.talker")
    async def talker(rt: Runtime[None, None]):
        await asyncio.to_thread(rt.output, "from a thread \0\ud800")
        try:
            await asyncio.Event().wait()
        finally:
            rt.output(", and a last word")

    @talker.on_abort
    async def keep(rt):
        read.append(await rt.stored_output())

    root = await (await open_worker(talker)).root()
    async with root.watch() as events:
        handle = await root.start(talker, None)
        assert (await anext(events)).data["text"] == "from a thread \0\ud800"
    await handle.abort()

    assert isinstance(await handle.wait(), Aborted)
    assert read == ["from a thread \0\ud800, and a last word"]


async def test_stored_output_is_the_last_attempt_s_and_starts_over_at_a_checkpoint(open_worker):
    read = []

    @task("watch.flaky", retry=Retry(3, delay=0))
    async def flaky(rt: Runtime[None, None]):
        read.append(await rt.stored_output())
        rt.output(f"attempt {rt.attempt}")
        if rt.attempt < 3:
            raise ValueError
        await rt.sleep(0, then=later())

    @flaky.phase
    async def later(rt):
        read.append(await rt.stored_output())
        await rt.complete(None)

    await (await (await open_worker(flaky)).start(flaky, None)).result()
    assert read == ["", "attempt 1", "attempt 2", ""]


async def test_waiting_for_a_submission_takes_no_slot(open_worker):
    @task("watch.asker")
    async def asker(rt: Runtime[None, str]):
        async with rt.commit() as tx:
            asked = await tx.submit("hello", conversation=tx.create_conversation(responder=echo))
        await rt.complete((await rt.wait_submission(asked)).answer.data)

    harness = await open_worker(asker, echo, concurrency=1)
    assert await (await harness.start(asker, None)).result() == "hello"


async def test_a_run_cannot_wait_for_a_submission_that_waits_for_it(open_worker):
    @task("watch.knot")
    async def knot(rt: Runtime[list[str], str]):
        async with rt.commit() as tx:
            steer = await tx.write("note")
        with pytest.raises(Refused, match="waits for its own run"):
            await rt.wait_submission(steer)
        await rt.complete(f"is_run={rt.is_run}")

    root = await (await open_worker(knot)).root(responder=knot)
    assert (await (await root.submit("go")).wait()).answer.data == "is_run=True"


async def test_an_owner_reads_the_output_of_a_child_that_faulted(open_worker):
    @durable("watch.child")
    async def child(ctx: Context, _: None) -> None:
        ctx.output("half of it")
        raise ValueError

    @task("watch.owner")
    async def owner(rt: Runtime[None, str]):
        await asyncio.gather(rt.call(child, None), return_exceptions=True)
        (info,) = await rt.children()
        await rt.complete(await rt.stored_output(of=info.id))

    harness = await open_worker(owner, child)
    assert await (await harness.start(owner, None)).result() == "half of it"
