"""Tasks for any type, and a way to tell values apart by more than `==` sees."""

from collections import deque
from datetime import datetime, time
from enum import Enum
from itertools import count

import attrs
import psycopg
import pydantic

from perdure import Context, Doc, Runtime, Signal, durable, task
from tests.support.harness_fixtures import until

_numbers = count()


def state_of(value):
    """All that a program could see of a value."""
    if isinstance(value, pydantic.SecretStr | pydantic.SecretBytes):
        return type(value), value.get_secret_value()
    if isinstance(value, pydantic.BaseModel):
        parts = vars(value), value.__pydantic_private__, value.model_extra
        return type(value), sorted(value.model_fields_set), state_of(parts)
    if attrs.has(type(value)):
        return type(value), state_of(
            attrs.asdict(value, recurse=False) | getattr(value, "__dict__", {})
        )
    if hasattr(value, "__dataclass_fields__"):
        return type(value), sorted((name, state_of(part)) for name, part in vars(value).items())
    if isinstance(value, dict):
        members = [(state_of(key), state_of(item)) for key, item in value.items()]
        return type(value), getattr(value, "default_factory", None), members
    if isinstance(value, list | tuple | deque):
        return type(value), getattr(value, "maxlen", None), list(map(state_of, value))
    if isinstance(value, datetime | time):
        return repr(value), value.tzname()
    return type(value), value if isinstance(value, set | frozenset | Enum) else repr(value)


def echo_of(cls, name=None):
    async def echo(ctx: Context, value: cls) -> cls:
        return value

    return durable(name or f"values.echo{next(_numbers)}")(echo)


async def through_every_place(worker_of, cls, value):
    """The value as an input, a checkpoint, a memo, a signal, a document, and each as a result."""
    name = f"values.relay{next(_numbers)}"
    signal, box = Signal(name, cls), Doc(name, list[cls])

    @task(name)
    async def relay(rt: Runtime[cls, list[cls]]):
        async with rt.commit() as tx:
            (await tx.doc(box)).append(rt.input)
            tx.sleep(signals=[signal.key()], then=gather(rt.input))

    @relay.phase
    async def gather(rt: Runtime[cls, list[cls]], checkpointed: cls):
        memo = await rt.memo("memo", rt.input, type=cls)
        received = await rt.signal_value(signal)
        await rt.complete([rt.input, checkpointed, memo, received.value, *await rt.read(box)])

    async with worker_of(relay) as worker:
        await worker.resume()
        handle = await worker.start(relay, value)
        await handle.signal(signal, value)
        return await handle.result(30)


def dump_of(database_url, schema):
    """Every row of every table, as text."""
    with psycopg.connect(database_url) as connection:
        names = connection.execute(
            "SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema]
        )
        rows = [
            connection.execute(f'SELECT t::text FROM "{schema}".{name} t').fetchall()
            for (name,) in names.fetchall()
        ]
    return repr(rows)


async def until_blocked(handle, reason):
    async def blocked():
        info = await handle.info()
        return info if info.blocked == reason else None

    return await until(blocked)
