import pytest

from tests.documents.helpers import Tables


@pytest.fixture
async def harness(open_client):
    return await open_client()


@pytest.fixture
async def conversation(harness):
    return await harness.conversation()


@pytest.fixture
def tables(database_url, schema):
    return Tables(database_url, schema)
