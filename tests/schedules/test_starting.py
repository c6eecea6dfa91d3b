"""Starts that are put off, debounced, or made by the thousand."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta, timezone

import pytest

from perdure import Context, Debounce, InvalidValue, RequestConflict, Settings, durable, sync
from tests.schedules.helpers import DAY, HOUR, echo, slow, tasks_of


@pytest.fixture
async def harness(perdure_harness):
    async with perdure_harness(tasks=[echo, slow]) as harness:
        yield harness


async def status_after(harness, seconds, handle):
    await harness.advance(seconds)
    return (await handle.info()).status


@pytest.mark.parametrize("way", ["delay", "timedelta", "at", "conversation"])
async def test_a_task_that_is_put_off_starts_when_it_is_due(harness, way):
    due = await harness.now() + timedelta(hours=1)
    owner = await harness.root() if way == "conversation" else harness
    when = {"timedelta": {"delay": timedelta(hours=1)}, "at": {"at": due}}.get(way, {"delay": HOUR})
    handle = await owner.start(echo, 1, **when)

    assert timedelta(0) <= (await handle.info()).due_at - due < timedelta(minutes=1)
    assert await status_after(harness, HOUR - 100, handle) == "pending"
    assert await status_after(harness, 200, handle) == "terminal"


async def test_a_worker_starts_its_own_delayed_task_no_sooner_than_it_is_due(open_worker):
    worker = await open_worker(echo, poll=60)
    handle = await worker.start(echo, 1, delay=0.2)
    await handle.result(30)
    info = await handle.info()
    assert info.ended_at - info.created_at >= timedelta(seconds=0.19)


async def test_a_time_that_has_passed_starts_it_at_once(harness):
    handle = await harness.start(echo, 1, at=datetime(2001, 1, 1, tzinfo=UTC))
    assert await handle.result() == 1


async def test_a_time_keeps_the_seconds_of_its_zones_offset(harness):
    at = datetime(2999, 1, 1, tzinfo=timezone(timedelta(minutes=19, seconds=32)))
    assert (await (await harness.start(echo, 1, at=at)).info()).due_at == at


async def test_an_abort_ends_a_task_that_is_put_off_without_waiting(harness):
    handle = await harness.start(echo, 1, delay=DAY)
    await handle.abort()
    assert (await handle.wait()).status == "aborted"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"delay": 1, "at": datetime.now(UTC)}, "only one of"),
        ({"delay": "5m"}, "number of seconds"),
        ({"at": datetime(2040, 1, 1)}, "has a time zone"),
        ({"at": datetime.max.replace(tzinfo=UTC)}, "in the year 9999"),
        ({"debounce": 30}, r"Debounce\(key, seconds\)"),
        ({"debounce": Debounce("k", 1), "request_id": "r"}, "takes no `request_id`"),
    ],
)
async def test_a_bad_time_is_refused(open_client, options, complaint):
    with pytest.raises(InvalidValue, match=complaint):
        await (await open_client()).start(echo, 1, **options)


async def test_a_burst_makes_one_task_with_its_last_input(harness):
    handles = []
    for number in range(3):
        handles.append(await harness.start(echo, number, debounce=Debounce("k", HOUR)))
        assert await status_after(harness, HOUR - 100, handles[0]) == "pending"
    other = await harness.start(echo, 9, debounce=Debounce("other", 0))
    await harness.advance(200)

    assert [(h.id, h.duplicate, await h.result()) for h in handles] == [
        (handles[0].id, duplicate, 2) for duplicate in (False, True, True)
    ]
    assert await other.result() == 9


async def test_a_burst_with_no_end_runs_after_at_most(harness):
    for number in range(7):
        await harness.start(echo, number, debounce=Debounce("k", HOUR, at_most=2 * HOUR))
        await harness.advance(0.7 * HOUR)
    tasks = await tasks_of(harness)
    assert [(task.input, task.status) for task in tasks] == [
        (2, "terminal"),
        (5, "terminal"),
        (6, "pending"),
    ]


async def test_a_start_after_the_burst_has_begun_to_run_or_was_aborted_opens_another(harness):
    running = await harness.start(slow, DAY, debounce=Debounce("k", 1))
    await harness.advance(5)
    aborted = await harness.start(slow, 1, debounce=Debounce("k", HOUR))
    await aborted.abort()
    last = await harness.start(slow, 2, debounce=Debounce("k", HOUR))
    assert [(await each.info()).input for each in (running, aborted, last)] == [DAY, 1, 2]


async def test_no_input_of_racing_clients_joins_a_task_that_has_begun(open_client, open_worker):
    sent = []

    @durable("schedules.reindex")
    async def reindex(ctx: Context, number: int) -> int:
        return number

    async def send(client, numbers):
        for number in numbers:
            sent.append((number, await client.start(reindex, number, debounce=Debounce("k", 0.01))))
            await asyncio.sleep(number % 4 / 100)

    worker = await open_worker(reindex)
    clients = [worker, await open_client(), await open_client()]
    await asyncio.gather(*(send(client, range(n, 60, 3)) for n, client in enumerate(clients)))

    for _, handle in sent:
        assert await handle.result(30) == (await handle.info()).input
        assert await handle.result() in [number for number, other in sent if other.id == handle.id]
    assert sum(not handle.duplicate for _, handle in sent) == len(await tasks_of(worker))


async def test_start_many_goes_on_where_it_broke_off(open_client):
    client = await open_client()

    def breaking_off():
        yield from range(700)
        raise OSError

    async def whole():
        for number in [*range(900), 899]:
            yield number

    options = {"request_id": "n{}".format, "labels": lambda n: {"parity": str(n % 2)}}
    with pytest.raises(OSError):  # noqa: PT011
        await client.start_many(echo, breaking_off(), **options)
    stored = len(await tasks_of(client))

    assert 0 < stored <= 700
    assert await client.start_many(echo, whole(), **options) == 900 - stored
    odd = await tasks_of(client, labels={"parity": "1"})
    assert sorted(task.input for task in odd) == list(range(1, 900, 2))
    assert (await (await client.task(request_id="n7")).info()).input == 7


async def test_start_many_refuses_other_content_under_a_known_request_id(open_client):
    client = await open_client()
    await client.start(echo, 1, request_id="same")
    with pytest.raises(RequestConflict):
        await client.start_many(echo, [2], request_id=lambda _: "same")
    assert (
        await client.start_many(echo, [2], request_id=lambda _: "same", on_mismatch="return") == 0
    )
    with pytest.raises(InvalidValue, match="a function"):
        await client.start_many(echo, [2], request_id="same")


def test_the_synchronous_client_reads_the_inputs_on_the_callers_thread(database_url, schema):
    def here(number):
        return f"{threading.current_thread().name}-{number}"

    with sync.Harness.open(database_url, settings=Settings(schema=schema)) as harness:
        assert harness.start_many(echo, iter(range(3)), request_id=here, labels={"a": "b"}) == 3
        assert harness.task(request_id=here(2)).info().labels == {"a": "b"}
        assert harness.start(echo, 1, delay=60).info().due_at is not None
