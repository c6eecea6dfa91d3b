import pytest

from tests.tasks.helpers import COMMON


@pytest.fixture
async def client(open_client):
    """A harness that has no tasks and runs none, as in another process."""
    return await open_client()


@pytest.fixture
def launch(open_worker):
    """Opens a worker for these tasks and the common ones, and starts the first."""

    async def launch(first, *others, input=None, **settings):
        worker = await open_worker(first, *others, *COMMON, **settings)
        return await worker.start(first, input)

    return launch
