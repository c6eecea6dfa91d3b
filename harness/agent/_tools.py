"""Tools: functions that a model may call, described by their annotations and docstrings."""

import inspect
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeAlias

import anyio
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from perdure import DefinitionError, Json, PerdureError
from perdure.agent._capping import Keep
from perdure.agent._media import media_in_object, split_media
from perdure.agent._model import ToolSpec
from perdure.agent._schemas import (
    arguments_model,
    describe,
    is_context,
    list_problems,
    problems_in,
    read_signature,
)
from perdure.agent._tool_context import ToolContext

Replay: TypeAlias = Literal["safe", "unsafe"]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what every provider takes


class InvalidArguments(PerdureError):
    """A call's arguments do not fit its tool. The message is written for the model."""


class NeedsApproval(Exception):
    """From a tool that has done nothing yet: it is to run again once somebody approves."""


class NeedsAnswer(Exception):
    """From a tool: the call's result is what somebody answers to the question in its arguments."""


def tool(
    *,
    name: str | None = None,
    replay: Literal["safe", "unsafe"] = "unsafe",
    sequential: bool = False,
    keep: Keep = "head",
    timeout: float | None = None,
) -> Callable[[Callable[..., Any]], "Tool"]:
    """Make a tool of a function, async or plain, which may take a ToolContext first.

    Its other parameters and its docstring are what the model is offered. A call that a crash cut
    off runs again only if `replay` is "safe". A round that calls a `sequential` tool makes its
    calls one at a time. `keep` is the end of a long output that the model is sent.
    """
    return partial(
        FunctionTool, name=name, replay=replay, sequential=sequential, keep=keep, timeout=timeout
    )


class Tool:
    """What `@tool()` makes."""

    def __init__(
        self, function: Callable[..., Any], replay: Literal["safe", "unsafe"], spec: ToolSpec
    ) -> None:
        self.function = function
        self.name = spec.name
        self.replay = replay
        self.spec = spec

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @staticmethod
    def from_schema(
        function: Callable[..., Any],
        *,
        name: str,
        description: str,
        json_schema: Json,
        replay: Literal["safe", "unsafe"] = "unsafe",
        sequential: bool = False,
        keep: Keep = "head",
        timeout: float | None = None,
    ) -> "Tool":
        """Make a tool whose arguments a JSON Schema describes. They are passed by their names."""
        _check_function(function)
        spec = ToolSpec(name=_check_name(name), description=description, parameters=json_schema)
        return _SchemaTool(function, replay, spec, sequential, keep, timeout)


class RunnableTool(Tool, ABC):
    """A tool as the agent sees it. Every Tool is one, but users are promised only Tool's names."""

    needs_approval = False

    def __init__(
        self,
        function: Callable[..., Any],
        replay: Replay,
        spec: ToolSpec,
        sequential: bool,
        keep: Keep,
        timeout: float | None,
    ) -> None:
        super().__init__(function, replay, spec)
        if replay not in ("safe", "unsafe"):
            raise DefinitionError(
                f'Tool {self.name} has replay={replay!r}. Use "safe" or "unsafe".'
            )
        if keep not in ("head", "tail"):
            raise DefinitionError(f'Tool {self.name} has keep={keep!r}. Use "head" or "tail".')
        if timeout is not None and not (type(timeout) in (int, float) and 0 < timeout < math.inf):
            raise DefinitionError(
                f"Tool {self.name} has timeout={timeout!r}. Give seconds above 0."
            )
        self.sequential = sequential
        self.keep = keep
        self.timeout = timeout
        self.has_effects = replay == "unsafe"  # itself, or through the tools of a subagent

    @abstractmethod
    def validate(self, arguments: Json) -> Json:
        """The arguments as plain JSON of the declared types. Raises InvalidArguments."""

    @abstractmethod
    async def call(self, context: ToolContext, arguments: Json, approved: bool) -> object: ...

    async def run(self, context: ToolContext, arguments: Json, approved: bool = False) -> str:
        """Make the call, and return its result as text. Its media goes to the context."""
        result = await self.call(context, arguments, approved)
        parts, media = split_media(result, media_in_object)
        context.media += media
        return "\n".join(_as_text(part) for part in parts if part is not None)

    def require_object(self, arguments: Json) -> None:
        if not isinstance(arguments, dict):
            raise InvalidArguments(
                f"The arguments of {self.name} must be one JSON object, and they were:"
                f" {str(arguments)[:200]}"
            )

    def invalid(self, problems: str) -> InvalidArguments:
        return InvalidArguments(f"Invalid arguments for {self.name}:\n{problems}")


def _as_text(result: object) -> str:
    if isinstance(result, str):
        return result
    try:
        return to_json(result, fallback=str).decode()
    except PydanticSerializationError:  # it holds a lone surrogate, as a file's name may
        return json.dumps(result, ensure_ascii=False, separators=(",", ":"), default=_plain)


def _plain(value: object) -> object:
    with suppress(ValueError):
        return to_jsonable_python(value, fallback=str)
    return str(value)


async def _call_function(function: Callable[..., Any], /, *args: Any, **values: Any) -> object:
    call = partial(function, *args, **values)
    if inspect.iscoroutinefunction(function):
        return await call()
    # The worker limits how many tasks run, so the threads need no shared limit.
    result = await anyio.to_thread.run_sync(
        call, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
    )
    return await result if inspect.isawaitable(result) else result  # behind a plain decorator


class FunctionTool(RunnableTool):
    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None,
        replay: Replay,
        sequential: bool,
        keep: Keep,
        timeout: float | None,
    ) -> None:
        _check_function(function)
        name = _check_name(function.__name__ if name is None else name)
        self._takes_context, self._parameters = read_signature(function, name)
        try:
            self._arguments = arguments_model(self._parameters)
            spec = describe(name, function, self._arguments)
        except Exception as error:
            raise DefinitionError(
                f"The parameters of tool {name} have no JSON Schema. Use JSON's types, enums,"
                f" dataclasses or pydantic models. ({str(error).partition('. ')[0]})"
            ) from error
        super().__init__(function, replay, spec, sequential, keep, timeout)

    def validate(self, arguments: Json) -> Json:
        parsed = self._parse(arguments)
        with suppress(InvalidArguments, ValueError):
            plain = parsed.model_dump(mode="json", by_alias=True, exclude_unset=True)
            if self._parse(plain) == parsed:
                return plain
        # `call` parses them again, and some types do not survive that: a secret dumps as stars.
        return arguments

    async def call(self, context: ToolContext, arguments: Json, approved: bool) -> object:
        values = dict(zip(self._parameters, dict(self._parse(arguments)).values(), strict=True))
        return await _call_function(self.function, *[context][: self._takes_context], **values)

    def _parse(self, arguments: Json) -> BaseModel:
        self.require_object(arguments)
        try:
            return self._arguments.model_validate_json(json.dumps(arguments, allow_nan=False))
        except Exception as error:
            raise self.invalid(problems_in(error, "arguments")) from None


class _SchemaTool(RunnableTool):
    def __init__(self, function: Callable[..., Any], replay: Replay, spec: ToolSpec, *more: Any):
        # Imported late, because they are slow to load.
        import jsonschema
        import referencing

        super().__init__(function, replay, spec, *more)
        schema = spec.parameters
        if not isinstance(schema, dict) or schema.get("type") != "object":
            raise DefinitionError(f'The schema of tool {self.name} needs "type": "object".')
        validator = jsonschema.validators.validator_for(schema)
        try:
            validator.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise DefinitionError(
                f"The schema of tool {self.name} is not a JSON Schema: {error.message}. Fix it."
            ) from None
        # With a registry of its own, it fetches no `$ref` from the network.
        self._validator = validator(schema, registry=referencing.Registry())
        first = list(inspect.signature(function).parameters.values())[:1]
        self._takes_context = any(map(is_context, first))

    def validate(self, arguments: Json) -> Json:
        self.require_object(arguments)
        errors = self._validator.iter_errors(arguments)
        if problems := list_problems(((e.absolute_path, e.message) for e in errors), "arguments"):
            raise self.invalid(problems)
        return arguments

    async def call(self, context: ToolContext, arguments: Json, approved: bool) -> object:
        return await _call_function(self.function, *[context][: self._takes_context], **arguments)


def _check_function(function: object) -> None:
    if not inspect.isroutine(function):
        raise DefinitionError(f"@tool() decorates a function, and this is {function!r}.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError(
            f"Tool {function.__name__} is a generator. Take a ToolContext first, and report"
            " progress with its `output`."
        )


def _check_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise DefinitionError(
            f"A tool cannot be named {name!r}. Give a `name=` of 1 to 64 letters, digits,"
            " underscores and hyphens."
        )
    return name
