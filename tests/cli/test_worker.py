import asyncio
import json
import signal
import sys
from contextlib import asynccontextmanager

import attrs
import pytest

from perdure import Settings
from perdure.cli.loading import load_tasks
from tests.cli.conftest import PERDURE
from tests.support.processes import python_process, read_until

pytestmark = pytest.mark.slow

JOBS = """
import asyncio, sys
from perdure import durable
from perdure.agent import Agent
from perdure.agent import ScriptedModel

@durable("slow")
async def slow(ctx, _):
    ctx.log.info("at work \\x1b[2J")
    return (await asyncio.to_thread(sys.stdin.readline)).strip()

bot = Agent("bot", model=ScriptedModel([]))
TASKS, EMPTY, NAMES, COUNT = (slow, bot), [], ["slow"], 3
"""

HOSTED = """
from contextlib import asynccontextmanager, contextmanager
from perdure import durable

@durable("greet")
async def greet(ctx, name):
    return f"{ctx.deps}, {name}"

@asynccontextmanager
async def lifespan():
    yield "Hello"
    print("closed")

@contextmanager
def announce(ctx):
    print(ctx.task_name)
    yield
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/jobs.py").write_text(JOBS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    for name in ("shop", "shop.jobs"):
        sys.modules.pop(name, None)


@asynccontextmanager
async def busy_worker(open_client, *options):
    command = [PERDURE, "worker", "shop.jobs:TASKS", "--drain=1m", *options]
    async with python_process(*command, stderr=asyncio.subprocess.STDOUT) as process:
        started = await read_until(process, "worker started")
        task = await (await open_client()).start("slow", None)
        assert "\x1b" not in await read_until(process, "at work")
        yield process, started, task


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_worker_finishes_what_is_running_and_exits(perdure, project, open_client, stop):
    async with busy_worker(open_client, "--concurrency=3", "--log-json") as (
        process,
        started,
        task,
    ):
        process.send_signal(stop)
        await read_until(process, "draining")
        rest, _ = await process.communicate(b"finished\n")

    assert (process.returncode, json.loads(rest)["event"]) == (0, "worker stopped")
    assert await task.result(0) == "finished"
    assert json.loads(started).items() >= {"level": "info", "concurrency": 3}.items()
    assert (await perdure("status", "--json")).json["workers"][0]["state"] == "stopped"


async def test_a_second_signal_ends_a_worker_at_once(perdure, project, open_client):
    async with busy_worker(open_client) as (process, _, _):
        process.send_signal(signal.SIGINT)
        await read_until(process, "draining")
        process.send_signal(signal.SIGINT)

        assert (await process.wait(), await process.stdout.read()) == (-signal.SIGINT, b"")


def test_the_attribute_is_a_task_an_agent_or_several_and_the_module_may_be_a_path(project):
    for spec, names in [
        ("shop.jobs:slow", ["slow"]),
        ("shop/jobs.py:bot", ["bot"]),
        ("./shop/jobs.py:TASKS", ["slow", "bot"]),
    ]:
        assert [task.name for task in load_tasks(spec)][: len(names)] == names


async def test_what_cannot_be_loaded_is_explained_in_one_line(perdure, project):
    (project / "broken.py").write_text("import json\njson.loads('')\n")
    (project / "needy.py").write_text("import absent_library\n")
    (project / "exits.py").write_text("raise SystemExit(0)\n")
    (project / "garbled.py").write_text("\ndef (\n")
    for arguments, message in [
        (["shop.jobs"], "Write MODULE:ATTR. These are tasks, or lists of them: TASKS, bot, slow."),
        (["shop.jobs:tasks"], "has no 'tasks'. These are tasks"),
        (["shop.jobs:COUNT"], "not a task or a list of tasks"),
        (["shop.jobs:EMPTY"], "is empty"),
        (["shop.jobs:NAMES"], "'slow' is not a task"),
        (["shop.job:TASKS"], f"no module shop.job in {project}"),
        (["../jobs.py:TASKS"], "not a module under the current folder"),
        (["broken:TASKS"], "broken.py, line 2: JSONDecodeError"),
        (["broken:TASKS"], "-c 'import broken'"),
        (["needy:TASKS"], "needy.py, line 1: ModuleNotFoundError"),
        (["exits:TASKS"], "exits.py, line 1: SystemExit"),
        (["garbled:TASKS"], "garbled.py, line 2"),
        (["shop.jobs:TASKS", "--restart-limit=0"], "--restart-limit is 0"),
        (["shop.jobs:TASKS", "--lease=long"], "--lease: 'long' is not a length of time"),
        (["shop.jobs:TASKS", "--log-level=loud"], "--log-level is 'loud'"),
    ]:
        assert message in (await perdure("worker", *arguments)).error


async def test_every_setting_has_a_flag(perdure, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    flags = (await perdure("worker", "--help")).out.split()

    names = attrs.fields_dict(Settings).keys() - {"secret_keys"}  # any user could read a flag
    assert {f"--{name.replace('_', '-')}" for name in names} < set(flags)


async def test_a_lifespan_gives_the_deps_and_outlasts_the_worker(perdure, project, open_client):
    (project / "hosted.py").write_text(HOSTED)
    options = "--lifespan=hosted:lifespan", "--middleware=hosted:announce"
    async with python_process(PERDURE, "worker", "hosted:greet", *options) as process:
        task = await (await open_client()).start("greet", "Ada")
        assert await task.result(30) == "Hello, Ada"
        process.terminate()

        assert (await process.stdout.read()).split() == [b"greet", b"closed"]

    refusal = await perdure("worker", "shop.jobs:TASKS", "--lifespan=shop.jobs:COUNT")
    assert "not an async context manager" in refusal.error
