"""How large a context is, and where a summary may cut it."""

import json
import math

from perdure.agent._configuration import Configuration
from perdure.agent._model import (
    CHARACTERS_PER_TOKEN,
    AssistantMessage,
    ModelRequest,
    count_characters,
)
from perdure.agent._transcript import ActiveTranscript


def size_in_tokens(active: ActiveTranscript, request: ModelRequest) -> int:
    following = 0
    for exchange in active.newest_first():
        if exchange.position < active.head_position:
            break  # what this response reported includes messages that are gone
        message, *results = exchange.messages()
        following += count_characters(results)
        if isinstance(message, AssistantMessage):
            if not message.usage.input_tokens:
                break
            reported = message.usage.input_tokens + message.usage.output_tokens
            return reported + math.ceil(following / CHARACTERS_PER_TOKEN)
        following += count_characters([message])
    characters = len(request.instructions) + active.characters
    for tool in request.tools:
        characters += len(tool.name) + len(tool.description) + len(json.dumps(tool.parameters))
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


def find_cut(active: ActiveTranscript, configuration: Configuration) -> int | None:
    """The index of the first exchange to keep, or None if nothing would come before it."""
    kept, exchanges = 0, active.exchanges
    for reached in reversed(range(len(exchanges))):
        kept += count_characters(exchanges[reached].messages())
        if kept >= configuration.compaction.keep_recent_tokens * CHARACTERS_PER_TOKEN:
            break
    else:
        return None
    # To keep what overfills the window would fail every later request.
    reached += kept > (configuration.context_window or math.inf) * CHARACTERS_PER_TOKEN
    cuts = _possible_cuts(active)
    return next((cut for cut in cuts if cut >= reached), cuts[-1] if cuts else None) or None


def _possible_cuts(active: ActiveTranscript) -> list[int]:
    cuts = []
    round_ends: float = -1
    for index, exchange in enumerate(active.exchanges):
        if isinstance(exchange.message, AssistantMessage):
            cuts.append(index)
            # Results that are missing may be still to come.
            complete = len(exchange.results) == len(exchange.calls)
            round_ends = exchange.last_result_position if complete else math.inf
        elif exchange.kind == "input" and exchange.position > round_ends:
            cuts.append(index)
    return cuts
