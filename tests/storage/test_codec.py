import dataclasses
import enum
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure import Settings
from perdure.storage.codec import JSON, codec_for, to_plain_json
from perdure.storage.codec.json_text import MAX_DEPTH, dump
from perdure.storage.errors import DefinitionError, InvalidValue
from perdure.storage.notes import from_outside, shown

T = TypeVar("T")
LIMIT = 32 * 1024 * 1024
SETTINGS = Settings()
UserId = NewType("UserId", int)
Tree = int | list["Tree"]


class TaskId(str, Generic[T]):
    pass


class Colour(enum.Enum):
    RED = "red"
    PAIR = (1, 2)


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@attrs.frozen
class Price:
    cents: int = attrs.field(validator=attrs.validators.ge(0))
    _rate: float = 1.0


@dataclasses.dataclass
class Box(Generic[T]):
    item: T
    more: "list[T]" = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class PriceBox(Box[Price]):
    opened: int = dataclasses.field(default=0, init=False)


@attrs.define
class Link:
    next: "Link | None" = None


@attrs.define
class Sum:
    left: "Sum | Product | int"
    op: Literal["+"] = "+"


@attrs.define
class Product:
    left: "Sum | Product | int"
    op: Literal["*"] = "*"


class Options(TypedDict):
    day: date
    note: "NotRequired[str]"


class Point(NamedTuple):
    x: int
    y: int = 0


@attrs.frozen
class Mark:
    x: int


class Order(pydantic.BaseModel):
    order_id: int = pydantic.Field(alias="orderId", ge=0)
    raw: bytes = b"\xff"
    parent: "Order | None" = None


class Page(pydantic.BaseModel, extra="allow", use_enum_values=True):
    url: pydantic.HttpUrl
    path: Path | None
    colour: Colour
    data: pydantic.JsonValue


STORED = [
    (None, None, None),
    (UserId, 7, 7),
    (Annotated[int, []], 7, 7),
    (bytes, b"\xff\0", "/wA="),
    (UUID, UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    (Decimal, Decimal("1.10"), "1.10"),
    (date | datetime, date(2024, 2, 29), "2024-02-29"),
    (date | datetime, datetime(2024, 2, 29, tzinfo=UTC), "2024-02-29T00:00:00+00:00"),
    (time, time(1, 2), "01:02:00"),
    (timedelta, -timedelta(days=1, seconds=90.5), "-P1DT90.5S"),
    (list[Colour], [Colour.RED, Colour.PAIR], ["red", [1, 2]]),
    (Access, Access.READ | Access.WRITE, 3),
    (Literal[1, True, "a"], True, True),
    (list[float | int | None], [1, 1.0, None], [1, 1.0, None]),
    (Literal["auto"] | Decimal, "auto", "auto"),
    (list[int] | list[str], ["a"], ["a"]),
    (tuple[int, str], (1, "a"), [1, "a"]),
    (tuple[()], (), []),
    (tuple[int, ...], (1, 2), [1, 2]),
    (set[int], {10, 9, -1}, [-1, 9, 10]),
    (frozenset[str | None], frozenset({"a", None}), [None, "a"]),
    (Sequence[int], [1], [1]),
    (Mapping[int, str], {2: "a", -1: "b"}, {"2": "a", "-1": "b"}),
    (dict[date, int], {date(2024, 1, 1): 1}, {"2024-01-01": 1}),
    (list[TaskId[Any]], [TaskId("t")], ["t"]),
    (Price, Price(5, rate=2.0), {"cents": 5, "_rate": 2.0}),
    (Box[bytes], Box(b"a", [b"b"]), {"item": "YQ==", "more": ["Yg=="]}),
    (PriceBox, PriceBox(Price(1)), {"item": {"cents": 1, "_rate": 1.0}, "more": [], "opened": 0}),
    (Options, {"day": date(2024, 1, 1)}, {"day": "2024-01-01"}),
    (Point | Mark, Mark(1), {"x": 1}),
    (tuple[int, int] | Point, Point(1, 2), {"x": 1, "y": 2}),
    (Point | Price, Point(1, 2), {"x": 1, "y": 2}),
    (Sum | Product, Product(Sum(1)), {"left": {"left": 1, "op": "+"}, "op": "*"}),
    (Order, Order(orderId=1), {"order_id": 1, "raw": "/w==", "parent": None}),
    (pydantic.RootModel[set[int]], pydantic.RootModel[set[int]]({2, 1}), [1, 2]),
    (
        Page,
        Page(url="https://a.example/", path=Path("p"), colour=Colour.RED, data=[{"a": 1}], n=1),
        {"url": "https://a.example/", "path": "p", "colour": "red", "data": [{"a": 1}], "n": 1},
    ),
]


@pytest.mark.parametrize(("annotation", "value", "stored"), STORED)
def test_a_value_is_stored_in_its_natural_form_and_comes_back_equal(annotation, value, stored):
    codec = codec_for(annotation)
    text = codec.dump(value, "it", SETTINGS)
    assert dump(shown(text)) == dump(stored)
    back = codec.load(text, "it", SETTINGS)
    assert back == value
    assert type(back) is type(value)


@pytest.mark.parametrize(("annotation", "value", "stored"), STORED)
def test_a_value_with_no_declared_type_is_stored_alike(annotation, value, stored):
    assert dump(to_plain_json(value, "it", LIMIT)) == dump(stored)


@pytest.mark.parametrize(("annotation", "value", "stored"), STORED)
def test_the_size_limit_is_exact(annotation, value, stored):
    codec, size = codec_for(annotation), len(codec_for(annotation).dump(value, "it", SETTINGS))
    codec.dump(value, "it", Settings(max_value_bytes=size))
    if size > 1:
        with pytest.raises(InvalidValue, match="max_value_bytes"):
            codec.dump(value, "it", Settings(max_value_bytes=size - 1))


@settings(derandomize=True, deadline=None)
@given(
    st.tuples(
        st.datetimes(timezones=st.sampled_from([None, UTC])),
        st.timedeltas(),
        st.decimals(allow_nan=False, allow_infinity=False),
        st.binary(),
        st.dictionaries(st.integers(), st.frozensets(st.uuids())),
    )
)
def test_any_standard_value_comes_back_equal(value):
    codec = codec_for(tuple[datetime, timedelta, Decimal, bytes, dict[int, frozenset[UUID]]])
    assert codec.load(codec.dump(value, "it", SETTINGS), "it", SETTINGS) == value


def test_a_moment_in_a_repeated_hour_comes_back_equal():
    moment = datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris"))
    codec = codec_for(datetime)
    back = codec.load(codec.dump(moment, "it", SETTINGS), "it", SETTINGS)
    assert (back, back.timestamp()) == (moment, moment.timestamp())


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (str, None),
        (bool, "false"),
        (bool, 1),
        (int, 3.9),
        (int, True),
        (float, float("nan")),
        (list[str], "abc"),
        (Sequence[str], "abc"),
        (tuple[int, int], [1]),
        (set[int], [1, 1]),
        (dict[int, int], {"01": 1}),
        (date, datetime(2024, 1, 1)),
        (datetime, "2024-01-01"),
        (Decimal, Decimal("NaN")),
        (Decimal, 1.5),
        (bytes, "not base64"),
        (Literal[1], True),
        (Colour, "blue"),
        (Access, 8),
        (Options, {}),
        (Price, {"cents": 1, "unknown": 2}),
        (Price, {"cents": -1}),
        (Order, {"order_id": "1"}),
        (Order, {"order_id": -1}),
        (Order, {"order_id": 1, "unknown": 2}),
        (Box[Any], PriceBox(1)),
        (Any, Price(1)),
        (Any, [float("inf")]),
    ],
)
def test_nothing_is_coerced_in_either_direction(annotation, value):
    with pytest.raises(InvalidValue):
        codec_for(annotation).to_json(value, "it", SETTINGS)
    with pytest.raises(InvalidValue):
        codec_for(annotation).pin(from_outside(dump(value)), "it", SETTINGS)


@pytest.mark.parametrize(("annotation", "value"), [(list[int], (1,)), (Any, (1,)), (Any, {1: 2})])
def test_nothing_is_coerced_that_json_itself_would_coerce(annotation, value):
    with pytest.raises(InvalidValue):
        codec_for(annotation).to_json(value, "it", SETTINGS)


def test_an_int_is_accepted_for_a_float_and_never_rounded():
    assert (
        dump(codec_for(list[float]).to_json([1, 2**53 + 1], "it", SETTINGS))
        == "[1.0,9007199254740993]"
    )


def test_a_misfit_names_the_path_and_the_types_but_not_the_value():
    with pytest.raises(InvalidValue) as caught:
        codec_for(list[Price | None]).from_json(
            [None, None, {"cents": "s3cret"}], "the input of x", SETTINGS
        )
    assert str(caught.value) == (
        "Cannot read the input of x: at [2].cents, expected int, got str. "
        "Correct the value, or change the declared type."
    )


def test_a_misfit_in_a_union_is_reported_for_the_member_that_was_meant():
    with pytest.raises(InvalidValue, match=r"at left, expected Sum \| Product \| int, got str"):
        codec_for(Sum | Product).from_json({"left": "x", "op": "*"}, "it", SETTINGS)


def test_a_missing_field_takes_its_default():
    assert codec_for(Price).from_json({"cents": 1}, "it", SETTINGS) == Price(1)


def test_a_task_id_takes_any_str_and_is_a_plain_str_under_any():
    codec = codec_for(TaskId[str])
    assert type(codec.load(codec.dump("t", "it", SETTINGS), "it", SETTINGS)) is TaskId
    ((key, item),) = JSON.to_json({TaskId("k"): TaskId("t")}, "it", SETTINGS).items()
    assert type(key) is type(item) is str


def test_a_class_defined_in_a_function_can_name_itself():
    @dataclasses.dataclass
    class Node:
        children: "list[Node]"

    assert codec_for(Node).from_json({"children": [{"children": []}]}, "it", SETTINGS) == Node(
        [Node([])]
    )


def test_a_recursive_alias_works():
    @attrs.define
    class Forest:
        tree: Tree

    assert codec_for(Forest).from_json({"tree": [1, [[2]]]}, "it", SETTINGS) == Forest([1, [[2]]])


@pytest.mark.parametrize(
    "annotation",
    [
        str | UUID,
        str | Colour,
        str | TaskId[Any],
        bytes | Decimal,
        list[int] | set[int],
        list[str] | list[date],
    ],
)
def test_a_union_whose_members_look_alike_is_refused(annotation):
    with pytest.raises(DefinitionError, match="cannot be told apart"):
        codec_for(annotation)


@pytest.mark.parametrize(
    ("annotation", "kept", "refused"),
    [
        (Box[int] | Box[int | None], Box(None), None),
        (dict[str, Any] | Price, Price(1), {"cents": 1, "_rate": 1.0}),
        (list[Point] | list[Mark], [Mark(1)], None),
        (Options | dict[str, str], {"a": "b"}, {"day": "2024-01-01"}),
        (tuple[date] | tuple[str], ("a",), ("2024-01-01",)),
    ],
)
def test_a_union_that_is_in_doubt_refuses_the_value_that_would_change(annotation, kept, refused):
    codec = codec_for(annotation)
    assert codec.load(codec.dump(kept, "it", SETTINGS), "it", SETTINGS) == kept
    if refused is not None:
        with pytest.raises(InvalidValue, match="would come back as another"):
            codec.dump(refused, "it", SETTINGS)


@pytest.mark.parametrize(
    "annotation", [type, Callable[[], int], Box[type], dict[Point, int], "Missing", 5]
)
def test_a_type_that_cannot_be_stored_is_refused(annotation):
    with pytest.raises(DefinitionError, match="Cannot store"):
        codec_for(annotation)


def test_a_value_with_no_declared_type_and_no_json_form_is_refused():
    with pytest.raises(InvalidValue, match=r"at a\[0\], .* got object"):
        to_plain_json({"a": (object(),)}, "it", LIMIT)
    with pytest.raises(InvalidValue, match="same string"):
        to_plain_json({1: 0, "1": 0}, "it", LIMIT)


def test_results_share_nothing_with_their_source_or_within_themselves():
    inner = [1]
    for convert in JSON.to_json, JSON.from_json:
        result = convert([inner, inner], "it", SETTINGS)
        result[0].append(2)
        assert result[1] == inner == [1]


@pytest.mark.parametrize(
    ("annotation", "leaf", "wrap"),
    [
        (Any, 1, lambda v: [v]),
        (Any, 1, lambda v: {"k": v}),
        (Link, None, Link),
        (Sum | Product, 1, Product),
        (Order, None, lambda v: Order(orderId=1, parent=v)),
    ],
)
def test_the_greatest_depth_works_and_one_more_is_refused(annotation, leaf, wrap):
    codec, value = codec_for(annotation), leaf
    for _ in range(MAX_DEPTH):
        value = wrap(value)
    text = codec.dump(value, "it", SETTINGS)
    assert codec.dump(codec.load(text, "it", SETTINGS), "it", SETTINGS) == text
    assert dump(to_plain_json(value, "it", LIMIT)) == dump(shown(text))
    with pytest.raises(InvalidValue, match="200"):
        codec.to_json(wrap(value), "it", SETTINGS)


def test_a_shared_part_is_checked_at_its_deepest_place():
    shared = deep = [[[]]]
    for _ in range(MAX_DEPTH - 3):
        deep = [deep]
    with pytest.raises(InvalidValue, match="200"):
        JSON.to_json([shared, deep], "it", SETTINGS)


def test_a_value_that_contains_itself_is_refused():
    ring = []
    ring[:] = [ring, ring]
    for convert in JSON.to_json, JSON.from_json:
        with pytest.raises(InvalidValue, match="contains itself"):
            convert(ring, "it", SETTINGS)


@pytest.mark.parametrize("wrap", [lambda v: [v, v], lambda v: (v, v), lambda v: Box(v, [v])])
def test_a_few_objects_that_expand_hugely_are_refused(wrap):
    value = 0
    for _ in range(60):
        value = wrap(value)
    with pytest.raises(InvalidValue, match=f"max_value_bytes .{LIMIT}"):
        to_plain_json(value, "it", LIMIT)


def test_pydantic_is_not_imported_for_users_who_have_not():
    program = (
        "import sys; from perdure.storage.codec import to_plain_json;"
        "to_plain_json([{1}], 'it', 99); assert 'pydantic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_global_cattrs_converter_is_neither_used_nor_changed():
    program = (
        "import cattrs; cattrs.register_structure_hook(int, lambda *_: 0);"
        "from perdure import Settings; from perdure.storage.codec import codec_for;"
        "assert codec_for(list[int]).from_json([1], 'it', Settings()) == [1];"
        "assert cattrs.structure(None, str) == 'None'"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_enum_of_ints_or_strs_is_as_strict_as_any_other():
    for cls, wrong in (enum.IntEnum("Level", "LOW"), True), (enum.StrEnum("Tone", "LOW"), None):
        codec = codec_for(cls)
        assert codec.from_json(codec.to_json(cls.LOW, "it", SETTINGS), "it", SETTINGS) is cls.LOW
        for convert in codec.to_json, codec.from_json:
            with pytest.raises(InvalidValue):
                convert(wrong, "it", SETTINGS)
