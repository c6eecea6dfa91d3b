"""Tenants under a rate."""

from collections import Counter

from perdure import Limit
from tests.flow.test_order import recorder

ACCOUNTS = "https://accounts.example.com/organisations/"


async def test_values_that_differ_only_at_their_ends_are_kept_apart(perdure_harness):
    ran = []
    send = recorder("flow.send", ran, limits=[Limit("mail", rate=1, per=3600, by="tenant")])
    async with perdure_harness(tasks=[send]) as harness:
        for tenant in "a", "a", "a", "é", "é":
            await harness.start(send, tenant, labels={"tenant": ACCOUNTS + tenant})
            await harness.start("flow.send", tenant, labels={"tenant": ACCOUNTS + tenant})
        await harness.run_until_idle()
        assert ran == ["a", "é"]
        await harness.advance(4000)
        assert Counter(ran) == {"a": 2, "é": 2}
