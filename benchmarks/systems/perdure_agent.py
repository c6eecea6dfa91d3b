"""What an agent costs, with a scripted model so that all of the cost is perdure's."""

import asyncio
import time
from contextlib import contextmanager

from benchmarks.trial import check, peak_megabytes, text
from perdure import Harness, Settings
from perdure.agent import Agent, AssistantMessage, ScriptedModel, ToolCall, ToolResult, tool

TOKEN = 4  # characters
FAST_TOKENS_PER_TICK, TOKENS_PER_TICK, TICK_SECONDS = 50, 1, 0.02
TOKENS_PER_ANSWER = 250
LAST_TURNS = 25


@contextmanager
def costs(trial):
    """Yields a dict, which on exit holds the seconds, this process's CPU seconds and the WAL."""
    spent, wal = {}, trial.wal_position()
    began, cpu = time.perf_counter(), time.process_time()
    with trial.profiled():
        yield spent
    spent.update(seconds=time.perf_counter() - began, cpu=time.process_time() - cpu)
    spent.update(wal=trial.wal_position() - wal)


async def stream(on_text, answer, tokens_per_tick):
    for number, start in enumerate(range(0, len(answer), TOKEN), 1):
        on_text(answer[start : start + TOKEN])
        if number % tokens_per_tick == 0:
            await asyncio.sleep(TICK_SECONDS)
    return answer


async def ask(conversation, question):
    info = await (await conversation.submit(question)).wait()
    return info.answer.data["text"]


async def long_answer(trial):
    def answer(request, on_text):
        return stream(on_text, text(int(request.messages[-1].text) * TOKEN), FAST_TOKENS_PER_TICK)

    agent = Agent("bench.agent", model=ScriptedModel(answer))
    async with Harness.open(trial.url, tasks=[agent]) as harness:
        await harness.resume()
        await ask(await harness.conversation(responder=agent), str(trial.warm_up_size))
        conversation = await harness.conversation(responder=agent)
        with costs(trial) as spent:
            check(len(await ask(conversation, str(trial.size))), trial.size * TOKEN)
    return {"cpu_ms": spent["cpu"] * 1000, "wal_kb": spent["wal"] / 1000}


@tool()
async def look_up(number: int) -> str:
    return text(200, number)


def call_then_answer(request, on_text):
    number = len(request.messages)
    if isinstance(request.messages[-1], ToolResult):
        return text(200, number)
    call = ToolCall(id=f"call_{number}", name="look_up", arguments={"number": number})
    return AssistantMessage(tool_calls=[call])


async def many_turns(trial):
    """A turn is an input, a tool call and an answer. The window is too large for compaction."""
    model = ScriptedModel(call_then_answer, context_window=10_000_000)
    agent = Agent("bench.agent", model=model, tools=[look_up])
    last = min(LAST_TURNS, trial.size)
    async with Harness.open(trial.url, tasks=[agent]) as harness:
        await harness.resume()
        conversation = await harness.conversation(responder=agent)

        async def take(turns):
            for turn in turns:
                check(len(await ask(conversation, text(100, turn))), 200)
                model.requests.clear()

        await take(range(trial.size - last))
        with costs(trial) as spent:
            await take(range(trial.size - last, trial.size))
    return {"wal": spent["wal"] / last, "ms": spent["seconds"] / last * 1000}


async def many_streams(trial):
    """No answer starts until all have been asked for, so that they do stream at once."""
    all_asked, expected = asyncio.Barrier(trial.size), text(TOKENS_PER_ANSWER * TOKEN)

    async def answer(request, on_text):
        await all_asked.wait()
        return await stream(on_text, expected, TOKENS_PER_TICK)

    agent = Agent("bench.agent", model=ScriptedModel(answer))
    settings = Settings(concurrency=max(trial.size, Settings().concurrency))
    async with Harness.open(trial.url, tasks=[agent], settings=settings) as harness:
        await harness.resume()
        conversations = [await harness.conversation(responder=agent) for _ in range(trial.size)]
        with costs(trial) as spent:
            answers = await asyncio.gather(*(ask(each, "Go") for each in conversations))
    check(answers, [expected] * trial.size)
    return {
        "seconds": spent["seconds"],
        "cpu": 100 * spent["cpu"] / spent["seconds"],
        "memory": peak_megabytes(),
    }
