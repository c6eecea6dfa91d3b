"""A value that was stored from an instance comes back as it was."""

import dataclasses
import enum
import re
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

import attrs
import pydantic
import pytest
from dateutil import tz
from pydantic import BaseModel, PrivateAttr
from pydantic.alias_generators import to_camel
from pydantic_ai import messages

from perdure import Doc, InvalidValue
from tests.documents.helpers import append, transcript
from tests.values.helpers import echo_of, state_of, through_every_place

BERLIN = ZoneInfo("Europe/Berlin")
MORNING = datetime(2030, 3, 29, 9, tzinfo=BERLIN)


class Price(BaseModel):
    cents: Annotated[int, pydantic.AfterValidator(lambda euros: euros * 100)]


@dataclasses.dataclass
class Key:
    name: str

    def __post_init__(self):
        self._length = len(self.name)
        self.name = f"user:{self.name}"


@attrs.frozen(cache_hash=True)
class Wait:
    ms: int = attrs.field(converter=lambda seconds: seconds * 1000)


@pydantic.dataclasses.dataclass(config=pydantic.ConfigDict(alias_generator=to_camel))
class Order:
    item_count: int = 0


class Patch(BaseModel):
    name: str | None = None
    email: str | None = None


class Tone(enum.StrEnum):
    DRY = "dry"


class Voice(BaseModel, use_enum_values=True):
    given: Tone
    by_default: Tone = Tone.DRY


class Visits(BaseModel):
    page: str
    _seen: set[int] = PrivateAttr(default_factory=set)


class Upload(BaseModel):
    data: pydantic.Base64Bytes
    parsed: pydantic.Json[list[int]]
    anything: pydantic.Json
    at: pydantic.AwareDatetime


class Pair(NamedTuple):
    left: Price
    right: int = 0


class Handle(str):
    def __new__(cls, name):
        return super().__new__(cls, f"@{name}")


class Foreign:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return self.text == other.text

    def __repr__(self):
        return f"Foreign({self.text})"


Taught = Annotated[
    Foreign,
    pydantic.PlainValidator(lambda given: Foreign(given) if isinstance(given, str) else given),
    pydantic.PlainSerializer(lambda foreign: foreign.text, return_type=str),
]


def visited():
    visits = Visits(page="home")
    visits._seen.add(7)
    return visits


VALUES = [
    Price(cents=5),
    Key("a"),
    Wait(2),
    Order(itemCount=7),
    Patch(name="Ann"),
    Patch(name="Ann", email=None),
    Voice(given="dry"),
    visited(),
    Pair(Price(cents=1)),
    pydantic.RootModel[Annotated[int, pydantic.AfterValidator(lambda n: n + 1)]](1),
    pydantic.RootModel[datetime](MORNING),
    Upload(data=b"aGVsbG8h", parsed="[1]", anything='{"a": 1}', at=MORNING),
    MORNING,
    datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=BERLIN),
    datetime(2030, 1, 1, fold=1),
    datetime(2030, 1, 1, tzinfo=timezone(timedelta(hours=1), "CET")),
    time(9, tzinfo=BERLIN),
    Decimal("-0.00"),
    Path("a/b"),
    IPv4Address("192.0.2.1"),
    Fraction(1, 3),
    1 + 2j,
]
TYPED = [
    *((type(value), value) for value in VALUES),
    (dict[datetime, int], {MORNING: 1}),
    (dict[float, bool], {1.5: True}),
    (dict[str, list[int]], defaultdict(list, a=[1])),
    (dict[str, int], OrderedDict(b=1, a=2)),
    (Counter[str], Counter("aab")),
    (deque[Price], deque([Price(cents=1)], maxlen=3)),
    (re.Pattern, re.compile("a+")),
    (pydantic.Base64Bytes, b"\xff"),
    (pydantic.Json[list[int]], [1]),
    (Handle, Handle("ann")),
    (Taught, Foreign("a")),
]


@pytest.mark.parametrize(("cls", "value"), TYPED, ids=[type(v).__name__ for _, v in TYPED])
async def test_a_value_is_indistinguishable_afterwards(harness_on_schema, cls, value):
    copies = await through_every_place(harness_on_schema, cls, value)

    assert list(map(state_of, copies)) == [state_of(value)] * 5


async def test_an_instance_is_not_validated_again_when_its_task_is_started_by_name(open_worker):
    tasks = [echo_of(type(value)) for value in VALUES]
    worker = await open_worker(*tasks)
    for echo, value in zip(tasks, VALUES, strict=True):
        result = await (await worker.start(echo.name, value)).result(30)
        assert state_of(result) == state_of(value)


async def test_a_conversation_with_a_model_can_be_declared(harness_on_schema):
    image = messages.BinaryContent(b"\x89PNG\xff", media_type="image/png")
    link = messages.ImageUrl("https://example.com/a.png")
    history = [
        messages.ModelRequest(
            [messages.SystemPromptPart("Be brief."), messages.UserPromptPart(["Look", image, link])]
        ),
        messages.ModelResponse(
            [messages.TextPart("Hm."), messages.ToolCallPart("add", {"a": 1}, "c1")]
        ),
        messages.ModelRequest(
            [
                messages.ToolReturnPart("add", {"sum": [1, None]}, "c1"),
            ]
        ),
    ]

    copies = await through_every_place(harness_on_schema, list[messages.ModelMessage], history)

    assert copies == [history] * 5


async def test_what_a_class_derives_refers_to_the_parts_that_came_back(open_worker):
    class Leaf(BaseModel):
        name: str
        _tree: object = None

    class Tree(BaseModel):
        leaves: list[Leaf]
        _lock: object = PrivateAttr(default_factory=threading.Lock)

        def model_post_init(self, context):
            for leaf in self.leaves:
                leaf._tree = self

        @cached_property
        def first(self):
            return iter(self.leaves)

    echo, tree = echo_of(Tree), Tree(leaves=[Leaf(name="a")])
    assert next(tree.first).name == "a"

    back = await (await (await open_worker(echo)).start(echo, tree)).result(30)

    assert back.leaves[0]._tree is back
    assert back._lock.acquire(blocking=False)
    assert next(back.first) is back.leaves[0]


def with_a_function():
    key = Key("a")
    key._callback = print
    return key


@pytest.mark.parametrize(
    ("cls", "value", "message"),
    [
        (datetime, datetime(2030, 1, 1, tzinfo=tz.gettz("Europe/Berlin")), "its time zone"),
        (dict[str, int], defaultdict(lambda: 7), "this defaultdict would come back as a dict"),
        (dict[str, int], {"$perdure": 1}, r"the key \$perdure is perdure's own"),
        (Key, with_a_function(), "the attribute _callback of Key"),
        (re.Pattern, re.compile("a", re.IGNORECASE), "this Pattern would not come back equal"),
    ],
)
async def test_a_value_that_would_change_is_refused_with_its_path(
    harness, tables, cls, value, message
):
    with pytest.raises(InvalidValue, match=rf"at \[0\], {message}"):
        await harness.start(echo_of(list[cls]), [value])
    assert tables.count("tasks") == 0


async def test_plain_json_shows_no_notes(open_worker, conversation):
    echo, value = echo_of(tuple[Patch, datetime]), (Patch(name="Ann"), MORNING)
    expected = [{"name": "Ann", "email": None}, "2030-03-29T09:00:00+01:00"]
    handle = await (await open_worker(echo)).start(echo, value)
    await handle.result(30)
    await append(conversation, value)

    assert (await handle.info()).input == expected
    assert (await handle.inspect()).outcome.result == expected
    assert await transcript(conversation) == [expected]


async def test_an_edit_by_name_keeps_what_json_does_not_show(conversation):
    doc = Doc("values.by_name", tuple[list[Patch], datetime], initial=lambda: ([Patch()], MORNING))
    async with conversation.commit() as tx:
        await tx.doc(doc)
    async with conversation.commit() as tx:
        (await tx.doc(doc.kind))[0][0]["name"] = "Ann"

    assert state_of(await conversation.read(doc)) == state_of(([Patch(name="Ann")], MORNING))
