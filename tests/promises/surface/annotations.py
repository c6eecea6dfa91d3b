"""Types and defaults as text that does not depend on the version of Python or of a library."""

import inspect
import typing
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import NoneType, UnionType

import attrs

import perdure

_CONTEXT_MANAGERS = {
    inspect.isgeneratorfunction: AbstractContextManager,
    inspect.isasyncgenfunction: AbstractAsyncContextManager,
}


def hints_of(owner):
    if inspect.isclass(owner):
        return typing.get_type_hints(owner)
    # Some modules import `Runtime`, `Context` and `Tx` for type checkers only.
    inner = inspect.unwrap(owner)
    hints = typing.get_type_hints(inner, vars(perdure) | inner.__globals__)
    is_twin = inner is not owner and owner.__globals__["__name__"].startswith("perdure.sync")
    for is_generator, manager in _CONTEXT_MANAGERS.items():
        if is_generator(inner) and not is_generator(owner):  # the twin, or contextlib, wraps it
            hints["return"] = (Iterator if is_twin else manager)[
                typing.get_args(hints["return"])[0]
            ]
    return hints


def type_text(hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in (None, NoneType, ...):
        return "..." if hint is ... else "None"
    if isinstance(hint, list):
        return f"[{', '.join(map(type_text, hint))}]"
    # Sorted, since `typing` caches its forms, and takes two orders for one.
    if origin in (typing.Union, UnionType):
        return " | ".join(sorted(map(type_text, arguments), key=lambda t: (t == "None", t)))
    if origin is typing.Literal:
        return f"Literal[{', '.join(sorted(map(repr, arguments)))}]"
    if arguments:
        return f"{type_text(origin)}{type_text(list(arguments))}"
    is_twin = inspect.isclass(hint) and hint.__module__.startswith("perdure.sync")
    return "sync." * is_twin + hint.__name__


def value_text(value):
    if attrs.has(type(value)):  # only what differs from its defaults, so that it can gain fields
        given = [
            f"{field.name}={value_text(getattr(value, field.name))}"
            for field in attrs.fields(type(value))
            if getattr(value, field.name) != default_of(field)
        ]
        return f"{type(value).__name__}({', '.join(given)})"
    if isinstance(value, tuple):
        return f"({', '.join(map(value_text, value))}{',' * (len(value) == 1)})"
    if inspect.isclass(value):
        return value.__name__
    return "..." if value is ... else repr(value)


def default_of(field):
    return field.default.factory() if isinstance(field.default, attrs.Factory) else field.default
