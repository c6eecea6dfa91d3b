import pytest

from tests.web.helpers import TASKS


@pytest.fixture
async def worker(open_worker):
    return await open_worker(*TASKS, poll=0.05)


@pytest.fixture
async def chat(harness):
    return await harness.conversation("chat", responder="echo")


async def ok(request):
    response = await request
    assert response.status_code == 200, response.text
    return response.json()


async def all_pages(api, path, **parameters):
    pages = [await ok(api.get(path, params=parameters))]
    while after := pages[-1]["next"]:
        pages.append(await ok(api.get(path, params={**parameters, "after": after})))
    return [page["items"] for page in pages]
