"""A worker process whose phases and abort handlers do nothing until they are told what to do."""

import asyncio
import logging
from collections import Counter

import structlog

from perdure import Doc, Harness, PerdureError, Runtime, Signal, task

DOCS = {
    "as_of": Doc("model.as_of", list[str], history="rewindable", fork="as_of"),
    "current": Doc("model.current", list[str], history="rewindable", fork="current"),
    "initial": Doc("model.initial", list[str], history="rewindable"),
    "global": Doc("model.global", list[str], history="rewindable", scope="global"),
    "task": Doc("model.task", list[str], scope="task"),
}
NUDGE = Signal("model.nudge", str)
NEXT_STATES = ("checkpoint", "wait", "sleep", "complete", "fail")

# By task id: what the running code sees, where it takes its orders, and how often it has begun.
on_stage = {}
orders = {}
entrances = Counter()


class RollBack(Exception):
    """Raised in a commit's block on purpose."""


def checkpoint_number(state):
    return state.args.get("number", 0)


def define_puppet(name):
    @task(name)
    async def start(rt: Runtime) -> None:
        await perform_phase(rt, go_on)

    @start.phase
    async def go_on(rt: Runtime, number: int) -> None:
        await perform_phase(rt, go_on)

    @start.on_abort
    async def unwind(rt: Runtime) -> None:
        await perform(rt, go_on, ("handler", checkpoint_number(rt.state)))

    return start


puppet = define_puppet("model.puppet")
responder = define_puppet("model.responder")


async def perform_phase(rt, go_on):
    match rt.wake and rt.wake.reason:
        case None:
            wake = None
        case "tasks":
            wake = ("tasks", [str(id) for id in rt.wake.ended])
        case "signal":
            key = rt.wake.signal.key
            wake = ("signal", key, (await rt.signal_value(NUDGE, key=key)).value)
        case reason:
            wake = (reason,)
    await perform(rt, go_on, ("phase", checkpoint_number(rt.state), rt.restarts, wake))


async def perform(rt, go_on, sight):
    id = str(rt.task_id)
    entrances[id] += 1
    mine = asyncio.Queue()
    on_stage[id], orders[id] = sight, mine
    try:
        while await follow(rt, go_on, *await mine.get()):
            pass
    finally:
        # After a wait that is over at once, the next phase may begin before this one returns.
        if orders.get(id) is mine:
            del on_stage[id], orders[id]


async def follow(rt, go_on, order, reply):
    """Carries out one order, and says whether the code should stay for another."""
    result, ids = None, {}
    try:
        match order:
            case "leave", "raise":
                raise RuntimeError("told to")
            case "leave", "return":
                return False
            case "memo", value:
                result = await rt.memo("first", value)
            case "commit", name, writes, ids:
                then = go_on(checkpoint_number(rt.state) + 1)
                async with rt.commit() as tx:
                    result = [await apply(tx, each, ids, name, then) for each in writes]
                return not any(each[0] in NEXT_STATES for each in writes)
    except (PerdureError, RollBack) as error:
        result, ids = type(error).__name__, {}
    finally:
        # Also when cancelled, since a commit can abort the task that makes it.
        reply.set_result((result, ids))
    return True


def locate(address, ids):
    kind, key, scope = address
    return {"doc": DOCS[kind], "key": key, "of": scope and ids[scope]}


async def apply(tx, write, ids, task_name=None, then=None):
    """Makes one write, for a task or a host. `ids` gains the id of whatever it creates."""
    match write:
        case "append", data:
            tx.append("note", data)
        case "edit", address, items:
            (await tx.doc(**locate(address, ids))).extend(items)
        case "retire", address:
            await tx.retire(**locate(address, ids))
        case "rewind", address, revision:
            await tx.rewind(**locate(address, ids), to=ids[address, revision])
        case "child", name:
            # With keys, since a rerun gets other orders than the run before it.
            ids[name] = str(tx.create_task(puppet, name, key=name))
        case "task", name, background:
            id = tx.create_task(puppet, name, key=name, owner="conversation", background=background)
            ids[name] = str(id)
        case "conversation", name:
            ids[name] = tx.create_conversation(responder=responder)
        case "signal", target, key, value:
            return await tx.signal(ids[target], NUDGE, value, key=key)
        case "submit", name, when_busy:
            ids[name] = await tx.submit(name, when_busy=when_busy)
        case "summary", name, head:
            ids[name] = await tx.write("summary", name, head=ids["entry", head])
        case ("boundary",):
            return await tx.boundary()
        case ("checkpoint",):
            tx.checkpoint(then)
        case "wait", on, policy:
            tx.wait([ids[name] for name in on], policy=policy, then=then)
        case "sleep", keys, seconds:
            tx.sleep(seconds, signals=[NUDGE.key(key) for key in keys], then=then)
        case ("complete",):
            tx.complete(task_name)
        case "fail", reason:
            tx.fail("told to", reason=reason)
        case ("roll_back",):
            raise RollBack
    return None


async def serve(pipe, url, settings):
    async with Harness.open(url, tasks=[puppet, responder], settings=settings) as harness:
        await harness.resume()
        while (message := await asyncio.to_thread(pipe.recv)) != "close":
            if message == "look":
                pipe.send((on_stage, entrances))
            else:
                id, order = message
                reply = asyncio.Future()
                orders[id].put_nowait((order, reply))
                pipe.send(await reply)


def main(pipe, url, settings):
    # Puppets fault on purpose.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    asyncio.run(serve(pipe, url, settings))
