"""Describing a function to a model as a JSON Schema, and saying why a value does not fit one."""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from perdure import Context, DefinitionError
from perdure.agent._model import ToolSpec
from perdure.agent._tool_context import ToolContext

_PROBLEMS_SHOWN = 10


def read_signature(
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
    takes_context = bool(parameters) and is_context(parameters[0])
    offered = parameters[takes_context:]
    for parameter in offered:
        what = f"Parameter `{parameter.name}` of tool {name}"
        if is_context(parameter):
            raise DefinitionError(f"{what} is its context. Put it first.")
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise DefinitionError(
                f"{what} is {parameter.kind.description}. A model passes each argument by its"
                " name, so use ordinary parameters."
            )
        if parameter.annotation is parameter.empty:
            raise DefinitionError(f"{what} has no annotation. Give its type, for the model to see.")
    return takes_context, {parameter.name: parameter for parameter in offered}


def is_context(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return parameter.name in ("ctx", "context")
    return parameter.annotation in (ToolContext, Context, "ToolContext", "Context")


def arguments_model(parameters: dict[str, inspect.Parameter]) -> type[BaseModel]:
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


def describe(name: str, function: Callable[..., Any], arguments: type[BaseModel]) -> ToolSpec:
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


def list_problems(problems: Iterable[tuple[Iterable[object], str]], whole: str) -> str:
    """Each is a path and a message. `whole` names the value at the empty path."""
    lines = (f"- {'.'.join(map(str, at))[:200] or whole}: {why[:500]}" for at, why in problems)
    return "\n".join(line for _, line in zip(range(_PROBLEMS_SHOWN), lines, strict=False))


def problems_in(error: Exception, whole: str) -> str:
    if isinstance(error, ValidationError):
        return list_problems(((each["loc"], each["msg"]) for each in error.errors()), whole)
    # It was not JSON, or a validator raised what pydantic lets through.
    return f"- {type(error).__name__}: {str(error)[:500]}"
