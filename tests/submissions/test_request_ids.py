"""A repeated request finds what the first one made."""

import asyncio
from itertools import permutations

import pytest
from structlog.testing import capture_logs

from perdure import InvalidValue, RequestConflict, Runtime, task
from tests.documents.helpers import listed, transcript
from tests.submissions.puppet import status

REQUESTS = {
    "submit": lambda h, c, content, **options: c.submit(content, **options),
    "start": lambda h, c, content, **options: c.start("test.t", content, **options),
    "start alone": lambda h, c, content, **options: h.start("test.t", content, **options),
    "write": lambda h, c, content, **options: c.write("note", content, **options),
    "reset": lambda h, c, content, **options: c.reset(content, **options),
    "proceed": lambda h, c, content, **options: c.proceed(**options),
}


async def test_a_repeat_returns_the_stored_submission_in_any_status(chat, client, puppet):
    names = ("done", "unanswered", "placed", "queued")
    originals = [await chat.submit(name, request_id=name) for name in names]
    await (await puppet.next_run()).complete("A")
    await (await puppet.next_run()).fail("no")
    elsewhere = await client.root()

    for name, original in zip(names, originals, strict=True):
        repeat = await elsewhere.submit(name, request_id=name, when_busy="reject")
        assert (repeat.id, repeat.duplicate, original.duplicate) == (original.id, True, False)
        assert await status(repeat) == name
    assert await transcript(chat) == ["done", "A", "unanswered", "placed"]


@pytest.mark.parametrize("send", REQUESTS.values(), ids=REQUESTS)
async def test_racing_repeats_make_one_thing_that_outlives_its_harness(
    open_client, harness_on_schema, send
):
    clients = [await open_client() for _ in range(3)]
    pairs = [(client, await client.root(responder="test.absent")) for client in clients]

    handles = await asyncio.gather(*(send(*pair, "x", request_id="r") for pair in pairs * 4))
    async with harness_on_schema() as reopened:
        handles.append(await send(reopened, await reopened.root(), "x", request_id="r"))

    assert len({handle.id for handle in handles}) == 1
    assert [handle.duplicate for handle in handles].count(False) == 1


async def test_a_repeat_is_known_to_a_client_that_has_cached_all_but_the_request(open_client):
    here, elsewhere = await open_client(), await open_client()
    first = await (await elsewhere.root(responder="test.absent")).submit("x", request_id="r")
    conversation = await here.root()
    for warming_up in "yz":
        await conversation.submit(warming_up, request_id=warming_up)

    repeat = await conversation.submit("x", request_id="r")

    assert (repeat.id, repeat.duplicate) == (first.id, True)


async def test_a_repeat_inside_one_commit_is_the_same_submission(unserved):
    async with unserved.commit() as tx:
        assert await tx.submit("x", request_id="r") == await tx.submit("x", request_id="r")

    assert await unserved.queued() == []


async def test_a_request_id_belongs_to_its_conversation(client, unserved):
    other = await client.conversation(responder="test.absent")
    handles = [await c.submit("x", request_id="r") for c in (unserved, other)]
    handles.append(await client.start("test.t", "x", request_id="r"))

    assert [handle.duplicate for handle in handles] == [False] * 3


async def test_a_request_id_cannot_serve_another_type_of_request(client):
    for first, second in permutations(("submit", "write", "proceed", "start"), 2):
        conversation = await client.conversation(responder="test.absent")
        await REQUESTS[first](client, conversation, "x", request_id="r")
        with pytest.raises(RequestConflict, match=r"'r' was used for.*an id of its own"):
            await REQUESTS[second](client, conversation, "x", request_id="r")


async def test_a_request_id_cannot_start_a_task_of_another_name(client, unserved):
    for starter in (client, unserved):
        await starter.start("test.first", 1, request_id="r")
        with pytest.raises(RequestConflict, match=r"test\.first.*test\.second"):
            await starter.start("test.second", 1, request_id="r")

    assert [info.name async for info in client.tasks()] == ["test.first"] * 2


@pytest.mark.parametrize("kind", ["submit", "start", "start alone", "write"])
async def test_a_tolerated_repeat_with_other_content_warns_without_showing_it(
    client, unserved, kind
):
    first = await REQUESTS[kind](client, unserved, "first", request_id="r")
    with capture_logs() as logs:
        await REQUESTS[kind](client, unserved, "first", request_id="r")
        repeat = await REQUESTS[kind](
            client, unserved, "private", request_id="r", on_mismatch="return"
        )

    assert (repeat.id, repeat.duplicate) == (first.id, True)
    assert [(log["log_level"], log["request_id"]) for log in logs] == [("warning", "r")]
    assert "private" not in str(logs)


@pytest.mark.parametrize("kind", ["submit", "start", "start alone"])
async def test_a_repeat_with_other_content_can_raise_instead(client, unserved, tables, kind):
    def send(content, on_mismatch="raise"):
        return REQUESTS[kind](client, unserved, content, request_id="r", on_mismatch=on_mismatch)

    await send("first")
    before = tables.counts()

    assert (await send("first")).duplicate
    with pytest.raises(RequestConflict, match="other content"):
        await send("second")
    with pytest.raises(InvalidValue, match="'return', 'raise'"):
        await send("second", on_mismatch="ignore")
    assert tables.counts() == before


async def test_a_name_and_json_start_the_same_task_as_its_definition(open_worker, client):
    @task("test.sum")
    async def add(rt: Runtime[tuple[int, int], int]):
        await rt.complete(sum(rt.input))

    by_name = await client.start("test.sum", [1, 2], request_id="r")
    worker = await open_worker(add)
    assert await by_name.result() == 3

    repeat = await worker.start(add, (1, 2), request_id="r", on_mismatch="raise")
    assert (repeat.id, repeat.duplicate, await repeat.result()) == (by_name.id, True, 3)
    assert len(await listed(client.tasks())) == 1


async def test_a_refused_submission_harms_none_that_is_sent_with_it(unserved):
    results = await asyncio.gather(
        unserved.submit("U", request_id="r"),
        unserved.submit("rejected", when_busy="reject"),
        unserved.write("note", request_id="r"),
        unserved.submit("F"),
        return_exceptions=True,
    )

    kinds = [type(result).__name__ for result in results]
    assert kinds == ["Submission", "ConversationBusy", "RequestConflict", "Submission"]
    assert [s.id for s in await unserved.queued()] == [results[-1].id]
