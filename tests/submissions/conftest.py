import pytest
from sqlalchemy import Column, Integer, MetaData, Table, make_url
from sqlalchemy.ext.asyncio import create_async_engine

from tests.documents.conftest import tables  # noqa: F401
from tests.submissions.puppet import Puppet


@pytest.fixture
def puppet():
    return Puppet()


@pytest.fixture
def open_chat(open_worker, puppet):
    """Opens the root conversation in a worker that runs the puppet. Keywords are Settings."""

    async def open_chat(**settings):
        return await (await open_worker(puppet.task, **settings)).root(responder=puppet.task)

    return open_chat


@pytest.fixture
async def chat(open_chat):
    return await open_chat()


@pytest.fixture
async def client(open_client):
    """A harness with no task code."""
    return await open_client()


@pytest.fixture
async def unserved(client):
    """A conversation whose runs no worker takes."""
    return await client.conversation("unserved", responder="test.absent")


@pytest.fixture
async def engine(database_url):
    """The application's own engine."""
    engine = create_async_engine(make_url(database_url).set(drivername="postgresql+psycopg"))
    yield engine
    await engine.dispose()


@pytest.fixture
async def orders(client, engine, schema):
    """A table of the application's own."""
    table = Table("orders", MetaData(schema), Column("id", Integer, primary_key=True))
    async with engine.begin() as connection:
        await connection.run_sync(table.create)
    return Orders(engine, table)


class Orders:
    def __init__(self, engine, table):
        self._engine, self._table = engine, table

    async def add(self, connection, id):
        await connection.execute(self._table.insert().values(id=id))

    async def stored(self):
        async with self._engine.connect() as connection:
            return sorted(await connection.scalars(self._table.select()))
