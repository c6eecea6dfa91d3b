"""What all the examples share: how they open the store, start a process and print."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import structlog

from perdure import Completed, Failed, Faulted, Harness, Schedule, Settings, Task, TaskInfo


def open_store(*tasks: Task[Any, Any] | Schedule) -> AbstractAsyncContextManager[Harness]:
    """At $PERDURE_DATABASE_URL, or else on a local server whose data is in ./.perdure."""
    # The examples go wrong on purpose, and tell of it themselves.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    return Harness.open(tasks=tasks, settings=Settings(schema="perdure_examples", drain=0))


@asynccontextmanager
async def another_process(*arguments: str) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(sys.executable, *arguments)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def until(condition: Callable[[], Awaitable[bool]]) -> None:
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


def say(text: str) -> None:
    print(f"\n{text}", flush=True)


def show(label: str, value: object) -> None:
    print(f"    {label:<23} {value}", flush=True)


def state_of(info: TaskInfo[Any]) -> str:
    match info.outcome:
        case None:
            return f"{info.status}, blocked: {info.blocked}" if info.blocked else info.status
        case Completed():
            return "completed"
        case Failed(message=message):
            return f"failed: {message}"
        case Faulted(error_type=error_type, message=message):
            return f"faulted: {error_type}: {message}"
        case other:
            return f"{other.status}: {other.reason}"
