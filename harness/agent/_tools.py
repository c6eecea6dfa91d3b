"""Tools: functions that a model may call, described by their annotations and docstrings."""

import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

import anyio
import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from perdure import Context, DefinitionError, Json, PerdureError
from perdure.agent._capping import Keep
from perdure.agent._model import ToolSpec
from perdure.agent._tool_context import ToolContext

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what every provider takes
_PROBLEMS_SHOWN = 10


class InvalidArguments(PerdureError):
    """A call's arguments do not fit its tool. The message is written for the model."""


def tool(
    *,
    name: str | None = None,
    replay: Literal["safe", "unsafe"] = "unsafe",
    sequential: bool = False,
    keep: Keep = "head",
) -> Callable[[Callable[..., Any]], "Tool"]:
    """Make a tool of a function, async or plain, which may take a ToolContext first.

    Its other parameters and its docstring are what the model is offered. A call that a crash cut
    off runs again only if `replay` is "safe". A round that calls a `sequential` tool makes its
    calls one at a time. `keep` is the end of a long output that the model is sent.
    """
    return partial(FunctionTool, name=name, replay=replay, sequential=sequential, keep=keep)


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


class FunctionTool(Tool):
    """A tool as the agent sees it. Every Tool is one, but users are promised only Tool's names."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None,
        replay: Literal["safe", "unsafe"],
        sequential: bool,
        keep: Keep,
    ) -> None:
        _check_function(function)
        name = _check_name(function.__name__ if name is None else name)
        if replay not in ("safe", "unsafe"):
            raise DefinitionError(f'Tool {name} has replay={replay!r}. Use "safe" or "unsafe".')
        if keep not in ("head", "tail"):
            raise DefinitionError(f'Tool {name} has keep={keep!r}. Use "head" or "tail".')
        self.sequential = sequential
        self.keep = keep
        self._takes_context, self._parameters = _read_signature(function, name)
        try:
            self._arguments = _arguments_model(self._parameters)
            spec = _describe(name, function, self._arguments)
        except Exception as error:
            raise DefinitionError(
                f"The parameters of tool {name} have no JSON Schema. Use JSON's types, enums,"
                f" dataclasses or pydantic models. ({str(error).partition('. ')[0]})"
            ) from error
        super().__init__(function, replay, spec)

    def validate(self, arguments: Json) -> Json:
        """The arguments as plain JSON of the declared types. Raises InvalidArguments."""
        parsed = self._parse(arguments)
        with suppress(InvalidArguments, ValueError):
            plain = parsed.model_dump(mode="json", by_alias=True, exclude_unset=True)
            if self._parse(plain) == parsed:
                return plain
        # `run` parses them again, and some types do not survive that: a secret dumps as stars.
        return arguments

    async def run(self, context: ToolContext, arguments: Json) -> str:
        """Call the function, and return its result as text."""
        values = dict(zip(self._parameters, dict(self._parse(arguments)).values(), strict=True))
        call = partial(self.function, *([context] if self._takes_context else []), **values)
        if inspect.iscoroutinefunction(self.function):
            result = await call()
        else:
            # The worker limits how many tasks run, so the threads need no shared limit.
            result = await anyio.to_thread.run_sync(
                call, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
            )
            if inspect.isawaitable(result):  # an async function, behind a plain decorator
                result = await result
        if result is None:
            return ""
        return result if isinstance(result, str) else to_json(result, fallback=str).decode()

    def _parse(self, arguments: Json) -> BaseModel:
        if not isinstance(arguments, dict):
            raise InvalidArguments(
                f"The arguments of {self.name} must be one JSON object, and they were:"
                f" {str(arguments)[:200]}"
            )
        try:
            return self._arguments.model_validate_json(json.dumps(arguments, allow_nan=False))
        except ValidationError as error:
            problems = [
                f"- {'.'.join(map(str, each['loc']))[:200] or 'arguments'}: {each['msg'][:500]}"
                for each in error.errors()[:_PROBLEMS_SHOWN]
            ]
        except Exception as error:  # not JSON, or a validator raised what pydantic lets through
            problems = [f"- {type(error).__name__}: {str(error)[:500]}"]
        raise InvalidArguments("\n".join([f"Invalid arguments for {self.name}:", *problems]))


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
    return parameter.annotation in (ToolContext, Context)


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


class _SteadySchema(GenerateJsonSchema):
    """The same bytes in every process, so that a provider's cache stays warm."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        encoded = super().encode_default(dft)
        return sorted(encoded, key=json.dumps) if isinstance(dft, set | frozenset) else encoded


def _describe(name: str, function: Callable[..., Any], arguments: type[BaseModel]) -> ToolSpec:
    schema = arguments.model_json_schema(schema_generator=_SteadySchema)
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
