"""Writes store.sql. `make store` runs this."""

import asyncio
import json
import sys
from datetime import timedelta
from pathlib import Path

import psycopg

from perdure import Harness, Settings
from perdure.agent import overrides, pending_approvals
from perdure.migrations.schema import HEAD
from tests.promises.dumping import dump
from tests.promises.store_0001 import app
from tests.promises.store_0001.app import approval, board, label, ledger
from tests.support.harness_fixtures import until, until_status
from tests.support.programs import scratch_database
from tests.support.shared_database import shared_database

REVISION = __package__[-4:]
SETTINGS = Settings(drain=0, poll=0.05)

_SET_CLOCK = """
CREATE OR REPLACE FUNCTION perdure.now() RETURNS timestamptz LANGUAGE sql
AS $$ SELECT '{moment}'::timestamptz + (clock_timestamp() - '{real}'::timestamptz) $$
"""


def set_day(url, day):
    with psycopg.connect(url) as connection:
        (real,) = connection.execute("SELECT clock_timestamp()").fetchone()
        connection.execute(_SET_CLOCK.format(moment=app.FIRST_DAY + timedelta(day), real=real))


async def start_all(harness, starts):
    return {id: await harness.start(*start, request_id=id) for id, start in starts.items()}


async def write_documents(harness, url):
    """A commit on each day, so that moments can be looked up."""
    notes = await harness.conversation("notes")
    entries = []
    for day, value in enumerate(app.BOARDS):
        set_day(url, day)
        async with notes.commit() as tx:
            draft = await tx.doc(board)
            draft.clear()
            draft.update(value)
            (await tx.doc(label, key="day"))[:] = [str(day)]
            entries.append(tx.append("edit", day))
    set_day(url, len(app.BOARDS))
    async with notes.commit() as tx:
        await tx.rewind(board, entries[1])
    async with notes.commit() as tx:
        await tx.retire(board)
    async with notes.commit() as tx:
        (await tx.doc(board))["fresh"] = True
    await notes.reset("A new page.", request_id="reset")

    branch = await notes.fork(entries[2], name="branch")
    async with branch.commit() as tx:
        (await tx.doc(board))["n"] = "branched"
        branched = tx.append("edit", "branch")
    await branch.fork(branched, name="twig")
    await notes.fork(app.FIRST_DAY + timedelta(days=1, hours=12), name="second day")

    async with notes.watch(after=entries[-1]) as events:
        cursor = (await anext(events)).cursor
    async with notes.commit() as tx:
        (await tx.doc(label, key="cursor")).append(cursor)
        (await tx.doc(ledger)).append("opened")
        (await tx.doc(app.old_charter))["prose"] = app.PROSE
    async with notes.commit() as tx:  # a new version of the same JSON, whose delta is empty
        del (await tx.doc(app.charter))["migrated from"]


def forms_in(delta):
    """The forms of a delta and of those in it, with the variants that are read differently."""
    match delta:
        case ["dict", dropped, moved, *edits]:
            own = {"dict", *["dict, dropped"] * bool(dropped), *["dict, moved"] * bool(moved)}
        case ["list", pieces, *edits]:
            starts = [piece[0] for piece in pieces or () if isinstance(piece, list)]
            order = "in order" if starts == sorted(starts) else "reordered"
            own = {f"list, {order if pieces else 'in place'}"}
        case _:
            return {delta[0] if delta else "nothing"}
    return own.union(*map(forms_in, edits[1::2]))


def check_forms_of_delta(url):
    """How a change is stored is up to perdure, so see that the edits gave every form."""
    with psycopg.connect(url) as connection:
        deltas = connection.execute("SELECT body FROM perdure.revisions WHERE base <> number")
        forms = set().union(*(forms_in(json.loads(body)) for (body,) in deltas))
    assert forms == {
        *("nothing", "set", "text", "dict", "dict, dropped", "dict, moved"),
        *("list, in place", "list, in order", "list, reordered"),
    }, forms


async def settle_tasks(harness):
    """Tasks that end, or come to rest without a process."""
    started = await start_all(harness, app.SETTLED)
    across = await harness.start(app.gather, started["awaiting"].id, request_id="across")
    await started["awaiting"].signal(approval, "Grace", key="early")
    await until_status(started["aborted"], "sleeping")
    await started["aborted"].abort()
    await started["orphaned"].abort(orphan=True)
    await started["essay"].result()
    fork = await started["essay"].fork(**app.ENDED_FORK, request_id="ended fork")
    await fork.result()
    await until_status(across, "waiting")

    async def at_rest():
        busy = [t.name async for t in harness.tasks() if t.status in ("pending", "running")]
        return busy == ["flaky"] and (await started["retrying"].history())[-1].type == "retry"

    await until(at_rest)
    return started["essay"]


async def interrupt_tasks(harness):
    started = await start_all(harness, app.CRASHED)
    await started["calling"].signal(approval, "Ada")

    async def booked():
        return len([t async for t in harness.tasks(name="booking", status="sleeping")]) == 2

    async def dozing():
        return (await started["dozing"].info()).awaiting_signals

    await until(booked)
    await started["unwinding"].abort()
    await until(dozing)


async def fill_inbox(harness):
    desk = await harness.conversation("desk", responder=app.desk)
    await (await desk.submit("first", request_id="first")).wait()
    await desk.submit("second", request_id="second")
    await desk.submit("third", request_id="third")
    await desk.submit("steer", request_id="steer", when_busy="steer")
    await desk.write("note", {"text": "written"}, request_id="note")
    await (await desk.submit("withdrawn", request_id="withdrawn")).abort()


async def interrupt_agents(harness):
    shop = await harness.conversation("shop", responder=app.clerk)
    async with shop.commit() as tx:
        (await tx.doc(overrides)).instructions = "Be brief."
    await (await shop.submit("Count the hats.")).wait()
    await (await shop.start(app.clerk.compact, None)).result()
    await shop.submit("Do it all.", request_id="all")
    await until(lambda: pending_approvals(harness))

    async def one_call_has_ended():
        return [e async for e in shop.entries() if e.kind == "tool_result"][1:]

    await until(one_call_has_ended)

    story = await harness.conversation("story", responder=app.clerk)
    await story.submit("Tell a story.", request_id="story")
    async with story.watch() as events:
        await anext(event async for event in events if event.type == "output")


async def make(url):
    app.cut_off = []

    async def all_are_cut_off():
        return len(app.cut_off) == 8

    async with Harness.open(url, tasks=app.SETTLING, settings=SETTINGS) as harness:
        set_day(url, 0)
        await write_documents(harness, url)
        check_forms_of_delta(url)
        await harness.resume()
        essay = (await settle_tasks(harness)).id
    async with Harness.open(url, tasks=app.CRASHING, settings=SETTINGS) as harness:
        await harness.resume()
        await interrupt_tasks(harness)
        await fill_inbox(harness)
        await interrupt_agents(harness)
        await until(all_are_cut_off)
        # The worker has no code for these, so they stay as they are stored.
        await start_all(harness, app.UNSTARTED)
        await (await harness.task(essay)).fork(**app.NESTED_FORK, request_id="nested fork")
        return await asyncio.to_thread(dump, url)


if __name__ == "__main__":
    if HEAD != REVISION:
        sys.exit(f"This makes revision {REVISION}. Copy its folder for revision {HEAD}.")
    with shared_database() as server, scratch_database(server) as url:
        text = asyncio.run(asyncio.wait_for(make(url), 60))
    Path(__file__).with_name("store.sql").write_text(text)
    print(f"Wrote store.sql, {len(text) // 1000} kB.")
