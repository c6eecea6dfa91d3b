"""A bad definition or argument raises one of our errors, with its cause and the next step."""

import math
import re
import socket
from datetime import UTC, datetime, timedelta

import pytest

from perdure import (
    Checkpoint,
    DefinitionError,
    Harness,
    PerdureError,
    Retry,
    Runtime,
    Settings,
    Signal,
    task,
)
from tests.tasks.helpers import UNKNOWN_ID, echo, obey, order, outcome


async def plain(rt): ...
async def start(rt): ...
async def no_runtime(): ...
async def with_argument(rt, n: int): ...
async def variadic(rt, *rest): ...
async def positional(rt, n: int, /): ...
async def unstorable_argument(rt, peer: socket.socket): ...
async def unstorable_input(rt: Runtime[socket.socket, None]): ...
async def undefined_input(rt: "Runtime[Missing, None]"): ...  # noqa: F821
async def broken_annotation(rt, n: "list[int"): ...  # noqa: F722
async def async_migration(stored): ...
def not_async(rt): ...


def fresh():
    return task("subject")(plain)


def twice(register, function):
    register(function)
    register(function)


def is_helpful(message, cause):
    """It names the cause, and goes on to say something more."""
    return cause in message and re.search(r"[.;] \S|, so |must be|such as", message)


BAD_DEFINITIONS = {
    "no name": (lambda: task(plain), "name"),
    "empty name": (lambda: task(""), "name"),
    "number as name": (lambda: task(5), "name"),
    "version 0": (lambda: task("t", version=0), "version"),
    "version as text": (lambda: task("t", version="2"), "version"),
    "number as retry": (lambda: task("t", retry=3), "retry"),
    "negative timeout": (lambda: task("t", timeout=-1), "timeout"),
    "unknown replay": (lambda: task("t", replay="never"), "replay"),
    "no attempts": (lambda: Retry(0), "attempts"),
    "nan delay": (lambda: Retry(delay=math.nan), "delay"),
    "shrinking factor": (lambda: Retry(factor=0.5), "factor"),
    "instance in on": (lambda: Retry(on=(ValueError(),)), "`on`"),
    "not async": (lambda: task("t")(not_async), "async"),
    "no runtime": (lambda: task("t")(no_runtime), "runtime"),
    "first phase with argument": (lambda: task("t")(with_argument), "rt.input"),
    "unstorable input": (lambda: task("t")(unstorable_input), "socket"),
    "variadic phase": (lambda: fresh().phase(variadic), "*args"),
    "positional phase": (lambda: fresh().phase(positional), "positional"),
    "unstorable argument": (lambda: fresh().phase(unstorable_argument), "peer"),
    "broken annotation": (lambda: fresh().phase(broken_annotation), "`n`"),
    "phase named start": (lambda: fresh().phase(start), "start"),
    "same phase twice": (lambda: twice(fresh().phase, plain), "plain"),
    "two handlers": (lambda: twice(fresh().on_abort, plain), "handler"),
    "handler with argument": (lambda: fresh().on_abort(with_argument), "rt.state"),
    "two migrations": (lambda: twice(fresh().migrate, not_async), "migration"),
    "async migration": (lambda: fresh().migrate(async_migration), "migration"),
    "unnamed signal": (lambda: Signal("", str), "name"),
    "unstorable signal": (lambda: Signal("s", socket.socket), "socket"),
}


@pytest.mark.parametrize(("define", "cause"), BAD_DEFINITIONS.values(), ids=BAD_DEFINITIONS)
def test_a_bad_definition_is_explained(define, cause):
    with pytest.raises(PerdureError) as raised:
        define()
    assert is_helpful(str(raised.value), cause)


BAD_LISTS = {
    "one task": (lambda: echo, "list"),
    "nothing": (lambda: None, "list"),
    "a phase": (lambda: [obey], "obey"),
    "a name": (lambda: ["test.echo"], "test.echo"),
    "one name twice": (lambda: [fresh(), fresh()], "subject"),
    "undefined type": (lambda: [task("t")(undefined_input)], "Missing"),
}


@pytest.mark.parametrize(("tasks", "cause"), BAD_LISTS.values(), ids=BAD_LISTS)
async def test_a_bad_list_of_tasks_is_explained(database_url, schema, tasks, cause):
    with pytest.raises(DefinitionError) as raised:
        async with Harness.open(database_url, tasks=tasks(), settings=Settings(schema=schema)):
            pass
    assert is_helpful(str(raised.value), cause)


@task("test.mistaken")
async def mistaken(rt: Runtime[str, list[str]]):
    try:
        await BAD_CALLS[rt.input][0](rt)
    except PerdureError as error:
        await rt.complete([str(error)])


@mistaken.phase
async def count(rt, n: int):
    await rt.fail("The mistake was accepted.")


async def create(rt, *args, **options):
    async with rt.commit() as tx:
        tx.create_task(*args, **options)


async def use_after_block(rt):
    async with rt.commit() as tx:
        pass
    tx.complete([])


async def nest(rt, call):
    async with rt.commit():
        await call()


THEN = count(1)
BAD_CALLS = {
    "result of another type": (lambda rt: rt.complete(5), "result"),
    "message not text": (lambda rt: rt.fail(ValueError()), "message"),
    "unstorable detail": (lambda rt: rt.fail("no", object()), "detail"),
    "uncalled phase": (lambda rt: rt.checkpoint(count), "checkpoint"),
    "missing argument": (lambda rt: rt.checkpoint(count()), "'n'"),
    "runtime as argument": (lambda rt: rt.checkpoint(count(rt, 1)), "runtime"),
    "argument of another type": (lambda rt: rt.checkpoint(count("1")), "`n`"),
    "unknown phase": (lambda rt: rt.checkpoint(Checkpoint(phase="gone", args={})), "gone"),
    "one id to wait": (lambda rt: rt.wait(UNKNOWN_ID, then=THEN), "`on`"),
    "None to wait": (lambda rt: rt.wait(None, then=THEN), "`on`"),
    "no id to wait": (lambda rt: rt.wait([echo], then=THEN), "task id"),
    "unknown policy": (lambda rt: rt.wait([], then=THEN, policy="all"), "policy"),
    "endless sleep": (lambda rt: rt.sleep(then=THEN), "never end"),
    "two deadlines": (lambda rt: rt.sleep(1, until=datetime.now(UTC), then=THEN), "deadline"),
    "naive deadline": (lambda rt: rt.sleep(until=datetime.now(), then=THEN), "time zone"),
    "timedelta": (lambda rt: rt.sleep(timedelta(1), then=THEN), "seconds"),
    "nan seconds": (lambda rt: rt.sleep(math.nan, then=THEN), "seconds"),
    "infinite seconds": (lambda rt: rt.sleep(math.inf, then=THEN), "seconds"),
    "signal as key": (lambda rt: rt.sleep(signals=[order], then=THEN), "key()"),
    "name as signal": (lambda rt: rt.signal_value("order"), "Signal"),
    "one id to outcomes": (lambda rt: rt.outcomes(UNKNOWN_ID), "list"),
    "unknown outcome": (lambda rt: rt.outcomes([UNKNOWN_ID]), UNKNOWN_ID),
    "unnamed memo": (lambda rt: rt.memo("", 1), "memo"),
    "unstorable memo": (lambda rt: rt.memo("m", object()), "memo m"),
    "memo of another type": (lambda rt: rt.memo("m", "1", type=int), "memo m"),
    "phase as task": (lambda rt: create(rt, obey, None), "obey"),
    "input of another type": (lambda rt: create(rt, mistaken, 5), "input"),
    "number as key": (lambda rt: create(rt, echo, None, key=5), "key"),
    "unknown owner": (lambda rt: create(rt, echo, None, owner="me"), "owner"),
    "unknown conversation": (lambda rt: create(rt, echo, 1, conversation=UNKNOWN_ID), UNKNOWN_ID),
    "tx after its block": (use_after_block, "async with"),
    "commit in a commit": (lambda rt: nest(rt, lambda: rt.complete([])), "inside a commit"),
    "memo in a commit": (lambda rt: nest(rt, lambda: rt.memo("m", 1)), "memo"),
}


async def test_a_bad_argument_in_a_phase_is_explained(open_worker):
    worker, unexplained = await open_worker(mistaken), {}
    for mistake, (_, cause) in BAD_CALLS.items():
        ended = await outcome(await worker.start(mistaken, mistake))
        if ended.status != "completed" or not is_helpful(ended.result[0], cause):
            unexplained[mistake] = ended
    assert not unexplained, "\n".join(map(str, unexplained.items()))
