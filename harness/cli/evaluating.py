"""`perdure eval`: what would this change have done to the runs that are stored?"""

import asyncio
from functools import partial, reduce
from typing import Annotated

import typer
from attrs import evolve

from perdure._client.evaluating import Evaluation, Trial
from perdure._client.harness import Harness
from perdure.agent import overrides
from perdure.cli import cells
from perdure.cli.agent import InstructionsOption, ModelOption
from perdure.cli.filters import Filters, with_filters
from perdure.cli.loading import (
    LifespanOption,
    TasksArgument,
    load_attribute,
    load_lifespan,
    load_tasks,
)
from perdure.cli.options import JsonOption, Target, seconds, with_target
from perdure.cli.output import print_json, remark, say
from perdure.cli.values import assign
from perdure.operations.json_form import as_json
from perdure.operations.task_filters import matching_ids
from perdure.storage.errors import InvalidValue


@with_target
@with_filters
def eval(
    target: Target,
    spec: TasksArgument,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="PATH=VALUE", help="Replace a part of each input. Repeatable."
        ),
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="CALL", help="Force this call and all later ones to run.")
    ] = None,
    instructions: InstructionsOption = None,
    model: ModelOption = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="The newest so many runs.")] = 100,
    spend: Annotated[
        float | None, typer.Option(metavar="COST", min=0, help="Fork no more once this is spent.")
    ] = None,
    score: Annotated[
        str | None,
        typer.Option(metavar="MODULE:ATTR", help="A function from two reports to a number."),
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="Fail if the mean is lower.")] = None,
    max_cost_ratio: Annotated[
        float | None, typer.Option(help="Fail if the runs would cost more times as much.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail if any run changes.")] = False,
    concurrency: Annotated[int, typer.Option(metavar="N", min=1, help="Forks at once.")] = 8,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="For each fork.")] = "10m",
    lifespan: LifespanOption = None,
    json: JsonOption = False,
    *,
    filters: Filters,
) -> None:
    if min_score is not None and score is None:
        raise InvalidValue("--min-score has nothing to go by.", advice="Add --score MODULE:ATTR.")
    tasks, scorer = load_tasks(spec), None if score is None else load_attribute(score)
    tried: list[Trial] = []
    given = {"instructions": instructions, "model": model}
    settings = {name: value for name, value in given.items() if value is not None}

    async def run() -> Evaluation:
        async with (
            load_lifespan(lifespan) as deps,
            Harness.open(
                target.url, tasks=tasks, settings=target.settings(), migrate=False, deps=deps
            ) as harness,
        ):
            wanted = await filters.resolve(harness)
            wanted = evolve(wanted, top_level=True, status=wanted.status or "terminal")
            ids = await matching_ids(harness, wanted, limit)

            def show(trial: Trial) -> None:
                tried.append(trial)
                remark(f"{len(tried)} of {len(ids)}: {trial.source_id} {_verdict(trial)}")

            return await harness.evaluate(
                ids,
                input=partial(reduce, assign, assignments) if assignments else None,
                before=before,
                documents={overrides: settings} if settings else None,
                score=scorer,
                spending_limit=spend,
                concurrency=concurrency,
                timeout=seconds(timeout, "--timeout"),
                on_progress=show,
            )

    found = asyncio.run(run())
    failures = found.failures(
        allow_changes=not strict, min_score=min_score, max_cost_ratio=max_cost_ratio
    )
    if json:
        totals = {"calls_run": found.calls_run, "spent": found.spent, "failures": failures}
        print_json(as_json(found) | totals)
    else:
        _print_evaluation(found, failures)
    if failures:
        raise typer.Exit(1)


def _verdict(trial: Trial) -> str:
    if trial.problem is not None:
        return f"could not be tried. {trial.problem}"
    if trial.new_effects:
        return f"would have new effects in {', '.join(trial.new_effects)}"
    return "no longer completes" if trial.got_worse else "changed" if trial.changed else "same"


def _print_evaluation(found: Evaluation, failures: list[str]) -> None:
    for trial in [each for each in found.trials if each.changed or each.problem]:
        say(f"{trial.source_id} {trial.fork_id or ''} {_verdict(trial)}")
        for row in trial.comparison.calls if trial.comparison else ():
            if row.changed and row.a and row.b:
                side = "input" if row.input_paths else "result"
                paths = cells.paths(row.input_paths or row.output_paths)
                say(f"  {row.identity}: {side} at {paths}")
    changed = sum(trial.changed for trial in found.trials)
    say(f"Runs: {len(found.trials)}, of which {changed} changed.")
    say(f"Calls that ran: {found.calls_run}, for {found.spent:f}.")
    if found.mean_score is not None:
        say(f"Mean score: {found.mean_score:.4g}.")
    for failure in failures:
        say(f"Failed: {failure}")
