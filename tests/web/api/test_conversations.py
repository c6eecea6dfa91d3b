from tests.support.harness_fixtures import until_status
from tests.web.api.conftest import all_pages, ok
from tests.web.conftest import problem_of
from tests.web.helpers import GO, LATEST, NOTES, PRICES, scribble, write

NOTES_PATH = "/conversations/chat/docs/notes"


async def test_a_named_conversation_is_found_or_created(api):
    first, again, nameless = [
        await ok(api.post("/conversations", json=body))
        for body in ({"name": "a", "responder": "echo"}, {"name": "a"}, {})
    ]
    assert first == again == await ok(api.get("/conversations/a"))
    assert first["responder"] == "echo"
    assert await all_pages(api, "/conversations") == [[first]]
    assert await all_pages(api, "/conversations", all=True, limit=1) == [[nameless], [first]]


async def test_entries_come_by_page_in_either_order(api, chat):
    async with chat.commit() as tx:
        for number in range(5):
            tx.append("note", number)

    async def numbers(**parameters):
        pages = await all_pages(api, "/conversations/chat/entries", limit=2, **parameters)
        return [[entry["data"] for entry in page] for page in pages]

    assert await numbers() == [[0, 1], [2, 3], [4]]
    assert await numbers(newest_first=True) == [[4, 3], [2, 1], [0]]


async def test_a_fork_has_the_entries_and_documents_of_its_point(api, chat):
    first, _ = await write(chat, NOTES, n=1), await write(chat, NOTES, n=2)
    request = {"at": first, "name": "other"}
    fork = await ok(api.post("/conversations/chat/forks", json=request))
    assert fork["parent"] == {"conversation_id": chat.id, "at": first}
    assert [e["id"] for e in (await ok(api.get("/conversations/other/entries")))["items"]] == [
        first
    ]
    assert (await ok(api.get("/conversations/other/docs/notes")))["value"] == {"n": 1}
    taken = problem_of(await api.post("/conversations/chat/forks", json=request), 409)
    assert taken["detail"].endswith("Give the fork another name.")

    empty = await ok(api.post("/conversations/chat/forks", json={"before": first}))
    assert (await ok(api.get(f"/conversations/{empty['id']}/entries")))["items"] == []


async def test_a_document_is_read_now_or_at_any_kind_of_point(api, chat):
    entry, _ = await write(chat, NOTES, n=1), await write(chat, NOTES, n=2)
    await write(chat, NOTES, key="a/b", n=3)
    assert await ok(api.get(f"{NOTES_PATH}?key=&as_of=")) == {"value": {"n": 2}, "version": 3}
    assert (await ok(api.get(f"{NOTES_PATH}?key=a/b")))["value"] == {"n": 3}

    (first,), (second,) = await all_pages(api, f"{NOTES_PATH}/history", limit=1)
    assert (first["value"], second["value"]) == ({"n": 1}, {"n": 2})
    for point in [entry, first["id"], first["at"], first["at"].replace("+", "%2B")]:
        assert (await ok(api.get(f"{NOTES_PATH}?as_of={point}")))["value"] == {"n": 1}
    absent = problem_of(await api.get(f"{NOTES_PATH}?as_of=1h ago"), 404)
    assert "had no value as of" in absent["detail"]
    problem_of(await api.get(f"{NOTES_PATH}?as_of=whenever"), 422)
    listed = (await ok(api.get("/conversations/chat/docs")))["items"]
    assert {(doc["key"], doc["revisions"]) for doc in listed} == {(None, 2), ("a/b", 1)}


async def test_a_document_that_cannot_be_read_says_why(api, chat):
    await write(chat, LATEST, n=1)
    for path, status, cause in [
        (NOTES_PATH, 404, "kind 'notes'"),
        ("/conversations/chat/docs/latest?key=k", 404, "key 'k'"),
        ("/docs/latest", 404, "/api/conversations/{c}/docs/{kind}"),
        ("/conversations/chat/docs/latest?as_of=now", 409, "only its latest"),
        ("/conversations/chat/docs/latest/history", 409, "only its latest"),
    ]:
        assert cause in problem_of(await api.get(path), status)["detail"]


async def test_global_and_task_documents_have_the_same_routes(api, chat, worker):
    await write(chat, PRICES, tea=3)
    for path in ["/docs/shop%2Fprices", "/conversations/chat/docs/shop%2Fprices"]:
        assert (await ok(api.get(path)))["value"] == {"tea": 3}
        assert len((await ok(api.get(f"{path}/history")))["items"]) == 1

    handle = await worker.start(scribble, None)
    await until_status(handle, "sleeping")
    path = f"/tasks/{handle.id}/docs/scratch"
    assert (await ok(api.get(path)))["value"] == {"n": 1}
    await handle.signal(GO, 1)
    await handle.wait(30)
    problem_of(await api.get(path), 404)
    history = (await ok(api.get(f"{path}/history")))["items"]
    assert [(r["value"], r["by_task_id"]) for r in history] == [
        ({"n": 1}, handle.id),
        (None, handle.id),
    ]


async def test_a_page_of_large_revisions_is_cut_short_and_loses_none(api, chat):
    await write(chat, NOTES, text="x" * 3_000_000, n=0)
    for n in range(1, 4):
        await write(chat, NOTES, n=n)
    pages = await all_pages(api, f"{NOTES_PATH}/history")
    assert [[revision["value"]["n"] for revision in page] for page in pages] == [[0, 1, 2], [3]]
