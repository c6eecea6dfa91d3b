"""Real worker and client processes, to kill and to freeze."""

import asyncio
import importlib
import json
import signal
import sys
from contextlib import asynccontextmanager

import structlog

from perdure import Harness, Settings


@asynccontextmanager
async def python_process(*arguments, launcher=(), **options):
    """Runs Python with these arguments, and kills it on exit if it is still there."""
    process = await asyncio.create_subprocess_exec(
        *launcher,
        sys.executable,
        *arguments,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        **options,
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def read_until(process, text):
    """Returns the first line of the process's output that holds `text`."""
    while line := (await process.stdout.readline()).decode():
        if text in line:
            return line.strip()
    raise AssertionError(f"The process ended without printing {text!r}.")


@asynccontextmanager
async def worker_process(tasks, url, schema, **settings):
    """A resumed worker, which drains on SIGTERM. `tasks` is "module:NAME" of a list of tasks."""
    settings = json.dumps({"schema": schema, **settings})
    async with python_process("-u", "-m", __name__, tasks, url, settings) as process:
        await read_until(process, "worker ready")
        yield process


async def serve(tasks, url, settings):
    structlog.configure(logger_factory=structlog.PrintLoggerFactory())  # for tests to read
    module, name = tasks.split(":")
    tasks = getattr(importlib.import_module(module), name)
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with Harness.open(url, tasks=tasks, settings=Settings(**json.loads(settings))) as harness:
        print("worker ready")  # before resuming, since a task may kill the process at once
        await harness.resume()
        print("worker resumed")
        await stop.wait()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
