"""pydantic-ai's own agents, made durable: each model request and each tool call is a step."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_ai import AgentRunResult, ModelMessagesTypeAdapter, ModelResponse, RunContext
from pydantic_ai.capabilities import WrapRunHandler, WrapToolExecuteHandler
from pydantic_ai.durable_exec import (
    JSON_CODEC,
    BaseDurabilityCapability,
    BoundDurableOperation,
    DurabilityEngineSpec,
    DurableOperation,
    DurableOperationId,
    DynamicToolsetCallToolParams,
    JournalCallableOperationBackend,
    ModelRequestParams,
    RoleBasedOperationConfig,
    ToolsetCallToolId,
    ToolsetCallToolParams,
    conversation_id_from_run_id,
)
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import AgentDepsT
from pydantic_core import to_jsonable_python

from perdure import Context, Failed, Json, TaskError
from perdure.agent._calling import INTERRUPTED
from perdure.agent._errors_of_steps import note_how_to_rebuild, rebuilt
from perdure.agent._provider_model import usage_of
from perdure.agent._spending import record_usage

# What differs between two runs that ask the same, and is not sent.
_INCIDENTAL = (
    "timestamp",
    "run_id",
    "conversation_id",
    "usage",
    "metadata",
    "provider_response_id",
)
_UNSAID_SETTINGS = ("extra_headers", "extra_body")  # they may hold keys

# Where in its function the code is: in which agent run, and at which call of which response.
_run: ContextVar[str] = ContextVar("perdure_agent_run", default="")
_call: ContextVar[str] = ContextVar("perdure_tool_call", default="")
_counts: WeakKeyDictionary[Context, Counter[tuple[str, ...]]] = WeakKeyDictionary()


def _waiting_context() -> Context | None:
    context = Context.current()
    return None if context is None or context.is_step else context


def _count(context: Context, *what: str) -> int:
    """How often this run of the function has come here before."""
    counts = _counts.setdefault(context, Counter())
    counts[what] += 1
    return counts[what] - 1


def _key(context: Context, name: str, *place: str) -> str:
    """By place, and not by order, in which concurrent calls may differ on a rerun."""
    key = ".".join(filter(None, (_run.get(), *place))) or "setup"
    return f"{key}+{again}" if (again := _count(context, name, key)) else key


class PerdureDurability(BaseDurabilityCapability[AgentDepsT]):
    """A capability that makes an agent of pydantic-ai durable, when a @durable function runs it.

    A tool is unsafe and has effects, unless its metadata has `"replay": "safe"`.
    """

    engine_spec = DurabilityEngineSpec(
        engine_name="perdure",
        durable_unit_noun="step",
        durable_container_noun="durable function",
        codec=JSON_CODEC,
        # A rerun that only replays then connects to no server.
        toolset_lifecycles={
            "function": "enter-always",
            "mcp": "enter-in-durable-unit",
            "dynamic": "enter-never",
        },
        unsupported_runtime_toolset_kinds=frozenset({"function", "mcp", "dynamic"}),
    )

    @property
    def in_durable_context(self) -> bool:
        return _waiting_context() is not None

    def get_durable_operation_backend(self) -> "_Steps":
        return _Steps(self.name, self.default_model_id)

    def get_default_run_id(self) -> str | None:
        if (context := _waiting_context()) is None:
            return None
        number = _count(context, "run id", self.name)
        return str(uuid.uuid5(uuid.UUID(context.task_id), f"{self.name} {number}"))

    def get_default_conversation_id(self, run_id: str) -> str | None:
        return conversation_id_from_run_id(run_id) if self.in_durable_context else None

    async def wrap_run(
        self, ctx: RunContext[AgentDepsT], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        if (context := _waiting_context()) is None:
            return await handler()
        token = _run.set(str(_count(context, "run", self.name)))
        try:
            return await super().wrap_run(ctx, handler=handler)
        finally:
            _run.reset(token)

    async def wrap_tool_execute(
        self,
        ctx: RunContext[AgentDepsT],
        *,
        call: ToolCallPart,
        handler: WrapToolExecuteHandler,
        **more: Any,
    ) -> Any:
        # It stays set for the hooks that follow the call, in the call's own asyncio task.
        _call.set(_place_of_call(ctx, call.tool_call_id))
        return await super().wrap_tool_execute(ctx, call=call, handler=handler, **more)

    async def durable_sleep(self, seconds: float) -> None:
        context = _waiting_context()
        assert context is not None
        await context.delay(max(seconds, 0), key=_key(context, "sleep", self.name))


def _place_of_call(run: RunContext[Any], call_id: str | None) -> str:
    """Not the call's id, which a model makes up anew in a fork."""
    responses = (m for m in reversed(run.messages) if isinstance(m, ModelResponse))
    ids = [call.tool_call_id for call in getattr(next(responses, None), "tool_calls", ())]
    return f"{run.run_step}.{ids.index(call_id)}" if call_id in ids else str(run.run_step)


class _ParamsThemselves:
    def project(self, params: object) -> tuple[object, ...]:
        return (params,)


class _Steps(JournalCallableOperationBackend[dict[str, Any]]):
    def __init__(self, agent_name: str, default_model_id: str | None) -> None:
        config = RoleBasedOperationConfig[dict[str, Any]](
            model={}, event={}, capability={}, tool={}
        )
        super().__init__(agent_name=agent_name, default_model_id=default_model_id, config=config)
        self._agent_name = agent_name

    def bind(
        self, operation: DurableOperation[Any, Any, Any]
    ) -> BoundDurableOperation[Any, Any, Any]:
        async def metered(params: object) -> object:
            result = await operation.handler(params)
            response = getattr(result, "response", result)  # a stream's comes with its events
            if isinstance(response, ModelResponse) and (step := Context.current()):
                name = ":".join(filter(None, (response.provider_name, response.model_name)))
                record_usage(step, name or "model", usage_of(response))
            return result

        handler = metered if operation.config_role == "model" else operation.handler
        return super().bind(replace(operation, handler=handler, cache_identity=_ParamsThemselves()))

    async def execute(
        self,
        *,
        operation_id: DurableOperationId,
        name: str,
        body: Callable[[], Awaitable[object]],
        cache_key: tuple[object, ...],
        config: dict[str, Any],
    ) -> object:
        if (context := _waiting_context()) is None:
            return await body()
        (params,), unsafe, shown = cache_key, False, None
        name, place = name.replace("__", ".", 1), _call.get()
        if isinstance(params, ModelRequestParams):
            name, place = f"{self._agent_name}.request", str(params.run_context.run_step)
            shown = _request_as_json(params)
        elif isinstance(params, ToolsetCallToolParams | DynamicToolsetCallToolParams):
            place = _place_of_call(params.ctx, params.ctx.tool_call_id)
            shown = to_jsonable_python(params.tool_args, fallback=str, bytes_mode="base64")
            if isinstance(operation_id, ToolsetCallToolId):
                name, unsafe = f"{self._agent_name}.tool.{params.name}", not _is_safe(params)

        async def step(shown: Json) -> Json:
            try:
                return await body()
            except Exception as error:
                note_how_to_rebuild(error)
                raise

        try:
            return await context.step(
                step,
                shown,
                name=name,
                key=_key(context, name, place),
                replay="unsafe" if unsafe else "safe",
                on_stale="reuse",  # instructions may hold the time, or change with a deploy
            )
        except TaskError as error:
            if unsafe and error.outcome == Failed(message="interrupted"):
                raise ToolFailed(INTERRUPTED) from None
            raise rebuilt(error) or error from error.__cause__


def _is_safe(params: ToolsetCallToolParams | DynamicToolsetCallToolParams) -> bool:
    if isinstance(params, ToolsetCallToolParams):
        definition = params.tool.tool_def if params.tool else None
    else:
        definition = params.tool_def
    return definition is not None and (definition.metadata or {}).get("replay") == "safe"


def _request_as_json(params: ModelRequestParams) -> Json:
    offered, settings = params.model_request_parameters, dict(params.model_settings or {})
    messages = ModelMessagesTypeAdapter.dump_python(params.messages, mode="json", fallback=str)
    for message in messages:
        message["parts"] = [_said(part, "instructions") for part in message["parts"]]
    return {
        "model": params.model_id or params.run_context.model.model_name,
        "instructions": [part.content for part in offered.instruction_parts or ()],
        "messages": [_without_bytes(_said(message, "instructions")) for message in messages],
        "tools": [
            {"name": t.name, "description": t.description, "parameters": t.parameters_json_schema}
            for t in (*offered.function_tools, *offered.output_tools)
        ],
        "output_schema": offered.output_object and offered.output_object.json_schema,
        "settings": to_jsonable_python(_said(settings, *_UNSAID_SETTINGS), fallback=str),
    }


def _said(fields: dict[str, Any], *left_out: str) -> dict[str, Any]:
    unsaid = (*_INCIDENTAL, *left_out)
    return {key: value for key, value in fields.items() if value is not None and key not in unsaid}


def _without_bytes(value: Json) -> Json:
    """With a digest in place of each image or document, which every request would repeat."""
    match value:
        case {"kind": "binary", "media_type": type, "data": str(data)}:
            digest = hashlib.sha256(data.encode()).hexdigest()
            return {"kind": "binary", "media_type": type, "digest": digest}
        case dict():
            return {key: _without_bytes(item) for key, item in value.items()}
        case list():
            return list(map(_without_bytes, value))
    return value
