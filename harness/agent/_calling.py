"""The task of one tool call. An error result is its failure, with the code as the detail."""

import uuid
from typing import Any, TypeAlias

from attrs import evolve

from perdure import (
    Completed,
    Fail,
    Failed,
    Faulted,
    Json,
    Outcome,
    Received,
    Runtime,
    Task,
    TaskId,
)
from perdure.agent._approvals import verdict
from perdure.agent._capping import CappedText, Keep, cap_again
from perdure.agent._configuration import Configuration
from perdure.agent._hooks import AskApproval, Block, call_hook, try_hook
from perdure.agent._model import ToolCall, ToolResult
from perdure.agent._tool_context import ToolContext, ToolOutput
from perdure.agent._tools import FunctionTool, InvalidArguments
from perdure.agent._transcript import result_of

_CallRuntime: TypeAlias = Runtime[ToolCall, str]

_INTERRUPTED = "The call was interrupted, and was not run again. It may have had effects."


class Calling:
    def __init__(self, agent_name: str, configuration: Configuration) -> None:
        self._configuration = configuration
        self.task: Task[ToolCall, str] = Task(f"{agent_name}.tool", self.start, effects=True)
        self._to_decide = self.task.phase(self.decide)
        self._to_execute = self.task.phase(self.execute)

    async def start(self, rt: _CallRuntime) -> None:
        tool = await self._offered_tool(rt)
        arguments = _validated(tool, rt.input.arguments)
        hook, call = self._configuration.hooks.before_tool, evolve(rt.input, arguments=arguments)
        try:
            decision = await call_hook(hook, ToolCall | Block | AskApproval, rt, call)
        except Exception as error:
            rt.log.warning("before_tool failed, and blocks", error_type=type(error).__name__)
            decision = Block(_described(error))
        if isinstance(decision, Block):
            raise Fail(f"The call was blocked: {decision.reason}", "blocked")
        if decision is not None and decision.arguments is not None:
            arguments = _validated(tool, decision.arguments)
        async with rt.commit() as tx:
            if isinstance(decision, AskApproval):
                shown = {"call_id": call.id, "name": call.name, "arguments": arguments}
                id = tx.append("approval", {**shown, "reason": decision.reason})
                then = self._to_decide(id, arguments, str(decision.reason))
                tx.sleep(decision.timeout, signals=[verdict.key(id)], then=then)
            else:
                tx.checkpoint(self._to_execute(arguments, tool.replay))

    async def decide(self, rt: _CallRuntime, approval: str, arguments: Json, reason: str) -> None:
        answer = await rt.signal_value(verdict, key=approval)
        if not isinstance(answer, Received):
            raise Fail("The call was not approved in time.", "blocked")
        if not answer.value.approved:
            raise Fail(f"The call was denied. {answer.value.reason}".strip(), "blocked")
        tool = await self._offered_tool(rt)
        await rt.checkpoint(self._to_execute(arguments, tool.replay))

    async def execute(self, rt: _CallRuntime, arguments: Json, replay: str) -> None:
        call = evolve(rt.input, arguments=arguments)
        tool = self._configuration.tools.get(call.name)
        if tool is not None and await _may_run(rt, tool, replay):
            result = await _run(rt, tool, call)
        else:
            result = self._cut_short(call, await rt.stored_output(), "interrupted", _INTERRUPTED)
        hooks = self._configuration.hooks
        changed = await try_hook(hooks, "after_tool", ToolResult, rt, call, result) or result
        output = cap_again(changed.output, self._keep(call))
        if changed.error is None:
            await rt.complete(output)
        else:
            await rt.fail(output, changed.error)

    async def result(
        self, rt: Runtime[Any, Any], call: ToolCall, id: TaskId[str], outcome: Outcome[str]
    ) -> ToolResult:
        """What the model is told of a call whose task has ended."""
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
        return self._cut_short(call, await rt.stored_output(of=id), code, why)

    async def _offered_tool(self, rt: _CallRuntime) -> FunctionTool:
        tools = await self._configuration.tools_of_conversation(rt)
        if rt.input.name not in tools:
            known = f"The tools are: {', '.join(tools)}." if tools else "There are no tools."
            raise Fail(f"There is no tool named {rt.input.name!r}. {known}", "tool_unavailable")
        return tools[rt.input.name]

    def _cut_short(self, call: ToolCall, stored: str, code: str, why: str) -> ToolResult:
        return result_of(call, CappedText(self._keep(call), stored).followed_by(why), code)

    def _keep(self, call: ToolCall) -> Keep:
        tool = self._configuration.tools.get(call.name)
        return "head" if tool is None else tool.keep


async def _may_run(rt: _CallRuntime, tool: FunctionTool, stored_policy: str) -> bool:
    if stored_policy == "safe":
        return tool.replay == "safe"
    rt.keep_in_memory()
    # `restarts` would not tell of a run that a clean shutdown cut off.
    this_run = uuid.uuid4().hex
    return await rt.memo("agent.first_run", this_run) == this_run


async def _run(rt: _CallRuntime, tool: FunctionTool, call: ToolCall) -> ToolResult:
    output = ToolOutput(rt.output, tool.keep)
    context = ToolContext(rt, output, call.id)
    try:
        text, code = await tool.run(context, call.arguments), None
    except (Exception, SystemExit) as error:  # argparse and click exit on a model's bad arguments
        text, code = _described(error), "tool_error"
    finally:
        output.flush()
    return result_of(call, output.followed_by(text), code)


def _validated(tool: FunctionTool, arguments: Json) -> Json:
    try:
        return tool.validate(arguments)
    except InvalidArguments as error:
        raise Fail(str(error), "invalid_arguments") from None


def _described(error: BaseException) -> str:
    return error.message if isinstance(error, Fail) else f"{type(error).__name__}: {error}"
