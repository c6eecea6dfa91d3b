import asyncio
import codecs

import structlog.testing

from perdure.web.api import store
from tests.web.api.conftest import ok
from tests.web.conftest import TOKEN, client_of, problem_of

SUBMISSIONS = "/conversations/chat/submissions"

BAD_BODIES = [
    (b"", 422, "JSON object"),
    (b"[1]", 422, "JSON object"),
    (b"{}", 422, "`content`"),
    (b'{"content": 1, "whenBusy": "steer"}', 422, "`whenBusy`"),
    (b'{"content": 1, "when_busy": "later"}', 422, "'follow_up'"),
    (b'{"content": 1, "\\ud800": 1}', 422, "body"),
    (b'{"content": 1,\n}', 400, "line "),
    (b'{"content": "\xff"}', 400, "UTF-8"),
    (b'{"content": NaN}', 422, "NaN"),
    (b'{"content": [-Infinity]}', 422, "Infinity"),
    (b'{"content": 1e999}', 422, "inf"),
    (b'{"content": ' + b"9" * 100_001 + b"}", 422, "100000 digits"),
    (b'{"content": ' + b"[" * 201 + b"]" * 201 + b"}", 422, "200 levels"),
    (b'{"content": ' + b"[" * 1_000_000, 422, "200 levels"),
]


async def test_a_bad_body_is_refused_with_its_cause_and_stores_nothing(api, chat):
    for body, status, cause in BAD_BODIES:
        assert cause in problem_of(await api.post(SUBMISSIONS, content=body), status)["detail"]
    assert (await ok(api.get(SUBMISSIONS)))["items"] == []


async def test_a_body_is_read_as_editors_save_it_and_as_curl_labels_it(api, chat):
    text = '{\r\n"content": "é"\r\n}\r\n'
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    for body in [codecs.BOM_UTF8 + text.encode(), text.encode("utf-16")]:
        await ok(api.post(SUBMISSIONS, content=body, headers=headers))
    assert [item["content"] for item in (await ok(api.get(SUBMISSIONS)))["items"]] == ["é", "é"]


async def test_unknown_routes_methods_and_parameters_are_problems_too(api, chat):
    assert problem_of(await api.get("/nothing"), 404)["code"] == "no_route"
    assert "%2F" in problem_of(await api.get("/conversations/a/b/entries"), 404)["detail"]
    wrong_method = await api.delete(SUBMISSIONS)
    problem_of(wrong_method, 405)
    assert wrong_method.headers["allow"] == "GET, POST"
    misspelled = problem_of(await api.get("/conversations/chat/docs/notes?asof=now"), 422)
    assert "'asof'" in misspelled["detail"]
    assert "as_of" in misspelled["detail"]
    for path in ["/tasks?limit=501", "/tasks?after=x", "/tasks?status=x", "/tasks?name=%00"]:
        problem_of(await api.get(path), 422)
    for path in ["/tasks/x", "/submissions/%00", "/conversations/%00", "/conversations/%ff%0A"]:
        assert problem_of(await api.get(path), 404)["code"] == "not_found"


async def status_after_sending(api, header, body):
    """The request is never finished, so an answer shows that the server did not wait for it."""
    reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    try:
        head = f"POST /api{SUBMISSIONS} HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {TOKEN}\r\n"
        writer.write(f"{head}{header}\r\n\r\n".encode() + body)
        return (await asyncio.wait_for(reader.readline(), 30)).split()[1]
    finally:
        writer.close()


async def test_an_oversized_body_is_refused_before_it_has_arrived(serve, open_client):
    harness = await open_client(max_value_bytes=100_000)
    await harness.conversation("chat", responder="echo")
    async with client_of(f"{await serve(harness)}/api") as api:
        assert await status_after_sending(api, "Content-Length: 9000000000", b"") == b"413"
        chunks = (b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 2
        assert await status_after_sending(api, "Transfer-Encoding: chunked", chunks) == b"413"
        problem_of(await api.post(SUBMISSIONS, json={"content": "x" * 5_000_000}), 413)
        await ok(api.post(SUBMISSIONS, json={"content": "x" * 99_990}))


async def test_a_bug_is_a_500_whose_message_reaches_neither_client_nor_log(api, monkeypatch):
    async def broken(harness):
        raise ValueError("payload".upper())

    monkeypatch.setattr(store, "read_status", broken)
    with structlog.testing.capture_logs() as logs:
        failure = problem_of(await api.get("/status"), 500)
    assert [(log["error_type"], "in broken" in log["stack"]) for log in logs] == [
        ("ValueError", True)
    ]
    assert "PAYLOAD" not in f"{failure} {logs}"
