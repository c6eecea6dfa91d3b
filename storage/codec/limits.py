"""Size and depth, checked in one walk before a value is converted, so that no hook counts."""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any
from uuid import UUID

from perdure.storage.codec.annotations import Declared
from perdure.storage.codec.classes import is_root_model, layout_of
from perdure.storage.codec.json_text import MAX_DEPTH, Json
from perdure.storage.errors import DefinitionError

# A survey counts characters before escaping, and one digit for most numbers.
_MAX_UNDERCOUNT = 16
_SHORT = frozenset({type(None), bool, float})

_LEAST_SIZES: dict[Any, Callable[[Any], int]] = {
    str | bytes: len,
    int: lambda number: max(0, number.bit_length() * 3 // 10 - 19),
    float | None: lambda _: 0,
    Decimal: lambda number: len(str(number)),
    UUID: lambda _: 36,
    date | time: lambda _: 10,
    timedelta: lambda _: 5,
}


class TooLarge(Exception):
    pass


class Survey:
    """Finds a lower bound on the size of a value's text, going by the classes of its parts."""

    __slots__ = ("_seen", "limit", "met_opaque", "size")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self.met_opaque = False  # a part whose JSON only its hook knows
        # By id: a container's size, its depth, and itself, so that its id is not used again.
        self._seen: dict[int, tuple[int, int, object]] = {}

    def may_be_too_large(self) -> bool:
        return self.met_opaque or (self.size + 2) * _MAX_UNDERCOUNT > self.limit

    def visit(self, value: Any, depth: int = 0) -> None:
        least_size, unwrap = _how_to_visit(type(value))  # type: ignore[arg-type]
        if least_size:
            self.size += least_size(value)
        elif not unwrap:
            self.met_opaque = True
        elif (parts := unwrap(value)) is not value and isinstance(parts, tuple):
            self.visit(parts[0], depth)
        elif (seen := self._seen.get(id(value))) and depth <= seen[1]:
            # A few objects that refer to each other many times can stand for terabytes of JSON.
            self.size += seen[0]
        elif depth >= MAX_DEPTH:
            raise RecursionError
        else:
            size_before = self.size
            self.size += 2 * len(parts)
            if self.size > self.limit:
                raise TooLarge
            if type(parts) is not list and isinstance(parts, (dict, Mapping)):
                if parts is value:
                    parts = (*parts, *parts.values())
                else:  # the fields of a class
                    self.size += sum(map(len, parts))
                    parts = parts.values()
            for part in parts:
                if (cls := type(part)) is str:
                    self.size += len(part)
                elif cls not in _SHORT and (cls is not int or part.bit_length() > 64):
                    self.visit(part, depth + 1)
            self._seen[id(value)] = self.size - size_before, depth, value
        if self.size > self.limit:
            raise TooLarge


@lru_cache(maxsize=1024)
def _how_to_visit(cls: type) -> tuple[Any, Any]:
    """How to size a scalar, or else how to get at the parts, or a tuple of the one stand-in."""
    if issubclass(cls, Enum):
        return None, lambda member: (member.value,)
    for bases, least_size in _LEAST_SIZES.items():
        if issubclass(cls, bases):
            return least_size, None
    if is_root_model(hint := Declared(cls, typed=False)):
        return None, lambda model: (model.root,)
    with suppress(DefinitionError):
        if layout := layout_of(hint):
            return None, layout.take_apart
    if issubclass(cls, list | tuple | set | frozenset | deque | Mapping):
        return None, lambda parts: parts
    return None, None


def check_depth(data: Json) -> None:
    level: Collection[Any] = [data]
    for _ in range(MAX_DEPTH + 1):
        # By id, so that a part that is shared or contains itself does not multiply.
        containers = {id(part): part for part in level if isinstance(part, (list, dict))}.values()
        if not containers:
            return
        level = [part for c in containers for part in (c.values() if isinstance(c, dict) else c)]
    raise RecursionError
