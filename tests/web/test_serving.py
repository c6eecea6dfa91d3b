import asyncio
import re
import socket
from contextlib import asynccontextmanager

import psycopg
import pytest
from psycopg import sql

from perdure import DefinitionError
from perdure.web import create_app
from perdure.web._server import serving
from tests.support.harness_fixtures import until
from tests.support.processes import python_process, read_until
from tests.support.proxy import Proxy
from tests.web.conftest import BEARER, TOKEN, client_of, problem_of

pytestmark = pytest.mark.slow

PERDURE = ["-c", "from perdure.cli import main; main()"]


@asynccontextmanager
async def server(*arguments):
    """A process, and the link that it prints."""
    async with python_process(*arguments, stderr=asyncio.subprocess.STDOUT) as process:
        yield process, re.search(r"http://\S+", await read_until(process, "Serving at"))[0]


async def stop_during_a_stream(process, client, path):
    """A stream that was cut off, and not ended, would raise. Returns the rest of the output."""
    async with client.stream("GET", path) as stream:
        assert stream.status_code == 200
        process.terminate()
        await stream.aread()
    return (await process.communicate())[0].decode()


async def test_serve_prints_a_link_to_loopback_and_stops_cleanly_on_sigterm(
    harness, database_url, schema, monkeypatch
):
    monkeypatch.delenv("PERDURE_TOKEN", raising=False)
    await harness.conversation("chat")
    options = ["--port", "0", "--database", database_url, "--schema", schema]
    async with server(*PERDURE, "serve", *options) as (process, link):
        url = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/\?token=[\w-]{43}", link)[1]
        async with client_of(url, headers={}) as browser:
            assert (await browser.get(link, follow_redirects=True)).status_code == 200
            output = await stop_during_a_stream(process, browser, "/api/conversations/chat/events")
    assert (process.returncode, output) == (0, "")


async def test_serve_takes_the_token_from_the_environment_and_does_not_print_it(
    harness, database_url, schema, monkeypatch
):
    monkeypatch.setenv("PERDURE_TOKEN", f"{TOKEN}\r\n")
    options = ["--port", "0", "--database", database_url, "--schema", schema]
    options += ["--max-value-bytes", "1000"]
    async with server(*PERDURE, "serve", *options) as (_, link), client_of(link) as client:
        assert TOKEN not in link
        assert (await client.get("/api/status")).status_code == 200
        problem_of(await client.post("/api/tasks", content=b" " * 20_000), 413)


async def test_a_host_mounts_it_before_opening_its_harness(database_url, schema, monkeypatch):
    monkeypatch.setenv("PERDURE_TOKEN", TOKEN)
    async with (
        server("-u", "-m", "tests.web.host", database_url, schema) as (process, url),
        client_of(url, headers={}) as client,
    ):
        own = await client.get("/")
        assert own.is_success
        assert "content-security-policy" not in own.headers
        api = "/ops/perdure/api"
        problem_of(await client.get(f"{api}/status"), 401)
        assert (await client.get(f"{api}/health")).is_success
        await client.post(f"{api}/conversations", json={"name": "a/b"}, headers=BEARER)

        traded = await client.get(f"/ops/perdure/?token={TOKEN}")
        assert traded.headers["location"] == "/ops/perdure/"
        assert "Path=/ops/perdure;" in traded.headers["set-cookie"]
        document = (await client.get(f"{api}/openapi.json")).json()
        assert document["servers"] == [{"url": "/ops/perdure"}]
        output = await stop_during_a_stream(process, client, f"{api}/conversations/a%2Fb/events")

    assert '"GET /ops/perdure/ HTTP/1.1" 303' in output
    assert TOKEN not in output
    assert "closed" in output


async def test_a_wait_is_answered_when_the_server_stops(harness):
    submission = await (await harness.conversation(responder="echo")).submit("hello")

    async def is_awaited():
        return harness._store.settlements.is_awaited(submission.id)

    async with client_of("") as client:
        async with serving(create_app(harness, token=TOKEN), "127.0.0.1", 0) as address:
            url = f"{address.url}/api/submissions/{submission.id}?wait=200"
            waiting = asyncio.create_task(client.get(url))
            await until(is_awaited)
        assert (await waiting).json()["status"] == "placed"


async def test_a_port_that_is_taken_is_named(harness):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(DefinitionError, match=f"port {port}.*--port"):
            async with serving(create_app(harness, token=TOKEN), "127.0.0.1", port):
                pass


async def test_without_an_open_store_it_is_unavailable(serve, harness_on_schema):
    async with harness_on_schema() as closed:
        pass
    for harness in (closed, lambda: None):
        async with client_of(f"{await serve(harness)}/api") as api:
            for reply in [await api.get("/health"), await api.post("/conversations", json={})]:
                assert problem_of(reply, 503)["code"] == "unavailable"
                assert reply.headers["retry-after"] == "1"


async def test_health_tells_of_an_outage_but_not_of_the_database(serve, open_client, database_url):
    with Proxy(database_url) as proxy:
        url = await serve(await open_client(url=proxy.url))
        async with client_of(url, headers={}) as anybody:
            proxy.refuse()
            proxy.cut_all()
            outage = problem_of(await anybody.get("/api/health"), 503)
            assert outage["detail"] == "The database does not answer. /api/status says why."
            proxy.admit()
            assert (await anybody.get("/api/health")).status_code == 200
            assert (await anybody.head("/api/health")).status_code == 200


@pytest.mark.damages
async def test_check_reports_a_broken_invariant(api, harness, database_url, schema):
    chat = await harness.conversation()
    assert (await api.get("/check")).json() == {
        "sound": True,
        "violations": [],
        "unsafe_settings": [],
    }
    with psycopg.connect(database_url) as connection:
        damage = sql.SQL("UPDATE {}.conversations SET holds = 1")
        connection.execute(damage.format(sql.Identifier(schema)))
    found = (await api.get("/check")).json()
    assert (found["sound"], {v["id"] for v in found["violations"]}) == (False, {chat.id})
