"""`tx.connection()`: the user's SQL is stored with the commit or not at all."""

from contextlib import suppress

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncSession

from perdure import InvalidValue, PerdureError, Refused
from tests.documents.helpers import Count, counter, transcript


@pytest.fixture
def commit_with(unserved, orders):
    """Commits two entries, a document and an order, with the given step before the end."""

    async def commit_with(step):
        async with unserved.commit() as tx:
            # Checking a head sends the first entry to Postgres before the block ends.
            tx.append("summary", "second", head=tx.append("note", "first"))
            (await tx.doc(counter)).n = 1
            await orders.add(connection := await tx.connection(), 1)
            await step(tx, connection)

    return commit_with


@pytest.fixture
def stored(unserved, orders):
    async def stored():
        return await transcript(unserved), await unserved.read(counter), await orders.stored()

    return stored


NOTHING = ([], None, [])
EVERYTHING = (["first", "second"], Count(1), [1])


async def test_the_users_rows_appear_with_the_commit(commit_with, stored):
    async def look(tx, connection):
        assert await tx.connection() is connection
        assert await stored() == NOTHING

    await commit_with(look)

    assert await stored() == EVERYTHING


async def test_a_block_may_hold_the_users_sql_alone(unserved, orders):
    async with unserved.commit() as tx:
        await orders.add(await tx.connection(), 1)

    assert await orders.stored() == [1]


async def test_a_commit_that_is_refused_takes_the_users_rows_with_it(commit_with, stored):
    async def spoil(tx, connection):
        (await tx.doc(counter)).n = "one"

    with pytest.raises(InvalidValue):
        await commit_with(spoil)

    assert await stored() == NOTHING


async def test_the_users_own_error_comes_out_as_itself(commit_with, stored, orders):
    with pytest.raises(IntegrityError):
        await commit_with(lambda tx, connection: orders.add(connection, 1))

    assert await stored() == NOTHING


@pytest.mark.parametrize("then_uses_tx", [False, True])
async def test_swallowing_a_failed_statement_is_refused_with_advice(
    commit_with, stored, orders, then_uses_tx
):
    async def swallow(tx, connection):
        with suppress(IntegrityError):
            await orders.add(connection, 1)
        if then_uses_tx:
            await tx.doc(counter, key="another")

    with pytest.raises(Refused, match="begin_nested"):
        await commit_with(swallow)

    assert await stored() == NOTHING


async def test_a_savepoint_lets_the_block_go_on_after_a_failure(commit_with, stored, orders):
    async def try_it(tx, connection):
        with suppress(IntegrityError):
            async with connection.begin_nested():
                await orders.add(connection, 1)

    await commit_with(try_it)

    assert await stored() == EVERYTHING


async def test_rolling_a_savepoint_back_over_a_call_on_tx_leaves_no_half_commit(
    commit_with, stored
):
    async def straddle(tx, connection):
        savepoint = await connection.begin_nested()
        await tx.write("note", "third", head="self")
        await tx.write("note", "fourth", head=tx.append("note", "flushed"))
        await savepoint.rollback()

    with pytest.raises(PerdureError):
        await commit_with(straddle)

    assert await stored() == NOTHING


ENDINGS = {
    "commit()": lambda connection: connection.commit(),
    "rollback()": lambda connection: connection.rollback(),
    "close()": lambda connection: connection.close(),
    "COMMIT": lambda connection: connection.execute(text("COMMIT")),
    "ROLLBACK": lambda connection: connection.execute(text("ROLLBACK")),
}


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
async def test_ending_the_transaction_by_hand_is_refused_and_stores_nothing(
    commit_with, stored, end
):
    with pytest.raises(Refused, match="with its block"):
        await commit_with(lambda tx, connection: end(connection))

    assert await stored() == NOTHING
    await commit_with(lambda tx, connection: tx.connection())
    assert await stored() == EVERYTHING


@pytest.mark.parametrize("ending", ["commit()", "rollback()"])
async def test_sql_that_follows_an_ending_by_hand_is_not_stored_on_its_own(
    commit_with, stored, orders, ending
):
    async def end_and_go_on(tx, connection):
        with suppress(Refused):
            await ENDINGS[ending](connection)
        with suppress(SQLAlchemyError):
            await orders.add(connection, 2)

    with pytest.raises(Refused):
        await commit_with(end_and_go_on)

    assert await stored() == NOTHING


async def test_an_orm_session_on_the_connection_commits_with_the_block(commit_with, stored, orders):
    async def use_a_session(tx, connection):
        async with AsyncSession(connection) as session:
            await orders.add(session, 2)
            await session.commit()
        assert await stored() == NOTHING

    await commit_with(use_a_session)

    assert await orders.stored() == [1, 2]


async def test_a_constraint_that_fails_at_commit_stores_nothing(commit_with, stored, schema):
    async def break_it_late(tx, connection):
        create = f"CREATE TABLE {schema}.late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)"
        await connection.execute(text(create))
        await connection.execute(text(f"INSERT INTO {schema}.late VALUES (1), (1)"))

    with pytest.raises(PerdureError, match="unique constraint"):
        await commit_with(break_it_late)

    assert await stored() == NOTHING


async def test_a_tasks_sql_is_stored_with_its_answer_and_not_with_its_fault(chat, puppet, orders):
    async def order(rt):
        async with rt.commit() as tx:
            await orders.add(await tx.connection(), rt.input[0])
            tx.complete(1 / rt.input[0])

    submissions = [await chat.submit(0), await chat.submit(1)]
    for _ in submissions:
        await (await puppet.next_run()).do(order, last=True)

    assert [(await s.wait()).status for s in submissions] == ["unanswered", "done"]
    assert await orders.stored() == [1]
