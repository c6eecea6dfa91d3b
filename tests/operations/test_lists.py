"""The searches behind the command line, the HTTP API and the console."""

from decimal import Decimal

import pytest

from perdure import Context, Doc, Fail, InvalidValue, NotFound, Runtime, Signal, durable, task
from perdure.operations import task_summaries
from perdure.operations.conversations import list_conversations, list_documents, list_submissions
from perdure.operations.lookup import find_conversation, find_task
from perdure.operations.status import read_status
from perdure.operations.task_list import list_forks, list_tasks
from perdure.tasks import search
from perdure.tasks.search import TaskFilter
from tests.support.harness_fixtures import until_status

go = Signal("lists.go", str)
notes = Doc("lists.notes", list[str], initial=list, history="rewindable")


@durable("lists.Price")
async def price(ctx: Context, cents: int) -> int:
    ctx.record_usage("model", cost=Decimal(cents) / 100)
    return cents


@durable("lists.order")
async def order(ctx: Context, cents: list[int]) -> int:
    if not cents:
        raise Fail("empty")
    return sum([await ctx.call(price, each) for each in cents])


@task("lists.waiter")
async def waiter(rt: Runtime[list[str], None]) -> None:
    await rt.sleep(signals=[go.key()], then=woken())


@waiter.phase
async def woken(rt: Runtime[list[str], None]) -> None:
    await rt.complete(None)


@pytest.fixture
async def harness(open_worker):
    return await open_worker(price, order, waiter)


async def ended(harness, input):
    handle = await harness.start(order, input)
    await handle.wait()
    return handle


async def every_page(read):
    items, after = [], None
    while True:
        page = await read(after)
        items += page.items
        if (after := page.next) is None:
            return items


async def test_every_filter_pages_through_exactly_what_matches(harness, monkeypatch):
    monkeypatch.setattr(search, "MOST_EXAMINED", 4)  # so that some pages come back short
    first = await ended(harness, [1, 2, 3])
    await ended(harness, [])
    await until_status(await harness.start(waiter, []), "sleeping")
    await harness.start("lists.unknown", None)
    await ended(harness, [4])
    tasks = [info async for info in harness.tasks()][::-1]
    conversation_id = (await first.info()).conversation_id
    cases = [
        (TaskFilter(), lambda t: True),
        (TaskFilter(top_level=True), lambda t: t.owner_id is None),
        (TaskFilter(name="lists.Price"), lambda t: t.name == "lists.Price"),
        (TaskFilter(search=" PRI "), lambda t: t.name == "lists.Price"),
        (TaskFilter(search="%"), lambda t: False),
        (TaskFilter(search=first.id[:30].upper()), lambda t: t.id == first.id),
        (TaskFilter(status="live"), lambda t: t.status != "terminal"),
        (TaskFilter(status="sleeping"), lambda t: t.status == "sleeping"),
        (TaskFilter(status="pending", name="lists.order"), lambda t: False),
        (TaskFilter(status="failed"), lambda t: t.input == [] and t.name == "lists.order"),
        (TaskFilter(status="completed", top_level=True), lambda t: t.input in ([1, 2, 3], [4])),
        (TaskFilter(conversation_id=conversation_id, top_level=True), lambda t: t.id == first.id),
    ]
    for wanted, matches in cases:
        found = await every_page(lambda after, w=wanted: list_tasks(harness, w, after, 2))
        assert [t.id for t in found] == [t.id for t in tasks if matches(t)], wanted


async def test_a_list_gives_each_trees_own_cost_and_its_lineage(harness, monkeypatch):
    source = await ended(harness, [10, 20, 30])
    fork = await source.fork(before="lists.Price:2")
    await fork.wait()
    newer, older = (await list_tasks(harness, TaskFilter(top_level=True))).items
    assert (older.cost, older.forked_from, older.cost_is_partial) == (Decimal("0.6"), None, False)
    assert (newer.cost, newer.forked_from, newer.cut) == (
        Decimal("0.3"),
        source.id,
        "lists.Price:2",
    )
    assert await list_forks(harness, source.id) == [newer]
    assert await list_forks(harness, fork.id) == []
    monkeypatch.setattr(task_summaries, "_MOST_COSTED", 6)
    newer, older = (await list_tasks(harness, TaskFilter(top_level=True))).items
    assert (newer.cost_is_partial, older.cost_is_partial) == (False, True)


@pytest.mark.parametrize("after", ["", "1.2.3", "9" * 40 + ".0." + "0" * 32, "\x00"])
async def test_a_cursor_of_no_list_is_refused(harness, after):
    root = await harness.root()
    for read in (
        list_tasks(harness, TaskFilter(), after),
        list_conversations(harness, after),
        list_submissions(harness, root.id, None, after),
    ):
        with pytest.raises(InvalidValue, match="not a cursor"):
            await read


async def test_a_unique_prefix_serves_as_an_id(harness):
    handle = await ended(harness, [1])
    assert (await find_task(harness, f" {handle.id[:24].upper()}")).id == handle.id
    with pytest.raises(InvalidValue, match=f"More than one task.*{handle.id}"):
        await find_task(harness, handle.id[:8])
    with pytest.raises(NotFound):
        await find_task(harness, "ffff")


async def test_a_name_goes_before_the_start_of_an_id_and_nothing_is_created(harness):
    plain = await harness.conversation()
    named = await harness.conversation(plain.id[:24])
    assert (await find_conversation(harness, plain.id[:24])).id == named.id
    assert (await find_conversation(harness, plain.id[:25])).id == plain.id
    for missing in ("support", "\x00"):
        with pytest.raises(NotFound):
            await find_conversation(harness, missing)
    assert [c.id for c in (await list_conversations(harness)).items] == [named.id]
    found = await every_page(lambda after: list_conversations(harness, after, 1, all=True))
    assert [c.id for c in found] == [named.id, plain.id]


async def test_submissions_and_documents_are_listed_by_conversation(harness):
    chat = await harness.conversation("chat", responder=waiter)
    for text in "abc":
        last = await chat.submit(text)
    await last.abort()
    async with chat.commit() as tx:
        for key in "xy":
            (await tx.doc(notes, key=key)).append(key)
    found = await every_page(lambda after: list_submissions(harness, chat.id, None, after, 1))
    assert [(s.content, s.status) for s in found] == [
        ("c", "unanswered"),
        ("b", "queued"),
        ("a", "placed"),
    ]
    for each in found:
        assert (await list_submissions(harness, chat.id, each.status)).items == [each]
    documents = await every_page(lambda after: list_documents(harness, chat.id, after, 1))
    assert sorted(d.key for d in documents) == ["x", "y"]


async def test_status_names_the_backlog_and_why_it_is_blocked(harness):
    await until_status(await harness.start(waiter, []), "sleeping")
    lost = [(await harness.start("lists.unknown", n)).id for n in range(2)]
    status = await read_status(harness)
    assert [(w.state, w.tasks["lists.order"]) for w in status.workers] == [("live", 1)]
    assert (status.live["pending"], status.live["sleeping"]) == (2, 1)
    assert [(b.name, b.due) for b in status.backlog] == [("lists.unknown", 2)]
    assert status.oldest_pending.id == lost[0]
    assert [(b.reason, b.count, b.task_ids) for b in status.blocked] == [("missing_task", 2, lost)]
