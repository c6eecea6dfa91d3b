"""What a task can know of its place, and do to it: channels, lineage, effects and lifespans."""

from contextlib import asynccontextmanager

import pytest

from perdure import Context, Doc, InvalidValue, Refused, Runtime, Signal, Task, durable, task
from tests.support.harness_fixtures import until_status


async def events_of(harness, handle, count):
    chat = await harness.conversation(id=(await handle.info()).conversation_id)
    async with chat.watch() as events:
        return [await anext(events) for _ in range(count)]


async def test_a_channel_is_kept_apart_and_a_child_may_speak_as_its_owner(open_worker):
    @durable("test.voice")
    async def voice(ctx: Context, _: None) -> None:
        ctx.output("hm", channel="aside", as_owner=True)
        ctx.output("said", as_owner=True)
        ctx.output("own")

    @task("test.speaker")
    async def speaker(rt: Runtime[None, list[str]]) -> None:
        async with rt.commit() as tx:
            tx.wait([tx.create_task(voice, None)], then=recall())

    @speaker.phase
    async def recall(rt: Runtime[None, list[str]]) -> None:
        await rt.complete([await rt.stored_output(), await rt.stored_output(channel="aside")])

    harness = await open_worker(speaker, voice)
    handle = await harness.start(speaker, None)
    assert await handle.result(30) == ["said", "hm"]
    aside, said, own = await events_of(harness, handle, 3)
    assert aside.type == "channel"
    assert aside.data == {"task_id": handle.id, "channel": "aside", "text": "hm"}
    assert (said.type, said.data) == ("output", {"task_id": handle.id, "text": "said"})
    assert own.data["task_id"] != handle.id


async def test_a_task_sees_its_owners_through_a_conversation_and_what_that_was_forked_from(
    open_worker,
):
    @durable("test.guest")
    async def guest(ctx: Context, _: list[str]) -> list[str]:
        lineage = await ctx.lineage()
        theirs = [entry.data async for entry in ctx.entries(of=lineage.forked_from)]
        return [*(owner.name for owner in lineage.owners), *theirs]

    @task("test.host")
    async def host(rt: Runtime[None, list[str]]) -> None:
        async with rt.commit() as tx:
            asked = await tx.submit("hi", conversation=tx.create_conversation(responder=guest))
        await rt.complete((await rt.wait_submission(asked)).answer.data)

    @durable("test.top")
    async def top(ctx: Context, _: None) -> list[str]:
        return await ctx.call(host, None)

    harness = await open_worker(top, host, guest)
    source = await harness.conversation()
    fork = await source.fork((await (await source.write("note", "before")).info()).entry_id)
    await source.write("note", "after")
    seen = await (await fork.start(top, None)).result(30)
    assert seen == ["test.host", "test.top", "before", "after"]


async def test_effects_may_be_declared_for_one_task_of_a_definition(open_worker):
    @durable("test.act")
    async def act(ctx: Context, _: None) -> None:
        pass

    @task("test.actor")
    async def actor(rt: Runtime[None, None]) -> None:
        async with rt.commit() as tx:
            tx.create_task(act, None, effects=True)
            tx.create_task(act, None)
            tx.complete(None)

    handle = await (await open_worker(actor, act)).start(actor, None)
    await handle.wait(30)
    assert [call.effects for call in (await handle.inspect()).calls] == [True, False]
    with pytest.raises(Refused, match=r"effects of: test\.act:0\."):
        await handle.fork(before="test.act")


async def test_a_lifespan_is_open_as_long_as_a_worker_lists_its_task(harness_on_schema):
    seen = []

    class Connected(Task):
        @asynccontextmanager
        async def lifespan(self):
            seen.append("opened")
            yield
            seen.append("closed")

    async def use(rt: Runtime[None, None]) -> None:
        seen.append("used")
        await rt.complete(None)

    async with harness_on_schema(Connected("test.connected", use)) as harness:
        handle = await harness.start("test.connected", None)
        assert seen == []
        await harness.resume()
        await handle.wait(30)
    assert seen == ["opened", "used", "closed"]


async def test_only_a_task_with_a_conversation_to_itself_can_become_its_run(open_worker):
    @task("test.settler")
    async def settler(rt: Runtime[list[str], bool]) -> None:
        await rt.complete(await rt.become_run())

    harness = await open_worker(settler)
    shared = await harness.conversation()
    assert await (await shared.start(settler, ["a"])).result(30) is False
    alone = await harness.start(settler, ["a", "b"])
    assert await alone.result(30) is True
    chat = await harness.conversation(id=(await alone.info()).conversation_id)
    await (await chat.submit("c")).wait(30)
    assert [entry.data async for entry in chat.entries()] == ["a", "b", True, "c", True]


async def test_a_step_finds_its_context_and_may_stand_whatever_a_rerun_passes_it(open_worker):
    go, runs = Signal("test.go", bool), []

    def meter(run: int) -> bool:
        Context.current().record_usage("model", input_tokens=run)
        return Context.current().is_step

    @durable("test.metered")
    async def metered(ctx: Context, _: None) -> bool:
        runs.append(Context.current() is ctx)
        return await ctx.step(meter, len(runs), on_stale="reuse") and await ctx.receive(go)

    handle = await (await open_worker(metered, park_after=0)).start(metered, None)
    await until_status(handle, "sleeping")
    await handle.signal(go, True)
    assert await handle.result(30) is True
    assert (runs, Context.current()) == ([True, True], None)
    assert [call.usage.input_tokens for call in (await handle.inspect()).calls] == [1]


async def test_a_task_may_turn_what_a_caller_passes_into_its_input(open_worker):
    @durable("test.sorted")
    async def in_order(ctx: Context, words: list[str]) -> list[str]:
        return words

    in_order.prepare_input(sorted)
    assert await (await (await open_worker(in_order)).start(in_order, {"b", "a"})).result(30) == [
        "a",
        "b",
    ]


async def test_a_fork_of_a_run_has_its_new_input_in_its_transcript(open_worker):
    @durable("test.reader")
    async def reader(ctx: Context, _: list[str]) -> str:
        return " ".join([entry.data async for entry in ctx.entries() if entry.kind == "input"])

    harness = await open_worker(reader)
    chat = await harness.conversation(responder=reader)
    await (await chat.submit("a")).wait(30)
    run = await harness.task((await (await chat.submit("b")).wait(30)).run_id)
    fork = await run.fork(input=["c", "d"])
    assert await fork.result(30) == "a c d"
    assert await (await fork.fork()).result(30) == "a c d"
    assert await (await fork.fork(input=["e"])).result(30) == "a e"


async def test_a_fork_and_an_eval_may_begin_with_other_fields_in_a_document(open_worker):
    voice = Doc("test.voice", dict[str, str], initial=dict)

    @durable("test.speak")
    async def speak(ctx: Context, _: None) -> dict[str, str] | None:
        return await ctx.read(voice)

    harness = await open_worker(speak)
    run = await harness.start(speak, None)
    await run.wait(30)
    fork = await run.fork(documents={voice: {"tone": "plain"}})
    assert await fork.result(30) == {"tone": "plain"}
    again = await fork.fork(documents={voice: {"pace": "slow"}})
    assert await again.result(30) == {"tone": "plain", "pace": "slow"}
    (trial,) = (await harness.evaluate([run.id], documents={voice: {"tone": "dry"}})).trials
    assert await (await harness.task(trial.fork_id)).result() == {"tone": "dry"}
    with pytest.raises(InvalidValue, match="tone"):
        await run.fork(documents={voice: {"tone": 5}})
