"""Writes store.sql. `make store` runs this."""

import asyncio
from pathlib import Path

from perdure import Harness, Settings
from tests.functions.helpers import until_info
from tests.promises.dumping import dump
from tests.promises.store_0002 import app
from tests.support.harness_fixtures import until, until_status
from tests.support.programs import scratch_database
from tests.support.shared_database import shared_database


async def until_parked_on(handle, key):
    def is_parked(info):
        return info.status == "sleeping" and key in [each.key for each in info.awaiting_signals]

    await until_info(handle, lambda info: is_parked(info) and info.awaiting_signals[0].name == "go")


async def make(url):
    async with Harness.open(url, tasks=app.TASKS, settings=Settings(park_after=0.1)) as harness:
        await harness.resume()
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
        return await asyncio.to_thread(dump, url)


if __name__ == "__main__":
    with shared_database() as server, scratch_database(server) as url:
        text = asyncio.run(asyncio.wait_for(make(url), 60))
    Path(__file__).with_name("store.sql").write_text(text)
    print(f"Wrote store.sql, {len(text) // 1000} kB.")
