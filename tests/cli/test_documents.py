from datetime import timedelta, timezone

import pytest

from perdure.docs_store import revisions
from tests.cli.helpers import gate, notes, rates, scratch

NOTES = ["notes", "--of", "chat"]


@pytest.fixture
async def harness(perdure, open_client):
    return await open_client()


@pytest.fixture
async def entries(harness):
    """Each was stored with one of the three revisions of the notes."""
    chat, ids = await harness.conversation("chat"), []
    for value in ({"tea": "buy"}, {"tea": "brew", "jam": "buy"}, {"jam": "buy"}):
        async with chat.commit() as tx:
            draft = await tx.doc(notes)
            draft.clear(), draft.update(value)
            ids.append(tx.append("note"))
    return ids


async def test_show_gives_the_value_now_or_at_any_kind_of_point(perdure, entries):
    first = (await perdure("docs", "history", *NOTES, "--json")).json["items"][0]

    assert (await perdure("docs", "show", *NOTES)).out == '{\n  "jam": "buy"\n}\n'
    for point in (entries[0][:-4], first["id"][:-4], first["at"], first["at"].replace("T", " ")):
        shown = await perdure("docs", "show", *NOTES, "--as-of", point, "--json")
        assert shown.json == {"value": {"tea": "buy"}, "version": 1}
    assert "jam" in (await perdure("docs", "show", *NOTES, "--as-of=now")).out


async def test_history_says_what_each_revision_changed(perdure, entries):
    whole = await perdure("docs", "history", *NOTES)
    last = await perdure("docs", "history", *NOTES, "--limit=1")

    assert [line.partition(" 1 - ")[2] for line in whole.lines[1:]] == [
        '{"tea": "buy"}',
        '/tea = "brew", /jam = "buy"',
        "/tea removed",
    ]
    assert last.lines[1:] == whole.lines[3:]
    assert "Earlier revisions: 2" in last.err


async def test_history_ends_with_what_show_gives_at_that_point(perdure, harness, entries):
    chat = await harness.conversation("chat")
    second = [revision async for revision in chat.history(notes)][1]
    elsewhere = second.at.astimezone(timezone(timedelta(hours=2)))

    for point in (entries[1], second.id, f"{elsewhere:%d %b %Y %H:%M:%S.%f} UTC+2"):
        listed = await perdure("docs", "history", *NOTES, "--as-of", point, "--limit=1", "--json")
        assert (listed.json["items"][0]["id"], listed.json["earlier"]) == (second.id, 1)
    before = await perdure("docs", "history", *NOTES, "--as-of=yesterday", "--json")
    assert before.json == {"items": [], "earlier": 0}


async def test_global_and_task_documents_are_found_by_their_kind(perdure, harness):
    task = await harness.start(gate, "key")
    root = await harness.conversation(id=(await task.info()).conversation_id)
    for rate in (1, 2):
        async with root.commit() as tx:
            (await tx.doc(rates, key="eu"))["vat"] = rate
            (await tx.doc(scratch, of=task.id))["step"] = "one"
    first = await anext(harness.history(rates, key="eu"))

    assert '"vat": 2' in (await perdure("docs", "show", "rates", "--key=eu")).out
    assert (
        len((await perdure("docs", "history", "rates", "--key=eu", "--as-of", first.id)).lines) == 2
    )
    assert '"one"' in (await perdure("docs", "show", "scratch", "--of", task.id[:-4])).out
    assert "Leave out --of" in (await perdure("docs", "show", "rates", "--of=x")).error
    assert "only its latest" in (await perdure("docs", "history", "scratch", "--of", task.id)).error


async def test_a_document_that_is_not_there_is_an_error_that_says_why(perdure, entries):
    for command, message in [
        (["show", "note", "--of=chat"], "No document of kind 'note'"),
        (["show", "notes"], "Say which one with --of."),
        (["show", *NOTES, "--key=k"], "with key 'k'"),
        (["history", *NOTES, "--key=k"], "has never been written"),
        (["show", *NOTES, "--as-of", "2 hours ago"], "had no value as of"),
        (["history", *NOTES, "--as-of", "abcdef"], "no entry or revision"),
    ]:
        assert message in (await perdure("docs", *command)).error


async def test_history_reads_only_the_revisions_that_it_lists(perdure, harness, monkeypatch):
    chat, read = await harness.conversation("chat"), []
    for number in range(12):
        async with chat.commit() as tx:
            (await tx.doc(notes))["n"] = str(number)
    by_number = revisions.by_number
    monkeypatch.setattr(revisions, "by_number", lambda *at: read.append(at[-1]) or by_number(*at))

    listed = (await perdure("docs", "history", *NOTES, "--limit=2", "--json")).json

    assert [item["value"] for item in listed["items"]] == [{"n": "10"}, {"n": "11"}]
    assert (listed["earlier"], read) == (10, [10, 11, 12])
