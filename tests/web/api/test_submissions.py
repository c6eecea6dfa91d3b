import asyncio
import json
from urllib.parse import quote

import pytest

from perdure.storage.codec.json_text import dump, identical, load
from perdure.web.api import parameters
from tests.support.harness_fixtures import until
from tests.web.api.conftest import all_pages, ok
from tests.web.conftest import problem_of
from tests.web.helpers import TASKS

SUBMISSIONS = "/conversations/chat/submissions"


def submit(api, content, key=None, to="chat", **fields):
    headers = {} if key is None else {"Idempotency-Key": key}
    path = f"/conversations/{quote(to, safe='')}/submissions"
    return api.post(path, content=dump({"content": content, **fields}), headers=headers)


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


async def is_awaited(harness, id, expected=True):
    return harness._store.settlements.is_awaited(id) == expected


async def test_a_wait_returns_the_answer_as_soon_as_there_is_one(api, harness, chat, open_worker):
    placed = await ok(submit(api, "hello", to=chat.id))
    assert (placed["status"], placed["conversation_id"]) == ("placed", chat.id)
    waiting = asyncio.create_task(ok(api.get(f"/submissions/{placed['id']}?wait=200")))
    await until(lambda: is_awaited(harness, placed["id"]))
    await open_worker(*TASKS)
    done = await waiting
    assert (done["status"], done["answer"]["data"]) == ("done", "hello")


async def test_a_wait_is_bounded_and_then_gives_the_info_as_it_stands(api, chat, monkeypatch):
    monkeypatch.setattr(parameters, "LONGEST_WAIT", 0.05)
    placed = await ok(submit(api, "hello"))
    for wait in ["", "0", "0.01", "1e9"]:
        assert await ok(api.get(f"/submissions/{placed['id']}?wait={wait}")) == placed
    for wait in ["-1", "nan", "inf", "soon"]:
        refusal = problem_of(await api.get(f"/submissions/{placed['id']}?wait={wait}"), 422)
        assert "`wait`" in refusal["detail"]


async def test_a_wait_ends_when_its_client_goes(api, harness, chat):
    id = (await chat.submit("hello")).id
    waiting = asyncio.create_task(api.get(f"/submissions/{id}?wait=200"))
    await until(lambda: is_awaited(harness, id))
    waiting.cancel()
    await until(lambda: is_awaited(harness, id, False))


async def test_repeats_of_an_idempotency_key_make_one_submission(api, chat):
    replies = await asyncio.gather(*(submit(api, {"a": 1, "b": 2}, "k") for _ in range(8)))
    replies.append(await submit(api, {"b": 2, "a": 1}, '"k"'))
    assert {reply.json()["id"] for reply in replies} == {replies[0].json()["id"]}
    assert sum("idempotent-replayed" not in reply.headers for reply in replies) == 1

    assert problem_of(await submit(api, "other", "k"), 422)["code"] == "request_conflict"
    assert len((await ok(api.get(SUBMISSIONS)))["items"]) == 1


@pytest.mark.parametrize(
    ("key", "request_id"),
    [(r'"a \"b\" \\"', 'a "b" \\'), ("café".encode(), "café"), (b"caf\xe9", "café")],
)
async def test_an_idempotency_key_is_the_request_id_of_the_library(api, chat, key, request_id):
    first = await chat.submit("hello", request_id=request_id)
    assert (await ok(submit(api, "hello", key)))["id"] == first.id


async def test_an_unusable_idempotency_key_is_refused_and_not_ignored(api, chat):
    for key in ["", '""', "k" * 513]:
        assert "Idempotency-Key" in problem_of(await submit(api, "hello", key), 422)["detail"]


async def test_a_submission_to_an_unknown_name_makes_nothing(api):
    assert "'nobody'" in problem_of(await submit(api, "hello", "k", to="nobody"), 404)["detail"]
    assert (await ok(api.get("/conversations?all=true")))["items"] == []


async def test_an_unknown_name_that_begins_an_id_is_not_delivered_there(api, chat):
    assert (await ok(api.get(f"/conversations/{chat.id[:8]}")))["id"] == chat.id
    problem_of(await submit(api, "hello", to=chat.id[:8]), 404)
    assert (await ok(submit(api, "hello", to=chat.id[:13])))["conversation_id"] == chat.id


async def test_a_submission_with_no_responder_leaves_its_key_unused(api, harness):
    await harness.conversation("chat")
    refusal = problem_of(await submit(api, "hello", "k"), 409)
    assert "no responder" in refusal["detail"]
    assert "PATCH /api/conversations/{c}" in refusal["detail"]
    assert (await ok(api.get(SUBMISSIONS)))["items"] == []
    assert (await ok(api.get("/conversations/chat/entries")))["items"] == []

    await ok(api.patch("/conversations/chat", json={"responder": "echo"}))
    assert (await ok(submit(api, "other", "k")))["status"] == "placed"


async def test_when_busy_queues_steers_or_rejects(api, chat):
    idle = problem_of(await submit(api, 0, when_idle="reject"), 409)
    await ok(submit(api, 1))
    await ok(submit(api, 2))
    await ok(submit(api, 3, when_busy="steer"))
    busy = problem_of(await submit(api, 4, when_busy="reject"), 409)

    assert (idle["code"], busy["code"]) == ("conversation_idle", "conversation_busy")
    assert "wait_idle()" not in busy["detail"]
    pages = await all_pages(api, SUBMISSIONS, status="queued", limit=1)
    assert [(item["content"], item["mode"]) for (item,) in pages] == [
        (3, "steer"),
        (2, "follow_up"),
    ]


async def test_only_a_queued_submission_is_withdrawn(api, chat):
    placed, queued = await chat.submit(1), await chat.submit(2)
    results = [await ok(api.post(f"/submissions/{s.id}/abort")) for s in (placed, queued, queued)]
    assert results == [{"result": "already_placed"}, {"result": "aborted"}, {"result": "settled"}]
    assert (await queued.info()).reason == "aborted"


async def test_values_pass_through_exactly(api, chat, worker):
    awkward = ["\0", "\ud800", "\udc00x", "🙂", "\x1b[2J<b>", {"\0\ud800": 1, "a": None}]
    for content in [None, [*awkward, -(10**5000), 2**64, 1.0, 1e16, -0.0, True], nested(199)]:
        id = load((await submit(api, content)).text)["id"]
        done = load((await api.get(f"/submissions/{id}?wait=30")).text)
        assert identical(done["answer"]["data"], content)


@pytest.mark.parametrize(
    "name", ["team/alpha", "a%2Fb", "日本語 🙂", "a?b#c", "x/submissions", "/", "a+b", " a "]
)
async def test_any_name_can_be_in_a_path(api, name):
    made = await ok(api.post("/conversations", json={"name": name, "responder": "echo"}))
    assert made["name"] == name
    assert (await ok(submit(api, "hello", to=name)))["conversation_id"] == made["id"]


async def test_null_in_an_optional_field_means_its_default(api, chat):
    body = {"content": None, "when_busy": None, "when_idle": None}
    statuses = [(await ok(api.post(SUBMISSIONS, json=body)))["status"] for _ in range(2)]
    assert statuses == ["placed", "queued"]
    problem_of(await api.post(SUBMISSIONS, json=body | {"unknown": None}), 422)


async def test_a_status_is_read_in_any_case_and_a_wrong_one_gets_the_choices(api, chat):
    await ok(submit(api, "hello"))
    for path, status in [(SUBMISSIONS, "Placed"), ("/tasks", "PENDING")]:
        assert len((await ok(api.get(path, params={"status": status})))["items"]) == 1
        detail = problem_of(await api.get(path, params={"status": "late"}), 422)["detail"]
        assert detail.startswith("`status` in the query: Input should be '")
        assert detail.count("Input should be") == 1
