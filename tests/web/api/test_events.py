import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import psycopg

from perdure.web.api import events
from tests.support.harness_fixtures import until
from tests.web.conftest import client_of, problem_of
from tests.web.helpers import NOTES, write

EVENTS = "/conversations/chat/events"


@asynccontextmanager
async def lines_of(api, path=EVENTS, **options):
    async with api.stream("GET", path, **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield response.aiter_lines()


async def next_event(lines):
    fields = {}
    async for line in lines:
        if line and not line.startswith(":"):
            fields.update([line.split(": ", 1)])
        elif fields:
            return fields | {"data": json.loads(fields["data"])}
    raise AssertionError("The stream ended.")


async def test_a_stream_gives_what_the_library_s_watch_gives(api, chat, worker):
    async with lines_of(api) as lines, chat.watch() as expected:
        await (await chat.submit("a\n\ndata: b\r\u2028\0")).wait(30)
        await write(chat, NOTES, n=1)
        types = []
        while "doc" not in types:
            event = await anext(expected)
            assert await next_event(lines) == {
                "id": event.cursor,
                "event": event.type,
                "data": event.data,
            }
            types.append(event.type)
    assert set(types) == {"entry", "submission", "doc"}


async def test_a_stream_resumes_after_the_last_event_id_whatever_its_url_says(api, chat):
    async with chat.commit() as tx:
        tx.append("note", 1)
        tx.append("note", 2)
    async with lines_of(api) as lines:
        last = {"Last-Event-ID": (await next_event(lines))["id"]}
    async with (
        lines_of(api, f"{EVENTS}?after=now", headers=last) as resumed,
        lines_of(api, f"{EVENTS}?after=now") as fresh,
    ):
        async with chat.commit() as tx:
            tx.append("note", 3)
        assert [(await next_event(resumed))["data"]["data"] for _ in range(2)] == [2, 3]
        assert (await next_event(fresh))["data"]["data"] == 3


async def test_a_bad_cursor_is_refused_before_the_stream_begins(api, chat):
    refusal = problem_of(await api.get(EVENTS, headers={"Last-Event-ID": "7.nonsense"}), 422)
    assert "or nothing to begin at its start" in refusal["detail"]
    problem_of(await api.get("/conversations/nobody/events"), 404)


async def test_a_quiet_stream_is_kept_alive_and_misses_nothing(api, chat, monkeypatch):
    monkeypatch.setattr(events, "KEEP_ALIVE", 0.1)
    async with lines_of(api) as lines:
        while await anext(lines) != ": keep-alive":
            pass
        await write(chat, NOTES, n=1)
        assert {(await next_event(lines))["event"] for _ in range(2)} == {"entry", "doc"}


async def test_200_streams_share_a_few_connections_and_end_with_their_clients(
    serve, open_client, database_url, schema
):
    # The name tells its connections from those of other tests.
    named = f"{database_url}{'&' if '?' in database_url else '?'}application_name={schema}"
    served, writer = await open_client(url=named, connections=4), await open_client()
    chats = [await writer.conversation(f"chat-{number}") for number in range(20)]

    def connections():
        with psycopg.connect(database_url) as connection:
            query = "SELECT state FROM pg_stat_activity WHERE application_name = %s"
            return [state for (state,) in connection.execute(query, [schema])]

    async def nobody_watches():
        return not served._store.news._waiters

    url, limits = f"{await serve(served)}/api", httpx.Limits(max_connections=None)
    async with client_of(url, limits=limits) as api, AsyncExitStack() as stack:
        streams = [
            await stack.enter_async_context(lines_of(api, f"/conversations/{chat.name}/events"))
            for chat in chats * 10
        ]
        for chat in chats:
            await chat.write("note", chat.name)
        seen = await asyncio.gather(*map(next_event, streams))

        assert [event["data"]["data"] for event in seen] == [chat.name for chat in chats * 10]
        assert 1 <= len(connections()) <= 5  # the pool, and one that listens
        assert (await api.get("/health")).status_code == 200
        assert not await nobody_watches()
    await until(nobody_watches)


async def test_after_takes_the_start_of_an_entry_s_id_or_now_in_any_case(api, chat):
    first, second = await chat.write("note", 1), await chat.write("note", 2)
    start = (await first.info()).entry_id[:-4].upper()
    listed = (await api.get(f"/conversations/chat/entries?after={start}")).json()["items"]
    assert [entry["id"] for entry in listed] == [(await second.info()).entry_id]

    for after, expected in [(start, 2), ("NOW", 3)]:
        async with lines_of(api, f"{EVENTS}?after={after}") as lines:
            await chat.write("note", 3)
            while (event := await next_event(lines))["event"] != "entry":
                pass
            assert event["data"]["data"] == expected
