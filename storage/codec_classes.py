"""What fields a class has, and how its instances are taken apart and put together."""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args, get_origin

import attrs

from perdure.storage.errors import DefinitionError


@attrs.frozen
class Layout:
    hints: dict[str, Any]  # each field's annotation
    required: set[str]  # the fields with no default
    take_apart: Callable[[Any], Mapping[str, Any]]
    put_together: Callable[[dict[str, Any]], Any]
    keeps_extra: bool = False


def is_typed_dict(cls: type) -> bool:
    # `typing.is_typeddict` does not know the TypedDict of typing_extensions.
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def layout_of(cls: type, arguments: tuple[Any, ...], *, typed: bool = True) -> Layout | None:
    """The layout of `cls[arguments]`, if it has fields. If not `typed`, every field is Any."""
    if attrs.has(cls):
        build = _attrs_layout
    elif dataclasses.is_dataclass(cls):
        build = _dataclass_layout
    elif is_typed_dict(cls):
        build = _typed_dict_layout
    elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
        build = _named_tuple_layout
    else:
        return None
    layout = build(cls, _hints(cls, arguments) if typed else {})
    return layout if typed else attrs.evolve(layout, hints=dict.fromkeys(layout.hints, Any))


def substitute(hint: Any, bindings: Mapping[Any, Any]) -> Any:
    """`hint` with its type variables replaced."""
    if isinstance(hint, TypeVar):
        return bindings.get(hint, hint)
    parameters = getattr(hint, "__parameters__", ()) if get_origin(hint) else ()
    if parameters and bindings:
        return hint[tuple(bindings.get(parameter, parameter) for parameter in parameters)]
    return hint


def evaluate(hints: dict[str, Any], module: str, local_names: dict[str, Any]) -> dict[str, Any]:
    """`hints` with strings turned into the types that they name in `module`."""
    holder = type("Holder", (), {"__annotations__": hints})
    global_names = vars(sys.modules.get(module, typing))
    try:
        return typing.get_type_hints(holder, global_names, local_names, include_extras=True)
    except Exception as error:
        raise DefinitionError(
            f"an annotation cannot be resolved ({error}). "
            "Define or import what it names at the top level of its module."
        ) from error


def _hints(cls: type, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The annotations of `cls` and its bases, each with the type arguments of its own class."""
    bindings = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
    inherited: dict[str, Any] = {}
    for base in reversed(vars(cls).get("__orig_bases__", cls.__bases__)):
        origin = get_origin(base) or base
        if isinstance(origin, type) and origin is not object:
            inherited |= _hints(origin, tuple(substitute(a, bindings) for a in get_args(base)))
    own = {
        name: hint
        for name, hint in inspect.get_annotations(cls).items()
        # A TypedDict repeats its bases' annotations, and a ClassVar need not even resolve.
        if not (is_typed_dict(cls) and name in inherited)
        and not (isinstance(hint, str) and hint.partition("[")[0].endswith("ClassVar"))
    }
    # With these, a class defined in a function can name itself and its nested classes.
    local_names = {name: item for name, item in vars(cls).items() if isinstance(item, type)}
    local_names = {name: item for name, item in local_names.items() if name not in own}
    local_names |= {p.__name__: p for p in getattr(cls, "__type_params__", ())}
    resolved = evaluate(own, cls.__module__, local_names | {cls.__name__: cls})
    return inherited | {name: substitute(hint, bindings) for name, hint in resolved.items()}


def _attrs_layout(cls: Any, hints: dict[str, Any]) -> Layout:
    fields = attrs.fields(cls)
    return _instance_layout(
        cls,
        {field.name: hints.get(field.name, field.type or Any) for field in fields},
        {field.name for field in fields if field.init and field.default is attrs.NOTHING},
        {field.name: field.alias for field in fields if field.init},
    )


def _dataclass_layout(cls: Any, hints: dict[str, Any]) -> Layout:
    fields = dataclasses.fields(cls)
    for name, hint in hints.items():
        if isinstance(hint, dataclasses.InitVar) and not hasattr(cls, name):
            raise DefinitionError(
                f"{cls.__name__} needs the InitVar {name}, which is not stored. "
                "Make it a field, or give it a default."
            )
    return _instance_layout(
        cls,
        {field.name: hints.get(field.name, Any) for field in fields},
        {
            f.name
            for f in fields
            if f.init and f.default is f.default_factory is dataclasses.MISSING
        },
        {field.name: field.name for field in fields if field.init},
    )


def _named_tuple_layout(cls: Any, hints: dict[str, Any]) -> Layout:
    return _instance_layout(
        cls,
        {name: hints.get(name, Any) for name in cls._fields},
        set(cls._fields) - cls._field_defaults.keys(),
        {name: name for name in cls._fields},
    )


def _typed_dict_layout(cls: Any, hints: dict[str, Any]) -> Layout:
    required = set(cls.__required_keys__)
    # `__required_keys__` misses the markers inside string annotations.
    for name, hint in hints.items():
        marker = get_origin(get_args(hint)[0] if get_origin(hint) is typing.Annotated else hint)
        if marker is typing.Required:
            required.add(name)
        elif marker is typing.NotRequired:
            required.discard(name)
    return Layout(hints, required, lambda value: value, lambda parts: parts)


def _instance_layout(
    cls: type, hints: dict[str, Any], required: set[str], parameters: dict[str, str]
) -> Layout:
    """`parameters` gives the name in `__init__` of each field that has one."""

    def take_apart(value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in hints if hasattr(value, name)}

    def put_together(parts: dict[str, Any]) -> Any:
        value = cls(**{parameters[name]: parts[name] for name in parts if name in parameters})
        for name in parts.keys() - parameters.keys():
            object.__setattr__(value, name, parts[name])
        return value

    return Layout(hints, required, take_apart, put_together)
