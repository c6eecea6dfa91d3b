"""A run completes but is wrong. Forks try three changes, and pay only for what they rerun."""

import asyncio
from typing import Any

from attrs import evolve, frozen
from tour_model import ask_model
from tour_support import open_store, say, show

from perdure import Context, RunReport, TaskHandle, durable

TRAIL_NOTES = {
    "Raven Ridge": {
        "route": "cross the footbridge, then climb the north spur",
        "weather": "dry until three",
        "water": "fill up at the hut",
        "closures": "the footbridge is closed, so use the ford",
    },
    "Otter Lake": {
        "route": "follow the shore path to the boathouse",
        "weather": "showers all day",
        "water": "there is a tap at the car park",
        "closures": "nothing is closed",
    },
}


@frozen
class Request:
    trail: str
    prompt: str


@frozen
class Query:
    trail: str
    topic: str


@frozen
class Brief:
    prompt: str
    notes: list[str]


@durable("plan")
async def plan(ctx: Context, trail: str) -> list[Query]:
    topics = ask_model(ctx, "List the topics that a walker needs.", list(TRAIL_NOTES[trail]))
    return [Query(trail, topic) for topic in topics.split("; ")]


@durable("look_up")
async def look_up(ctx: Context, query: Query) -> str:
    return ask_model(ctx, "Quote the ranger's note.", [TRAIL_NOTES[query.trail][query.topic]])


@durable("write")
async def write(ctx: Context, brief: Brief) -> str:
    return ask_model(ctx, brief.prompt, brief.notes)


@durable("guide.advise")
async def advise(ctx: Context, request: Request) -> str:
    queries = await ctx.call(plan, request.trail)
    notes = await ctx.map(look_up, queries, key=lambda query: query.topic)
    return await ctx.call(write, Brief(request.prompt, notes))


async def tell(run: TaskHandle[Any]) -> RunReport:
    show("advice", await run.result())
    report = await run.inspect()
    reused = sum(call.reused for call in report.calls)
    show("calls", f"{len(report.calls) - reused} ran, {reused} reused")
    show("cost", f"${report.spent.cost:.4f} spent, ${report.inherited.cost:.4f} inherited")
    return report


async def main() -> None:
    async with open_store(advise, plan, look_up, write) as harness:
        await harness.resume()

        say("A trail guide plans, looks up four notes and writes. It omits that a bridge is shut.")
        request = Request("Raven Ridge", prompt="Be upbeat.")
        source = await harness.start(advise, request)
        reports = [await tell(source)]

        say("Fork it with a better prompt, which only `write` reads.")
        careful = evolve(request, prompt="Put safety first.")
        fixed = await source.fork(input=careful)
        reports.append(await tell(fixed))

        say("Compared with its source:")
        for row in (await harness.compare(source.id, fixed.id)).calls:
            show(row.identity, "changed" if row.changed else "same")

        say("Fork for another trail, with no cut. Each call whose input differs runs again.")
        reports.append(await tell(await source.fork(input=evolve(careful, trail="Otter Lake"))))

        say("What if the bridge were open? Edit that note, and only what rests on it runs.")
        edited = await fixed.fork(results={"look_up:key:closures": "nothing is closed"})
        reports.append(await tell(edited))

        say("The four runs together:")
        calls = [call for report in reports for call in report.calls]
        spent = sum(report.spent.cost for report in reports)
        inherited = sum(report.inherited.cost for report in reports)
        show("calls", f"{sum(not call.reused for call in calls)} rather than {len(calls)}")
        show("cost", f"${spent:.4f} rather than ${spent + inherited:.4f}")

        say("The same comparison from a shell, with .venv active:")
        print(f"    perdure tasks compare --schema perdure_examples {source.id} {fixed.id}")


if __name__ == "__main__":
    asyncio.run(main())
