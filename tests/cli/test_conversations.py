import asyncio
import json
import os
import re
import signal
import sys
from contextlib import asynccontextmanager

import pytest

from perdure.agent import Agent, ScriptedModel
from perdure.cli.transcripts import entry_text
from tests.cli.conftest import PERDURE
from tests.cli.helpers import go, notes, reply
from tests.support.processes import python_process, read_until

HOSTILE = "[red]x[/b] \x1b]0;title\x07 \x9b2J \r \u202e \ud800"


@pytest.fixture
async def chat(worker):
    return await worker.conversation("chat", responder=reply)


async def test_submit_takes_text_or_json_and_prints_the_answer(perdure, chat, tmp_path):
    (file := tmp_path / "content.json").write_text("[1]", "utf-16")
    for arguments, heard in [
        (["42"], "'42'"),
        (["--data", "42"], "42"),
        (["--input", file], "[1]"),
    ]:
        finished = await perdure("submit", "chat", *arguments, "--wait")
        assert (finished.status, finished.out) == (0, f"You said:\n{heard}\n")

    crashed = await perdure("submit", chat.id[:-5], "crash", "--wait")
    assert (crashed.status, crashed.out) == (1, "")
    assert "is unanswered" in crashed.err


async def test_submit_creates_a_conversation_only_with_a_responder(perdure, open_worker):
    await open_worker(Agent("bot", model=ScriptedModel(["Hello, Ada."])))

    assert "--responder" in (await perdure("submit", "new", "Hi")).error
    assert (await perdure("conversations", "list", "--all", "--json")).json["items"] == []
    assert (
        await perdure("submit", "new", "Hi", "--responder=bot", "--wait")
    ).out == "Hello, Ada.\n"


async def test_a_repeated_submission_finds_the_first_unless_it_differs(perdure, chat):
    command = ["submit", "chat", "--request-id=r1"]

    first = (await perdure(*command, "hi", "--json")).json

    assert (await perdure(*command, "hi")).out.startswith(f"Already submitted as {first['id']}")
    assert "other content" in (await perdure(*command, "ho")).error


async def test_only_a_queued_submission_can_be_withdrawn(perdure, worker, chat):
    held, queued = await chat.submit("hold"), await chat.submit("next")
    run_id = (await held.info()).run_id

    listed = await perdure("submissions", "list", "chat", "--status=queued")
    assert [line.split()[0] for line in listed.lines] == ["ID", queued.id]
    assert "Inbox:" in (await perdure("conversations", "show", "chat")).lines
    assert (await perdure("submissions", "abort", queued.id[:-3])).status == 0
    too_late = await perdure("submissions", "abort", held.id)
    assert (too_late.status, too_late.out.split()[-2:]) == (1, ["abort", run_id])
    await (await worker.task(run_id)).signal(go, "done")
    await held.wait(30)
    page = (await perdure("submissions", "list", "chat", "--json")).json
    assert [(item["content"], item["status"]) for item in page["items"]] == [
        ("next", "unanswered"),
        ("hold", "done"),
    ]


async def test_refusals_name_flags_and_not_python(perdure, worker, chat):
    await worker.conversation("mute"), await worker.conversation("idle", responder=reply)
    await chat.submit("hold")
    fork = ["conversations", "fork", "chat", "--at"]
    for command, message in [
        (["submit", "chat", "x", "--when-busy=Reject"], "leave out --when-busy"),
        (["submit", "idle", "x", "--when-idle=reject"], "Leave out --when-idle"),
        (["submit", "mute", "x"], "Set one with --responder TASK."),
        (["submit", "chat", "x", "--when-busy=wait"], "--when-busy is 'wait'"),
        (["submit", "chat"], "as TEXT, --data JSON or --input FILE"),
        (["submit", "chat", "x", "--timeout=0"], "still stands"),
        ([*fork, "now", "--name=mute"], "Give the fork another name.\n"),
        ([*fork, "01/02/2026"], "ambiguous"),
        ([*fork, "2999-01-01"], "in the future"),
        (["conversations", "watch", "chat", "--after=x"], "leave out --after"),
    ]:
        error = (await perdure(*command)).error
        assert message in error
        assert not re.search(r"\w=|harness|\(\)", error)


async def test_show_gives_the_documents_and_the_newest_entries(perdure, chat):
    async with chat.commit() as tx:
        (await tx.doc(notes))["to"] = "do"
        ids = [tx.append("note", f"line {number}\nmore") for number in range(3)]

    shown = await perdure("conversations", "show", "chat", "--limit=2")
    data = (await perdure("conversations", "show", "chat", "--limit=2", "--json")).json

    assert {"responder reply", "state idle", "notes - 1 1"} < set(shown.lines)
    assert shown.out.endswith(f"note  {ids[2]}\n    line 2\n    more\n")
    assert "Cut short at 2: entries" in shown.err
    assert ([entry["id"] for entry in data["entries"]], data["truncated"]) == (ids[1:], ["entries"])


async def test_a_fork_shares_entries_up_to_a_point_and_is_listed(perdure, worker, chat):
    async with chat.commit() as tx:
        first, _ = tx.append("note", 1), tx.append("note", 2)
    await worker.conversation()

    made = await perdure("conversations", "fork", "chat", "--at", first[:-4], "--name=b", "--json")

    fork = await worker.conversation("b")
    assert (made.json["id"], [entry.data async for entry in fork.entries()]) == (fork.id, [1])
    listed = await perdure("conversations", "list")
    assert [line.split()[1] for line in listed.lines] == ["NAME", "b", "chat"]
    assert listed.lines[1].endswith(f"fork of {chat.id}")
    assert len((await perdure("conversations", "list", "--all", "--json")).json["items"]) == 3

    await perdure("conversations", "fork", "chat", "--before", first, "--name=c")
    assert [entry async for entry in (await worker.conversation("c")).entries()] == []


@pytest.mark.parametrize(
    ("kind", "data", "text"),
    [
        ("assistant", {"text": "", "tool_calls": [{"name": "ls", "arguments": {}}]}, "calls ls {}"),
        ("tool_result", {"name": "ls", "error": "denied", "output": "no"}, "ls (denied): no"),
        ("assistant", {"text": 7, "tool_calls": []}, '{"text": 7, "tool_calls": []}'),
        ("tool_result", [1], "[1]"),
    ],
)
def test_an_agents_entry_reads_as_what_was_said_and_a_misfit_as_json(kind, data, text):
    assert entry_text(kind, data) == text


@asynccontextmanager
async def watching(perdure, chat, monkeypatch, *options):
    """As `perdure conversations watch | head` does, which must end quietly."""
    readable, writable = os.pipe()
    with open(writable, "w") as out, open(readable) as lines, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        command = asyncio.ensure_future(perdure("conversations", "watch", "chat", *options))

        def read_to(text):
            seen = []
            while not seen or text not in seen[-1]:
                seen.append(lines.readline())
            return seen

        try:
            yield lambda text: asyncio.to_thread(read_to, text)
        finally:
            lines.close()
            await chat.write("note", "for nobody")
            finished = await command
    assert (finished.status, finished.err) == (141, "")


async def test_watch_follows_live_and_resumes_from_a_cursor(perdure, chat, monkeypatch):
    await chat.write("note", "before")
    async with watching(perdure, chat, monkeypatch, "--json") as read_to:
        await read_to("before")
        await chat.submit("hi")
        events = [json.loads(line) for line in await read_to("You said")]
    output = next(index for index, event in enumerate(events) if event["type"] == "output")

    after = events[output - 1]["cursor"]
    async with watching(perdure, chat, monkeypatch, "--after", after) as read_to:
        lines = await read_to("You said")

    assert lines[:2] == [f"output of task {events[output]['data']['task_id']}\n", "  | Heard hi\n"]


async def test_escapes_stay_text_in_every_view(perdure, worker, chat, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    await (await chat.submit(HOSTILE)).wait(30)
    async with chat.commit() as tx:
        (await tx.doc(notes))[HOSTILE] = HOSTILE
    async with watching(perdure, chat, monkeypatch) as read_to:
        printed = ["".join(await read_to("document notes"))]

    for command in (
        ["conversations", "show", "chat"],
        ["conversations", "show", HOSTILE],
        ["submissions", "list", "chat"],
        ["tasks", "start", "echo", f"Say {HOSTILE}", "--wait"],
        ["docs", "show", "notes", "--of=chat"],
        ["docs", "history", "notes", "--of=chat"],
    ):
        for finished in [await perdure(*command, *flag) for flag in ([], ["--json"])]:
            printed.append(finished.out + finished.err)
    for text in printed:
        assert "[red]x[/b]" in text
        assert re.sub(r"\x1b\[\d+m|\n", "", text).isprintable()  # but for our own colours


async def test_ctrl_c_ends_a_watch_quietly(perdure, chat):
    await chat.write("note", "café")
    command = [PERDURE, "conversations", "watch", "chat"]
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    async with python_process(*command, stderr=asyncio.subprocess.PIPE, env=ascii_only) as process:
        assert await read_until(process, "caf") == r"caf\xe9"
        process.send_signal(signal.SIGINT)
        _, complaints = await process.communicate()

    assert (process.returncode, complaints) == (130, b"")


async def test_a_new_name_that_begins_an_id_gets_a_conversation_of_its_own(perdure, open_client):
    other = await (await open_client()).conversation("other", responder="reply")
    name = other.id[:8]

    async def submitted_to(*arguments):
        return (await perdure("submit", *arguments, "hello", "--json")).json["conversation_id"]

    assert await submitted_to(name) == other.id
    own = await submitted_to(name, "--responder=echo")
    assert own != other.id
    assert await submitted_to(name) == own
    assert (await perdure("conversations", "show", "other", "--json")).json["responder"] == "reply"
    assert await submitted_to(other.id[:18], "--responder=echo") == other.id
    unknown = await perdure("submit", "ffffffff-ff", "hello", "--responder=echo")
    assert "no conversation" in unknown.error


async def test_deleting_a_name_twice_spares_a_conversation_whose_id_it_begins(perdure, open_client):
    harness = await open_client()
    other = await harness.conversation("other")
    await harness.conversation(other.id[:4])

    assert (await perdure("conversations", "delete", other.id[:4])).status == 0
    assert "first hyphen" in (await perdure("conversations", "delete", other.id[:4])).error
    assert other.id in (await perdure("conversations", "delete", other.id[:13])).out


async def test_quiet_commands_print_only_the_id_of_what_they_made(perdure, worker, chat):
    submitted = await perdure("submit", chat.id, "hello", "--quiet")
    forked = await perdure("conversations", "fork", chat.id, "--at", "now", "-q")
    assert submitted.out == f"{(await worker.submission(submitted.out)).id}\n"
    assert forked.out == f"{(await worker.conversation(id=forked.out)).id}\n"
