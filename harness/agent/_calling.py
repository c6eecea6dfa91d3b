"""The task of one tool call. An error result is its failure, with the code as the detail.

What else the run is to know of a call, the task appends: a `tool_call` entry if the call did not
run as it was asked for, and a `media` entry for each image or document of its result.
"""

import asyncio
import uuid
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, TypeAlias

from attrs import evolve

from perdure import (
    Completed,
    Entry,
    Fail,
    Failed,
    Faulted,
    Json,
    Outcome,
    Received,
    Runtime,
    Task,
    TaskId,
    TaskTx,
    Tx,
)
from perdure.agent._approvals import answer, verdict
from perdure.agent._capping import CappedText, Keep, cap_again
from perdure.agent._configuration import Configuration, Overrides, overrides
from perdure.agent._hooks import AskApproval, Block, HookFailed, call_hook, described
from perdure.agent._media import media_to_json
from perdure.agent._model import ToolCall, ToolResult
from perdure.agent._place import Place, hooks_of, place_of
from perdure.agent._repeating import Recorded, find_recorded, guards_effects, take_unused
from perdure.agent._tool_context import ToolContext, ToolOutput
from perdure.agent._tools import InvalidArguments, NeedsAnswer, NeedsApproval, RunnableTool
from perdure.agent._transcript import result_of
from perdure.agent._versions import VERSION, as_it_is

_CallRuntime: TypeAlias = Runtime[ToolCall, str]

INTERRUPTED = "The call was interrupted, and was not run again. It may have had effects."
_WITHHELD = "The call has run, but its result is withheld, because `after_tool` failed."
_IN_A_FORK = AskApproval("This conversation is a fork, and the tool has outside effects.")
_BY_ITS_TOOLSET = AskApproval("The tool's toolset asks for approval.")


class Calling:
    def __init__(self, agent_name: str, configuration: Configuration) -> None:
        self._agent_name = agent_name
        self._configuration = configuration
        self.task: Task[ToolCall, str] = Task(f"{agent_name}.tool", self.start, version=VERSION)
        self.task.migrate(as_it_is)
        self._to_decide = self.task.phase(self.decide)
        self._to_execute = self.task.phase(self.execute)
        self._to_take_answer = self.task.phase(self.take_answer)

    # ---- Whether it runs ----

    async def start(self, rt: _CallRuntime) -> None:
        tool, place = await self._offered_tool(rt), await place_of(rt)
        arguments, asks = await self._pass_hooks(rt, place, tool, rt.input.arguments)
        candidates: Sequence[Recorded] = ()
        if tool.has_effects and await guards_effects(rt, place):
            candidates = await find_recorded(rt, place, tool, arguments)
            asks += [_IN_A_FORK] if tool.replay == "unsafe" else []
        asks += [_BY_ITS_TOOLSET] if tool.needs_approval else []
        async with rt.commit() as tx:
            if recorded := await take_unused(tx, candidates):
                _note_call(tx, rt.input, tool, recorded.arguments, recorded=recorded.result.id)
                data = recorded.result.data
                _end(tx, data["output"], data["error"], recorded.media)
            elif asks:
                self._ask_approval(rt, tx, place, arguments, asks)
            else:
                _note_call(tx, rt.input, tool, arguments)
                tx.checkpoint(self._to_execute(arguments, tool.replay))

    async def _pass_hooks(
        self, rt: _CallRuntime, place: Place, tool: RunnableTool, arguments: Json
    ) -> tuple[Json, list[AskApproval]]:
        """Through `before_tool` of this agent and then of each above. Raises Fail if one blocks."""
        arguments, asks = _validated(tool, arguments), []
        for name in (None, *place.gated_by):
            hooks = self._configuration.hooks if name is None else hooks_of(name)
            if hooks is None:
                raise _blocked(f"It must pass {name}, and this worker does not list that agent.")
            call = evolve(rt.input, arguments=deepcopy(arguments))
            try:
                decision = await call_hook(
                    "before_tool", hooks.before_tool, ToolCall | Block | AskApproval, rt, call
                )
            except HookFailed as error:
                raise _blocked(described(error.__cause__ or error)) from None
            if isinstance(decision, Block):
                raise _blocked(decision.reason)
            if decision is not None and decision.arguments is not None:
                arguments = _validated(tool, decision.arguments)
            asks += [decision] if isinstance(decision, AskApproval) else []
        return arguments, asks

    def _ask_approval(
        self,
        rt: _CallRuntime,
        tx: TaskTx[str],
        place: Place,
        arguments: Json,
        asks: Sequence[AskApproval],
    ) -> None:
        reason = " ".join(dict.fromkeys(str(ask.reason) for ask in asks if ask.reason))
        shown = {"name": rt.input.name, "arguments": arguments, "reason": reason}
        id = self._show(rt, tx, place, "approval", shown)
        then = self._to_decide(id, arguments, reason)
        tx.sleep(min(ask.timeout for ask in asks), signals=[verdict.key(id)], then=then)

    def _show(self, rt: _CallRuntime, tx: Tx, place: Place, kind: str, data: Json) -> str:
        """Append an entry that asks somebody, and a copy for the watchers of each run above."""
        data = {"call_id": rt.input.id, **data}
        id = tx.append(kind, data)
        for account in place.above:
            copy = {**data, "agent": self._agent_name, "id": id}
            tx.append(kind, copy, conversation=account.conversation_id)
        return id

    async def decide(self, rt: _CallRuntime, approval: str, arguments: Json, reason: str) -> None:
        decision = await rt.signal_value(verdict, key=approval)
        if not isinstance(decision, Received):
            raise Fail("The call was not approved in time.", "blocked")
        if not decision.value.approved:
            raise Fail(f"The call was denied. {decision.value.reason}".strip(), "blocked")
        tool = await self._offered_tool(rt)
        if (edited := decision.value.arguments) is not None:
            arguments = _validated(tool, edited, "The approver changed the arguments. ")
            await self._pass_hooks(rt, await place_of(rt), tool, arguments)  # which may block it
        async with rt.commit() as tx:
            _note_call(tx, rt.input, tool, arguments)
            tx.checkpoint(self._to_execute(arguments, tool.replay, approved=True))

    async def _offered_tool(self, rt: _CallRuntime) -> RunnableTool:
        name, offered = rt.input.name, (await rt.read(overrides) or Overrides()).tools
        if name in self._configuration.tools and (offered is None or name in offered):
            return self._configuration.tools[name]
        tools, notes = await evolve(self._configuration, offered=offered).offer(rt)
        if name not in tools:
            known = f"The tools are: {', '.join(tools)}." if tools else "There are no tools."
            message = " ".join([f"There is no tool named {name!r}.", known, *notes])
            raise Fail(message, "tool_unavailable")
        return tools[name]

    # ---- Running ----

    async def execute(
        self, rt: _CallRuntime, arguments: Json, replay: str, approved: bool = False
    ) -> None:
        call = evolve(rt.input, arguments=arguments)
        tool = await self._configuration.tool_named(rt, call.name)
        if not await _may_run(rt, tool, replay, approved):
            result = self._cut_short(call, await rt.stored_output(), "interrupted", INTERRUPTED)
        elif tool is None:
            result = result_of(call, "The tool has gone, so it was not called.", "tool_unavailable")
        else:
            try:
                result = await _run(rt, tool, call, approved)
            except (NeedsApproval, NeedsAnswer) as need:
                return await self._ask_somebody(rt, arguments, need)
        return await self._finish(rt, call, result)

    async def _ask_somebody(self, rt: _CallRuntime, arguments: Json, need: Exception) -> None:
        place = await place_of(rt)
        async with rt.commit() as tx:
            if isinstance(need, NeedsApproval):
                self._ask_approval(rt, tx, place, arguments, [_BY_ITS_TOOLSET])
            else:
                id = self._show(rt, tx, place, "question", arguments)
                tx.sleep(signals=[answer.key(id)], then=self._to_take_answer(id, arguments))

    async def take_answer(self, rt: _CallRuntime, question: str, arguments: Json) -> None:
        given = await rt.signal_value(answer, key=question)
        assert isinstance(given, Received)  # its sleep has no deadline
        call = evolve(rt.input, arguments=arguments)
        await self._finish(rt, call, result_of(call, given.value))

    async def _finish(self, rt: _CallRuntime, call: ToolCall, result: ToolResult) -> None:
        hook = self._configuration.hooks.after_tool
        try:
            result = await call_hook("after_tool", hook, ToolResult, rt, call, result) or result
        except HookFailed:
            result = result_of(call, _WITHHELD, "hook_error")  # its words may quote the result
        async with rt.commit() as tx:
            media = list(map(media_to_json, result.media))
            _end(tx, cap_again(result.output, self._keep(call)), result.error, media)

    # ---- For the run ----

    async def result(
        self,
        rt: Runtime[Any, Any],
        call: ToolCall,
        id: TaskId[str],
        outcome: Outcome[str],
        written: Sequence[Entry],
    ) -> dict[str, Json]:
        """The data of the `tool_result` entry of a call whose task has ended, and wrote these."""
        data = result_data(await self._told(rt, call, id, outcome))
        for entry in written:
            match entry.kind, entry.data:
                case "tool_call", dict(noted):
                    data |= {key: noted[key] for key in ("arguments", "recorded") if key in noted}
                case "media", _:
                    data.setdefault("media", []).append(entry.id)
        return data

    async def _told(
        self, rt: Runtime[Any, Any], call: ToolCall, id: TaskId[str], outcome: Outcome[str]
    ) -> ToolResult:
        if isinstance(outcome, Completed):
            return result_of(call, outcome.result)
        if isinstance(outcome, Failed):
            return result_of(call, cap_again(outcome.message, "head"), outcome.detail)
        if not isinstance(outcome, Faulted):
            code, why = "aborted", "The call was aborted."
        elif outcome.error_type == "RestartLimit":
            code, why = "restart_limit", "The process died each time that this call ran."
        else:
            code, why = "tool_error", f"{outcome.error_type}: {outcome.message}"
        # Its output has not passed `after_tool`.
        stored = "" if self._configuration.hooks.after_tool else await rt.stored_output(of=id)
        return self._cut_short(call, stored, code, why)

    def _cut_short(self, call: ToolCall, stored: str, code: str, why: str) -> ToolResult:
        return result_of(call, CappedText(self._keep(call), stored).followed_by(why), code)

    def _keep(self, call: ToolCall) -> Keep:
        tool = self._configuration.tools.get(call.name)
        return "head" if tool is None else tool.keep


def result_data(result: ToolResult) -> dict[str, Json]:
    return {name: getattr(result, name) for name in ("call_id", "name", "output", "error")}


def _note_call(tx: Tx, call: ToolCall, tool: RunnableTool, arguments: Json, **more: str) -> None:
    noted = (
        more if arguments == _validated(tool, call.arguments) else {"arguments": arguments, **more}
    )
    if noted:
        tx.append("tool_call", {"call_id": call.id, "name": call.name, **noted})


def _end(tx: TaskTx[str], output: str, error: str | None, media: Sequence[Json]) -> None:
    for each in media:
        tx.append("media", each)
    if error is None:
        tx.complete(output)
    else:
        tx.fail(output, error)


async def _may_run(
    rt: _CallRuntime, tool: RunnableTool | None, stored_policy: str, approved: bool
) -> bool:
    if stored_policy == "safe":
        return tool is None or tool.replay == "safe"
    rt.keep_in_memory()
    # `restarts` would not tell of a run that a clean shutdown cut off. A toolset's tool may have
    # begun once already, only to ask for approval.
    name, this_run = "agent.approved_run" if approved else "agent.first_run", uuid.uuid4().hex
    return await rt.memo(name, this_run) == this_run


async def _run(rt: _CallRuntime, tool: RunnableTool, call: ToolCall, approved: bool) -> ToolResult:
    output = ToolOutput(rt.output, tool.keep)
    context, limit = ToolContext(rt, output, call.id), asyncio.timeout(tool.timeout)
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.type": "function",
    }
    need: Exception | None = None
    with rt.span(f"execute_tool {tool.name}", attributes) as span:
        try:
            async with limit:
                text, code = await tool.run(context, call.arguments, approved), None
        except (NeedsApproval, NeedsAnswer) as error:
            need = error  # raised outside the span, since it is no error
        except (Exception, SystemExit) as error:  # argparse and click exit on bad arguments
            text, code, span["error.type"] = described(error), "tool_error", type(error).__name__
            if limit.expired():
                text = (
                    f"The call passed its timeout of {tool.timeout:g} s. It may have had effects."
                )
                code = "timeout"
        finally:
            output.flush()
    if need is not None:
        raise need
    return evolve(result_of(call, output.followed_by(text), code), media=tuple(context.media))


def _validated(tool: RunnableTool, arguments: Json, preface: str = "") -> Json:
    try:
        return tool.validate(arguments)
    except InvalidArguments as error:
        raise Fail(f"{preface}{error}", "invalid_arguments") from None


def _blocked(reason: str) -> Fail:
    return Fail(f"The call was blocked: {reason}", "blocked")
