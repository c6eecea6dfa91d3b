"""Fixtures that point the providers' SDKs at mocks, and nowhere else."""

import pytest

from perdure.agent import ModelRequest, UserMessage
from perdure.agent._providers import resolve_model
from tests.support.mock_anthropic import MockAnthropic
from tests.support.mock_openai import MockOpenAI

HELLO = (UserMessage(text="Hello"),)


def serving(mock, monkeypatch):
    with mock:
        for name, value in mock.environment.items():
            monkeypatch.setenv(name, value)
        yield mock


@pytest.fixture
def openai(monkeypatch):
    yield from serving(MockOpenAI(), monkeypatch)


@pytest.fixture
def anthropic(monkeypatch):
    yield from serving(MockAnthropic(), monkeypatch)


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.getfixturevalue(request.param)


async def ask(model, messages=HELLO, *, instructions="", on_text=lambda text: None, **options):
    request = ModelRequest(instructions=instructions, messages=messages, **options)
    return await resolve_model(model).respond(request, on_text)
