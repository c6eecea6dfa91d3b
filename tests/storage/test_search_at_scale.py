"""Among a million tasks, a search reads about as many rows as it finds."""

import psycopg
import pytest

from benchmarks.seeding import copy_family
from perdure import Harness, Settings, durable
from perdure.storage.postgres.sessions import session_settings, set_statements
from tests.storage.test_index_use import nodes_of
from tests.support.schemas import drop_schema, new_name
from tests.support.statements import statements

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

TASKS = 1_000_000
CALLS = 9


@durable("search.item")
async def item(ctx, _): ...


@durable("search.order")
async def order(ctx, _):
    await ctx.map(item, range(CALLS))


@pytest.fixture(scope="module")
async def store(database_url):
    """The settings of a store, and the id of the one order in it that is acme's."""
    settings = Settings(schema=new_name())
    try:
        async with Harness.open(database_url, tasks=[order, item], settings=settings) as harness:
            await harness.resume()
            common = await harness.start(order, None, labels={"tenant": "other"})
            rare = await harness.start(order, None, labels={"tenant": "acme"}, request_id="rare")
            await common.result(), await rare.result()
            family_id = (await common.info()).conversation_id
        copy_family(database_url, settings.schema, family_id, TASKS // (1 + CALLS))
        with psycopg.connect(database_url, options=f"-c search_path={settings.schema}") as database:
            database.execute("ANALYZE tasks, labels, families, conversations, requests")
            assert database.execute("SELECT count(*) FROM tasks").fetchone()[0] > TASKS
        yield settings, rare.id
    finally:
        drop_schema(database_url, settings.schema)


async def by_label(harness):
    return [info.id async for info in harness.tasks(labels={"tenant": "acme"}, top_level=True)]


async def by_label_and_name(harness):
    wanted = {"labels": {"tenant": "acme"}, "name": order.name, "outcome": "completed"}
    return [info.id async for info in harness.tasks(**wanted, newest_first=True)]


async def by_request_id(harness):
    return [(await harness.task(request_id="rare")).id]


@pytest.mark.parametrize(
    ("search", "index", "most_rows"),
    [
        (by_label, "labels_by_age", 100),
        (by_label_and_name, "labels_by_age", 10_000),  # it samples each index that could serve
        (by_request_id, "families_by_handle", 10),
    ],
)
async def test_a_search_goes_by_its_index(database_url, store, search, index, most_rows):
    settings, id = store
    async with Harness.open(database_url, settings=settings) as harness:
        with statements() as sent:
            assert await search(harness) == [id]

    scans = []
    with psycopg.connect(database_url) as database:
        database.execute(set_statements(session_settings(settings), local=False))
        for statement, parameters in sent:
            explain = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
            [[explained]] = psycopg.RawCursor(database).execute(explain, parameters).fetchone()
            scans += [node for node in nodes_of(explained["Plan"]) if "Scan" in node["Node Type"]]
    assert index in {scan.get("Index Name") for scan in scans}
    rows = sum(
        (scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)) * scan["Actual Loops"]
        for scan in scans
        if "Relation Name" in scan
    )
    assert rows <= most_rows
