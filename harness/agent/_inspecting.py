"""Showing the exact request of any turn, from any process."""

from perdure import Harness, InvalidValue, NotFound
from perdure.agent._model import ModelRequest, ToolSpec
from perdure.agent._reading import find_as_of
from perdure.agent._requesting import StoredRequest
from perdure.agent._transcript import ActiveTranscript


async def request_of(harness: Harness, task_id: str) -> ModelRequest:
    """What the model was sent in a request, after any hook. It needs none of the agent's code."""
    info = await (await harness.task(task_id)).info()
    try:
        stored = StoredRequest(
            **{**info.input, "tools": [ToolSpec(**t) for t in info.input["tools"]]}
        )
    except (TypeError, LookupError):
        raise InvalidValue(
            f"Task {info.id} is a {info.name}, and no request of an agent's. Give the `task_id` of"
            " one of the calls named AGENT.request that inspect() lists."
        ) from None
    if stored.transcript is None:
        return stored.restored(ActiveTranscript())
    conversation = await harness.conversation(id=info.conversation_id)
    active = await find_as_of(conversation.entries(newest_first=True), stored.transcript)
    if active is None:
        raise NotFound(f"Request {info.id} was never sent, since its transcript got a new head.")
    return stored.restored(active)
