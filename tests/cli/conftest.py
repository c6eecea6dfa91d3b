import asyncio
import json
import sys
from pathlib import Path

import pytest
import structlog
from attrs import frozen

from perdure.cli import main
from tests.cli.helpers import TASKS, Order, order

PERDURE = Path(sys.executable).with_name("perdure")


@frozen
class Finished:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [" ".join(line.split()) for line in self.out.splitlines()]

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        """The one line of a command that failed and printed nothing else."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def perdure(database_url, schema, capsys, monkeypatch):
    """Runs the command on the test's schema, in a thread, since it starts a loop of its own."""
    monkeypatch.setenv("PERDURE_DATABASE_URL", database_url)
    monkeypatch.setenv("PERDURE_SCHEMA", schema)
    logging = structlog.get_config()
    # Workers in this process must not log into the command's output.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())

    def run(arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
        return Finished(exit.value.code, *capsys.readouterr())

    yield lambda *arguments: asyncio.to_thread(run, arguments)
    structlog.configure(**logging)


@pytest.fixture
async def worker(perdure, open_worker):
    return await open_worker(*TASKS, poll=0.05)


@pytest.fixture
async def source(worker):
    handle = await worker.start(order, Order(["tea", "jam"], "Thanks"))
    await handle.result(30)
    return handle
