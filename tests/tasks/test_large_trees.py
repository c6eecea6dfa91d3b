"""Very wide and very deep trees of tasks."""

import pytest

from perdure import task
from tests.tasks.helpers import Gate, add_last_phase, echo, listed

pytestmark = pytest.mark.slow

WIDTH, DEPTH = 10_000, 1500  # deeper than Python recurses


async def test_one_commit_creates_ten_thousand_children_and_their_owner_collects_them(launch):
    @task("subject")
    async def subject(rt):
        async with rt.commit() as tx:
            tx.wait([tx.create_task(echo, n) for n in range(WIDTH)], then=collect())

    @subject.phase
    async def collect(rt):
        await rt.complete([each.result for each in await rt.outcomes(rt.wake.ended)])

    assert await (await launch(subject)).result() == list(range(WIDTH))


@pytest.mark.parametrize(
    ("links", "abort", "expected"),
    [
        ("waiting", False, "completed"),
        ("waiting", True, "aborted"),
        ("completing", False, "completed"),
        ("completing", True, "completed"),
    ],
)
async def test_a_very_deep_chain_of_owners_ends(launch, client, links, abort, expected):
    bottom = Gate()

    @task("link")
    async def link(rt):
        if rt.input == DEPTH:
            await bottom.hold()
            await rt.complete(None)
            return
        async with rt.commit() as tx:
            child = tx.create_task(link, rt.input + 1)
            tx.wait([child], then=last) if links == "waiting" else tx.complete(None)

    last = add_last_phase(link)
    root = await launch(link, input=0)
    await bottom.reached(timeout=None)
    if abort:
        await root.abort()
    else:
        bottom.open()
    await root.wait()
    *owners, leaf = await listed(client)
    assert [(i.status, i.outcome.status) for i in owners] == [("terminal", expected)] * DEPTH
    assert leaf.outcome.status == ("aborted" if abort else "completed")
