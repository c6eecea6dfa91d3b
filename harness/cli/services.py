"""The commands that run until a signal: `serve` and `worker`."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Annotated, Any, get_args

import typer

from perdure._client.harness import Harness
from perdure.cli.loading import LifespanOption, MiddlewareOption, TasksArgument
from perdure.cli.options import Target, choose, seconds, with_target
from perdure.cli.output import say
from perdure.cli.probes import answering_probes
from perdure.cli.supervising import Supervisor
from perdure.cli.working import STOP_SIGNALS, Recipe, WorkerProcess
from perdure.operations.moments import parse_age
from perdure.storage.settings import DEFAULT_SETTINGS as _DEFAULT
from perdure.storage.settings import Mode

_LEVELS = ("debug", "info", "warning", "error")

HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def _setting(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Settings")


@with_target
def worker(
    target: Target,
    spec: TasksArgument,
    lifespan: LifespanOption = None,
    middleware: MiddlewareOption = None,
    processes: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=512, help="Run N workers, and replace any that ends."),
    ] = None,
    health_port: Annotated[
        int | None,
        typer.Option(metavar="PORT", min=0, max=65535, help="Answer /livez and /readyz there."),
    ] = None,
    health_host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to answer them. By default, everywhere.")
    ] = "0.0.0.0",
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
    recipe = Recipe(
        url=target.url,
        settings=settings,
        tasks=spec,
        lifespan=lifespan,
        middleware=middleware,
        migrate=migrate,
        log_level=level,
        log_json=log_json,
    )
    recipe.set_up_logging()  # first, so that the module may configure its own
    if processes is None:
        process = WorkerProcess(recipe)
        with answering_probes(health_host, health_port, lambda: [process.health()]):
            process.run()
    else:
        supervisor = Supervisor(recipe, processes)
        supervisor.stop_at_signals()
        with answering_probes(health_host, health_port, supervisor.health):
            raise typer.Exit(supervisor.run())


def load_server(host: str, port: int) -> Callable[[Harness], AbstractAsyncContextManager[None]]:
    # Imported late, because they are optional and slow to load.
    from perdure.web import create_app
    from perdure.web._guards import TOKEN_VARIABLE, token_in_environment
    from perdure.web._server import serving

    given = token_in_environment()
    token = given or secrets.token_urlsafe(32)

    @asynccontextmanager
    async def serve_console(harness: Harness) -> AsyncIterator[None]:
        async with serving(create_app(harness, token=token), host, port) as address:
            if given:
                say(f"Serving at {address.url}/ with the token in ${TOKEN_VARIABLE}.")
            else:
                say(f"Serving at {address.url}/?token={token}")
            yield

    return serve_console


@with_target
def serve(
    target: Target,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    connections: Annotated[
        int, typer.Option(metavar="N", help="The size of the database pool.")
    ] = _DEFAULT.connections,
    max_value_bytes: Annotated[
        int, typer.Option(metavar="N", help="The largest value that may be sent.")
    ] = _DEFAULT.max_value_bytes,
) -> None:
    serving = load_server(host, port)
    settings = target.settings(connections=connections, max_value_bytes=max_value_bytes)

    async def run() -> None:
        stop = asyncio.Event()
        async with Harness.open(target.url, settings=settings, migrate=False) as harness:
            for number in STOP_SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            async with serving(harness):
                await stop.wait()

    target.require_server()
    asyncio.run(run())
