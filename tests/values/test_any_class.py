"""Generated classes of all three kinds, through every place that stores a value."""

import asyncio
import dataclasses
from datetime import datetime
from decimal import Decimal
from typing import Annotated
from zoneinfo import ZoneInfo

import attrs
import pydantic
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.values.helpers import state_of, through_every_place

ZONES = st.sampled_from([None, ZoneInfo("Europe/Berlin"), ZoneInfo("America/Lima")])
# Each type, its values, and a change that must not be made twice.
LEAVES = [
    (int, st.integers(0, 9), lambda n: n * 100 + 1),
    (str, st.text(max_size=3), lambda text: f"user:{text}"),
    (Decimal, st.decimals(-9, 9, places=2), lambda number: number * 2 + 1),
    (bytes, st.binary(max_size=3), lambda raw: raw + b"\xff"),
    (list[int], st.lists(st.integers(), max_size=2), lambda items: items.append(0) or items),
    (
        datetime,
        st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1), timezones=ZONES),
        lambda at: at.replace(microsecond=at.microsecond // 2),
    ),
]


@attrs.frozen
class Field:
    name: str
    type: object
    values: object
    change: object  # or None
    aliased: bool
    default: bool
    example: object
    constrained: bool


def as_model(fields, derives):
    def definition(field):
        options = {"alias": field.name.upper()} if field.aliased else {}
        options |= {"ge": 0} if field.constrained else {}
        options |= {"default_factory": lambda: field.example} if field.default else {}
        validators = [pydantic.AfterValidator(field.change)] if field.change else []
        return Annotated[field.type, *validators, None], pydantic.Field(**options)

    class Deriving(pydantic.BaseModel):
        _first: str = pydantic.PrivateAttr("")

        @pydantic.model_validator(mode="after")
        def derive(self):
            self._first = repr(getattr(self, fields[0].name))
            return self

    base = Deriving if derives else pydantic.BaseModel
    return pydantic.create_model("Model", __base__=base, **{f.name: definition(f) for f in fields})


def as_attrs(fields, derives):
    def definition(field):
        return attrs.field(
            type=field.type,
            converter=field.change,
            alias=field.name.upper() if field.aliased else None,
            validator=attrs.validators.ge(0) if field.constrained else None,
            default=attrs.Factory(lambda: field.example) if field.default else attrs.NOTHING,
        )

    def derive(self):
        self._first = repr(getattr(self, fields[0].name))

    body = {"__attrs_post_init__": derive} if derives else {}
    attributes = {field.name: definition(field) for field in fields}
    return attrs.make_class("Attrs", attributes, class_body=body, kw_only=True, slots=not derives)


def as_dataclass(fields, derives):
    def finish(self):
        self._before = repr(getattr(self, fields[0].name)) if derives else None
        for field in fields:
            if field.change:
                setattr(self, field.name, field.change(getattr(self, field.name)))
            if field.constrained and getattr(self, field.name) < 0:
                raise ValueError(field.name)

    def definition(field):
        options = {"default_factory": lambda: field.example} if field.default else {}
        return field.name, field.type, dataclasses.field(**options)

    definitions = map(definition, fields)
    return dataclasses.make_dataclass(
        "Data", definitions, namespace={"__post_init__": finish}, kw_only=True
    )


@st.composite
def classes(draw, depth=2):
    """A class, and a strategy for its instances."""
    kind, fields = draw(st.sampled_from([as_model, as_attrs, as_dataclass])), []
    for name in "abc"[: draw(st.integers(1, 3))]:
        cls, values, change = draw(st.sampled_from(LEAVES))
        # pydantic takes no attrs class as a field.
        if depth and draw(st.booleans()):
            inner, instances = draw(classes(depth - 1))
            if kind is not as_model or issubclass(inner, pydantic.BaseModel):
                shapes = [
                    (inner, instances),
                    (list[inner], st.lists(instances, max_size=2)),
                    (inner | None, st.none() | instances),
                ]
                (cls, values), change = draw(st.sampled_from(shapes)), None
        change = change if draw(st.booleans()) else None
        aliased = kind is not as_dataclass and draw(st.booleans())
        default = cls in (int, str, bytes) and draw(st.booleans())
        example = draw(values) if default else None
        fields.append(
            Field(
                name,
                cls,
                values,
                change,
                aliased,
                default,
                example,
                cls is int and draw(st.booleans()),
            )
        )
    made = kind(fields, draw(st.booleans()))

    def arguments(*, optional):
        chosen = [field for field in fields if bool(field.default) == optional]
        return {
            field.name.upper() if field.aliased else field.name: field.values for field in chosen
        }

    given = st.fixed_dictionaries(arguments(optional=False), optional=arguments(optional=True))
    return made, given.map(lambda keywords: made(**keywords))


@pytest.mark.slow
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_a_value_of_any_class_is_indistinguishable_afterwards(harness_on_schema, data):
    cls, instances = data.draw(classes())
    value = data.draw(instances)
    before = state_of(value)

    copies = asyncio.run(through_every_place(harness_on_schema, cls, value))

    assert list(map(state_of, copies)) == [before] * 5
    assert state_of(value) == before
