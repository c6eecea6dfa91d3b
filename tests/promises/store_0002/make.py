"""Writes store.sql. `make store` runs this."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

from perdure import Harness, Settings
from tests.functions.helpers import until_info
from tests.promises.dumping import dump
from tests.promises.store_0002 import app
from tests.schedules.helpers import set_clock
from tests.support.harness_fixtures import until, until_status
from tests.support.programs import scratch_database
from tests.support.shared_database import shared_database


async def until_parked_on(handle, key):
    def is_parked(info):
        return info.status == "sleeping" and key in [each.key for each in info.awaiting_signals]

    await until_info(handle, lambda info: is_parked(info) and info.awaiting_signals[0].name == "go")


async def leave_functions_parked(harness):
    deciding = await harness.start(app.deciding, None, request_id="deciding")
    for remark in ("first", "second"):
        await deciding.signal(app.remarks, remark, request_id=remark)
    await until_parked_on(deciding, "default")
    cleaning = await harness.start(app.cleaning, None, request_id="cleaning")
    await until_parked_on(cleaning, "never")
    await cleaning.abort()

    async def is_cleaning_up():
        return "refund" in app.ran

    await until(is_cleaning_up)
    await until_status(cleaning, "sleeping")


async def leave_runs_to_recover(harness):
    cards = ["visa", "amex", "gift"]
    declined = await harness.start(app.declined, cards, request_id="declined")

    async def second_refund():
        refunds = [call for call in (await declined.inspect()).calls if call.undoes]
        return next((call for call in refunds if call.status == "sleeping"), None)

    await until_parked_on(await harness.task((await until(second_refund)).task_id), "default")
    await (await harness.start(app.broken, None, labels={"customer": "7"})).wait()


async def leave_work_held_back(harness):
    daily = await harness.schedule(
        "daily", app.report, None, cron="@daily", missed="all", overlap="allow"
    )
    await daily.backfill(datetime(2020, 6, 1, tzinfo=UTC), datetime(2020, 6, 1, 1, tzinfo=UTC))

    async def has_reported():
        return [info async for info in harness.tasks(name="report", outcome="completed")]

    await until(has_reported)
    await harness.start(app.mail, "later", request_id="later", delay=7 * 86_400)
    await harness.pause("mail")
    await harness.start(app.mail, "ordinary", request_id="ordinary")
    await harness.start(app.mail, "urgent", request_id="urgent", priority=5)
    await (await harness.start(app.limited, None, labels={"tenant": "a"})).wait()
    held = await harness.start(app.limited, None, request_id="held", labels={"tenant": "a"})
    await until_info(held, lambda info: info.held_by)


async def make(url):
    async with Harness.open(url):
        set_clock(url, "perdure", "2020-06-01T12:00Z")
    async with Harness.open(url, tasks=app.TASKS, settings=Settings(park_after=0.1)) as harness:
        await harness.resume()
        await leave_functions_parked(harness)
        await leave_runs_to_recover(harness)
        await leave_work_held_back(harness)
        return await asyncio.to_thread(dump, url)


if __name__ == "__main__":
    with shared_database() as server, scratch_database(server) as url:
        text = asyncio.run(asyncio.wait_for(make(url), 60))
    Path(__file__).with_name("store.sql").write_text(text)
    print(f"Wrote store.sql, {len(text) // 1000} kB.")
