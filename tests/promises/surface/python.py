"""The outline of the public modules: all that is in their `__all__`, and the pytest fixtures."""

import ast
import importlib
import inspect
import textwrap
import typing
from functools import cached_property

import attrs
import pytest

import perdure
from perdure import agent, sync, testing
from perdure.testing import plugin
from tests.promises.surface.annotations import default_of, hints_of, type_text, value_text
from tests.promises.surface.outline import item

MODULES = [
    "perdure",
    "perdure.agent",
    "perdure.agent.pydantic_ai",
    "perdure.agent.tools",
    "perdure.migrations",
    "perdure.otel",
    "perdure.sync",
    "perdure.testing",
    "perdure.web",
    "perdure.web.chat",
]

# Users are given these and never make them, so their constructors may change.
GIVEN = {
    perdure.Call,
    perdure.CallDiff,
    perdure.Checkpoint,
    perdure.Comparison,
    perdure.Context,
    perdure.Conversation,
    perdure.Entry,
    perdure.Event,
    perdure.Harness,
    perdure.PerdureError,
    perdure.PruneReport,
    perdure.Revision,
    perdure.RunReport,
    perdure.Runtime,
    perdure.Submission,
    perdure.SubmissionInfo,
    perdure.TaskError,
    perdure.TaskEvent,
    perdure.TaskHandle,
    perdure.TaskInfo,
    perdure.TaskTx,
    perdure.Tx,
    perdure.Wake,
    agent.Approval,
    agent.Model,
    agent.Question,
    agent.Tool,
    agent.ToolContext,
    sync.Conversation,
    sync.Harness,
    sync.Submission,
    sync.TaskHandle,
    sync.Tx,
    testing.CrashPoint,
}
_PROTOCOL_METHODS = {"__aenter__", "__aexit__", "__aiter__", "__call__", "__enter__", "__exit__"}
_Fixture = type(pytest.fixture(lambda: None))


def lines():
    for module in map(importlib.import_module, MODULES):
        members = {name: getattr(module, name) for name in sorted(module.__all__)}
        yield from item(module.__name__, "module", _all(_export, members))
    fixtures = {name: f for name, f in sorted(vars(plugin).items()) if isinstance(f, _Fixture)}
    yield from item("pytest", "plugin", _all(_fixture, fixtures))


def _all(describe, members):
    return [line for name, member in members.items() for line in describe(name, member)]


def _fixture(name, fixture):
    return item(name, f"fixture -> {type_text(hints_of(inspect.unwrap(fixture))['return'])}")


def _export(name, value):
    if inspect.isfunction(value):
        return _function(name, value)
    if inspect.isclass(value) and value.__module__.startswith("perdure"):
        return _class(name, value)
    if isinstance(value, perdure.Doc):
        policies = f"scope={value.scope}, history={value.history}, fork={value.fork}"
        return item(name, f"Doc {value.kind}, {policies}")
    if isinstance(value, agent.Tool):
        return item(name, f"Tool, replay={value.replay}", _parameters(value.function))
    return item(name, f"alias of {type_text(value)}")


def _function(name, function, kind="def", *, bound=False):
    """An overloaded function is described by its overloads, as type checkers see it."""
    if inspect.iscoroutinefunction(function):
        kind = f"async {kind}"
    for number, form in enumerate(typing.get_overloads(function) or [function], 1):
        yield from item(
            name if number == 1 else f"{name} (overload {number})",
            f"{kind} -> {type_text(hints_of(form)['return'])}",
            _parameters(form, bound=bound),
        )


def _parameters(function, *, bound=False, defaults=None):
    hints = hints_of(function)
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    for position, parameter in enumerate(parameters, 1):
        if parameter.name.startswith("_"):
            continue
        how = {
            parameter.KEYWORD_ONLY: "keyword",
            parameter.POSITIONAL_OR_KEYWORD: f"#{position}",
        }.get(parameter.kind, parameter.kind.description)
        text = f"{how} {type_text(hints.get(parameter.name, typing.Any))}"
        if parameter.default is not parameter.empty:
            text += f" = {value_text((defaults or {}).get(parameter.name, parameter.default))}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            text = f"required {text}"
        yield from item(parameter.name, text)


def _class(name, cls):
    variables = list(getattr(cls, "__parameters__", ()))
    bases = [
        base for base in cls.__mro__[1:] if base not in (typing.Generic, BaseException, object)
    ]
    children = [line for base in bases for line in item(f"({type_text(base)})", "base")]
    if "__init__" in vars(cls) and cls not in GIVEN:
        fields = attrs.fields(cls) if attrs.has(cls) else ()
        defaults = {field.alias: default_of(field) for field in fields}
        parameters = _parameters(cls.__init__, bound=True, defaults=defaults)
        children += item("()", "constructor", parameters)
    # Users implement a protocol, so a new member is a demand on them.
    demand = "required " * (typing.Protocol in cls.__bases__)
    for member, (first, *rest) in sorted(_members(cls).items()):
        children += [first.replace(f"{member}: ", f"{member}: {demand}", 1), *rest]
    return item(name, "class" + (type_text(variables) if variables else ""), children)


def _members(cls):
    """Its own members. Those that it inherits are listed under its bases."""
    members = {name: item(name, "attribute") for name in _assigned_to_self(cls)}
    for name, value in vars(cls).items():
        if not _is_public(name):
            continue
        if isinstance(value, property | cached_property):
            getter = value.fget if isinstance(value, property) else value.func
            members[name] = item(name, f"attribute {type_text(hints_of(getter)['return'])}")
        elif isinstance(value, classmethod):
            members[name] = list(_function(name, value.__func__, "classmethod", bound=True))
        elif inspect.isfunction(value):
            members[name] = list(_function(name, value, bound=True))
        else:
            members[name] = item(name, "attribute")
    for name in filter(_is_public, inspect.get_annotations(cls)):
        members[name] = item(name, f"attribute {type_text(hints_of(cls)[name])}")
    return members


def _is_public(name):
    return not name.startswith("_") or name in _PROTOCOL_METHODS


def _assigned_to_self(cls):
    return {
        node.attr
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls))))
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
        and _is_public(node.attr)
    }
