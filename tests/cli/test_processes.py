"""`perdure worker --processes` and `--health-port`, and `perdure dev`."""

import asyncio
import json
import os
import signal
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from tests.cli.conftest import PERDURE
from tests.support.harness_fixtures import until
from tests.support.processes import python_process, read_until
from tests.support.proxy import Proxy

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("perdure")]

JOBS = """
import asyncio, os, time
from perdure import durable

@durable("hold")
async def hold(ctx, how):
    ctx.log.info("holding", pid=os.getpid())
    while not os.path.exists("go"):
        time.sleep(0.02) if how == "blocking" else await asyncio.sleep(0.02)
    return os.getpid()

@durable("version")
async def version(ctx, _):
    return "first"

TASKS = [hold, version]
"""
ALONE_OR_SUPERVISED = pytest.mark.parametrize("processes", [[], ["--processes=1"]])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@asynccontextmanager
async def command(*arguments):
    options = {"stderr": asyncio.subprocess.STDOUT, "start_new_session": True}
    async with python_process(PERDURE, *arguments, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


async def logged(process, event):
    return json.loads(await read_until(process, event))


@asynccontextmanager
async def probed_worker(*options):
    health = "--health-port=0", "--health-host=127.0.0.1"
    async with command("worker", "jobs:TASKS", "--log-json", *health, *options) as process:
        address = f"http://127.0.0.1:{(await logged(process, 'answering probes'))['port']}"
        async with httpx.AsyncClient(base_url=address, trust_env=False) as http:

            async def until_probes(live, ready, state):
                async def match():
                    replies = [await http.get(path) for path in ("/livez", "/readyz")]
                    found = [reply.status_code for reply in replies]
                    return found == [live, ready] and state in replies[1].text

                await until(match)

            assert (await http.get("/")).status_code == 404
            await until_probes(200, 200, "ready")
            yield process, until_probes


@ALONE_OR_SUPERVISED
async def test_probes_follow_a_loop_that_blocks_and_recovers(open_client, project, processes):
    async with probed_worker("--lease=2", *processes) as (_, until_probes):
        await (await open_client()).start("hold", "blocking")
        await until_probes(200, 503, "blocked")
        await until_probes(503, 503, "stalled")
        (project / "go").touch()
        await until_probes(200, 200, "ready")


async def test_a_worker_with_no_database_is_live_and_not_ready(database_url):
    with Proxy(database_url) as proxy:
        async with probed_worker("--database", proxy.url) as (_, until_probes):
            proxy.refuse()
            proxy.cut_all()
            await until_probes(200, 503, "database")
            proxy.admit()
            await until_probes(200, 200, "ready")


@ALONE_OR_SUPERVISED
@pytest.mark.parametrize("send", [os.kill, os.killpg])
async def test_a_signal_to_the_command_or_its_group_drains(open_client, project, processes, send):
    async with probed_worker("--drain=1m", *processes) as (process, until_probes):
        task = await (await open_client()).start("hold", None)
        await read_until(process, "holding")
        send(process.pid, signal.SIGINT)
        await read_until(process, "draining")
        await until_probes(200, 503, "draining")
        (project / "go").touch()
        assert await process.wait() == 0
    assert await task.result(0)


async def test_workers_share_the_work_and_one_that_dies_or_freezes_is_noticed(open_client, project):
    options = "--processes=2", "--concurrency=1", "--lease=4"
    async with probed_worker(*options) as (process, until_probes):
        client = await open_client()
        tasks = [await client.start("hold", None) for _ in range(2)]
        killed, frozen = {(await logged(process, "holding"))["pid"] for _ in tasks}

        os.kill(killed, signal.SIGKILL)
        assert (await logged(process, "process has ended"))["pid"] == killed
        successor = (await logged(process, "holding"))["pid"]
        (project / "go").touch()
        assert {await task.result(30) for task in tasks} == {frozen, successor}

        await until_probes(200, 200, "ready\nready\n")
        os.kill(frozen, signal.SIGSTOP)
        await until_probes(503, 503, "stalled")
        process.terminate()
        await until_probes(200, 503, "draining")
        process.terminate()
        assert await process.wait() == 1


async def test_workers_drain_when_their_supervisor_is_killed():
    async with probed_worker("--processes=2") as (process, _):
        process.kill()
        assert (await process.stdout.read()).count(b"worker stopped") == 2


async def test_code_that_cannot_load_is_reported_once_and_ends_the_command():
    async with command("worker", "jobs:ABSENT", "--processes=3") as process:
        printed, _ = await process.communicate()
    assert (process.returncode, printed.count(b"has no 'ABSENT'")) == (2, 1)


async def test_dev_serves_the_console_and_follows_the_code_through_a_mistake(open_client, project):
    async def version():
        return await (await (await open_client()).start("version", None)).result(30)

    async with command("dev", "jobs:TASKS", "--port=0") as process:
        link = (await read_until(process, "Serving at")).split()[-1]
        async with httpx.AsyncClient(trust_env=False, follow_redirects=True) as browser:
            assert (await browser.get(link)).status_code == 200
        assert await version() == "first"

        (project / "jobs.py").write_text(JOBS + "def (")
        await read_until(process, "SyntaxError")
        (project / "jobs.py").write_text(JOBS.replace("first", "second"))
        await read_until(process, "worker started")
        assert await version() == "second"

        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in (await process.communicate())[0]
        assert process.returncode == 0
