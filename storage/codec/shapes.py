"""The outline of a type as a JSON Schema, by which a process with no task code checks a value.

It is lenient on purpose. Whatever a class's own rules might accept or convert passes, and is left
to the worker that has the class.
"""

import dataclasses
import enum
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin, get_type_hints

import attrs

from perdure.storage.codec.json_text import Json

_KINDS: dict[Any, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    NoneType: "null",
    list: "array",
    dict: "object",
}
_DEEPEST = 4


def shape_of(hint: Any, depth: int = 0) -> dict[str, Json]:
    origin, args = get_origin(hint) or hint, get_args(hint)
    if depth > _DEEPEST or origin is Annotated:
        return {}
    if origin in (Union, UnionType):
        return {"anyOf": [shape_of(member, depth + 1) for member in args]}
    if origin is Literal and all(type(value) in _KINDS for value in args):
        return {"enum": list(args)}
    if origin in (list, set, frozenset, Sequence, Set):
        return {"type": "array", "items": shape_of(args[0], depth + 1) if args else {}}
    if origin in (None, bool, int, float, str, NoneType):
        return {"type": _KINDS[NoneType if origin is None else origin]}
    if origin in (dict, Mapping) and args[:1] in ((), (str,)):
        return {"type": "object"}
    if isinstance(origin, enum.EnumMeta) and not issubclass(origin, enum.Flag):
        values = [member.value for member in cast(Any, origin)]
        return {"enum": values} if all(type(value) in _KINDS for value in values) else {}
    return _shape_of_class(origin, depth) if isinstance(origin, type) else {}


def _shape_of_class(cls: Any, depth: int) -> dict[str, Json]:
    """Which fields are required, and the shapes of those that nothing renames or converts."""
    if attrs.has(cls):
        fields = {f.name: f.default is attrs.NOTHING for f in attrs.fields(cls) if f.init}
        plain = {f.name for f in attrs.fields(cls) if f.converter is None and f.alias == f.name}
    elif hasattr(cls, "model_fields") and not cls.__pydantic_root_model__:
        if (rules := cls.__pydantic_decorators__).model_validators:
            return {}
        fields = {name: field.is_required() for name, field in cls.model_fields.items()}
        plain = {
            name
            for name, field in cls.model_fields.items()
            if not (field.validation_alias or field.metadata or rules.field_validators)
        }
    elif dataclasses.is_dataclass(cls) and not hasattr(cls, "__pydantic_fields__"):
        missing = dataclasses.MISSING
        own = [field for field in dataclasses.fields(cls) if field.init]
        fields = {f.name: f.default is missing and f.default_factory is missing for f in own}
        plain = set(fields)
    else:
        return {}
    hints = {}
    with suppress(NameError):
        hints = get_type_hints(cls, include_extras=True)
    return {
        "type": "object",
        "required": [name for name, required in fields.items() if required and name in plain],
        "properties": {
            n: shape_of(hints[n], depth + 1) for n in fields if n in plain and n in hints
        },
    }


def mismatch(shape: Json, value: Json, path: str = "") -> str | None:
    """Say where a value does not have a shape, without quoting it."""
    where = f"at {path} " if path else ""
    if "anyOf" in shape:
        found = [mismatch(each, value, path) for each in shape["anyOf"]]
        return found[0] if all(found) else None
    if "enum" in shape:
        return None if value in shape["enum"] else f"{where}it is none of {shape['enum']}"
    kind, wanted = _KINDS.get(type(value)), shape.get("type")
    if wanted is not None and kind != wanted and (kind, wanted) != ("integer", "number"):
        return f"{where}it is of type {kind}, and not {wanted}"
    if lacking := [name for name in shape.get("required", ()) if name not in value]:
        return f"{where}it lacks {', '.join(lacking)}"
    parts = [
        (key, each, value[key]) for key, each in shape.get("properties", {}).items() if key in value
    ]
    if shape.get("items"):
        parts = [(index, shape["items"], item) for index, item in enumerate(value)]
    return next(filter(None, (mismatch(s, part, f"{path}/{key}") for key, s, part in parts)), None)
