"""The statements that a workload really sends, planned as perdure's connections plan them.

A prepared statement keeps its plan, so each is planned both on empty tables and on full ones.
"""

import asyncio
import re
import traceback
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime

import psycopg
import pytest

from benchmarks.seeding import copy_family
from perdure import Context, Doc, Harness, Limit, Runtime, Settings, Signal, durable, task
from perdure.storage.postgres import batches
from perdure.storage.postgres.sessions import session_settings, set_statements
from perdure.storage.postgres.wire import numbered
from tests.support.harness_fixtures import until_status
from tests.support.schemas import drop_schema, new_name
from tests.support.statements import statements

# The function that sends the statements, and the indexes that they must go by.
HOT = {
    "claim": ("lock_due_tasks", {"tasks_queue", "families_pkey", "workers_pkey", "pauses_pkey"}),
    "queue heads": ("queue_heads", {"tasks_queue", "pauses_pkey"}),
    "chores": ("find_chores", {"tasks_running", "tasks_to_unwind", "waits_due"}),
    "flush": ("send", {"families_pkey", "families_by_handle"}),
    "family lock": ("lock", {"families_pkey"}),
    "rows by id": ("preload", {"tasks_pkey", "conversations_pkey", "documents_pkey"}),
    "results": ("read_endings", {"tasks_pkey"}),
    "earlier calls": ("made_in_step", {"tasks_by_maker"}),
    "record": ("load_script", {"records_pkey"}),
    "subtree": ("mark_subtrees", {"tasks_by_maker", "conversations_by_owner"}),
    "signal sent": ("send_signal", {"signals_pkey"}),
    "signal received": ("try_receive", {"signals_pkey"}),
    "request id": ("send", {"requests_pkey"}),
    "inbox": ("fetch", {"submissions_queued", "submissions_placed", "requests_pkey"}),
    "long inbox": ("run_ended", {"submissions_queued", "submissions_placed"}),
    "lines": ("next_page", {"tasks_queue"}),
    "sorting": ("sort_due", {"tasks_queue"}),
    "limits": ("load", {"tasks_in_places", "limit_starts_by_bucket"}),
    "starts": ("store_starts", {"limit_starts_by_age"}),
    "entry page": ("read_page", {"entries_in_order"}),
    "latest revision": ("latest", {"revisions_pkey"}),
    "revision page": ("next_page", {"revisions_pkey"}),
    "revision at an entry": ("at_position", {"revisions_by_position", "revisions_pkey"}),
    "revision at a moment": ("at_moment", {"revisions_by_time", "revisions_pkey"}),
    "fork point": ("position_of", {"entries_pkey", "entries_by_time", "revisions_by_id"}),
}
# These run at start-up or seldom, on tables that grow with processes and not with work.
HOUSEKEEPING = {"stored_revision", "sweep_workers", "sweep_receipts"}
# These hold only what a worker has to act on, so reading one whole is reading its work.
WORK_LISTS = {
    "tasks_in_places",
    "limit_starts_by_age",
    "pauses_pkey",
    "tasks_running",
    "tasks_to_unwind",
    "waits_due",
    "workers_live",
}
WORK_LISTS |= {"schedules_due", "schedules_with_queue"}
COPIES = 100

FIRST_COLUMNS = """
SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid, 1, true) FROM pg_index
WHERE indrelid IN (SELECT oid FROM pg_class WHERE relnamespace = current_schema::regnamespace)
"""
PARAMETER_TYPES = {bool: "boolean", int: "integer", float: "float8", datetime: "timestamptz"}

go = Signal("indexes.go", str)
notes = Doc("indexes.notes", list[str], initial=list, history="rewindable", fork="as_of")


@durable("indexes.echo")
async def echo(ctx: Context, text: str) -> str:
    return await ctx.memo("text", text)


@durable("indexes.caller")
async def caller(ctx: Context, texts: list[str]) -> str:
    await ctx.map(echo, texts)
    return await ctx.receive(go)


@task("indexes.parent")
async def parent(rt: Runtime[list[str], str]) -> None:
    async with rt.commit() as tx:
        tx.wait([tx.create_task(echo, text) for text in rt.input], then=doze())


@parent.phase
async def doze(rt: Runtime[list[str], str]) -> None:
    await rt.outcomes(rt.wake.ended)
    await rt.sleep(3600, signals=[go.key()], then=answer())


@parent.phase
async def answer(rt: Runtime[list[str], str]) -> None:
    await rt.complete((await rt.signal_value(go)).value)


async def rerun_calls(open_harness):
    waiting = asyncio.Event()

    @durable("indexes.rerun")
    async def rerun(ctx: Context, text: str) -> str:
        await ctx.call(echo, text)
        await ctx.delay(0)
        waiting.set()
        return await ctx.call(caller, [text])

    async with open_harness(rerun) as first:
        id = (await first.start(rerun, "a")).id
        await first.resume()
        await waiting.wait()
    async with open_harness(rerun) as second:
        await second.resume()
        handle = await second.task(id)
        await handle.abort()
        await handle.wait()


async def signal_tasks(harness):
    receiver = await harness.start(caller, ["a", "b"], request_id="receiver")
    await receiver.signal(go, "now")
    await receiver.result()
    await harness.start(caller, ["a", "b"], request_id="receiver")
    await until_status(await harness.start(parent, ["left asleep"]), "sleeping")


@durable("limited", limits=[Limit("limit", concurrency=1, rate=9, by="key")])
async def limited(ctx: Context, _: None) -> None:
    pass


async def use_inbox(harness):
    await (await harness.start(limited, None, delay=0.01)).result()
    chat = await harness.conversation("chat", responder=parent)
    await chat.submit("a", request_id="a")
    too_large_to_cache = "b" * 5000
    submissions = [
        await chat.submit(text, request_id=text[0]) for text in ("a", too_large_to_cache)
    ]
    await chat.queued()
    for submission in submissions:
        run = await harness.task((await submission.info()).run_id)
        await until_status(run, "sleeping")
        await run.signal(go, "done")
        await submission.wait()
    await chat.wait_idle()


async def read_history(harness):
    conversation = await harness.conversation()
    for text in "abcdefghij":
        async with conversation.commit() as tx:
            (await tx.doc(notes)).append(text)
            tx.append("noted", text)
    entries = [entry async for entry in conversation.entries()]
    revisions = [revision async for revision in conversation.history(notes)]
    for point in (None, entries[1].id, entries[1].at, revisions[1]):
        await conversation.read(notes, as_of=point)
    fork = await conversation.fork(entries[1].at)
    assert len([entry async for entry in fork.entries(newest_first=True)]) == 2


@contextmanager
def recording(schema):
    """Yields each statement on the schema, ready for PREPARE, with the functions that sent it."""
    senders = defaultdict(set)

    def record(text, values):
        if schema in text and re.match(r"[\s(]*(SELECT|WITH|INSERT|UPDATE|DELETE)", text):
            types = tuple(PARAMETER_TYPES.get(type(value), "unknown") for value in values)
            stack = (frame.f_code.co_name for frame, _ in traceback.walk_stack(None))
            senders[text, types].update(stack)

    def record_batch(statement, schema):
        text, names, _ = found = numbered(statement, schema)
        record(text.decode(), [""] * len(names))
        return found

    with statements(record), pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "numbered", record_batch)
        yield senders


def nodes_of(plan):
    yield plan
    for child in plan.get("Plans", ()):
        yield from nodes_of(child)


class Plans:
    """The generic plan of each statement, as the tables stand `after` a change that is undone."""

    def __init__(self, url, schema, senders, *, after):
        self._senders = senders
        with psycopg.connect(url, prepare_threshold=None) as connection:
            settings = {**session_settings(Settings()), "search_path": schema}
            connection.execute(set_statements(settings, local=False))
            connection.execute(after)
            self._first_columns = dict(connection.execute(FIRST_COLUMNS))
            self._nodes = {each: self._explain(connection, *each) for each in senders}
            connection.rollback()

    @staticmethod
    def _explain(connection, text, types):
        declared, nulls = (
            f"({', '.join(each)})" if types else "" for each in (types, ["NULL"] * len(types))
        )
        connection.execute(f"DEALLOCATE ALL; PREPARE hot{declared} AS {text}")
        [[explained]] = connection.execute(f"EXPLAIN (FORMAT JSON) EXECUTE hot{nulls}").fetchone()
        return list(nodes_of(explained["Plan"]))

    def indexes_used_by(self, function):
        return {
            node["Index Name"]
            for statement, nodes in self._nodes.items()
            if function in self._senders[statement]
            for node in nodes
            if "Index Name" in node
        }

    def whole_reads(self):
        return [
            f"{node.get('Index Name') or node['Relation Name']} by: {' '.join(text.split())}"
            for (text, types), nodes in self._nodes.items()
            if not self._senders[text, types] & HOUSEKEEPING
            for node in nodes
            if self._reads_whole(node)
        ]

    def _reads_whole(self, node):
        index = node.get("Index Name")
        if index is None or index in WORK_LISTS:
            return node["Node Type"] == "Seq Scan"
        # A condition on later columns alone is tested against every entry of the index.
        return f"({self._first_columns[index]} = " not in node.get("Index Cond", "")


@pytest.fixture(scope="module")
async def plans(database_url):
    schema = new_name()

    def open_harness(*tasks):
        settings = Settings(schema=schema, drain=0)
        return Harness.open(
            database_url, tasks=[limited, echo, caller, parent, *tasks], settings=settings
        )

    with psycopg.connect(database_url, autocommit=True) as connection:
        try:
            async with open_harness() as harness:
                with recording(schema) as senders:
                    await rerun_calls(open_harness)
                    await harness.resume()
                    for workload in (signal_tasks, use_inbox, read_history):
                        await workload(harness)
            connection.execute(f"SET search_path = {schema}")
            listed = "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = %s"
            [tables] = connection.execute(listed, [schema]).fetchone()

            def plan(after):
                return Plans(database_url, schema, senders, after=after)

            found = {"empty": plan(f"TRUNCATE {tables}"), "damaged": plan("DROP INDEX tasks_queue")}
            for (family_id,) in connection.execute("SELECT id FROM families").fetchall():
                copy_family(database_url, schema, family_id, COPIES)
            return {**found, "full": plan(f"ANALYZE {tables}")}
        finally:
            drop_schema(database_url, schema)


@pytest.mark.parametrize("tables", ["empty", "full"])
@pytest.mark.parametrize("statement", HOT)
async def test_a_hot_statement_goes_by_its_indexes(plans, statement, tables):
    function, indexes = HOT[statement]
    assert plans[tables].indexes_used_by(function) >= indexes


@pytest.mark.parametrize("tables", ["empty", "full"])
async def test_no_statement_reads_a_whole_table_or_index(plans, tables):
    assert plans[tables].whole_reads() == []


async def test_a_missing_index_shows_as_a_whole_read(plans):
    assert any(read.startswith("tasks") for read in plans["damaged"].whole_reads())
