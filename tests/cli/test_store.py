import asyncio
import subprocess
import sys
from importlib import metadata

import psycopg
import pytest

from perdure import Harness, Settings
from perdure._local.binaries import find_binaries
from perdure._local.server import LocalServer
from tests.cli.helpers import echo
from tests.support.programs import run_program


@pytest.fixture
def nowhere(perdure, monkeypatch, tmp_path):
    """An empty working folder, and no URL."""
    monkeypatch.delenv("PERDURE_DATABASE_URL")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.no_tables
@pytest.mark.parametrize("schema_exists", [False, True])
async def test_the_printed_sql_makes_a_schema_that_a_harness_accepts(
    perdure, nowhere, database_url, schema, schema_exists
):
    script = (await perdure("migrate", "--sql")).out

    assert list(nowhere.iterdir()) == []
    psql = [find_binaries() / "psql", "-X", "--set=ON_ERROR_STOP=1", "--dbname", database_url]
    before = f"CREATE SCHEMA {schema};" if schema_exists else ""
    subprocess.run(psql, input=before + script, text=True, check=True, capture_output=True)
    settings = Settings(schema=schema)
    async with Harness.open(
        database_url, tasks=[echo], settings=settings, migrate=False
    ) as harness:
        await harness.resume()
        assert await (await harness.start(echo, 7)).result(30) == 7


async def test_a_flag_comes_before_the_environment(perdure):
    assert '"Other-One".tasks' in (await perdure("migrate", "--sql", "--schema=Other-One")).out
    assert "--schema is" in (await perdure("migrate", "--sql", '--schema=a"b')).error


@pytest.mark.damages
async def test_check_gives_its_findings_as_json(perdure, source, database_url, schema):
    sound = await perdure("check", "--json")
    with psycopg.connect(database_url) as connection:
        connection.execute(f"UPDATE {schema}.tasks SET outcome_status = NULL WHERE name = 'order'")
    damaged = await perdure("check", "--json")

    assert (sound.status, sound.json) == (
        0,
        {"schema": schema, "sound": True, "violations": [], "unsafe_settings": []},
    )
    assert (damaged.status, damaged.json["sound"]) == (1, False)
    assert ("outcome", source.id) in [(v["invariant"], v["id"]) for v in damaged.json["violations"]]


async def test_status_gives_workers_backlog_and_why_tasks_are_blocked(perdure, worker):
    oldest, _ = [await worker.start("retired", None) for _ in range(2)]

    shown, data = await perdure("status"), (await perdure("status", "--json")).json

    assert shown.lines[:3] == ["workers 1 live", "live tasks 2 pending", "backlog 2 due"]
    assert shown.lines[3].startswith(f"oldest pending retired {oldest.id}, due for")
    assert shown.lines[-1].startswith(f"retired - 2 {oldest.id} missing_task: No live worker")
    assert (data["workers"][0]["tasks"]["order"], data["blocked"][0]["count"]) == (1, 2)


async def test_looking_in_the_wrong_folder_makes_no_server(perdure, nowhere):
    for command in (["status"], ["check"], ["tasks", "list"]):
        assert "Give --database" in (await perdure(*command)).error
    assert "no local server" in (await perdure("db", "status")).out
    assert "not running" in (await perdure("db", "stop")).out
    assert list(nowhere.iterdir()) == []


async def test_the_local_server_is_stopped_unless_it_is_in_use(perdure, nowhere):
    server = LocalServer(nowhere / ".perdure")
    try:
        url = await asyncio.to_thread(server.acquire)
        assert {"status running, in use", f"url {url}"} < {*(await perdure("db", "status")).lines}
        assert "--force" in (await perdure("db", "stop")).error
        assert "Stopped" in (await perdure("db", "stop", "--force")).out
        assert "status stopped" in (await perdure("db", "status")).lines
    finally:
        server.release()
    abandon = "from perdure._local.server import *; import os; s = LocalServer(Path('.perdure'))"
    run_program(sys.executable, "-c", f"{abandon}; s.acquire(); os._exit(0)", cwd=nowhere)

    left = (await perdure("db", "status", "--json")).json
    stopped = await perdure("db", "stop")

    assert (left["running"], left["in_use"], stopped.status) == (True, False, 0)
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(left["url"])


async def test_the_version_is_the_packages(perdure):
    assert (await perdure("--version")).out == f"perdure {metadata.version('perdure')}\n"


async def test_a_usage_error_keeps_escapes_as_text(perdure):
    for command in (["\x1b]0;x\x07"], ["status", "--\x1b]0;x\x07"], ["status", "\x1b]0;x\x07"]):
        finished = await perdure(*command)
        assert finished.status == 2
        assert "\x1b]" not in finished.err


def test_help_loads_no_extra_and_no_migration(tmp_path):
    program = "from perdure.cli import main; main(['--help'])"
    finished = run_program(sys.executable, "-X", "importtime", "-c", program, cwd=tmp_path)

    loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "worker" in finished.stdout
    assert "typer" in loaded
    assert not loaded & {"alembic", "fastapi", "uvicorn", "jinja2", "pydantic_ai", "rattler"}
