"""Tools: functions that a model may call, described by their annotations and docstrings."""

import inspect
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, TypeAlias

import anyio
import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from perdure import Context, DefinitionError, Json, PerdureError
from perdure.agent._capping import Keep
from perdure.agent._media import media_in_object, split_media
from perdure.agent._model import ToolSpec
from perdure.agent._tool_context import ToolContext

Replay: TypeAlias = Literal["safe", "unsafe"]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what every provider takes
_PROBLEMS_SHOWN = 10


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


def list_problems(problems: Iterable[tuple[Iterable[object], str]], whole: str) -> str:
    """Each is a path and a message. `whole` names the value at the empty path."""
    lines = (f"- {'.'.join(map(str, at))[:200] or whole}: {why[:500]}" for at, why in problems)
    return "\n".join(line for _, line in zip(range(_PROBLEMS_SHOWN), lines, strict=False))


def problems_in(error: Exception, whole: str) -> str:
    if isinstance(error, ValidationError):
        return list_problems(((each["loc"], each["msg"]) for each in error.errors()), whole)
    # It was not JSON, or a validator raised what pydantic lets through.
    return f"- {type(error).__name__}: {str(error)[:500]}"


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
        self._takes_context, self._parameters = _read_signature(function, name)
        try:
            self._arguments = _arguments_model(self._parameters)
            spec = _describe(name, function, self._arguments)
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
        self._takes_context = any(map(_is_context, first))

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


def _read_signature(
    function: Callable[..., Any], name: str
) -> tuple[bool, dict[str, inspect.Parameter]]:
    """Whether it takes a context, and the parameters that the model fills."""
    try:
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    except Exception as error:
        raise DefinitionError(
            f"The annotations of tool {name} cannot be read: {error}. Define their types at the"
            " top level of its module."
        ) from error
    takes_context = bool(parameters) and _is_context(parameters[0])
    offered = parameters[takes_context:]
    for parameter in offered:
        what = f"Parameter `{parameter.name}` of tool {name}"
        if _is_context(parameter):
            raise DefinitionError(f"{what} is its context. Put it first.")
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise DefinitionError(
                f"{what} is {parameter.kind.description}. A model passes each argument by its"
                " name, so use ordinary parameters."
            )
        if parameter.annotation is parameter.empty:
            raise DefinitionError(f"{what} has no annotation. Give its type, for the model to see.")
    return takes_context, {parameter.name: parameter for parameter in offered}


def _is_context(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return parameter.name in ("ctx", "context")
    return parameter.annotation in (ToolContext, Context, "ToolContext", "Context")


def _arguments_model(parameters: dict[str, inspect.Parameter]) -> type[BaseModel]:
    # Aliases let a parameter have a name that BaseModel uses, such as `json` or `schema`.
    fields: dict[str, Any] = {
        f"argument {index}": (
            Annotated[parameter.annotation, Field(alias=name)],
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for index, (name, parameter) in enumerate(parameters.items())
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    return create_model("Arguments", __config__=config, **fields)


class SteadySchema(GenerateJsonSchema):
    """The same bytes in every process, so that a provider's cache stays warm."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        encoded = super().encode_default(dft)
        return sorted(encoded, key=json.dumps) if isinstance(dft, set | frozenset) else encoded


def _describe(name: str, function: Callable[..., Any], arguments: type[BaseModel]) -> ToolSpec:
    schema = arguments.model_json_schema(schema_generator=SteadySchema)
    del schema["title"]
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    for parameter in docstring.params:
        if parameter.description and parameter.arg_name in schema["properties"]:
            schema["properties"][parameter.arg_name].setdefault(
                "description", parameter.description
            )
    sections = [
        f"{section.args[0].capitalize()}: {section.description}"
        for section in docstring.meta
        if section.description and section not in docstring.params
    ]
    description = "\n\n".join([(docstring.description or "").strip(), *sections]).strip()
    return ToolSpec(name=name, description=description, parameters=schema)
