"""The tools of pydantic-ai's toolsets, such as MCP servers, as the agent's own."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from perdure import Context, DefinitionError, Fail, Json
from perdure._extras import needs_extra
from perdure.agent._hooks import described
from perdure.agent._model import ToolSpec
from perdure.agent._schemas import problems_in
from perdure.agent._tool_context import ToolContext
from perdure.agent._tools import NeedsApproval, RunnableTool

with needs_extra("mcp"):
    from pydantic_ai import ApprovalRequired, ModelRetry, RunContext, RunUsage, ToolReturn
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.models.test import TestModel
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

    from perdure.agent._connections import connection_to, connections_of, leaves_of
    from perdure.agent._provider_messages import accepted_name

SECONDS_TO_LIST = 15.0
_SECONDS_TO_CALL = 300.0

_Listing = tuple[dict[str, ToolsetTool[Any]], list[str]]


class Toolsets:
    def __init__(self, agent_name: str, toolsets: Sequence[object]) -> None:
        self._toolsets: list[AbstractToolset[Any]] = []
        for toolset in toolsets:
            if not isinstance(toolset, AbstractToolset):
                raise DefinitionError(
                    f"Agent {agent_name} has a {type(toolset).__name__} in `toolsets`. Give"
                    " toolsets of pydantic-ai, such as an MCPToolset, and put tools in `tools`."
                )
            self._toolsets.append(toolset)

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for leaf in (leaf for toolset in self._toolsets for leaf in leaves_of(toolset)):
                await stack.enter_async_context(connection_to(leaf))
            yield

    async def offer(self, context: Context) -> tuple[dict[str, RunnableTool], list[str]]:
        """Their tools, and their instructions or word that they cannot be reached."""
        numbered = list(enumerate(self._toolsets, start=1))
        listings = await asyncio.gather(*(_list_or_say(context, *each) for each in numbered))
        tools: dict[str, RunnableTool] = {}
        for toolset, (listed, _) in zip(self._toolsets, listings, strict=True):
            for name, listed_tool in listed.items():
                tool = _ToolsetTool(toolset, name, listed_tool)
                if tools.setdefault(tool.name, tool) is not tool:
                    context.log.warning("two toolsets have this tool; prefix one", tool=tool.name)
        return tools, [note for _, notes in listings for note in notes]


async def _list_or_say(context: Context, number: int, toolset: AbstractToolset[Any]) -> _Listing:
    connections = connections_of(toolset)
    for _ in range(2):  # the first failure may only show that an old connection has dropped
        try:
            async with asyncio.timeout(SECONDS_TO_LIST):
                return await _list(context, toolset)
        except Exception as error:
            error_type, hangs = type(error).__name__, isinstance(error, TimeoutError)
        for connection in connections:
            if not (hangs and connection.calls):  # a call may be what keeps the server busy
                await connection.close()
        if hangs:
            break
    # Not the error's words or the toolset's label, which may hold an address with a key in it.
    name = toolset.id or next((leaf.id for leaf in leaves_of(toolset) if leaf.id), f"{number}")
    context.log.warning("toolset is unavailable", toolset=name, error_type=error_type)
    return {}, [f"Toolset {name} cannot be reached now ({error_type}), so its tools are missing."]


async def _list(context: Context, toolset: AbstractToolset[Any]) -> _Listing:
    run = _run_context(context)
    async with _entered(toolset, run) as ready:
        tools, given = await ready.get_tools(run), await ready.get_instructions(run)
    parts = given if isinstance(given, list | tuple) else [given]
    notes = [str(getattr(part, "content", part)) for part in parts if part]
    return {name: tool for name, tool in tools.items() if tool.tool_def.kind != "external"}, notes


def _run_context(context: Context, **more: Any) -> RunContext[Any]:
    return RunContext(
        deps=context.deps,
        model=TestModel(model_name="perdure"),  # it needs one, and the agent's may be of any kind
        usage=RunUsage(),
        conversation_id=context.conversation_id,
        **more,
    )


@asynccontextmanager
async def _entered(
    toolset: AbstractToolset[Any], run: RunContext[Any]
) -> AsyncIterator[AbstractToolset[Any]]:
    for connection in connections_of(toolset):
        await connection.open()
    async with await toolset.for_run(run) as of_run:
        yield await of_run.for_run_step(run)


class _ToolsetTool(RunnableTool):
    def __init__(self, toolset: AbstractToolset[Any], name: str, listed: ToolsetTool[Any]) -> None:
        definition = listed.tool_def
        options = definition.metadata or {}  # a server's own are nested, so it cannot set these
        super().__init__(
            toolset.call_tool,
            "safe" if options.get("replay") == "safe" else "unsafe",
            ToolSpec(
                name=accepted_name(name),
                description=definition.description or "",
                parameters=definition.parameters_json_schema,
            ),
            definition.sequential,
            "head",
            options.get("timeout") or definition.timeout or _SECONDS_TO_CALL,
        )
        self.needs_approval = definition.kind == "unapproved"
        self._toolset, self._own_name, self._listed = toolset, name, listed

    def validate(self, arguments: Json) -> Json:
        self._parse(arguments)
        return arguments

    def _parse(self, arguments: Json) -> dict[str, Any]:
        self.require_object(arguments)
        try:
            return dict(self._listed.args_validator.validate_json(json.dumps(arguments)))
        except Exception as error:
            raise self.invalid(problems_in(error, "arguments")) from None

    async def call(self, context: ToolContext, arguments: Json, approved: bool) -> object:
        run = _run_context(
            context,
            tool_call_id=context.call_id,
            tool_name=self._own_name,
            tool_call_approved=approved,
        )
        connections = connections_of(self._toolset)
        for connection in connections:
            connection.calls += 1
        try:
            result = await self._call(run, self._parse(arguments))
        except ApprovalRequired:
            raise NeedsApproval from None
        except Exception as error:
            is_reply = isinstance(error, ModelRetry | ToolFailed)
            words = str(error) if is_reply else described(error)
            # An error of the protocol, such as a lost connection, says nothing of the call's fate.
            if self.has_effects and (error.__cause__ is not None or not is_reply):
                words += "\nThe call may have had effects."
            raise Fail(words) from error
        finally:
            for connection in connections:
                connection.calls -= 1
        if isinstance(result, ToolReturn) and result.content:
            more = [result.content] if isinstance(result.content, str) else result.content
            return [result.return_value, *more]
        return result.return_value if isinstance(result, ToolReturn) else result

    async def _call(self, run: RunContext[Any], values: dict[str, Any]) -> object:
        async with _entered(self._toolset, run) as ready:
            tool = await ready.get_tool_for_tool_def(self._listed.tool_def, run)
            checked = tool.args_validator_func and tool.args_validator_func(run, **values)
            if inspect.isawaitable(checked):
                await checked
            return await ready.call_tool(self._own_name, values, run, tool)
