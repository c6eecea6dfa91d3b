"""Tenants under a rate."""

from collections import Counter

from perdure import Context, Limit, durable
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


async def test_a_tenant_that_comes_while_a_rate_is_spent_shares_the_next_window(perdure_harness):
    ran = []
    send = recorder("flow.send", ran, limits=[Limit("mail", rate=20, per=3600)], fair_by="tenant")

    @durable("flow.campaign")
    async def campaign(ctx: Context, tenant: str) -> None:
        await ctx.map(send, [tenant] * 60)

    async with perdure_harness(tasks=[send, campaign]) as harness:
        for tenant in "early", "late":
            await harness.start(campaign, tenant, labels={"tenant": tenant})
            await harness.run_until_idle()
        await harness.advance(4000)
    assert (len(ran), ran[:20]) == (40, ["early"] * 20)
    assert 9 <= ran.count("late") <= 11
