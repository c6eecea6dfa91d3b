"""Forking an agent's run with a change of its settings, and with its tools' effects guarded."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from perdure import Call, InvalidValue, Refused, TaskHandle
from perdure.agent._configuration import overrides
from perdure.agent._media import with_media_as_json

R = TypeVar("R")

_GUEST = ":guest:"


async def fork_run(
    run: TaskHandle[R],
    *,
    before: str | None = None,
    input: Sequence[Any] | None = None,
    instructions: str | None = None,
    model: str | None = None,
    results: Mapping[str, object] | None = None,
    repeat_effects: bool = False,
    request_id: str | None = None,
) -> TaskHandle[R]:
    """Fork a run that has ended. An unsafe tool then gets its recorded result, or awaits approval.

    With no `before`, each request and call that is the same as in the source is reused.
    """
    name, calls = (await run.info()).name, (await run.inspect()).calls
    if not is_agents_run(name, [call.identity for call in calls]):
        raise InvalidValue(
            f"Task {run.id} has made no request or tool call of its own. Fork an agent's run: a"
            " submission's `run_id`, or the guest that inspect() lists under a called agent."
        )
    if not repeat_effects:
        _refuse_unguarded(await run.preview_fork(before=before), calls)
    given = {"instructions": instructions, "model": model, "repeat_effects": repeat_effects}
    return await run.fork(
        before=before,
        input=... if input is None else with_media_as_json(input),
        results=results,
        documents={overrides: {key: value for key, value in given.items() if value is not None}},
        repeat_effects=True,  # the agent decides about each, by its overrides
        request_id=request_id,
    )


def is_agents_run(name: str, identities: Iterable[str]) -> bool:
    return any(_name_in(each) in (f"{name}.request", f"{name}.tool") for each in identities)


def _name_in(path: str) -> str:
    return unquote(path.partition(":")[0])


def _refuse_unguarded(preview: Sequence[Call], calls: Sequence[Call]) -> None:
    """The agent guards unsafe tools and subagents, and not what hooks or safe tools call."""
    tools = {c.identity for c in calls if c.effects and _name_in(c.identity).endswith(".tool")}
    hosts = {
        call.identity.rpartition("/")[0]
        for call in calls
        if _GUEST in call.identity.rpartition("/")[2]
    }
    unguarded = [
        call.identity
        for call in preview
        if call.effects and not call.reused
        if call.identity.partition("/")[0] not in tools and call.identity not in hosts
    ]
    if unguarded:
        raise Refused(
            f"The fork would repeat the outside effects of {', '.join(unguarded[:30])}, which no"
            " unsafe tool holds. Cut after those, or let it repeat effects."
        )
