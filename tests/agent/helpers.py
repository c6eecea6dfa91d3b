"""Shorthand for scripting a model and reading what came of it."""

import asyncio
from types import SimpleNamespace

from perdure import Retry
from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Hooks,
    ModelUsage,
    ScriptedModel,
    ToolCall,
    ToolResult,
    overrides,
    pending_approvals,
    pending_questions,
    tool,
)
from perdure.agent.tools import ask_user
from tests.support.harness_fixtures import until

AT_ONCE = Retry(4, delay=0)


@tool(replay="safe")
def double(n: int) -> int:
    """Double a number."""
    return 2 * n


def call(name, id=None, **arguments):
    return ToolCall(id=id or f"call-{name}", name=name, arguments=arguments)


def calling(*calls, **fields):
    return AssistantMessage(tool_calls=list(calls), **{"stop": "tool_use", **fields})


def saying(text, tokens):
    """A response that reports this many tokens of context."""
    return AssistantMessage(text=text, usage=ModelUsage(input_tokens=tokens))


def using(name, **arguments):
    """A script that calls this tool for each input, and then repeats its result."""

    def reply(request, on_text):
        last = request.messages[-1]
        return last.output if isinstance(last, ToolResult) else calling(call(name, **arguments))

    return reply


def texts(request):
    return [m.output if isinstance(m, ToolResult) else m.text for m in request.messages]


def is_for_summary(request):
    return request.max_tokens is not None


async def say(chat, content, **options):
    return await (await chat.submit(content, **options)).wait(30)


async def entries(chat, kind=None):
    return [entry async for entry in chat.entries() if kind in (None, entry.kind)]


async def kinds(chat):
    return [entry.kind for entry in await entries(chat)]


async def results(chat):
    return [(e.data["error"], e.data["output"]) for e in await entries(chat, "tool_result")]


async def responses(chat):
    return [(e.data["stop"], e.data["text"]) for e in await entries(chat, "assistant")]


async def override(chat, **changes):
    async with chat.commit() as tx:
        draft = await tx.doc(overrides)
        for name, value in changes.items():
            setattr(draft, name, value)


async def until_output(chat, text):
    seen = ""
    async with asyncio.timeout(30), chat.watch() as events:
        async for event in events:
            if event.type == "output":
                seen += event.data["text"]
            if text in seen:
                return


async def tasks_named(harness, name):
    return [info async for info in harness.tasks(name=name)]


async def until_ended(harness, name):
    async def outcomes():
        found = [info.outcome for info in await tasks_named(harness, name)]
        return all(found) and found

    return await until(outcomes)


async def run_of(harness, settled):
    return await harness.task(settled.run_id)


async def identities(handle):
    return [call.identity for call in (await handle.inspect()).calls]


async def forever():
    await asyncio.Event().wait()


async def waiting_for_people(open_worker):
    """A conversation named "desk", in which three approvals and then a question are pending."""
    asking = Hooks(before_tool=lambda ctx, call: AskApproval() if call.name == "double" else None)
    doubles = [call("double", str(n), n=n) for n in (1, 2, 3)]
    round = calling(*doubles, call("ask_user", question="Which size?", choices=["S", "L"]))
    model = ScriptedModel([round, "ok"])
    agent = Agent(
        "desk", model=model, instructions="Be brief.", tools=[double, ask_user], hooks=asking
    )
    harness = await open_worker(agent)
    chat = await harness.conversation("desk", responder=agent)
    submission = await chat.submit("hi")

    async def all_asked():
        approvals, questions = await pending_approvals(harness), await pending_questions(harness)
        return (len(approvals), len(questions)) == (3, 1) and [*approvals, *questions]

    pending = await until(all_asked)
    (request,) = await tasks_named(harness, "desk.request")

    async def told():
        await submission.wait(30)
        return [text.rpartition("\n")[2] for text in texts(model.requests[1])[2:]]

    return SimpleNamespace(ids=[each.id for each in pending], request_id=request.id, told=told)


async def echoing_run(open_worker):
    """A harness, and a run that has answered with its instructions, input and a tool's result."""

    def reply(request, on_text):
        if len(request.messages) == 1:
            return calling(call("double", n=1))
        return " ".join([request.instructions, *texts(request)[::2]])

    harness = await open_worker(
        Agent("bot", model=ScriptedModel(reply), instructions="Say", tools=[double])
    )
    run = await harness.start("bot", ["hi"])
    await run.wait(30)
    return harness, run
