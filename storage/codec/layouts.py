"""Finding the layout of a class, and undoing what its code does to an instance's fields."""

import dataclasses
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from functools import cache, lru_cache
from types import NoneType
from typing import Any, Literal, get_origin

import attrs

from perdure.storage.codec.annotations import Declared, alternatives, is_subclass
from perdure.storage.codec.classes import Attrs, Instances, Layout, Tuples
from perdure.storage.errors import DefinitionError

_SCALARS = {str, int, bool, NoneType}


@cache
def layout_of(hint: Any) -> Any:
    """The layout of a class that has fields, or else None."""
    if not is_subclass(hint, object) or issubclass(cls := hint.origin, str | Enum):
        return None
    if hasattr(cls, "__pydantic_decorators__") and "__pydantic_fields__" in vars(cls):
        from perdure.storage.codec.models import Model, PydanticClass

        return (PydanticClass if dataclasses.is_dataclass(cls) else Model)(hint)
    # `typing.is_typeddict` does not know the TypedDict of typing_extensions.
    if issubclass(cls, dict) and hasattr(cls, "__required_keys__"):
        return Layout(hint)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return Tuples(hint)
    if attrs.has(cls):
        return Attrs(hint)
    return Instances(hint) if dataclasses.is_dataclass(cls) else None


def is_root_model(hint: Any) -> bool:
    return isinstance(hint, Declared) and getattr(hint.origin, "__pydantic_root_model__", False)


def is_tag(hint: Any) -> bool:
    return all(get_origin(a) is Literal or is_subclass(a, Enum) for a in alternatives(hint))


@lru_cache(maxsize=1024)
def _layout_of_class(cls: type) -> Any:
    with suppress(DefinitionError):
        return layout_of(Declared(cls, typed=False))


@contextmanager
def undone(value: Any) -> Iterator[None]:
    """Undo what a block does to the fields of `value`, at any depth. Other attributes stay.

    It is undone in place, because what the block derives may refer to the parts.
    """
    saved: list[tuple[Any, Any, Any]] = []
    for part in (pending := [value]):
        if type(part) in _SCALARS:
            continue
        if layout := _layout_of_class(type(part)):  # type: ignore[arg-type]
            saved.append((part, fields := layout.fields_of(part), layout))
            pending += (
                *fields.values(),
                getattr(part, "__pydantic_fields_set__", None),
                getattr(part, "__pydantic_extra__", None),
            )
        elif isinstance(part, list | set | dict | deque | tuple | frozenset):
            saved.append((part, dict(part) if isinstance(part, dict) else list(part), None))
            pending += part.values() if isinstance(part, dict) else part
    try:
        yield
    finally:
        for part, content, layout in saved:
            if layout:
                layout.fill(part, content)
            elif not isinstance(part, tuple | frozenset):
                part.clear()
                (part.update if isinstance(part, set | dict) else part.extend)(content)
