"""A fork of a run with very many calls."""

from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from perdure import durable
from tests.calls.helpers import spy

pytestmark = pytest.mark.slow

WIDTH = 10_000


@contextmanager
def statements():
    sent = []

    def note(connection, cursor, statement, *_):
        sent.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield sent
    finally:
        event.remove(Engine, "before_cursor_execute", note)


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
