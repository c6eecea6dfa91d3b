"""Harmless changes to a class, which need no new version."""

import dataclasses
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID, uuid4

import attrs
import pydantic
import pytest
from pydantic import BaseModel, Field

from perdure import Doc, InvalidValue, Runtime, Signal, task
from tests.documents.helpers import past_values
from tests.support.harness_fixtures import until
from tests.values.helpers import echo_of, state_of
from tests.values.test_rebuilding import MORNING, Patch

GO = Signal("values.go", None)


@dataclasses.dataclass
class Before:
    name: str = "a"


class Model(BaseModel):
    name: str = "a"
    id: UUID = Field(default_factory=uuid4)
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


@attrs.define
class Attributes:
    name: str = "a"
    id: UUID = attrs.Factory(uuid4)


@dataclasses.dataclass
class Data:
    name: str = "a"
    id: str = dataclasses.field(default_factory=lambda: uuid4().hex)


async def store(conversation, doc, name="a"):
    async with conversation.commit() as tx:
        (await tx.doc(doc)).name = name


async def test_a_field_may_come_with_a_default_or_go_where_extras_are_ignored(conversation, tables):
    class Old(BaseModel):
        name: str = ""
        gone: int = 0

    class New(BaseModel):
        name: str
        tags: list[str] = Field(default_factory=list)

    await store(conversation, Doc("values.doc", Old))

    assert state_of(await conversation.read(Doc("values.doc", New))) == state_of(New(name="a"))
    assert tables.count("revisions") == 1
    with pytest.raises(InvalidValue, match="at gone, Before has no such field"):
        await conversation.read(Doc("values.doc", Before))


@pytest.mark.parametrize("has_random_default", [False, True])
async def test_old_code_keeps_the_fields_that_new_code_has_added(
    conversation, open_client, has_random_default
):
    class Line(BaseModel):
        name: str

    class NewLine(Line):
        tax: int = 0

    class Old(BaseModel):
        lines: list[Line] = []
        id: UUID | None = Field(default_factory=uuid4 if has_random_default else lambda: None)

    class New(BaseModel):
        lines: list[NewLine] = []
        notes: list[str] = []

    async with conversation.commit() as tx:
        draft = await tx.doc(Doc("values.doc", New))
        draft.lines = [NewLine(name="a", tax=1), NewLine(name="b", tax=2), NewLine(name="c")]
        draft.notes = ["keep"]
    elsewhere = await (await open_client()).conversation(id=conversation.id)
    async with elsewhere.commit() as tx:
        del (await tx.doc(Doc("values.doc", Old))).lines[0]
    async with elsewhere.commit() as tx:
        (await tx.doc(Doc("values.doc", Old))).lines[0].name = "z"

    expected = New(lines=[NewLine(name="z", tax=2), NewLine(name="c")], notes=["keep"])
    assert state_of(await conversation.read(Doc("values.doc", New))) == state_of(expected)

    async with conversation.commit() as tx:
        newer = Doc("values.doc", Old, version=2, migrate=lambda value, _: value)
        (await tx.doc(newer)).lines.clear()
    assert "notes" not in await conversation.read("values.doc")


@pytest.mark.parametrize("cls", [Model, Attributes, Data])
async def test_a_documents_random_default_is_the_same_at_every_read(conversation, open_client, cls):
    await store(conversation, Doc("values.doc", Before))
    doc, elsewhere = Doc("values.doc", cls), await open_client()

    first = await conversation.read(doc)
    assert await elsewhere.read(doc, of=conversation.id) == first
    await store(conversation, doc, "b")
    assert (await conversation.read(doc)).id == first.id


async def test_a_past_revision_gets_the_same_uuid_each_time_and_no_other_random_default(
    conversation,
):
    await store(conversation, Doc("values.doc", Before, history="rewindable"))
    doc = Doc("values.doc", Attributes, history="rewindable")

    assert await past_values(conversation, doc) == await past_values(conversation, doc)
    with pytest.raises(InvalidValue, match="raise the version"):
        await past_values(conversation, Doc("values.doc", Model, history="rewindable"))


async def test_a_results_random_default_is_the_same_at_every_read(open_worker, open_client):
    old, new = echo_of(Before, "values.echo"), echo_of(Model, "values.echo")
    handle = await (await open_worker(old)).start(old, Before())
    await handle.result(30)

    first, second = [await (await (await open_client(new)).task(handle.id)).result() for _ in "ab"]

    assert isinstance(first.id, UUID)
    assert first == second


async def test_every_rerun_gets_the_same_random_defaults(harness_on_schema, open_client):
    seen = []

    def code(cls):
        child, signal, doc = (
            echo_of(cls, "values.child"),
            Signal("values.one", cls),
            Doc("values.doc", cls),
        )

        @task("values.long")
        async def long(rt: Runtime[cls, None]):
            async with rt.commit() as tx:
                await tx.doc(doc)
                tx.checkpoint(rest(rt.input))

        @long.phase
        async def rest(rt: Runtime[cls, None], kept: cls):
            values = [rt.input, kept, await rt.memo("memo", cls(), type=cls), await rt.read(doc)]
            values += await rt.call(child, rt.input), await rt.receive(signal)
            seen.append(values)
            for key in "2", "3", "never":
                await rt.receive(GO, key=key)
            await rt.complete(None)

        return long, child

    handle = await (await open_client()).start(code(Before)[0], Before())
    await handle.signal(Signal("values.one", Before), Before())
    for runs, cls in enumerate([Before, Model, Model], start=1):
        async with harness_on_schema(*code(cls), park_after=60) as worker:
            await handle.signal(GO, None, key=str(runs))
            await worker.resume()

            async def has_run(runs=runs):
                return len(seen) == runs

            await until(has_run)

    assert len({value.id for value in seen[1]}) == 6
    assert seen[1] == seen[2]


async def test_a_changed_class_is_not_taken_for_another_member_of_its_union(conversation):
    class Short(BaseModel):
        name: str = "a"
        new: int = 0

    class Long(BaseModel):
        name: str = "a"
        size: int = 0
        unit: str = ""

    await store(conversation, Doc("values.doc", Before))

    with pytest.raises(InvalidValue, match="several members"):
        await conversation.read(Doc("values.doc", Short | Long))


async def test_a_migration_gets_plain_json_and_what_it_leaves_alone_stays_as_it_was(conversation):
    class Old(BaseModel):
        cents: Annotated[int, pydantic.AfterValidator(lambda euros: euros * 100)]
        at: datetime
        patch: Patch

    class New(BaseModel):
        cents: Annotated[int, pydantic.AfterValidator(lambda euros: euros * 100)]
        due: datetime
        patch: Patch

    def migrate(value, version):
        assert value == {
            "cents": 100,
            "at": MORNING.isoformat(),
            "patch": {"name": None, "email": None},
        }
        return {"due": value.pop("at"), **value}

    async with conversation.commit() as tx:
        await tx.doc(
            Doc("values.doc", Old, initial=lambda: Old(cents=1, at=MORNING, patch=Patch()))
        )

    found = await conversation.read(Doc("values.doc", New, version=2, migrate=migrate))
    assert (found.cents, found.due.tzinfo, found.patch.model_fields_set) == (
        100,
        MORNING.tzinfo,
        set(),
    )


async def test_a_request_of_the_first_format_matches_its_repeat(harness):
    """That format held plain JSON, as a start by name still does."""
    echo = echo_of(tuple[Patch, datetime])
    await harness.start(
        echo.name, [{"name": "Ann", "email": None}, MORNING.isoformat()], request_id="r"
    )

    repeat = await harness.start(
        echo, (Patch(name="Ann"), MORNING), request_id="r", on_mismatch="raise"
    )

    assert repeat.duplicate


async def test_a_new_field_that_its_class_derives_is_derived(conversation):
    @attrs.define
    class Derived:
        name: str = ""
        length: int = attrs.field(init=False)

        def __attrs_post_init__(self):
            self.length, self.name = len(self.name), f"user:{self.name}"

    await store(conversation, Doc("values.doc", Before), "abc")

    found = await conversation.read(Doc("values.doc", Derived))
    assert (found.name, found.length) == ("abc", 3)
