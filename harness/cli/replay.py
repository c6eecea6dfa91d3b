"""`perdure replay`: would this code fit the runs that are live?"""

import asyncio

import typer

from perdure._client.harness import Harness
from perdure.cli.loading import LifespanOption, TasksArgument, load_lifespan, load_tasks
from perdure.cli.options import JsonOption, Target, with_target
from perdure.cli.output import print_json, say
from perdure.operations.json_form import as_json
from perdure.operations.replaying import ReplayReport, replay_live_runs


@with_target
def replay(
    target: Target, spec: TasksArgument, lifespan: LifespanOption = None, json: JsonOption = False
) -> None:
    tasks = load_tasks(spec)

    async def run() -> ReplayReport:
        async with (
            load_lifespan(lifespan) as deps,
            Harness.open(
                target.url, tasks=tasks, settings=target.settings(), migrate=False, deps=deps
            ) as harness,
        ):
            return await replay_live_runs(harness)

    report = asyncio.run(run())
    if json:
        print_json(as_json(report))
    else:
        for verdict, runs in (("Diverges", report.diverged), ("Skipped", report.skipped)):
            for each in runs:
                say(f"{verdict}: {each.name} {each.id}. {each.detail}")
        diverged, skipped = len(report.diverged), len(report.skipped)
        say(f"Live runs: {report.checked - diverged} fit, {diverged} diverge, {skipped} skipped.")
    if report.diverged:
        raise typer.Exit(1)
