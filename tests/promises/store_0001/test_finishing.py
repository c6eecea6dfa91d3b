"""Today's worker finishes all that revision 0001 left unfinished, and repeats nothing."""

import asyncio
import sys
from pathlib import Path

from perdure.agent import pending_approvals
from tests.promises.store_0001 import app
from tests.support.harness_fixtures import until
from tests.support.programs import run_program

PERDURE = Path(sys.executable).with_name("perdure")


async def test_every_live_task_is_finished_and_the_store_is_sound_before_and_after(
    harness, handles, url, tmp_path, monkeypatch
):
    async def check():
        finished = await asyncio.to_thread(run_program, PERDURE, "check", cwd=tmp_path, url=url)
        return finished.stdout

    async def all_have_ended():
        return {task.status async for task in harness.tasks()} == {"terminal"}

    monkeypatch.setattr(app, "ran", [])
    monkeypatch.setattr(app.model, "requests", [])
    assert await check() == "Schema perdure is sound.\n"

    await harness.resume()
    assert await handles["awaiting"].signal(app.approval, "Alan", key="early") == "duplicate"
    assert await handles["awaiting"].signal(app.approval, "Edsger") == "delivered"
    assert await handles["dozing"].signal(app.approval, "Barbara") == "delivered"
    assert await handles["expiring"].signal(app.approval, "too late") == "closed"
    (asked,) = await pending_approvals(harness)
    assert await asked.approve() == "delivered"
    await until(all_have_ended, timeout=60)

    await check_tasks(handles)
    await check_conversations(harness)
    assert sorted(app.ran) == [
        "ask brief SUM OF BEES/WHO AND BEES/WHY",
        "ask sum of BEES/WHO and BEES/WHY",
        "cancel hotel at keep_booking",
        "cancel trip at keep_booking",
        "count boots",
        "pack jam",
        "pack oat",
        "refund",
    ]
    assert await check() == "Schema perdure is sound.\n"


async def check_tasks(handles):
    reviewed = ["signal", "Received(value='Edsger')", "Received(value='Grace')"]
    results = {
        "pending": app.PARCEL,
        "retrying": 2,
        "sleeping": "of tea Decimal('1.10') time",
        "expiring": ["expired", "Expired()", "None"],
        "awaiting": reviewed,
        "across": [reviewed],
        "waiting": ["a Decimal('1.10') time", "b Decimal('1.10') time"],
        "completing": "left",
        "running": [2, "of start 0", 1, "sending", ["part 1"]],
        "calling": ["PRICE", 2, "Ada", ["packed tea", "packed jam", "packed oat"], 3],
        "dozing": [None, "Barbara"],
        "nested fork": "On bees: BRIEF SUM OF BEES/WHO AND BEES/WHY",
    }
    assert {id: await handles[id].result(0) for id in results} == results
    assert (await handles["pending by name"].wait(0)).message == "declined"
    assert (await handles["unsafe"].wait(0)).message == "interrupted"
    assert (await handles["unwinding"].wait(0)).status == "aborted"


async def check_conversations(harness):
    async def entries(name):
        return [entry async for entry in (await harness.conversation(name)).entries()]

    assert await harness.read(app.ledger) == ["opened", "ordered", "shipped"]
    assert [(entry.kind, entry.data) for entry in await entries("desk")] == [
        ("input", "first"),
        ("answer", "re: first"),
        ("input", "second"),
        ("note", {"text": "written"}),
        ("input", "steer"),
        ("answer", "re: second + steer"),
        ("input", "third"),
        ("answer", "re: third"),
    ]
    (request,) = [request for request in app.model.requests if request.instructions == "Be brief."]
    assert "There are 4 hats." in request.messages[0].text
    assert (await entries("shop"))[-1].data["text"] == "6, 5, interrupted, refunded 500"
    assert [(e.data["stop"], e.data["text"]) for e in (await entries("story"))[1:]] == [
        ("aborted", "Once upon"),
        ("stop", "Once upon a time."),
    ]
