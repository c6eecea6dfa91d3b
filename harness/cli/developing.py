"""`perdure dev`: a database, the console, and a worker that is replaced when code changes."""

import asyncio
import logging
from pathlib import Path

from perdure._client.harness import Harness
from perdure._extras import needs_extra
from perdure.cli.loading import LifespanOption, MiddlewareOption, TasksArgument
from perdure.cli.options import Target, with_target
from perdure.cli.output import remark
from perdure.cli.services import HostOption, PortOption, load_server
from perdure.cli.supervising import Supervisor
from perdure.cli.working import Recipe

_DRAIN = 1  # seconds for which old code may run on


@with_target
def dev(
    target: Target,
    spec: TasksArgument,
    lifespan: LifespanOption = None,
    middleware: MiddlewareOption = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
) -> None:
    with needs_extra("web"):
        from watchfiles import PythonFilter, awatch

    serving = load_server(host, port)
    recipe = Recipe(
        url=target.url,
        settings=target.settings(drain=_DRAIN),
        tasks=spec,
        lifespan=lifespan,
        middleware=middleware,
        migrate=False,
        log_level=logging.INFO,
    )
    supervisor, folder = Supervisor(recipe, 1, awaits_fixes=True), Path.cwd()

    async def reload_at_changes(stop: asyncio.Event) -> None:
        async for changes in awatch(
            folder, watch_filter=PythonFilter(), stop_event=stop, ignore_permission_denied=True
        ):
            remark(f"Reloading, since {min(Path(path).name for _, path in changes)} has changed.")
            supervisor.reload()

    async def run() -> None:
        async with (
            Harness.open(target.url, settings=recipe.settings) as harness,
            serving(harness),
        ):
            supervisor.stop_at_signals()
            watching = asyncio.create_task(reload_at_changes(stop := asyncio.Event()))
            watching.add_done_callback(supervisor.stop)
            await asyncio.to_thread(supervisor.run)
            stop.set()
            await watching

    asyncio.run(run())
