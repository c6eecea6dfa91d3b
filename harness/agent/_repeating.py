"""In a fork: finding the result that its source got for a call, so that no effect is repeated."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from attrs import frozen

from perdure import Context, Doc, Entry, Json, Tx
from perdure.agent._configuration import overrides
from perdure.agent._model import ToolCall, response_from_json
from perdure.agent._place import Place
from perdure.agent._tools import InvalidArguments, RunnableTool

_NEVER_RAN = ("blocked", "invalid_arguments", "tool_unavailable", "aborted")

# The ids of the source's results that this conversation has used. Each serves once.
_used = Doc("agent.recorded", list[str], initial=list, history="rewindable", fork="as_of")


@frozen
class Recorded:
    result: Entry
    arguments: Json  # with which it ran
    media: Sequence[Json]


async def guards_effects(context: Context, place: Place) -> bool:
    if place.forked_from is None:
        return False
    own = await context.read(overrides, of=place.outermost_id)
    if own is not None and own.repeat_effects is not None:
        return not own.repeat_effects
    return not (await context.lineage()).repeats_effects


async def find_recorded(
    context: Context, place: Place, tool: RunnableTool, arguments: Json
) -> list[Recorded]:
    """The source's calls of this tool after the fork point that asked for, or ran with, these."""
    if place.outermost_id != context.conversation_id:
        return []  # a subagent's conversation is new
    inherited = {entry.id async for entry in context.entries()}
    found = []
    async for call, result, media in _results(context.entries(of=place.forked_from)):
        if call.name != tool.name or result.id in inherited or result.data["error"] in _NEVER_RAN:
            continue
        with suppress(InvalidArguments):
            asked = tool.validate(call.arguments)
            ran = result.data.get("arguments", asked)
            if arguments in (asked, ran):
                found.append(Recorded(result, ran, media))
    return found


async def has_record(context: Context, place: Place, tool: RunnableTool, call: ToolCall) -> bool:
    """Whether this call is going to get a recorded result, and so has no effects."""
    with suppress(InvalidArguments):
        if await guards_effects(context, place):
            found = await find_recorded(context, place, tool, tool.validate(call.arguments))
            used = await context.read(_used) or []
            return any(each.result.id not in used for each in found)
    return False


async def _results(
    entries: AsyncIterator[Entry],
) -> AsyncIterator[tuple[ToolCall, Entry, list[Json]]]:
    calls: Sequence[ToolCall] = ()
    media: dict[str, Json] = {}
    async for entry in entries:
        data = entry.data
        if entry.by_task_id is None:
            continue  # an imported history shows no effect of this agent's
        with suppress(TypeError, LookupError, AttributeError):
            if entry.kind == "assistant":
                calls, media = response_from_json(data).tool_calls, {}
            elif entry.kind == "media":
                media[entry.id] = data
            elif entry.kind == "tool_result" and {"error", "output"} <= data.keys():
                yield calls[data["index"]], entry, [media[id] for id in data.get("media", ())]


async def take_unused(tx: Tx, candidates: Sequence[Recorded]) -> Recorded | None:
    if not candidates:
        return None
    used = await tx.doc(_used)
    recorded = next((each for each in candidates if each.result.id not in used), None)
    if recorded is not None:
        used.append(recorded.result.id)
    return recorded
