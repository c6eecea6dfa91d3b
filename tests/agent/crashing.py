"""Agents that stall in a worker process, for a test to kill, and go on in the test's own."""

from attrs import evolve

from perdure import Retry
from perdure.agent import (
    Agent,
    AskApproval,
    Compaction,
    Hooks,
    ScriptedModel,
    ToolContext,
    ToolResult,
    tool,
)
from tests.agent.helpers import call, calling, double, forever, is_for_summary, saying


def agents(*, doomed):
    async def stall():
        if doomed:
            await forever()

    async def story(request, on_text):
        on_text("Once upon")
        await stall()
        on_text(" a time")
        return "Once upon a time"

    async def think(request, on_text):
        print("thinking")
        await stall()
        return "Yes"

    async def work(ctx: ToolContext, n: int) -> str:
        ctx.output("first try" if doomed else f"second try with {n}")
        await stall()
        return ""

    async def summarize(request, on_text):
        if not is_for_summary(request):
            return saying("long", 120_000)
        print("summarizing")
        await stall()
        return "gist"

    def using(name, used, arguments, **options):
        def reply(request, on_text):
            if isinstance(request.messages[-1], ToolResult):
                return "done"
            return calling(call(used.name, **arguments))

        return Agent(name, model=ScriptedModel(reply), tools=[used], **options)

    def add_one(ctx, call):
        assert doomed
        return evolve(call, arguments={"n": call.arguments["n"] + 1})

    researcher = Agent("researcher", model=ScriptedModel(story))
    asking = Hooks(before_tool=lambda ctx, call: AskApproval(arguments={"n": 21 if doomed else 0}))
    return [
        Agent("teller", model=ScriptedModel(story)),
        Agent("once", model=ScriptedModel(story), retry=Retry(1)),
        Agent("thinker", model=ScriptedModel(think), retry=Retry(1)),
        using("safe", tool(replay="safe")(work), {"n": 1}, hooks=Hooks(before_tool=add_one)),
        using("unsafe", tool()(work), {"n": 1}),
        using("careful", double, {"n": 1}, hooks=asking),
        using("lead", researcher.as_tool("research", ""), {"prompt": "why?"}),
        Agent("long", model=ScriptedModel(summarize), compaction=Compaction(keep_recent_tokens=1)),
    ]


DOOMED = agents(doomed=True)
