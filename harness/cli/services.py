"""The commands that run until a signal: `serve` and `worker`."""

import asyncio
import logging
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Annotated, Any, get_args

import typer

from perdure._client.harness import Harness
from perdure._worker.worker import Worker
from perdure.cli.loading import (
    LifespanOption,
    TasksArgument,
    load_attribute,
    load_lifespan,
    load_tasks,
)
from perdure.cli.options import Target, choose, seconds, with_target
from perdure.cli.output import log_to_stderr, say
from perdure.operations.moments import parse_age
from perdure.storage.internals import internals
from perdure.storage.log import log
from perdure.storage.settings import DEFAULT_SETTINGS as _DEFAULT
from perdure.storage.settings import Mode, Settings

_LEVELS = ("debug", "info", "warning", "error")
_WINDING_UP = 14  # seconds after the drain, for the handover and for closing
_FOR_EXIT_HOOKS = 4
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def _setting(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Settings")


@with_target
def worker(
    target: Target,
    spec: TasksArgument,
    lifespan: LifespanOption = None,
    middleware: Annotated[
        str | None, typer.Option(metavar="MODULE:ATTR", help="A middleware, or a list of them.")
    ] = None,
    migrate: Annotated[bool, typer.Option(help="Bring the schema up to date first.")] = True,
    log_level: Annotated[
        str, typer.Option(metavar="LEVEL", help="debug, info, warning or error.")
    ] = "info",
    log_json: Annotated[bool, typer.Option("--log-json", help="Log JSON, a line each.")] = False,
    concurrency: Annotated[int, _setting("N", "Phases running at once.")] = _DEFAULT.concurrency,
    held_runs: Annotated[
        int, _setting("N", "Runs kept in memory, running or waiting.")
    ] = _DEFAULT.held_runs,
    park_after: Annotated[
        str, _setting("TIME", "How long code that only waits stays in memory.")
    ] = f"{_DEFAULT.park_after}s",
    connections: Annotated[int, _setting("N", "The size of the pool.")] = _DEFAULT.connections,
    lease: Annotated[
        str, _setting("TIME", "How long a silent worker keeps its tasks.")
    ] = f"{_DEFAULT.lease}s",
    poll: Annotated[
        str, _setting("TIME", "How often to look for work when no notification comes.")
    ] = f"{_DEFAULT.poll}s",
    drain: Annotated[
        str, _setting("TIME", "How long stopping waits for running phases.")
    ] = f"{_DEFAULT.drain}s",
    restart_limit: Annotated[
        int, _setting("N", "Crashes at one checkpoint before a task faults.")
    ] = _DEFAULT.restart_limit,
    orphan_after: Annotated[
        str, _setting("TIME", "How long an aborted task waits for a worker that has its code.")
    ] = f"{_DEFAULT.orphan_after}s",
    keep: Annotated[
        str | None, _setting("AGE", "Prune what ended longer ago than this, as in 30d.")
    ] = None,
    steering_mode: Annotated[
        str, _setting("MODE", "How many steers a boundary takes: one_at_a_time or all.")
    ] = _DEFAULT.steering_mode,
    follow_up_mode: Annotated[
        str, _setting("MODE", "How many queued inputs a run takes: one_at_a_time or all.")
    ] = _DEFAULT.follow_up_mode,
    after_failed_run: Annotated[
        str, _setting("POLICY", "continue with the inputs behind it, or withdraw them.")
    ] = _DEFAULT.after_failed_run,
    max_value_bytes: Annotated[
        int, _setting("N", "The largest stored value.")
    ] = _DEFAULT.max_value_bytes,
) -> None:
    settings = target.settings(
        concurrency=concurrency,
        held_runs=held_runs,
        park_after=seconds(park_after, "--park-after"),
        connections=connections,
        lease=seconds(lease, "--lease"),
        poll=seconds(poll, "--poll"),
        drain=seconds(drain, "--drain"),
        restart_limit=restart_limit,
        orphan_after=seconds(orphan_after, "--orphan-after"),
        keep=None if keep is None else parse_age(keep).total_seconds(),
        steering_mode=choose(steering_mode, "--steering-mode", get_args(Mode)),
        follow_up_mode=choose(follow_up_mode, "--follow-up-mode", get_args(Mode)),
        after_failed_run=choose(after_failed_run, "--after-failed-run", ("continue", "withdraw")),
        max_value_bytes=max_value_bytes,
    )
    level = logging.getLevelNamesMapping()[choose(log_level, "--log-level", _LEVELS).upper()]
    log_to_stderr(level, json=log_json)  # first, so that the module may configure its own
    tasks, wrappers = load_tasks(spec), load_attribute(middleware) if middleware else []
    opening = partial(
        Harness.open,
        target.url,
        tasks=tasks,
        settings=settings,
        migrate=migrate,
        middleware=[wrappers] if callable(wrappers) else wrappers,
    )
    asyncio.run(_work(opening, lifespan, settings))


class _Exit:
    """Stops a worker at a signal, and ends its process on time whatever its tasks are doing."""

    def __init__(self, drain: float) -> None:
        self.stop = asyncio.Event()
        self.worker: Worker | None = None
        self._drain, self._loop = drain, asyncio.get_running_loop()
        self._closed = threading.Event()
        self._status = 1
        for number in _STOP_SIGNALS:  # not the loop's handlers, since the loop may be blocked
            signal.signal(number, self._hear)

    def _hear(self, *_: object) -> None:
        for number in _STOP_SIGNALS:  # a second one ends the process at once
            signal.signal(number, signal.SIG_DFL)
        self._loop.call_soon_threadsafe(self.stop.set)
        self._enforce()

    def _enforce(self) -> None:
        threading.Thread(target=self._exit_on_time, name="perdure exit", daemon=True).start()

    def note_closed(self, status: int) -> None:
        self._status = status
        self._closed.set()
        self._enforce()

    def _exit_on_time(self) -> None:
        drained = time.monotonic() + self._drain
        while not self._closed.wait(0.2):
            waits_until = self.worker.waits_until if self.worker else 0
            if time.monotonic() > max(drained, waits_until) + _WINDING_UP:
                break
        time.sleep(_FOR_EXIT_HOOKS)
        log.warning("task code is still running, and ends with the process")
        os._exit(self._status)


async def _work(
    opening: Callable[..., AbstractAsyncContextManager[Harness]],
    lifespan: str | None,
    settings: Settings,
) -> None:
    hosting = load_lifespan(lifespan)
    exit, status = _Exit(settings.drain), 1
    try:
        async with hosting as deps, opening(deps=deps) as harness:
            if not exit.stop.is_set():
                await _serve_tasks(harness, exit)
        log.info("worker stopped")
        status = 0
    finally:
        if exit.worker is not None:
            exit.note_closed(status)


async def _serve_tasks(harness: Harness, exit: _Exit) -> None:
    await harness.resume()
    parts = internals(harness)
    exit.worker, settings = parts.worker, parts.store.settings
    log.info(
        "worker started",
        worker_id=parts.worker and parts.worker.heartbeat.worker_id,
        schema=settings.schema,
        concurrency=settings.concurrency,
        tasks=sorted(parts.store.specs),
    )
    await exit.stop.wait()
    log.info("draining; a second signal ends the process at once", seconds=settings.drain)


@with_target
def serve(
    target: Target,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    connections: Annotated[
        int, typer.Option(metavar="N", help="The size of the database pool.")
    ] = _DEFAULT.connections,
    max_value_bytes: Annotated[
        int, typer.Option(metavar="N", help="The largest value that may be sent.")
    ] = _DEFAULT.max_value_bytes,
) -> None:
    # Imported late, because they are optional and slow to load.
    from perdure.web import create_app
    from perdure.web._guards import TOKEN_VARIABLE, token_in_environment
    from perdure.web._server import serving

    given = token_in_environment()
    token = given or secrets.token_urlsafe(32)
    settings = target.settings(connections=connections, max_value_bytes=max_value_bytes)

    async def run() -> None:
        stop = asyncio.Event()
        async with (
            Harness.open(target.url, settings=settings, migrate=False) as harness,
            serving(create_app(harness, token=token), host, port) as address,
        ):
            for number in _STOP_SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            if given:
                say(f"Serving at {address.url}/ with the token in ${TOKEN_VARIABLE}.")
            else:
                say(f"Serving at {address.url}/?token={token}")
            await stop.wait()

    target.require_server()
    asyncio.run(run())
