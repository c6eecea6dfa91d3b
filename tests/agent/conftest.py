from types import SimpleNamespace

import pytest

from perdure.agent import Agent, ScriptedModel
from tests.agent.helpers import AT_ONCE


@pytest.fixture
def open_chat(open_worker):
    """Gives a conversation with an agent named "bot", whose model has these replies."""

    async def open_chat(replies, **options):
        model = ScriptedModel(replies)
        agent = Agent("bot", model=model, **{"retry": AT_ONCE, **options})
        harness = await open_worker(agent)
        chat = await harness.conversation(responder=agent)
        return chat, SimpleNamespace(requests=model.requests, agent=agent, harness=harness)

    return open_chat
