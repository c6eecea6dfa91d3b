from contextlib import AsyncExitStack

import httpx
import pytest

from perdure.web import create_app
from perdure.web._server import serving

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
TLS = httpx.create_ssl_context()  # or every client would load the certificates again


@pytest.fixture
async def serve(open_client):
    """`await serve(harness)` serves it on loopback until the test ends, and gives the base URL."""
    async with AsyncExitStack() as stack:

        async def serve(harness):
            app = create_app(harness, token=TOKEN)
            return (await stack.enter_async_context(serving(app, "127.0.0.1", 0))).url

        yield serve


def client_of(url, headers=BEARER, **options):
    return httpx.AsyncClient(
        base_url=url, headers=headers, trust_env=False, timeout=30, verify=TLS, **options
    )


def problem_of(response, status):
    """The body of a response that must be a problem with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


@pytest.fixture
async def harness(open_client):
    """It has no task code, as under `perdure serve`."""
    return await open_client(poll=0.05)


@pytest.fixture
async def api(serve, harness):
    async with client_of(f"{await serve(harness)}/api") as client:
        yield client
