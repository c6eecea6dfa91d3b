"""JSON from outside is validated once, and every later reading sees that result."""

import dataclasses
from datetime import date
from typing import Annotated
from uuid import UUID, uuid4

import attrs
import pydantic
import pytest
from pydantic import BaseModel, Field

from perdure import Context, InvalidValue, Runtime, Signal, durable, task
from tests.support.harness_fixtures import until_status
from tests.values.helpers import echo_of, state_of
from tests.values.test_rebuilding import Key, Order, Price, Upload, Wait
from tests.web.conftest import client_of

validations = []


class Ticket(BaseModel):
    cents: int = Field(alias="euros")
    note: str = ""
    id: UUID = Field(default_factory=uuid4)

    @pydantic.field_validator("cents")
    @classmethod
    def from_euros(cls, euros):
        validations.append(euros)
        return euros * 100


class Legacy(BaseModel):
    day: date
    price: Price

    @pydantic.model_validator(mode="before")
    @classmethod
    def flatten(cls, given):
        return {"day": given["when"]["day"], "price": {"cents": given["euros"]}}


class Tags(BaseModel):
    tags: Annotated[list[str], pydantic.BeforeValidator(lambda text: text.split(","))]


@attrs.define
class Count:
    _number: int = attrs.field(converter=int)


@dataclasses.dataclass
class Line:
    key: str
    units: int
    total: int = 0

    def __post_init__(self):
        self.key, self.total = f"line:{self.key}", self.units * 3


GO = Signal("values.go", None)
PAID = Signal("values.paid", Ticket)


@pytest.fixture(autouse=True)
def forget_validations():
    validations.clear()


UPLOAD = {"data": "aGVsbG8h", "parsed": "[1]", "anything": "2", "at": "2030-01-01T00:00:00+00:00"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"cents": 5}, Price(cents=5)),
        ({"name": "a"}, Key("a")),
        ({"ms": 2}, Wait(2)),
        ({"itemCount": 7}, Order(itemCount=7)),
        ({"number": "7"}, Count(7)),
        ({"tags": "a,b"}, Tags(tags="a,b")),
        ({"when": {"day": "2030-01-01"}, "euros": 2}, Legacy(when={"day": "2030-01-01"}, euros=2)),
        (UPLOAD, Upload(**UPLOAD)),
    ],
)
async def test_json_is_read_as_its_class_would_read_it(open_worker, given, expected):
    echo = echo_of(type(expected))

    result = await (await (await open_worker(echo)).start(echo.name, given)).result(30)

    assert result == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"euros": "5"}, "at euros, expected int"),
        ({"euros": 5, "eros": 1}, "at eros, Ticket has no such"),
    ],
)
async def test_json_that_does_not_fit_faults_its_task(open_worker, given, message):
    echo = echo_of(Ticket)

    outcome = await (await (await open_worker(echo)).start(echo.name, given)).wait(30)

    assert message in outcome.message


async def test_reruns_see_the_one_validation_of_an_input_a_signal_and_a_call(
    open_worker, open_client
):
    seen, inner = [], echo_of(Ticket)

    @durable("values.till")
    async def till(ctx: Context, ticket: Ticket) -> None:
        called = await ctx.map(inner.name, [{"euros": 3}, {"euros": 4}])
        seen.append((ticket, called, await ctx.receive(PAID)))
        await ctx.receive(GO)

    handle = await (await open_client()).start(till.name, {"euros": 1})
    await handle.signal(PAID.name, {"euros": 2})
    await open_worker(till, inner, park_after=0)
    await until_status(handle, "sleeping")
    await handle.signal(GO, None)
    await handle.result(30)

    assert len(seen) > 1
    assert all(each == seen[0] for each in seen)
    assert (seen[0][0].cents, seen[0][2].cents) == (100, 200)
    assert sorted(validations) == [1, 2, 3, 4]


async def test_a_responder_validates_json_and_leaves_an_instance_alone(open_worker):
    @task("values.responder")
    async def responder(rt: Runtime[list[Price], int]):
        await rt.complete(rt.input[0].cents)

    root = await (await open_worker(responder)).root(responder=responder)

    for content in {"cents": 5}, Price(cents=5):
        assert (await (await root.submit(content)).wait()).answer.data == 500


async def test_a_caller_cannot_pass_json_off_as_validated(harness):
    with pytest.raises(InvalidValue, match="perdure's own"):
        await harness.start("values.any", {"cents": -1, "$perdure": {"kept": True}})


@attrs.define
class Basket:
    ticket: Ticket
    lines: list[Line]
    wait: Wait


@durable("values.touch")
async def touch(ctx: Context, _: None) -> None: ...


@durable("values.basket")
async def basket(ctx: Context, given: Basket) -> Basket:
    await ctx.call(touch, None)
    return given


@pytest.mark.parametrize("knows_the_type", [False, True])
async def test_a_fork_validates_what_was_edited_and_keeps_the_rest(
    open_worker, harness, serve, knows_the_type
):
    worker = await open_worker(basket, touch)
    first = Basket(Ticket(euros=1), [Line("a", 1), Line("b", 1)], Wait(1))
    source = await worker.start(basket, first)
    await source.result(30)
    edited = (await source.info()).input
    edited["ticket"]["note"], edited["lines"][0]["units"], edited["wait"]["ms"] = "new", 2, 5
    edited["lines"].append({"key": "c", "units": 1})

    async with client_of(await serve(worker if knows_the_type else harness)) as client:
        reply = await client.post(
            f"/api/tasks/{source.id}/forks", json={"before": touch.name, "input": edited}
        )
    result = await (await worker.task(reply.json()["id"])).result(30)

    lines = [Line("a", 2), Line("b", 1), Line("c", 1)]
    assert result == Basket(first.ticket.model_copy(update={"note": "new"}), lines, Wait(5))
    assert result.ticket.model_fields_set == {"cents", "note"}
    assert validations == [1]


async def test_the_command_line_edits_one_field_of_a_fork(open_worker, perdure):
    worker = await open_worker(basket, touch, poll=0.05)
    source = await worker.start(basket, Basket(Ticket(euros=1), [], Wait(1)))
    await source.result(30)

    made = await perdure(
        "tasks", "fork", source.id, "--before", touch.name, "--set", "ticket.cents=7", "--json"
    )
    result = await (await worker.task(made.json["id"])).result(30)

    assert (result.ticket.cents, state_of(result.wait)) == (700, state_of(Wait(1)))
