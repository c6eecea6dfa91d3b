"""Values, end to end, through every place that stores one."""

import asyncio
import dataclasses
import enum
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, NewType, TypedDict
from uuid import UUID

import pytest
from attrs import define, evolve
from pydantic import BaseModel

from perdure import (
    DefinitionError,
    Doc,
    InvalidValue,
    RequestConflict,
    Runtime,
    Signal,
    TaskError,
    task,
)
from tests.documents.helpers import append, counter, past_values, set_count, transcript

UserId = NewType("UserId", int)


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: float


class Labelled(TypedDict):
    label: str


class Model(BaseModel):
    when: date


@define
class Everything:
    point: Point
    labelled: Labelled
    model: Model
    colour: Colour
    user: UserId
    mode: Literal["a", "b"]
    either: int | str | None
    pair: tuple[int, str]
    numbers: set[int]
    by_number: dict[int, list[bytes]]
    id: UUID
    price: Decimal
    moment: datetime
    length: timedelta
    flag: bool
    anything: Any


AWKWARD = {"z\0": "\0", "\ud800": "a\udfff", "a": [10**40, 1.0, -0.0, 1e16, True, "\\u0000 😀"]}
EVERYTHING = Everything(
    Point(1.5),
    {"label": "l"},
    Model(when=date(2020, 2, 29)),
    Colour.RED,
    UserId(7),
    "b",
    "7",
    (1, "one"),
    {3, 1, 2},
    {2: [b"\0\xff"], 1: []},
    UUID(int=5),
    Decimal("1.10"),
    datetime(2020, 1, 2, 3, 4, 5, 6, tzinfo=UTC),
    timedelta(days=-1, microseconds=1),
    False,
    AWKWARD,
)
box = Doc("test.box", list[Everything], history="rewindable", fork="as_of")
parcel = Signal("test.parcel", Everything)
plain = Doc("test.plain", dict, history="rewindable")


def nested(depth):
    value = 0
    for _ in range(depth):
        value = [value]
    return value


@task("test.relay")
async def relay(rt: Runtime[Everything, list[Everything]]):
    memo = await rt.memo("kept", rt.input, type=Everything)
    await rt.sleep(signals=[parcel.key()], then=gather(memo))


@relay.phase
async def gather(rt: Runtime[Everything, list[Everything]], checkpointed: Everything):
    memo = await rt.memo("kept", evolve(rt.input, flag=True), type=Everything)
    received = await rt.signal_value(parcel)
    async with rt.commit() as tx:
        (await tx.doc(box)).append(rt.input)
    await rt.complete([rt.input, checkpointed, memo, received.value, *await rt.read(box)])


@task("test.echo")
async def echo(rt: Runtime[list[Any], Any]):
    await rt.complete(rt.input[0])


@pytest.mark.parametrize("by_name", [False, True])
async def test_a_value_comes_back_with_its_types_from_every_place(open_worker, harness, by_name):
    worker = await open_worker(relay)
    handle = await harness.start(relay.name if by_name else relay, EVERYTHING)
    await handle.signal(parcel.name if by_name else parcel, EVERYTHING)

    copies = await (await worker.task(handle.id)).result()

    # A repr tells 1 from 1.0, a tuple from a list, and one order of keys from another.
    assert list(map(repr, copies)) == [repr(EVERYTHING)] * 5


async def test_a_responder_gets_submitted_content_as_its_own_type(open_worker):
    @task("test.typed_responder")
    async def responder(rt: Runtime[list[Everything], bool]):
        await rt.complete(repr(rt.input) == repr([EVERYTHING]))

    root = await (await open_worker(responder)).root(responder=responder)

    assert (await (await root.submit(EVERYTHING)).wait()).answer.data is True


async def test_an_entrys_data_comes_back_as_plain_json_with_sets_sorted(conversation):
    await append(conversation, {"point": Point(1.5), "set": {"b", "c", "a"}, "pair": (1, 2)})

    assert await transcript(conversation) == [
        {"point": {"x": 1.5}, "set": ["a", "b", "c"], "pair": [1, 2]}
    ]


async def test_awkward_json_survives_entries_answers_history_and_forks(open_worker):
    root = await (await open_worker(echo)).root(responder=echo)
    await (await root.submit(AWKWARD, request_id="r")).wait()
    await root.write("note", AWKWARD)
    versions = [{"pad": "x" * 2000}, {**AWKWARD, "pad": "x" * 2000}, {"pad": "x" * 2000, **AWKWARD}]
    for n, version in enumerate(versions):
        version["n"] = n
        async with root.commit() as tx:
            (draft := await tx.doc(plain)).clear()
            draft.update(version)
    fork = await root.fork(*await append(root, AWKWARD))

    assert repr(await transcript(fork)) == repr([AWKWARD] * 4)
    assert repr(await past_values(root, plain)) == repr(versions)
    assert repr(await fork.read(plain, as_of=fork.parent.at)) == repr(versions[-1])


def test_a_union_that_cannot_be_told_apart_is_refused_wherever_it_is_declared():
    async def ambiguous(rt: Runtime[str | UUID, None]): ...

    with pytest.raises(DefinitionError, match="UUID"):
        Doc("test.ambiguous", list[str | UUID])
    with pytest.raises(DefinitionError, match="UUID"):
        Signal("test.ambiguous", str | UUID)
    with pytest.raises(DefinitionError, match="UUID"):
        task("test.ambiguous")(ambiguous)


async def store_in_a_document(rt, value):
    async with rt.commit() as tx:
        (await tx.doc(box)).append(value)


async def store_as_a_signal(rt, value):
    async with rt.commit() as tx:
        await tx.signal(rt.task_id, parcel, value)


async def store_as_an_input(rt, value):
    async with rt.commit() as tx:
        tx.create_task(relay, value)


MISFITS = [
    ({"labelled": {"label": None}}, "label"),
    ({"labelled": {"label": "l", "extra": 1}}, "extra"),
    ({"flag": "false"}, "flag"),
    ({"user": 3.9}, "user"),
    ({"by_number": {1: "abc"}}, "by_number"),
    ({"point": Point(float("nan"))}, "point.x"),
    ({"anything": [float("inf")]}, "anything"),
    ({"anything": {"set": {1}}}, "anything"),
    ({"anything": "x" * 20_000}, "max_value_bytes"),
    ({"anything": nested(201)}, "200"),
]


@pytest.mark.parametrize("place", ["input", "result", "checkpoint", "memo", "signal", "document"])
async def test_a_misfit_is_refused_with_its_path_before_anything_is_stored(
    open_worker, tables, place
):
    @task("test.misfitter")
    async def misfitter(rt: Runtime[None, Everything]):
        store = {
            "input": store_as_an_input,
            "result": Runtime.complete,
            "checkpoint": lambda rt, value: rt.checkpoint(onward(value)),
            "memo": lambda rt, value: rt.memo("m", value, type=Everything),
            "signal": store_as_a_signal,
            "document": store_in_a_document,
        }[place]
        for change, message in MISFITS:
            with pytest.raises(InvalidValue, match=message):
                await store(rt, evolve(EVERYTHING, **change))
        await rt.complete(evolve(EVERYTHING, point=Point(2)))

    @misfitter.phase
    async def onward(rt: Runtime[None, Everything], value: Everything): ...

    worker = await open_worker(misfitter, max_value_bytes=10_000)

    assert (await (await worker.start(misfitter, None)).result(20)).point == Point(2.0)
    assert [tables.count(t) for t in ("tasks", "memos", "signals", "revisions")] == [1, 0, 0, 0]


async def test_untyped_values_obey_the_same_limits(open_client, tables):
    root = await (await open_client(max_value_bytes=1000)).root(responder="test.echo")
    endless, exploding = [], ["x"]
    endless.append(endless)
    for _ in range(100):
        exploding = [exploding, exploding]
    before = tables.counts()

    for value, message in [
        (float("nan"), "(?i)nan"),
        ("x" * 1001, "max_value_bytes"),
        ("é" * 600, "max_value_bytes"),
        (exploding, "max_value_bytes"),
        (nested(201), "200"),
        (endless, "200"),
    ]:
        for call in (root.submit, lambda v: append(root, v), lambda v: root.start("test.t", v)):
            with pytest.raises(InvalidValue, match=message):
                await call(value)
    assert tables.counts() == before


async def test_the_deepest_value_allowed_can_be_read_back(conversation):
    await append(conversation, nested(200))
    for n in range(2):
        async with conversation.commit() as tx:
            (await tx.doc(plain)).update(deep=[nested(198), n])

    assert await transcript(conversation) == [nested(200)]
    assert await conversation.read(plain) == {"deep": [nested(198), 1]}


async def test_content_at_the_depth_limit_is_refused_or_answered_but_never_faults_a_run(
    open_worker,
):
    root = await (await open_worker(echo)).root(responder=echo)
    assert (await (await root.submit(nested(199))).wait()).status == "done"
    try:
        submission = await root.submit(nested(200))
    except InvalidValue:
        return
    assert (await submission.wait()).status == "done"


async def test_the_longest_name_works_in_every_role(open_worker):
    # Four bytes each, and random so that Postgres cannot compress them to fit an index.
    name = "".join(map(chr, random.Random(0).choices(range(0x20000, 0x2A6D0), k=512)))
    doc, signal = Doc(name, list[str], fork="current"), Signal(name, str)

    @task(name)
    async def named(rt: Runtime[list[str], str]):
        async with rt.commit() as tx:
            (await tx.doc(doc, key=name)).append(name)
            await tx.signal(rt.task_id, signal, name, key=name)
            tx.create_task(echo, [name], key=name)
            tx.append(name)
        await rt.memo(name, 1)
        await rt.fail((await rt.signal_value(signal, key=name)).value, reason=name)

    worker = await open_worker(named, echo)
    conversation = await worker.conversation(name, responder=named)
    info = await (await conversation.submit("x", request_id=name)).wait()

    assert (info.reason, info.detail, info.request_id, conversation.name) == (name,) * 4
    assert await (await conversation.fork(info.entry_id)).read(name, key=name) == [name]
    assert (await (await worker.start(name, [], request_id=name)).wait()).message == name


async def test_a_name_that_is_empty_too_long_or_unprintable_is_refused(harness, conversation):
    (entry,) = await append(conversation, "point")
    handle = await conversation.start("test.never_run", None)
    uses = [
        harness.conversation,
        conversation.write,
        conversation.read,
        lambda name: harness.root(responder=name),
        lambda name: harness.start(name, None),
        lambda name: harness.start("test.t", None, request_id=name),
        lambda name: conversation.write("note", request_id=name),
        lambda name: conversation.fork(entry, name=name),
        lambda name: set_count(conversation, 1, counter, key=name),
        lambda name: handle.signal(name, 1),
        lambda name: handle.signal("test.signal", 1, key=name),
    ]
    for use in uses:
        for name in ("", "x" * 513, "a\0", "a\n", "\ud800"):
            with pytest.raises(InvalidValue, match="1 to 512 printable"):
                await use(name)


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "error",
    [ValueError("\0\ud800"), ValueError("x" * 1_000_000), Unprintable()],
    ids=["awkward", "huge", "unprintable"],
)
async def test_any_exception_is_recorded_for_the_run_and_its_inputs(open_worker, error):
    @task("test.raiser")
    async def raiser(rt: Runtime[list[str], None]):
        raise error

    worker = await open_worker(raiser, max_value_bytes=1000)
    info = await (await (await worker.root(responder=raiser)).submit("x")).wait()

    assert info.reason == "faulted"
    assert info.detail.startswith(type(error).__name__)
    assert (await (await worker.task(info.run_id)).wait()).error_type == type(error).__name__


async def test_one_tasks_bad_value_harms_no_commit_beside_it(open_worker):
    together = asyncio.Barrier(6)

    @task("test.neighbour")
    async def neighbour(rt: Runtime[int, float]):
        await together.wait()
        async with rt.commit() as tx:
            tx.append("note", rt.input)
            tx.append("note", "\0", head="no such entry" if rt.input == 1 else None)
            tx.complete(float("nan") if rt.input == 3 else rt.input)

    conversation = await (await open_worker(neighbour)).conversation()
    handles = [await conversation.start(neighbour, n) for n in range(6)]
    results = await asyncio.gather(*(h.result() for h in handles), return_exceptions=True)

    assert [n for n, result in enumerate(results) if isinstance(result, TaskError)] == [1, 3]
    assert sorted(data for data in await transcript(conversation) if data != "\0") == [0, 2, 4, 5]


async def test_a_document_changes_when_its_json_does_whatever_the_order_of_keys(conversation):
    values = [{"a": 1, "b": 0}, {"b": 0, "a": 1}, {"a": 1.0, "b": 0}, {"a": True, "b": 0}]
    for value in values:
        async with conversation.commit() as tx:
            (draft := await tx.doc(plain)).clear()
            draft.update(value)

    assert repr(await past_values(conversation, plain)) == repr([values[0], *values[2:]])


async def test_a_repeated_request_is_the_same_when_its_json_is(harness):
    def start(input):
        return harness.start("test.t", [input], request_id="r", on_mismatch="raise")

    await start({"a": 1, "b": 0})

    assert (await start({"b": 0, "a": 1})).duplicate
    for lookalike in (1.0, True, "1"):
        with pytest.raises(RequestConflict, match="other content"):
            await start({"a": lookalike, "b": 0})
