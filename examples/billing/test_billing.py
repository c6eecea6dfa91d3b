"""A week of billing, on the clock of `perdure.testing`. Run `pytest` in this folder."""

import asyncio
from collections import Counter
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from billing import TASKS, payment_api

pytestmark = pytest.mark.anyio

BERLIN = ZoneInfo("Europe/Berlin")
DECLINED = "gym/7"


@pytest.fixture
def anyio_backend():
    return "asyncio"


class RecordingApi:
    def __init__(self):
        self.keys, self.requests = [], Counter()
        self.open = self.most_open = 0

    async def charge(self, subscriber, idempotency_key):
        self.requests[subscriber.partition("/")[0]] += 1
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(0.001)
        self.open -= 1
        if subscriber == DECLINED:
            raise ConnectionError("declined")
        self.keys.append(idempotency_key)


async def test_a_week_of_billing_is_complete_limited_and_fair(perdure_harness):
    api = RecordingApi()
    async with perdure_harness(tasks=TASKS, deps=api) as harness:
        first = (await (await harness.schedule("billing-megacorp")).info()).next_at

        async def advance_to(**since_first):
            await harness.advance(first + timedelta(**since_first) - await harness.now(), 120)

        # The large tenant has used up the first ten minutes when the others come.
        await advance_to(minutes=7)
        assert api.requests == {"megacorp": 1000}
        # They are served in the next ten, ahead of its 3,700 that have waited longer.
        await advance_to(minutes=17)
        assert api.requests.total() == 2000
        assert min(api.requests[tenant] for tenant in ("bakery", "library", "gym")) == 100

        await advance_to(days=6, hours=12)
        runs = [info async for info in harness.tasks(name="billing.bill_tenant")]

    nights = [str(first.astimezone(BERLIN).date() + timedelta(days)) for days in range(7)]
    assert Counter(key.rpartition("/")[2] for key in api.keys) == dict.fromkeys(nights, 4999)
    assert len(set(api.keys)) == len(api.keys)
    assert 1 < api.most_open <= payment_api.concurrency
    assert Counter(tuple(run.outcome.result) for run in runs) == {(): 21, (DECLINED,): 7}
