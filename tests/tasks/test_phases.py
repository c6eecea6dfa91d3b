"""Phases, their commits and their memos, and the ways in which they end a task."""

import asyncio
from contextlib import suppress
from datetime import date

import pytest

from perdure import Checkpoint, Completed, Fail, Failed, Refused, Retry, TaskError, task
from tests.support.harness_fixtures import until_status
from tests.tasks.helpers import (
    Gate,
    add_last_phase,
    echo,
    ending,
    kinds,
    listed,
    obey,
    outcome,
    result,
    status,
)


async def test_a_task_is_pending_at_start_then_running_then_terminal(client, open_worker):
    gate = Gate()

    @task("subject")
    async def subject(rt):
        await gate.hold()
        await rt.complete(7)

    handle = await client.start(subject, None)
    info = await handle.info()
    assert (info.status, info.state) == ("pending", Checkpoint(phase="start", args={}))
    assert (info.outcome, info.ended_at) == (None, None)
    await open_worker(subject)
    await gate.reached()
    assert await status(handle) == "running"
    gate.open()
    assert await outcome(handle) == Completed(result=7)
    info = await handle.info()
    assert info.status == "terminal"
    assert info.created_at <= info.ended_at


@pytest.mark.parametrize("how", ["call", "raise", "raise in a group"])
async def test_task_code_can_fail_and_is_not_retried(launch, how):
    @task("subject", retry=Retry(delay=3600))
    async def subject(rt):
        if how == "call":
            await rt.fail("no stock", {"left": 0})
            return
        error = Fail("no stock", {"left": 0})
        raise error if how == "raise" else ExceptionGroup("group", [error])

    handle = await launch(subject)
    assert await outcome(handle) == Failed(message="no stock", detail={"left": 0})
    with pytest.raises(TaskError, match="no stock"):
        await handle.result()


async def test_a_commit_whose_block_raises_stores_nothing(launch, client):
    @task("subject")
    async def subject(rt):
        with suppress(KeyError):
            async with rt.commit() as tx:
                tx.append("lost")
                tx.create_task(echo, 1)
                tx.complete("lost")
                raise KeyError
        async with rt.commit() as tx:
            tx.append("kept")
            tx.complete("kept")

    handle = await launch(subject)
    assert await result(handle) == "kept"
    assert await kinds(client, handle) == ["kept"]
    assert await listed(client, name=echo.name) == []


async def test_a_phase_runs_on_after_a_checkpoint_and_the_next_starts_when_it_returns(launch):
    gate, seen = Gate(), []

    @task("subject")
    async def subject(rt):
        await rt.checkpoint(second(1))
        await rt.checkpoint(second(2))
        await gate.hold()
        seen.append(rt.state.args)

    @subject.phase
    async def second(rt, n: int):
        await rt.complete([*seen, n])

    handle = await launch(subject)
    await gate.reached()
    assert (await handle.info()).state == second(2)
    gate.open()
    assert await result(handle) == [{"n": 2}, 2]


async def test_a_rerun_repeats_only_the_commits_made_without_a_checkpoint(launch, client):
    @task("subject", retry=Retry(delay=0))
    async def subject(rt):
        async with rt.commit() as tx:
            tx.append("repeated")
        if rt.attempt == 2:
            async with rt.commit() as tx:
                tx.append("once")
                tx.checkpoint(last)
        raise ValueError

    last = add_last_phase(subject)
    handle = await launch(subject)
    assert await result(handle) == "resumed"
    assert await kinds(client, handle) == ["repeated", "repeated", "once"]


async def test_an_uncaught_error_faults_even_after_progress_and_runs_no_handler(launch):
    undone = []

    @task("subject")
    async def subject(rt):
        await rt.checkpoint(last)
        raise LookupError("no such card")

    @subject.on_abort
    async def undo(rt):
        undone.append(True)

    last = add_last_phase(subject)
    fault = await outcome(await launch(subject))
    assert (fault.status, fault.error_type) == ("faulted", "LookupError")
    assert fault.message == "no such card"
    assert "in subject" in fault.traceback
    assert undone == []


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "error",
    [
        ValueError("nul \0 and a lone \ud800"),
        ValueError("x" * 2_000_000),
        Unprintable(),
        asyncio.CancelledError(),
        BaseException(),
    ],
    ids=["bad text", "huge", "unprintable", "a stray cancellation", "base"],
)
async def test_an_awkward_error_faults_its_task(launch, error):
    @task("subject", retry=Retry(2, delay=0))
    async def subject(rt):
        raise error

    fault = await outcome(await launch(subject, max_value_bytes=10_000))
    assert (fault.status, fault.error_type) == ("faulted", type(error).__name__)


async def test_an_error_in_a_task_group_faults_the_task_and_does_not_rerun_it(launch):
    runs = []

    async def crash():
        raise ValueError("in the group")

    @task("subject")
    async def subject(rt):
        runs.append(True)
        if len(runs) > 1:
            await rt.complete("it was rerun")
        async with asyncio.TaskGroup() as group:
            group.create_task(crash())

    assert await ending(await launch(subject)) == "faulted"
    assert len(runs) == 1


@pytest.mark.parametrize("work", ["nothing", "entry", "memo", "same checkpoint", "there and back"])
async def test_a_phase_that_returns_where_it_began_faults(launch, work):
    @task("subject")
    async def subject(rt):
        await rt.checkpoint(idle(1))

    @subject.phase
    async def idle(rt, n: int):
        if work == "entry":
            async with rt.commit() as tx:
                tx.append("note")
        if work == "memo":
            await rt.memo("note", 1)
        if work == "there and back":
            await rt.checkpoint(idle(2))
        if work in ("same checkpoint", "there and back"):
            await rt.checkpoint(idle(1))

    fault = await outcome(await launch(subject))
    assert fault.status == "faulted"
    assert "`idle`" in fault.message
    assert "rt.complete" in fault.message


async def test_the_same_phase_with_another_argument_is_progress(launch):
    values = [0, 1, True, "1", None]

    @task("subject")
    async def subject(rt):
        await rt.checkpoint(loop(values.pop(0)))

    @subject.phase
    async def loop(rt, value):
        await (rt.checkpoint(loop(values.pop(0))) if values else rt.complete("through"))

    assert await result(await launch(subject)) == "through"


@pytest.mark.parametrize("value", [0, Checkpoint(phase="last", args={})])
async def test_a_phase_that_returns_a_value_faults(launch, value):
    @task("subject")
    async def subject(rt):
        await rt.checkpoint(last)
        return value

    last = add_last_phase(subject)
    fault = await outcome(await launch(subject))
    assert "`start`" in fault.message
    assert "rt.complete(value)" in fault.message


@pytest.mark.parametrize("parking", ["complete", "wait", "sleep"])
async def test_after_an_outcome_a_wait_or_a_sleep_nothing_else_counts(launch, client, parking):
    refused = Gate()

    @task("subject")
    async def subject(rt):
        if parking == "complete":
            await rt.complete("resumed")
        else:
            await (rt.wait([], then=last) if parking == "wait" else rt.sleep(0, then=last))
        with pytest.raises(Refused):
            await rt.memo("late", 1)
        with pytest.raises(Refused):
            async with rt.commit() as tx:
                tx.append("late")
        await refused.hold()
        raise ValueError

    last = add_last_phase(subject)
    refused.open()
    handle = await launch(subject)
    await refused.reached()
    assert await result(handle) == "resumed"
    assert await kinds(client, handle) == []


async def test_of_two_outcomes_committed_at_once_one_is_refused(launch):
    answers = asyncio.Queue()

    @task("subject")
    async def subject(rt):
        both = asyncio.gather(rt.complete(0), rt.complete(1), return_exceptions=True)
        answers.put_nowait(await both)

    winner = await result(await launch(subject))
    answer = await answers.get()
    assert answer[winner] is None
    assert isinstance(answer[1 - winner], Refused)


@pytest.mark.parametrize(("caught", "expected"), [((), "faulted"), (Refused, "completed")])
async def test_another_tasks_phase_is_refused_and_faults_only_if_uncaught(launch, caught, expected):
    @task("subject")
    async def subject(rt):
        try:
            await rt.checkpoint(obey())
        except caught:
            await rt.complete(None)

    assert await ending(await launch(subject)) == expected


@pytest.mark.parametrize("misuse", ["two next states", "foreign phase", "key used twice"])
async def test_a_refusal_caught_inside_the_block_still_stores_nothing(launch, client, misuse):
    @task("subject")
    async def subject(rt):
        with suppress(Refused):
            async with rt.commit() as tx:
                tx.append("lost")
                with pytest.raises(Refused):
                    commit_misuse(tx)
        await rt.complete(None)

    def commit_misuse(tx):
        if misuse == "foreign phase":
            tx.checkpoint(obey())
        for _ in range(2):
            if misuse == "two next states":
                tx.complete(None)
            else:
                tx.create_task(echo, 1, key="k")

    handle = await launch(subject)
    await result(handle)
    assert await kinds(client, handle) == []


async def test_a_memo_keeps_its_first_value_through_a_wait_and_into_the_handler(launch):
    @task("subject")
    async def subject(rt):
        assert await rt.memo("nothing", None) is None
        assert await asyncio.gather(rt.memo("n", 1), rt.memo("n", 2)) == [1, 1]
        await rt.wait([], then=second())

    @subject.phase
    async def second(rt):
        assert await rt.memo("n", 3) == 1
        await rt.sleep(3600, then=second())

    @subject.on_abort
    async def undo(rt):
        await rt.complete([await rt.memo("nothing", 4), await rt.memo("n", 4)])

    handle = await launch(subject)
    await until_status(handle, "sleeping")
    await handle.abort()
    assert await result(handle) == [None, 1]


async def test_a_memo_comes_back_as_its_type_or_its_class_the_first_time_too(launch):
    seen, day = [], date(2030, 1, 2)

    @task("subject")
    async def subject(rt):
        for _ in range(2):
            seen.append((await rt.memo("typed", day, type=date), await rt.memo("plain", (1, 2))))
        await rt.complete(None)

    await result(await launch(subject))
    assert seen == [(day, (1, 2))] * 2


async def test_history_keeps_each_checkpoint_wait_retry_and_outcome_with_its_time(launch):
    @task("subject", retry=Retry(delay=0))
    async def subject(rt):
        if rt.attempt == 1:
            raise ValueError
        await rt.checkpoint(step(1))

    @subject.phase
    async def step(rt, n: int):
        await (rt.wait([], then=step(2)) if n == 1 else rt.sleep(0, then=last))

    last = add_last_phase(subject)
    handle = await launch(subject)
    await result(handle)
    history = await handle.history()
    assert [(e.type, e.phase, e.args) for e in history if e.type != "woke"] == [
        ("created", "start", {}),
        ("retry", "start", None),
        ("checkpoint", "step", {"n": 1}),
        ("wait", "step", {"n": 2}),
        ("sleep", "last", {}),
        ("outcome", "last", None),
    ]
    times = [event.at for event in history]
    assert times == sorted(times)
