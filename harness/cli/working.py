"""A worker as a whole process, which stops at a signal and ends on time."""

import asyncio
import os
import signal
import threading
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from attrs import frozen

from perdure._client.harness import Harness
from perdure._runtime.middleware import Middleware
from perdure._runtime.schedules import Listed
from perdure._worker.health import DRAINING, STARTING, Health
from perdure._worker.worker import Worker
from perdure.cli.loading import load_attribute, load_lifespan, load_tasks
from perdure.cli.output import log_to_stderr
from perdure.storage.internals import internals
from perdure.storage.log import log
from perdure.storage.settings import Settings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_WINDING_UP = 14  # seconds after the drain, for the handover and for closing
_FOR_EXIT_HOOKS = 4


@frozen(kw_only=True)
class Recipe:
    """What a worker is made of. Its code is only named, for each process to import."""

    url: str | None
    settings: Settings
    tasks: str
    lifespan: str | None
    middleware: str | None
    migrate: bool
    log_level: int
    log_json: bool = False

    def set_up_logging(self) -> None:
        log_to_stderr(self.log_level, json=self.log_json)


class WorkerProcess:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._worker: Worker | None = None
        self._told_to_stop: Future[None] = Future()
        self._told_to_stop.set_running_or_notify_cancel()  # so that no waiter can cancel it
        self._closed = threading.Event()
        self._status = 1

    def health(self) -> Health:
        """Any thread may ask."""
        health = self._worker.health() if self._worker else STARTING
        return DRAINING if self._told_to_stop.done() and health.is_live else health

    def run(self) -> None:
        tasks = load_tasks(self._recipe.tasks)
        found = load_attribute(self._recipe.middleware) if self._recipe.middleware else []
        asyncio.run(self._work(tasks, [found] if callable(found) else found))

    def stop(self) -> None:
        """Begin to drain. Any thread may ask, and more than once."""
        with suppress(InvalidStateError):
            self._told_to_stop.set_result(None)
            self._enforce_exit()

    def _hear(self, *_: object) -> None:
        for number in STOP_SIGNALS:  # a second one ends the process at once
            signal.signal(number, signal.SIG_DFL)
        self.stop()

    def _enforce_exit(self) -> None:
        threading.Thread(target=self._exit_on_time, name="perdure exit", daemon=True).start()

    def _exit_on_time(self) -> None:
        drained = time.monotonic() + self._recipe.settings.drain
        while not self._closed.wait(0.2):
            waits_until = self._worker.waits_until if self._worker else 0
            if time.monotonic() > max(drained, waits_until) + _WINDING_UP:
                break
        time.sleep(_FOR_EXIT_HOOKS)
        log.warning("task code is still running, and ends with the process")
        os._exit(self._status)

    async def _work(self, tasks: list[Listed], middleware: list[Middleware]) -> None:
        recipe, lifespan = self._recipe, load_lifespan(self._recipe.lifespan)
        for number in STOP_SIGNALS:  # not the loop's handlers, since the loop may be blocked
            signal.signal(number, self._hear)
        try:
            async with (
                lifespan as deps,
                Harness.open(
                    recipe.url,
                    tasks=tasks,
                    settings=recipe.settings,
                    migrate=recipe.migrate,
                    deps=deps,
                    middleware=middleware,
                ) as harness,
            ):
                if not self._told_to_stop.done():
                    await self._serve(harness)
            log.info("worker stopped")
            self._status = 0
        finally:
            if self._worker is not None:
                self._closed.set()
                self._enforce_exit()

    async def _serve(self, harness: Harness) -> None:
        await harness.resume()
        parts = internals(harness)
        self._worker, settings = parts.worker, parts.store.settings
        log.info(
            "worker started",
            worker_id=parts.worker and parts.worker.heartbeat.worker_id,
            schema=settings.schema,
            concurrency=settings.concurrency,
            tasks=sorted(parts.store.specs),
        )
        await asyncio.wrap_future(self._told_to_stop)
        log.info("draining; a second signal ends the process at once", seconds=settings.drain)
