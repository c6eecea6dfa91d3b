"""An edit of plain JSON keeps each item's own secret, zone and validated fields, or is refused."""

import asyncio
import json
from datetime import datetime
from itertools import permutations, product
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, SecretStr, field_validator

from perdure import Context, Doc, InvalidValue, Runtime, durable, task
from tests.values.helpers import dump_of, echo_of, state_of
from tests.web.conftest import client_of
from tests.web.console.reading import Reader

KEY = "key-" * 8


class Account(BaseModel):
    user: str
    password: SecretStr
    opens: datetime
    cents: int
    on: bool = False
    address: str | None = None

    @field_validator("cents")
    @classmethod
    def from_euros(cls, euros: int) -> int:
        return euros * 100


def accounts():
    zones = {"ann": "Europe/Paris", "bob": "Africa/Lagos", "cy": "Europe/Rome"}
    return [
        Account(
            user=user,
            password=f"{user}-password",
            opens=datetime(2030, 1, 1, tzinfo=ZoneInfo(zone)),  # all at +01:00
            cents=euros,
        )
        for euros, (user, zone) in enumerate(zones.items(), start=1)
    ]


ECHO = echo_of(list[Account])


@pytest.fixture
async def worker(open_worker):
    return await open_worker(ECHO, secret_keys=[KEY])


async def edited_by_name(worker, cls, value, edit):
    conversation, doc = await worker.conversation(), Doc("edited.doc", cls, initial=lambda: value)
    async with conversation.commit() as tx:
        await tx.doc(doc)
    async with conversation.commit() as tx:
        edit(await tx.doc(doc.kind))
    return await conversation.read(doc)


@pytest.fixture(params=["document", "fork"])
async def edit_accounts(request, worker, open_client):
    client = await open_client(secret_keys=[KEY])
    source = await client.start(ECHO.name, accounts())
    await source.wait(30)

    async def edit_accounts(edit):
        if request.param == "document":
            return await edited_by_name(worker, list[Account], accounts(), edit)
        edit(shown := json.loads(json.dumps((await source.info()).input)))
        fork = await source.fork(input=shown)
        return await (await worker.task(fork.id)).result(30)

    return edit_accounts


@pytest.mark.parametrize("length", [1, 2, 3])
async def test_items_keep_their_own_however_they_are_removed_moved_and_changed(
    edit_accounts, length
):
    for order, switched in product(permutations(range(3), length), [{0}, {0, 1, 2}]):

        def edit(items, order=order, switched=switched):
            items[:] = [items[at] for at in order]
            for at in switched & set(range(length)):
                items[at]["on"] = True

        expected = [
            accounts()[old].model_copy(update={"on": True} if at in switched else {})
            for at, old in enumerate(order)
        ]
        assert state_of(await edit_accounts(edit)) == state_of(expected)


async def test_an_item_that_is_renamed_in_its_place_keeps_its_own(edit_accounts):
    found = await edit_accounts(lambda items: items[1].update(user="cy"))

    assert state_of(found[1]) == state_of(accounts()[1].model_copy(update={"user": "cy"}))


async def test_an_item_that_cannot_be_traced_is_refused(edit_accounts):
    def edit(items):
        del items[0]
        items[0].update(user="robert", cents=7)

    with pytest.raises(InvalidValue, match=r"at \[0\]\.password, this could be any of several"):
        await edit_accounts(edit)


async def test_a_new_item_is_validated_and_takes_nothing_from_its_place(worker, open_client):
    source = await (await open_client(secret_keys=[KEY])).start(ECHO.name, accounts())
    await source.wait(30)
    new = {"user": "di", "password": "new", "opens": "2030-01-01T00:00:00+01:00", "cents": 100}

    fork = await source.fork(input=[new, *json.loads(json.dumps((await source.info()).input))])

    found = await (await worker.task(fork.id)).result(30)
    assert (found[0].cents, found[0].opens.tzinfo.utcoffset(None).seconds) == (10_000, 3600)
    assert state_of(found[1:]) == state_of(accounts())


async def test_removing_one_of_several_bare_secrets_is_refused(worker):
    with pytest.raises(InvalidValue, match="any of several secrets"):
        await edited_by_name(
            worker, list[SecretStr], [*map(SecretStr, "abc")], lambda items: items.pop(0)
        )


async def test_a_member_that_is_renamed_and_changed_keeps_its_own(worker):
    def edit(by_name):
        del by_name["a"]
        by_name["z"] = by_name.pop("b") | {"on": True}

    found = await edited_by_name(
        worker, dict[str, Account], dict(zip("abc", accounts(), strict=True)), edit
    )

    assert found["z"].password.get_secret_value() == "bob-password"


@pytest.mark.parametrize(
    ("cls", "value", "put"),
    [
        (list[Account], accounts(), lambda data, new: data[0].update(password=new)),
        (
            list[Account],
            accounts(),
            lambda data, new: data.append(data[0] | {"user": "di", "password": new}),
        ),
        (dict[str, SecretStr], {"a": SecretStr("x")}, lambda data, new: data.update(b=new)),
        (tuple[str, SecretStr], ("a", SecretStr("x")), lambda data, new: data.__setitem__(1, new)),
    ],
)
async def test_a_secret_that_is_written_by_name_must_be_given_as_one(
    worker, database_url, schema, cls, value, put
):
    with pytest.raises(InvalidValue, match="would not be sealed") as refusal:
        await edited_by_name(worker, cls, value, lambda data: put(data, "hunter2"))
    found = await edited_by_name(worker, cls, value, lambda data: put(data, SecretStr("hunter2")))

    assert "hunter2" in repr(state_of(found))
    assert "hunter2" not in str(refusal.value) + dump_of(database_url, schema)


@pytest.mark.parametrize("kind", ["call", "step"])
async def test_an_edited_result_keeps_what_was_left_alone(open_worker, serve, kind):
    async def load() -> list[Account]:
        return accounts()

    @durable(f"edited.{kind}")
    async def caller(ctx: Context, _: None) -> list[Account]:
        return await (ctx.call(ECHO, accounts()) if kind == "call" else ctx.step(load))

    worker = await open_worker(caller, ECHO, secret_keys=[KEY])
    await (source := await worker.start(caller, None)).wait(30)
    (call,) = (await source.inspect()).calls
    shown = [json.loads(each.model_dump_json()) for each in accounts()]
    shown[1]["on"] = True

    async with client_of(await serve(worker)) as client:
        body = {"results": {call.identity: shown}}
        made = await client.post(f"/api/tasks/{source.id}/forks", json=body)

    expected = accounts()
    expected[1].on = True
    found = await (await worker.task(made.json()["id"])).result(30)
    assert state_of(found) == state_of(expected)


@pytest.mark.parametrize("as_instance", [True, False])
async def test_an_input_that_is_edited_in_the_console_is_validated_once(
    open_worker, serve, as_instance
):
    heard = asyncio.Queue()

    @task("edited.responder")
    async def responder(rt: Runtime[list[Account], None]):
        heard.put_nowait(rt.input[0])
        await rt.complete(None)

    worker = await open_worker(responder, secret_keys=[KEY])
    chat = await worker.conversation("chat", responder=responder)
    raw = {"user": "ann", "password": "p", "opens": "2030-01-01T00:00:00Z", "cents": 1}
    await (await chat.submit(accounts()[0] if as_instance else raw)).wait(30)
    entry = await anext(chat.entries())

    async with client_of(await serve(worker), follow_redirects=True) as client:
        console = Reader(client)
        page = await console.open(f"/conversations/chat/fork?at={entry.id}&edit=1")
        await console.send(page.form("fork"), content=json.dumps(entry.data | {"on": True}))

    first, second = await heard.get(), await heard.get()
    assert first.cents == 100
    assert state_of(second) == state_of(first.model_copy(update={"on": True}))
