from contextlib import AsyncExitStack

import httpx
import pytest

from perdure.web import create_app
from perdure.web._server import serving

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
async def serve(open_client):
    """`await serve(harness)` serves it on loopback until the test ends, and gives the base URL."""
    async with AsyncExitStack() as stack:

        async def serve(harness):
            app = create_app(harness, token=TOKEN)
            return (await stack.enter_async_context(serving(app, "127.0.0.1", 0))).url

        yield serve


def client_of(url, headers=BEARER, **options):
    return httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=30, **options)
