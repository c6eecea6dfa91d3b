"""Aborting a submission, a run and a conversation, and giving up a wait."""

import asyncio

import pytest
from structlog.testing import capture_logs

from perdure import InvalidValue
from tests.documents.helpers import transcript
from tests.submissions.puppet import fate, status
from tests.support.harness_fixtures import until
from tests.support.statements import statements


async def test_only_a_queued_submission_can_be_aborted(chat, puppet):
    placed, queued, write = await chat.submit("U"), await chat.submit("F"), await chat.write("note")

    assert [await s.abort() for s in (placed, queued, write, queued)] == [
        "already_placed",
        "aborted",
        "aborted",
        "settled",
    ]
    await (await puppet.next_run()).complete("A")

    assert await placed.abort() == "settled"
    assert [await fate(s) for s in (placed, queued, write)] == ["A", "aborted", "aborted"]
    assert await transcript(chat) == ["U", "A"]


async def test_of_an_abort_and_a_boundary_exactly_one_wins(chat, client, puppet):
    await chat.submit("U")
    run, placed = await puppet.next_run(), []
    for n in range(25):
        steer = await client.submission((await chat.submit(n, when_busy="steer")).id)
        outcome = await asyncio.gather(steer.abort(), run.boundary())
        assert outcome in (["aborted", []], ["already_placed", [n]])
        placed += outcome[1]

    assert await transcript(chat) == ["U", *placed]


async def test_an_abort_that_waits_for_an_open_boundary_finds_it_placed(chat, client, puppet):
    await chat.submit("U")
    steer = await client.submission((await chat.submit("S", when_busy="steer")).id)
    taken, aborting = asyncio.Event(), asyncio.Event()

    async def take_slowly(rt):
        async with rt.commit() as tx:
            await tx.boundary()
            taken.set()
            await aborting.wait()

    async def abort():
        await taken.wait()
        aborting.set()
        return await steer.abort()

    run = await puppet.next_run()
    assert await asyncio.gather(run.do(take_slowly), abort()) == [None, "already_placed"]


async def test_aborting_the_conversation_settles_its_inputs_and_keeps_its_writes(chat, puppet):
    inputs = [await chat.submit("U"), await chat.submit("F")]
    inputs.append(await chat.submit("S", when_busy="steer"))
    await chat.write("note", "W")
    await puppet.next_run()

    await chat.abort()

    assert [(await s.info()).reason for s in inputs] == ["aborted"] * 3
    assert await transcript(chat) == ["U", "W"]
    assert await chat.queued() == []


@pytest.mark.parametrize("after_failed_run", ["continue", "withdraw"])
async def test_an_input_that_arrives_while_an_abort_unwinds_starts_the_next_run(
    open_chat, puppet, after_failed_run
):
    chat = await open_chat(after_failed_run=after_failed_run)
    puppet.may_unwind.clear()
    first = await chat.submit("U")
    await puppet.next_run()
    aborting = asyncio.create_task(chat.abort())
    await puppet.unwinding.wait()
    late = await chat.submit("late")
    assert await status(late) == "queued"

    puppet.may_unwind.set()
    await aborting
    await (await puppet.next_run()).complete("A")

    assert [await fate(first), await fate(late)] == ["aborted", "A"]


async def test_aborting_an_idle_conversation_does_not_taint_the_next_run(chat, puppet):
    await chat.abort()
    submission = await chat.submit("U")
    await (await puppet.next_run()).fail("no")

    assert await fate(submission) == "failed"


async def test_aborting_the_runs_task_leaves_the_inbox_alone(chat, client, puppet):
    first, _ = await chat.submit("U"), await chat.submit("F")
    await (await client.task((await puppet.next_run()).id)).abort()

    assert await fate(first) == "aborted"
    assert (await puppet.next_run()).input == ["F"]


async def test_a_wait_that_is_cancelled_or_times_out_affects_nobody_else(chat, puppet):
    submission = await chat.submit("U")
    patient, cancelled = (asyncio.create_task(submission.wait()) for _ in range(2))
    with pytest.raises(TimeoutError, match="The work goes on"):
        await submission.wait(0.01)
    cancelled.cancel()
    await asyncio.wait([cancelled])

    await (await puppet.next_run()).complete("A")

    assert (await patient).answer.data == "A"
    assert (await submission.wait(0)).answer.data == "A"


async def test_a_timeout_must_be_a_number(unserved):
    with pytest.raises(InvalidValue, match="number of seconds"):
        await (await unserved.submit("U")).wait("5")


def warnings(logs):
    return [log for log in logs if log["log_level"] == "warning"]


async def test_a_wait_that_no_worker_can_serve_warns_once(unserved):
    await unserved.submit("U")
    queued = await unserved.submit("F")
    with capture_logs() as logs, pytest.raises(TimeoutError):
        await queued.wait(2.2)  # long enough to look for a worker twice

    (warning,) = warnings(logs)
    assert "no live worker" in warning["event"]
    assert warning["task"] == "test.absent"


async def test_many_waits_share_their_looks_for_a_worker_and_each_warns(open_client):
    async def all_warned():
        return len(warnings(logs)) == len(handles)

    client = await open_client()
    handles = [await client.start("test.absent", number) for number in range(50)]
    with capture_logs() as logs, statements() as sent:
        waits = [asyncio.create_task(handle.wait()) for handle in handles]
        await until(all_warned)
        for wait in waits:
            wait.cancel()

    assert {log["task_id"] for log in warnings(logs)} == {handle.id for handle in handles}
    assert 1 <= sum("worker_tasks" in text for text, _ in sent) <= 2


async def test_a_wait_that_a_worker_is_serving_does_not_warn(chat, client, puppet):
    submission = await client.submission((await chat.submit("U")).id)
    await puppet.next_run()
    with capture_logs() as logs, pytest.raises(TimeoutError):
        await submission.wait(0.01)

    assert warnings(logs) == []


async def test_aborting_an_owner_settles_the_inputs_of_its_conversation(chat, client, puppet):
    ids = []

    async def delegate(rt):
        async with rt.commit() as tx:
            owned = tx.create_conversation(responder=puppet.task)
            ids.extend([await tx.submit(name, conversation=owned) for name in ("U", "F")])
            ids.append(await tx.write("note", conversation=owned))

    owner = await chat.start(puppet.task, [])
    await (await puppet.next_run()).do(delegate)
    await owner.abort()
    await owner.wait()

    infos = [await (await client.submission(id)).info() for id in ids]
    assert [info.reason or info.status for info in infos] == ["aborted", "aborted", "done"]
