"""An edit that breaks a rule of its class is refused, and a broken document can be repaired."""

import dataclasses
from typing import Annotated

import attrs
import pydantic
import pytest
from pydantic import BaseModel, Field

from perdure import Doc, InvalidValue
from tests.values.test_outside import UPLOAD, Tags
from tests.values.test_rebuilding import Key, Price, Upload


def not_negative(number):
    if number < 0:
        raise ValueError("negative")
    return number


class Bounded(BaseModel):
    left: int = Field(0, ge=0, alias="Left")


class Validated(BaseModel):
    left: Annotated[int, pydantic.AfterValidator(not_negative)] = 0


class Whole(BaseModel):
    left: int = 0

    @pydantic.model_validator(mode="after")
    def check(self):
        not_negative(self.left)
        return self


@pydantic.dataclasses.dataclass
class Record:
    left: int = Field(0, ge=0)


@attrs.define(on_setattr=attrs.setters.NO_OP)
class Attributes:
    left: int = attrs.field(default=0, validator=attrs.validators.ge(0))


@dataclasses.dataclass
class Data:
    left: int = 0

    def __post_init__(self):
        not_negative(self.left)


CLASSES = [Bounded, Validated, Whole, Record, Attributes, Data]


async def set_left(conversation, doc, left):
    async with conversation.commit() as tx:
        (await tx.doc(doc))["shelf"].left = left


@pytest.mark.parametrize("cls", CLASSES)
async def test_an_edit_that_breaks_a_rule_is_refused_with_its_path(conversation, cls):
    doc = Doc("values.stock", dict[str, cls], initial=lambda: {"shelf": cls()})
    path = "shelf" if cls in (Whole, Data) else "shelf.left"
    for stored in None, 1:
        with pytest.raises(InvalidValue, match=f"at {path}, {cls.__name__} refused it"):
            await set_left(conversation, doc, -1)
        found = await conversation.read(doc)
        assert (found and found["shelf"].left) == stored
        await set_left(conversation, doc, 1)


@pytest.mark.parametrize("cls", CLASSES)
async def test_a_document_that_breaks_a_rule_can_be_opened_and_repaired(conversation, cls):
    async with conversation.commit() as tx:
        (await tx.doc(Doc("values.stock", dict)))["shelf"] = {"left": -1}
    doc = Doc("values.stock", dict[str, cls])

    assert (await conversation.read(doc))["shelf"].left == -1
    with pytest.raises(InvalidValue, match="refused it"):
        async with conversation.commit() as tx:
            (draft := await tx.doc(doc)).update(other=draft["shelf"])
    await set_left(conversation, doc, 0)
    assert await conversation.read(doc) == {"shelf": cls()}


async def test_edits_leave_alone_the_fields_that_they_do_not_touch(conversation):
    class Account(BaseModel):
        visits: int = 0
        key: Key = Field(default_factory=lambda: Key("a"))
        parts: list[Price | Tags | Upload] = []

    doc, parts = (
        Doc("values.account", Account),
        [Price(cents=5), Tags(tags="a,b"), Upload(**UPLOAD)],
    )
    for part in parts:
        async with conversation.commit() as tx:
            draft = await tx.doc(doc)
            draft.visits += 1
            draft.parts.append(part)

    assert await conversation.read(doc) == Account(visits=3, parts=parts)
