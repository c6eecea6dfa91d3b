import asyncio
from datetime import timedelta

import psycopg
import pytest

from perdure import (
    Context,
    Doc,
    InvalidValue,
    NotFound,
    PruneReport,
    Refused,
    Runtime,
    Signal,
    durable,
    task,
)
from perdure.retention import pruning, removal
from perdure.storage.rows.tables import metadata
from tests.support.harness_fixtures import until, until_status

go = Signal("retention.go", str)
notes = Doc("retention.notes", list[str], initial=list, history="rewindable", fork="as_of")
scratch = Doc("retention.scratch", list[str], initial=list, scope="task")
totals = Doc("retention.totals", list[str], initial=list, scope="global", history="rewindable")

FAMILY_TABLES = [name for name, table in metadata.tables.items() if "family_id" in table.columns]


@durable("retention.echo")
async def echo(ctx: Context, text: str) -> str:
    ctx.record_usage("model", cost=1)
    return text


@durable("retention.twice")
async def twice(ctx: Context, text: str) -> str:
    return await ctx.call(echo, text) + await ctx.call(echo, text)


@task("retention.responder")
async def responder(rt: Runtime[list[str], str]) -> None:
    await rt.complete(rt.input[0])


@task("retention.sleeper")
async def sleeper(rt: Runtime[str, str]) -> None:
    await rt.sleep(signals=[go.key()], then=woken())


@sleeper.phase
async def woken(rt: Runtime[str, str]) -> None:
    await rt.complete(rt.input)


@task("retention.thorough")
async def thorough(rt: Runtime[str, str]) -> None:
    """Leaves a row in every table of its family. Its input is a task that outlives it."""
    rt.output("working")
    await rt.memo("name", await rt.call(echo, "value"))
    async with rt.commit() as tx:
        for doc in (notes, scratch, totals):
            (await tx.doc(doc)).append("x")
        inner = tx.create_conversation(responder=responder)
        await tx.submit("hello", conversation=inner, request_id="inner")
        await tx.signal(rt.task_id, go, "now")
        tx.wait([rt.input, tx.create_task(echo, "child")], policy="any", then=finish())


@thorough.phase
async def finish(rt: Runtime[str, str]) -> None:
    await rt.complete("done")


@task("retention.writer")
async def writer(rt: Runtime[None, None]) -> None:
    async with rt.commit() as tx:
        tx.append("note", conversation=tx.create_conversation(owned=False))
        tx.complete(None)


@durable("retention.delegating")
async def delegating(ctx: Context, _: None) -> str:
    await ctx.call(writer, None)
    return await ctx.receive(go)


TASKS = [echo, twice, responder, sleeper, thorough, writer, delegating]


@pytest.fixture
async def harness(open_worker):
    return await open_worker(*TASKS)


@pytest.fixture
def admin(database_url, schema):
    with psycopg.connect(database_url, autocommit=True, options=f"-c search_path={schema}") as it:
        yield it


async def ended(harness, definition, input, **options):
    handle = await harness.start(definition, input, **options)
    await handle.wait()
    return handle


async def home_of(harness, handle):
    return await harness.conversation(id=(await handle.info()).conversation_id)


async def exists(harness, handle):
    try:
        return bool(await harness.task(handle.id))
    except NotFound:
        return False


def rows_of(admin, family_id):
    count = "SELECT count(*) FROM {} WHERE family_id = %s"
    return {t: admin.execute(count.format(t), [family_id]).fetchone()[0] for t in FAMILY_TABLES}


async def test_an_ended_family_goes_with_every_row_of_it(harness, admin, monkeypatch):
    monkeypatch.setattr(removal, "_ROWS_AT_ONCE", 2)
    outlives = await harness.start(sleeper, "s")
    handle = await ended(harness, thorough, outlives.id, request_id="first", labels={"a": "b"})
    home = await home_of(harness, handle)
    admin.execute("INSERT INTO needs VALUES (%s, %s)", [home.id, handle.id])
    before = rows_of(admin, home.id)
    assert [table for table, count in before.items() if not count] == []

    expected = PruneReport(conversations=2, tasks=4, entries=2)
    assert await harness.prune(0, dry_run=True) == expected
    assert rows_of(admin, home.id) == before
    assert await harness.prune(0) == expected

    assert set(rows_of(admin, home.id).values()) == {0}
    assert [revision.value async for revision in harness.history(totals)] == [["x"]]
    await outlives.signal(go, "now")
    assert await outlives.result() == "s"


async def test_a_request_id_is_remembered_until_its_family_is_pruned(harness):
    first = await ended(harness, echo, "a", request_id="once")
    assert await harness.prune(timedelta(hours=1)) == PruneReport()
    assert (await harness.start(echo, "a", request_id="once")).id == first.id
    await harness.prune(0)
    again = await ended(harness, echo, "b", request_id="once")
    assert (again.duplicate, await again.result()) == (False, "b")


@pytest.mark.parametrize("table", ["tasks", "entries", "revisions"])
async def test_age_counts_from_the_last_thing_that_happened(harness, admin, table):
    chat = await harness.conversation(responder=responder)
    await (await chat.submit("hello")).wait()
    async with chat.commit() as tx:
        (await tx.doc(notes)).append("x")
    stamps = {
        "conversations": "created_at",
        "tasks": "ended_at",
        "entries": "at",
        "revisions": "at",
    }

    def age(name):
        admin.execute(f"UPDATE {name} SET {stamps[name]} = now() - interval '2 hours'")

    for other in stamps.keys() - {table}:
        age(other)
    assert (await harness.prune(3600)).conversations == 0
    age(table)
    assert (await harness.prune(3600)).conversations == 1


async def test_live_work_and_named_conversations_stay(harness):
    named, plain = await harness.conversation("named"), await harness.conversation()
    await plain.start(sleeper, "s", background=True)
    assert await harness.prune(0) == PruneReport()
    assert await harness.prune(0, named=True) == PruneReport(conversations=1)
    assert (await harness.conversation("named")).id != named.id


async def test_a_kept_fork_keeps_all_its_ancestors(harness):
    first = await harness.conversation()
    async with first.commit() as tx:
        (await tx.doc(notes)).append("old")
        entry = tx.append("note", "shared")
    kept = await (await first.fork(entry)).fork(entry, name="kept")

    assert await harness.prune(0) == PruneReport(kept=2)
    assert [each.data async for each in kept.entries()] == ["shared"]
    assert await kept.read(notes, as_of=entry) == ["old"]
    with pytest.raises(Refused, match=r"its fork .* Delete that first"):
        await first.delete()
    await kept.delete()
    assert await harness.prune(0) == PruneReport(conversations=2, entries=1)


@pytest.mark.parametrize("batch", [1, 5000])
async def test_a_run_and_its_forks_go_together_and_a_dry_run_says_so(harness, monkeypatch, batch):
    monkeypatch.setattr(pruning, "_ROWS_PER_BATCH", batch)
    source = await ended(harness, twice, "a")
    await (await source.fork(before="retention.echo:1")).wait()
    dry, seen = await harness.prune(0, dry_run=True), []
    assert await harness.prune(0, on_progress=seen.append) == dry
    assert [report.tasks for report in seen] == ([3, 6] if batch == 1 else [6])


async def test_a_task_whose_id_a_live_task_holds_stays(harness):
    old = await ended(harness, echo, "a")
    holder = await harness.start(sleeper, f"see {old.id}")
    assert await harness.prune(0) == PruneReport(kept=1)
    with pytest.raises(Refused, match=f"the live task {holder.id} needs it"):
        await (await home_of(harness, old)).delete()
    await holder.abort()
    await holder.wait()
    await harness.prune(0)
    assert not await exists(harness, old)


@pytest.mark.parametrize("source", ["call", "signal", "upper case", "no hyphens"])
async def test_a_conversation_stays_for_a_function_that_has_learned_its_id(open_worker, source):
    @durable("retention.look_up")
    async def look_up(ctx: Context, _: None) -> str:
        return chat.id

    @durable("retention.reading")
    async def reading(ctx: Context, given: str) -> list[str] | None:
        id = await ctx.call(look_up, None) if source == "call" else await ctx.receive(go, key="id")
        await ctx.receive(go)
        return await ctx.read(notes, of=given or id)

    harness = await open_worker(look_up, reading)
    async with (chat := await harness.conversation()).commit() as tx:
        (await tx.doc(notes)).append("tea")
    spellings = {"upper case": chat.id.upper(), "no hyphens": chat.id.replace("-", "")}
    handle = await harness.start(reading, spellings.get(source, ""))
    await handle.signal(go, chat.id if source == "signal" else "", key="id")

    async def waits():
        return go.key() in (await handle.info()).awaiting_signals

    await until(waits)
    assert await harness.prune(0) == PruneReport(kept=1)
    await handle.signal(go, "now")
    assert await handle.result() == ["tea"]


async def test_a_pruned_task_leaves_nothing_in_a_conversation_that_it_used(harness, admin):
    await ended(harness, writer, None)
    admin.execute("UPDATE conversations SET name = 'kept' FROM needs WHERE id = needs.family_id")
    assert await harness.prune(0) == PruneReport(conversations=1, tasks=1)
    assert admin.execute("SELECT * FROM needs").fetchall() == []


async def test_what_a_child_wrote_elsewhere_stays_while_its_owner_lives(harness):
    owner = await harness.start(delegating, None)

    async def waits():
        return (await owner.info()).awaiting_signals

    await until(waits)
    assert await harness.prune(0) == PruneReport(kept=1)
    await owner.signal(go, "now")
    await owner.wait()
    assert await harness.prune(0) == PruneReport(conversations=2, tasks=2, entries=1)


async def test_a_family_in_use_is_passed_over(harness):
    chat = await harness.conversation()
    async with chat.commit() as tx:
        (await tx.doc(notes)).append("x")
        assert await harness.prune(0) == PruneReport()
        with pytest.raises(Refused, match="inside a commit block"):
            await chat.delete()
    assert await chat.read(notes) == ["x"]


async def test_a_conversation_is_deleted_only_whole_and_at_rest(harness):
    chat = await harness.conversation("chat")
    outlives = await chat.start(sleeper, "s")
    await (await chat.start(thorough, outlives.id)).wait()
    (inner,) = [info.conversation_id async for info in harness.tasks(name=responder.name)]
    with pytest.raises(Refused, match=f"Delete conversation {chat.id} instead"):
        await (await harness.conversation(id=inner)).delete()
    await until_status(outlives, "sleeping")
    with pytest.raises(Refused, match=f"task {outlives.id} of it is live"):
        await chat.delete()
    await chat.abort()
    async with chat.watch(after="now") as events:
        watching = asyncio.ensure_future(anext(events))
        await chat.delete()
        await chat.delete()
        with pytest.raises(NotFound):
            await watching
    for call in (chat.write("note"), chat.read(notes), outlives.wait()):
        with pytest.raises(NotFound):
            await call


async def test_a_worker_outlives_the_removal_of_a_task_whose_code_lingers(open_worker):
    removed, left = asyncio.Event(), asyncio.Event()

    @task("retention.lingering")
    async def lingering(rt: Runtime[None, None]) -> None:
        await rt.complete(None)
        await removed.wait()
        rt.record_usage("model", cost=1)
        asyncio.current_task().add_done_callback(lambda _: left.set())

    harness = await open_worker(lingering, echo)
    await ended(harness, lingering, None)
    assert (await harness.prune(0)).tasks == 1
    removed.set()
    await left.wait()
    assert await (await harness.start(echo, "alive")).result() == "alive"


async def test_pruning_races_with_repeats_of_requests_and_with_names(harness, open_client):
    pruner = await open_client()

    async def repeat(number):
        for _ in range(40):
            await harness.start(echo, "a", request_id=str(number))
            await harness.conversation(f"name {number}")

    repeating = asyncio.gather(*map(repeat, range(3)))
    removed = 0
    while not repeating.done():
        removed += (await pruner.prune(0, named=True)).conversations
    await repeating
    assert removed > 0


@pytest.mark.parametrize("age", [-1, float("nan"), "30d", None, True, timedelta(days=-1)])
async def test_an_age_that_is_none_is_refused(harness, age):
    with pytest.raises(InvalidValue, match="`older_than`"):
        await harness.prune(age)


async def test_an_age_before_all_time_removes_nothing(harness):
    await ended(harness, echo, "a")
    assert await harness.prune(float("inf")) == PruneReport()
