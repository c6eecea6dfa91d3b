"""A fork of a run with very many calls."""

import pytest

from perdure import durable
from tests.calls.helpers import spy
from tests.support.statements import statements

pytestmark = pytest.mark.slow

WIDTH = 10_000


async def test_a_fork_of_ten_thousand_calls_needs_no_statement_per_call(open_worker):
    ran = []
    item, last = spy("item", ran), spy("last", ran)

    @durable("subject")
    async def subject(ctx, backwards):
        numbers = sorted(range(WIDTH), reverse=backwards)
        return await ctx.call(last, (await ctx.map(item, numbers, key=str))[:2])

    worker = await open_worker(subject, item, last, poll=10)
    source = await worker.start(subject, False)
    assert await source.result() == [0, 1]
    with statements() as sent:
        fork = await source.fork(before="last", input=True)
        assert await fork.result() == [WIDTH - 1, WIDTH - 2]
        rows = (await worker.compare(source.id, fork.id)).calls
    assert len(ran) == WIDTH + 2
    assert [row.identity for row in rows if row.changed] == ["last:0"]
    assert sum(row.b.reused for row in rows) == WIDTH
    assert 0 < len(sent) < WIDTH / 50
