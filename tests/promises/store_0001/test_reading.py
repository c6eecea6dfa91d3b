"""Today's code reads all that revision 0001 stored. Nothing here runs a task."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest

from perdure import Aborted, Completed, Failed, Orphaned, RequestConflict, SignalKey, Usage
from perdure.agent import ModelUsage, overrides, pending_approvals, usage
from tests.promises.store_0001 import app
from tests.promises.store_0001.app import BOARDS, FIRST_DAY, board, label, ledger

BOARD_HISTORY = [*BOARDS, BOARDS[1], None, {"fresh": True}]


def exactly(value):
    """`==` would overlook the order of keys, and 1 against 1.0 or True."""
    return json.dumps(value)


async def transcript(conversation):
    return [(entry.kind, entry.data) async for entry in conversation.entries()]


async def test_tasks_have_the_statuses_that_they_were_stored_with(handles):
    by_status = {}
    for id, handle in handles.items():
        by_status.setdefault((await handle.info()).status, []).append(id)

    assert by_status == {
        "pending": ["retrying", "pending", "pending by name", "nested fork"],
        "running": ["running", "unsafe", "calling", "dozing"],
        "waiting": ["waiting", "across"],
        "sleeping": ["sleeping", "expiring", "awaiting", "unwinding"],
        "completing": ["completing"],
        "terminal": [
            "completed",
            "failed",
            "faulted",
            "aborted",
            "orphaned",
            "essay",
            "ended fork",
        ],
    }
    sleeping = await handles["sleeping"].info()
    assert (sleeping.state.phase, sleeping.state.args) == ("wake_up", {"price": "1.10"})
    assert sleeping.created_at.astimezone(FIRST_DAY.tzinfo).date().isoformat() == "2025-01-08"
    assert list((await handles["awaiting"].info()).awaiting_signals) == [SignalKey(name="approval")]
    assert (await handles["unwinding"].info()).abort_requested


async def test_all_five_outcomes_are_read(handles):
    assert await handles["completed"].wait(0) == Completed(result=app.PARCEL)
    assert await handles["failed"].wait(0) == Failed(message="declined", detail={"code": 51})
    assert await handles["aborted"].wait(0) == Aborted(reason="abort requested")
    assert await handles["orphaned"].wait(0) == Orphaned(reason="missing_task")
    faulted = await handles["faulted"].wait(0)
    assert (faulted.status, faulted.error_type, faulted.message) == (
        "faulted",
        "ValueError",
        "a bug",
    )
    assert "in go_wrong" in faulted.traceback


async def test_the_histories_of_tasks_are_read(handles):
    async def history(id):
        return [(event.type, event.phase, event.args) for event in await handles[id].history()]

    assert await history("aborted") == [
        ("created", "start", {}),
        ("sleep", "wake_up", {"price": "1.10"}),
        ("outcome", "wake_up", None),
    ]
    assert await history("retrying") == [("created", "start", {}), ("retry", "start", None)]
    assert await history("running") == [
        ("created", "start", {}),
        ("checkpoint", "send", {"part": 2}),
    ]


async def test_a_run_and_its_forks_are_inspected_and_compared(harness, handles):
    source, fork, nested = [
        await handles[id].inspect() for id in ("essay", "ended fork", "nested fork")
    ]
    notes = "SUM OF BEES/WHO AND BEES/WHY"

    assert [(call.identity, call.input, call.outcome.result) for call in source.calls] == [
        ("research:0", "bees", notes),
        ("research:0/ask:key:%2Fwho", "bees/who", "BEES/WHO"),
        ("research:0/ask:key:%2Fwhy", "bees/why", "BEES/WHY"),
        ("research:0/ask:0", "sum of BEES/WHO and BEES/WHY", notes),
        ("ask:0", f"pompous {notes}", f"POMPOUS {notes}"),
    ]
    assert source.spent == Usage(input_tokens=40, output_tokens=8, cost=Decimal("1.00"))
    assert (fork.forked_from, fork.cut) == (handles["essay"].id, "ask")
    assert [(call.reused, call.stale) for call in fork.calls] == [
        (True, True),
        *[(True, False)] * 3,
        (False, False),
    ]
    assert (fork.spent.cost, fork.inherited.cost) == (Decimal("0.25"), Decimal("0.75"))
    assert fork.outcome.result == "On bees: PLAIN SUM OF BEES/WHO AND BEES/WHY"
    assert (nested.cut, nested.outcome) == ("research:0/ask:0", None)
    comparison = await harness.compare(handles["essay"].id, handles["ended fork"].id)
    assert [row.identity for row in comparison.calls if row.changed] == ["ask:0"]


async def test_a_documents_whole_history_is_read_by_revision_entry_and_moment(harness):
    notes = await harness.conversation("notes")
    revisions = [revision async for revision in notes.history(board)]
    edits = [entry.id async for entry in notes.entries() if entry.kind == "edit"]
    noons = [FIRST_DAY + timedelta(days=day, hours=12) for day in range(len(BOARDS))]

    assert exactly([revision.value for revision in revisions]) == exactly(BOARD_HISTORY)
    for points, values in [(revisions, BOARD_HISTORY), (edits, BOARDS), (noons, BOARDS)]:
        assert exactly([await notes.read(board, as_of=at) for at in points]) == exactly(values)
    assert await notes.read(board) == {"fresh": True}
    assert await notes.read(label, key="day") == ["6"]


async def test_history_keeps_its_versions_and_is_migrated_on_reading(harness):
    notes = await harness.conversation("notes")

    assert [(each.version, each.value) async for each in notes.history(app.charter)] == [
        (1, {"prose": app.PROSE, "migrated from": 1}),
        (2, {"prose": app.PROSE}),
    ]


async def test_global_and_task_documents_are_read(harness, handles):
    history = [revision.value async for revision in harness.history(ledger)]

    assert history == [["opened"], ["opened", "ordered"]]
    assert await harness.read(app.scratch, of=handles["running"].id) == ["part 1"]


async def test_forks_of_conversations_see_what_they_inherited_and_their_own(harness):
    notes, branch, twig, early = [
        await harness.conversation(name) for name in ("notes", "branch", "twig", "second day")
    ]
    edits = [("edit", day) for day in range(7)]

    assert await transcript(notes) == [*edits, ("reset", {"text": "A new page."})]
    assert await transcript(branch) == await transcript(twig) == [*edits[:3], ("edit", "branch")]
    assert await transcript(early) == edits[:2]
    assert [fork.parent.conversation_id for fork in (branch, twig)] == [notes.id, branch.id]
    assert exactly(await twig.read(board)) == exactly({**BOARDS[2], "n": "branched"})
    assert exactly(await early.read(board)) == exactly(BOARDS[1])
    assert await early.read(label, key="day") == ["6"]
    first = await anext(twig.entries())
    assert exactly(await twig.read(board, as_of=first.id)) == exactly(BOARDS[0])


async def test_a_watcher_goes_on_from_a_cursor_that_it_saved(harness):
    notes = await harness.conversation("notes")
    (cursor,) = await notes.read(label, key="cursor")
    async with notes.watch(after=cursor) as events:
        seen = [await anext(events) for _ in range(6)]

    assert [(event.type, event.data.get("kind"), event.data.get("retired")) for event in seen] == [
        ("doc", "label", False),
        *[("doc", "board", retired) for retired in (False, True, False)],
        ("entry", "reset", None),
        ("submission", None, None),
    ]


async def test_the_inbox_is_as_it_was_left_and_knows_its_request_ids(harness):
    desk = await harness.conversation("desk")
    queue = [(await submission.info()).request_id for submission in await desk.queued()]
    infos = []
    for id in ("first", "second", "third", "withdrawn"):
        again = await desk.submit(id, request_id=id, on_mismatch="raise")
        assert again.duplicate
        infos.append(await again.info())

    assert queue == ["third", "steer", "note"]
    assert [(info.status, info.reason, info.answer and info.answer.data) for info in infos] == [
        ("done", None, "re: first"),
        ("placed", None, None),
        ("queued", None, None),
        ("unanswered", "aborted", None),
    ]
    assert (await desk.write("note", {"text": "written"}, request_id="note")).duplicate
    notes = await harness.conversation("notes")
    assert (await notes.reset("A new page.", request_id="reset")).duplicate
    with pytest.raises(RequestConflict):
        await desk.submit("something else", request_id="first", on_mismatch="raise")


async def test_an_agents_transcript_documents_and_approval_are_read(harness):
    def words(data):
        match data:
            case {"tool_calls": [_, *_] as calls}:
                return [call["name"] for call in calls]
            case {"text": text} | {"output": text} | {"reason": text} | text:
                return text

    shop = await harness.conversation("shop")
    entries = [(kind, words(data)) for kind, data in await transcript(shop)]
    entries[-2:] = sorted(entries[-2:])  # those two calls ran side by side

    assert entries == [
        ("input", "Count the hats."),
        ("assistant", ["count"]),
        ("tool_result", "4"),
        ("assistant", "4"),
        ("summary", "There are 4 hats."),
        ("input", "Do it all."),
        ("assistant", ["count", "count", "ship", "refund"]),
        ("approval", "It is money."),
        ("tool_result", "6"),
    ]
    assert (await shop.read(overrides)).instructions == "Be brief."
    assert await shop.read(usage) == {
        "scripted": ModelUsage(input_tokens=300, output_tokens=30, cost=Decimal("0.03"))
    }
    (asked,) = await pending_approvals(harness)
    assert (asked.tool, asked.arguments, asked.reason) == ("refund", {"cents": 500}, "It is money.")
