import base64
import sys
from typing import Any

import attrs
import pydantic
import pytest
from pydantic import BaseModel, SecretBytes, SecretStr

from perdure import (
    Context,
    DefinitionError,
    Doc,
    InvalidValue,
    RequestConflict,
    Runtime,
    Settings,
    Signal,
    durable,
    task,
)
from tests.documents.helpers import past_values
from tests.support.harness_fixtures import until_status
from tests.support.programs import run_program
from tests.values.helpers import dump_of, echo_of, state_of, through_every_place, until_blocked
from tests.web.conftest import client_of

OLD, NEW = "old-" * 8, "new-" * 8
CLEAR, MASK = "hunter2hunter2", "**********"


class Login(BaseModel):
    user: str = "ann"
    password: SecretStr


@attrs.define
class Vault:
    login: Login
    keys: frozenset[SecretBytes]
    loose: dict[str, Any]
    either: list[str | SecretStr]


LOGIN = Login(password=CLEAR)
VAULT = Vault(
    LOGIN,
    frozenset(SecretBytes(CLEAR.encode() + bytes([n])) for n in range(5)),
    {"token": SecretStr(CLEAR)},
    ["open", SecretStr("")],
)
GO, SENT = Signal("secrets.go", None), Signal("secrets.sent", Login)
KEPT = Doc("secrets.kept", list[Vault], history="rewindable")
ran = []


@durable("secrets.sign_in")
async def sign_in(ctx: Context, login: Login) -> Login:
    ran.append(login.user)
    return login


@durable("secrets.session")
async def session(ctx: Context, login: Login) -> Login:
    await ctx.call(sign_in, login)
    await ctx.map(sign_in, [Login(user=name, password=CLEAR + name) for name in "ab"])
    await ctx.step(len, login.password, type=int)
    await ctx.receive(GO)
    return await ctx.call(sign_in, login)


@pytest.fixture
def assert_sealed(database_url, schema):
    def check():
        dump = dump_of(database_url, schema)
        assert "sealed" in dump
        assert CLEAR not in dump
        assert base64.b64encode(CLEAR.encode())[:16].decode() not in dump

    ran.clear()
    return check


async def finished_session(harness, input=LOGIN):
    handle = await harness.start(session, input)
    await handle.signal(GO, None)
    await handle.result(30)
    return handle


async def test_a_secret_comes_back_from_every_place_and_is_nowhere_in_clear(
    harness_on_schema, assert_sealed
):
    copies = await through_every_place(
        lambda relay: harness_on_schema(relay, secret_keys=[OLD]), Vault, VAULT
    )

    assert list(map(state_of, copies)) == [state_of(VAULT)] * 5
    assert_sealed()


async def test_a_secret_in_an_entry_or_a_submission_is_sealed_and_shows_masked(
    open_worker, assert_sealed
):
    @task("secrets.responder")
    async def responder(rt: Runtime[list[Login], bool]):
        await rt.complete(rt.input == [LOGIN])

    root = await (await open_worker(responder, secret_keys=[OLD])).root(responder=responder)
    await root.write("note", [SecretStr(CLEAR)])
    await (await root.submit(LOGIN)).wait()

    assert [entry.data async for entry in root.entries()] == [
        [MASK],
        {"user": "ann", "password": MASK},
        True,
    ]
    assert_sealed()


@pytest.mark.parametrize("sender_has_keys", [True, False])
async def test_a_secret_in_json_from_outside_is_sealed_by_the_first_who_can(
    open_client, open_worker, assert_sealed, sender_has_keys
):
    @durable("secrets.both")
    async def both(ctx: Context, login: Login) -> bool:
        return login == await ctx.receive(SENT) == LOGIN

    client = await open_client(secret_keys=[OLD] if sender_has_keys else [])
    handle = await client.start(both.name, {"password": CLEAR})
    await handle.signal(SENT.name, {"password": CLEAR})
    if sender_has_keys:
        assert_sealed()
    await open_worker(both, secret_keys=[OLD])

    assert await handle.result(30) is True
    assert (await handle.info()).input == {"user": "ann", "password": MASK}
    assert_sealed()


async def test_a_refused_input_leaves_its_secret_in_no_error(harness, open_worker, assert_sealed):
    class Strict(BaseModel):
        password: SecretStr

        @pydantic.field_validator("password")
        @classmethod
        def refuse(cls, password):
            raise ValueError(password.get_secret_value())

    echo = echo_of(Strict)
    await open_worker(echo, secret_keys=[OLD])

    outcome = await (await harness.start(echo.name, {"password": CLEAR})).wait(30)

    assert "at password, Strict refused it" in outcome.message
    assert_sealed()


async def test_what_is_derived_from_a_secret_is_sealed_with_it(open_worker, assert_sealed):
    class Client(BaseModel):
        token: SecretStr
        _header: str = ""

    echo, client = echo_of(Client), Client(token=CLEAR)
    client._header = f"Bearer {CLEAR}"

    assert (
        await (await (await open_worker(echo, secret_keys=[OLD])).start(echo, client)).result(30)
        == client
    )
    assert_sealed()


async def test_with_no_key_a_secret_is_refused(harness, tables):
    with pytest.raises(
        InvalidValue, match=r"at password, .* no key.*PERDURE_SECRET_KEYS"
    ) as caught:
        await harness.start(sign_in, LOGIN)
    assert CLEAR not in str(caught.value)
    assert tables.count("tasks") == 0


async def test_keys_come_from_the_environment_newest_first(open_client, open_worker, monkeypatch):
    handle = await (await open_client(secret_keys=[OLD])).start(sign_in, LOGIN)
    monkeypatch.setenv("PERDURE_SECRET_KEYS", f" {NEW}, {OLD},")
    await open_worker(sign_in)
    await until_status(handle, "terminal")

    reader = await open_client(sign_in, secret_keys=[NEW])
    assert await (await reader.task(handle.id)).result() == LOGIN
    with pytest.raises(InvalidValue, match="a key that this process lacks"):
        await handle.result()


@pytest.mark.parametrize("keys", [OLD, ["too-short"], [OLD.encode()]])
def test_a_bad_key_is_refused_and_no_key_is_shown(keys):
    with pytest.raises(DefinitionError, match="secret_keys") as caught:
        Settings(secret_keys=keys)
    assert "old-" not in str(caught.value) + repr(Settings(secret_keys=[OLD]))


def test_a_key_without_the_extra_says_what_to_install(tmp_path):
    program = (
        "import sys, perdure; sys.modules['cryptography'] = None;"
        f"perdure.Settings(secret_keys=[{OLD!r}])"
    )
    assert (
        "pip install '.[secrets]'"
        in run_program(sys.executable, "-c", program, cwd=tmp_path, check=False).stderr
    )


async def test_a_rotated_key_finishes_a_run_that_the_old_one_began(
    harness_on_schema, open_worker, assert_sealed
):
    async with harness_on_schema(session, sign_in, secret_keys=[OLD], park_after=0) as before:
        await before.resume()
        begun = await before.start(session, LOGIN, request_id="r")
        await until_status(begun, "sleeping")
    after = await open_worker(session, sign_in, secret_keys=[NEW, OLD])

    handle = await after.start(session, LOGIN, request_id="r", on_mismatch="raise")
    await handle.signal(GO, None)

    assert (handle.id, await handle.result(30)) == (begun.id, LOGIN)
    assert sorted(ran) == ["a", "ann", "ann", "b"]
    with pytest.raises(RequestConflict):
        await after.start(session, Login(password="other"), request_id="r", on_mismatch="raise")
    assert_sealed()


async def test_a_request_by_name_matches_whichever_keys_its_senders_have(open_client):
    for first in [], [OLD]:
        for keys in first, [OLD], [NEW, OLD]:
            client, id = await open_client(secret_keys=keys), f"r{len(first)}"
            given = {"a": 1, "b": CLEAR} if keys == first else {"b": CLEAR, "a": 1}
            handle = await client.start(
                "secrets.unknown", given, request_id=id, on_mismatch="raise"
            )
        assert handle.duplicate


async def test_a_rerun_with_another_secret_diverges(harness_on_schema, open_worker):
    def code(password):
        @durable("secrets.changing")
        async def changing(ctx: Context, _: None) -> None:
            await ctx.call(sign_in, Login(password=password))
            await ctx.receive(GO)

        return changing

    async with harness_on_schema(
        old := code("a"), sign_in, secret_keys=[OLD], park_after=0
    ) as before:
        await before.resume()
        await until_status(begun := await before.start(old, None), "sleeping")
    handle = await (await open_worker(code("b"), sign_in, secret_keys=[NEW, OLD])).task(begun.id)
    await handle.signal(GO, None)

    assert "/password" in (await until_blocked(handle, "diverged")).blocked_detail


async def test_a_checkpoint_with_the_same_secret_is_no_progress_after_a_rotation(
    harness_on_schema, open_worker
):
    @task("secrets.stuck")
    async def stuck(rt: Runtime[None, None]):
        await rt.sleep(signals=[GO.key()], then=again(LOGIN))

    @stuck.phase
    async def again(rt: Runtime[None, None], login: Login):
        ran.append("again")
        await rt.checkpoint(again(login))

    ran.clear()
    async with harness_on_schema(stuck, secret_keys=[OLD]) as before:
        await before.resume()
        await until_status(begun := await before.start(stuck, None), "sleeping")
    handle = await (await open_worker(stuck, secret_keys=[NEW, OLD])).task(begun.id)
    await handle.signal(GO, None)

    assert ((await handle.wait(30)).error_type, ran) == ("NoProgress", ["again"])


async def test_a_document_changes_only_when_a_secret_does_and_history_needs_its_old_keys(
    open_client,
):
    async def put(keys, vault):
        root = await (await open_client(secret_keys=keys)).root()
        async with root.commit() as tx:
            (await tx.doc(KEPT))[:] = [vault]
        return root

    changed = attrs.evolve(VAULT, login=Login(password="other"))
    await put([OLD], VAULT)
    await put([NEW, OLD], VAULT)
    assert await past_values(await put([NEW, OLD], changed), KEPT) == [[VAULT], [changed]]

    root = await put([NEW], changed)
    with pytest.raises(InvalidValue, match="a key that this process lacks"):
        await past_values(root, KEPT)


async def test_a_fork_after_a_rotation_differs_only_where_a_secret_does(
    harness_on_schema, open_worker
):
    async with harness_on_schema(session, sign_in, secret_keys=[OLD]) as before:
        await before.resume()
        id = (await finished_session(before)).id
    worker = await open_worker(session, sign_in, secret_keys=[NEW, OLD])
    source = await worker.task(id)

    same = await source.fork(before="secrets.sign_in:3", input=LOGIN, on_stale="fault")
    other = await source.fork(before="secrets.sign_in:3", input=Login(password="other"))
    await other.signal(GO, None)

    assert await same.result(30) == LOGIN
    assert not (await worker.compare(id, same.id)).changed
    await other.result(30)
    assert (await worker.compare(id, other.id)).output_paths == ["/password"]
    assert [call.reused for call in (await other.inspect()).calls][:2] == [False, True]


@pytest.mark.parametrize("place", ["input", "signal", "document"])
async def test_a_worker_without_the_key_leaves_the_task_blocked(open_client, open_worker, place):
    @durable("secrets.needy")
    async def needy(ctx: Context, login: Login | None) -> bool:
        try:
            return bool(login or await ctx.read(KEPT) or await ctx.receive(SENT))
        except InvalidValue:
            return False

    root = await (await open_client(secret_keys=[OLD])).root()
    async with root.commit() as tx:
        (await tx.doc(KEPT)).extend([VAULT] * (place == "document"))
    handle = await root.start(needy, LOGIN if place == "input" else None)
    await handle.signal(SENT, LOGIN)
    await open_worker(needy, secret_keys=[NEW])

    assert "secret_keys" in (await until_blocked(handle, "missing_key")).blocked_detail
    await open_worker(needy, secret_keys=[OLD])
    assert await handle.result(30) is True


async def test_a_migration_may_move_a_secret_that_it_sees_masked(open_client):
    root = await (await open_client(secret_keys=[OLD])).root()
    async with root.commit() as tx:
        await tx.doc(Doc("secrets.moved", Login, initial=lambda: LOGIN))

    def migrate(value, version):
        assert value["password"] == MASK
        return [value["password"]]

    assert await root.read(Doc("secrets.moved", list[SecretStr], version=2, migrate=migrate)) == [
        LOGIN.password
    ]


@pytest.mark.parametrize("has_keys", [False, True])
async def test_every_face_shows_a_secret_masked(open_worker, harness, serve, perdure, has_keys):
    worker = await open_worker(session, sign_in, secret_keys=[OLD])
    handle = await finished_session(worker)
    conversation = await worker.conversation(id=(await handle.info()).conversation_id)
    async with conversation.commit() as tx:
        (await tx.doc(KEPT)).append(VAULT)
    task, doc = f"tasks/{handle.id}", f"api/conversations/{conversation.id}/docs/{KEPT.kind}"
    paths = [
        f"api/{task}?wait=1",
        f"api/{task}/report",
        doc,
        task,
        f"{task}/input",
        f"{task}/outcome",
        f"{task}/fork",
    ]

    async with client_of(await serve(worker if has_keys else harness)) as client:
        texts = [(await client.get(f"/{path}")).text for path in paths]
    texts += [(await perdure("tasks", "show", handle.id, *flags)).out for flags in ([], ["--json"])]

    for text in texts:
        assert MASK in text
        assert not any(word in text for word in (CLEAR, "sealed", "$perdure"))


async def test_a_mask_in_an_edited_input_keeps_the_original(open_worker, perdure, assert_sealed):
    worker = await open_worker(session, sign_in, secret_keys=[OLD], poll=0.05)
    source = await finished_session(worker)

    made = await perdure(
        "tasks", "fork", source.id, "--before", "secrets.sign_in:3", "--set", "user=bob", "--json"
    )

    fork = await worker.task(made.json["id"])
    await fork.signal(GO, None)
    assert await fork.result(30) == Login(user="bob", password=CLEAR)
    assert (
        "a mask stands"
        in (await (await worker.start(sign_in.name, {"password": MASK})).wait(30)).message
    )
    assert_sealed()
