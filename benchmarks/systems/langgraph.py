"""LangGraph with its Postgres checkpointer.

It runs with `durability="sync"`, the one mode that stores a step before the next begins, as the
others do. A checkpointer sends one statement at a time even from a pool, so concurrent runs get
several checkpointers.
"""

import itertools
import operator
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, TypedDict

from langgraph.channels import DeltaChannel
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from benchmarks.trial import CALLS_PER_RUN, CONNECTIONS, PAYLOAD, check


def extend(items, writes):
    return [*items, *itertools.chain.from_iterable(writes)]


class Chain(TypedDict):
    left: int
    payload: str


class Fan(TypedDict):
    width: int
    results: Annotated[list[str], operator.add]
    joined: int


class Log(TypedDict):
    items: Annotated[list[str], DeltaChannel(extend)]


def loop(state_type, step, is_done):
    async def route(state):
        return END if is_done(state) else "step"

    graph = StateGraph(state_type).add_node("step", step).add_edge(START, "step")
    return graph.add_conditional_edges("step", route)


def chain_graph():
    async def step(state):
        return {"left": state["left"] - 1, "payload": state["payload"]}

    return loop(Chain, step, lambda state: state["left"] == 0)


def fan_graph():
    async def spread(state):
        return [Send("child", PAYLOAD) for _ in range(state["width"])]

    async def child(payload):
        return {"results": [payload]}

    async def join(state):
        return {"joined": state["results"].count(PAYLOAD)}

    graph = StateGraph(Fan).add_node(child).add_node(join)
    return graph.add_conditional_edges(START, spread).add_edge("child", "join")


def log_graph(items):
    async def step(state):
        return {"items": [items[len(state["items"])]]}

    return loop(Log, step, lambda state: len(state["items"]) == len(items))


@asynccontextmanager
async def checkpointers(trial, count):
    async with AsyncExitStack() as stack:
        savers = [
            await stack.enter_async_context(AsyncPostgresSaver.from_conn_string(trial.url))
            for _ in range(count)
        ]
        await savers[0].setup()
        yield savers


def new_thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": 10**9}


async def invoke(graph, input, thread=None):
    return await graph.ainvoke(input, thread or new_thread(), durability="sync")


async def run_chain(graph, steps):
    check(await invoke(graph, {"left": steps, "payload": PAYLOAD}), {"left": 0, "payload": PAYLOAD})


async def chain(trial):
    async with checkpointers(trial, 1) as [saver]:
        graph = chain_graph().compile(saver)
        return await trial.rate(lambda steps: run_chain(graph, steps))


async def many(trial):
    async with checkpointers(trial, CONNECTIONS) as savers:
        graphs = [chain_graph().compile(saver) for saver in savers]
        return await trial.many(lambda n: run_chain(graphs[n % len(graphs)], CALLS_PER_RUN))


async def fan_out(trial):
    async def run(width):
        check((await invoke(graph, {"width": width}))["joined"], width)

    async with checkpointers(trial, 1) as [saver]:
        graph = fan_graph().compile(saver)
        return await trial.rate(run)


async def history(trial):
    async def write(items):
        graph, thread = log_graph(items).compile(saver), new_thread()
        check((await invoke(graph, {"items": []}, thread))["items"], items)
        middle = []

        async def read_middle():
            if not middle:  # which happens in the warm-up
                found = saver.alist(thread, filter={"step": len(items) // 2})
                middle.extend([each async for each in found])
            return (await graph.aget_state(middle[0].config)).values["items"]

        return read_middle

    async with checkpointers(trial, 1) as [saver]:
        return await trial.history(write)
