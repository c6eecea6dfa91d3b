"""Hook factories for values that have parts. Each serves for both writing and reading.

The hooks of `cattrs.cols` take any iterable, and give no path when they write. These use loops
rather than comprehensions, which on Python 3.11 are one more frame at each of 200 levels.
"""

import math
import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from perdure.storage.codec.annotations import (
    COLLECTIONS,
    alternatives,
    expand,
    is_fixed_tuple,
    is_subclass,
    show,
)
from perdure.storage.codec.classes import Layout, is_root_model, is_typed_dict, layout_of
from perdure.storage.codec.json_text import Json, int_from_text, int_to_text
from perdure.storage.codec.misfit import Hook, Misfit, WrongType, type_name

HookFor = Callable[[Any], Hook]  # a converter's cached dispatch

_INT_KEY = re.compile(r"0|-?[1-9][0-9]*")


def array(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    name, fixed = show(hint), is_fixed_tuple(hint)
    hooks = [hook_for(item) for item in get_args(hint) if item is not ...]
    accepted, cls = COLLECTIONS[get_origin(hint)]
    is_set = cls in (set, frozenset)
    taken: Any = list if reading else accepted

    def convert(items: Any, _: Any = None) -> Any:
        if not isinstance(items, taken):
            raise WrongType(name, items)
        if fixed and len(items) != len(hooks):
            actual = f"a {type_name(items)} of length {len(items)}"
            raise Misfit(f"expected {name}, got {actual}", wrong_shape=True)
        done: list[Any] = []
        try:
            for item in items:
                done.append(hooks[len(done) if fixed else 0](item))
        except Misfit as misfit:
            misfit.at(len(done))
            raise
        if not reading:
            return sorted(done, key=_sort_key) if is_set else done
        try:
            value = done if cls is list else cls(done)
        except TypeError as error:
            raise Misfit(f"expected {name}, got items that cannot be hashed") from error
        if len(value) != len(done):
            raise Misfit(f"expected {name}, got a list that repeats an item")
        return value

    return convert


def _sort_key(data: Json) -> tuple[int, Any]:
    """An order over all of JSON, so that equal sets are stored alike in every process."""
    if isinstance(data, dict):
        return 4, list(zip(data, map(_sort_key, data.values()), strict=True))
    if isinstance(data, list):
        return 3, list(map(_sort_key, data))
    if isinstance(data, str):
        return 2, data
    return (0, 0) if data is None else (1, data)


def mapping(hint: Any, hook_for: HookFor, reading: bool, *, any_key: Any = str) -> Hook:
    name, (key_hint, item_hint) = show(hint), get_args(hint)
    accepted = dict if reading else get_origin(hint)
    key_hook, item_hook = hook_for(any_key if key_hint is Any else key_hint), hook_for(item_hint)
    str_keys = key_hint is str or key_hint is Any

    def convert(members: Any, _: Any = None) -> Any:
        if not isinstance(members, accepted):
            raise WrongType(name, members)
        done = {}
        for key, item in members.items():
            new_key = key
            if type(key) is not str or not str_keys:
                try:
                    new_key = _read_key(key, key_hook) if reading else _write_key(key, key_hook)
                except Misfit as misfit:
                    raise Misfit(f"for a key, {misfit.problem}") from None
            try:
                done[new_key] = item_hook(item)
            except Misfit as misfit:
                misfit.at(key if reading else new_key)
                raise
        if len(done) == len(members):
            return done
        if reading:
            raise Misfit(f"expected {name}, got two spellings of one key")
        raise Misfit("two keys would be stored as the same string", "Use keys of one type.")

    return convert


def _write_key(key: object, write: Hook) -> str:
    stored = write(key)
    if type(stored) is int:
        return int_to_text(stored)
    if type(stored) is not str:
        raise WrongType("str or int", key)
    return stored


def _read_key(text: object, read: Hook) -> Any:
    if not isinstance(text, str):
        raise WrongType("str", text)
    try:
        return read(text)
    except WrongType:
        if not _INT_KEY.fullmatch(text):
            raise
    return read(int_from_text(text))


def record(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    """A class with named fields, or a TypedDict, stored as an object with no type tag."""
    name, layout = show(hint), layout_of(hint)
    assert layout
    from_dict = reading or is_typed_dict(hint.origin)
    tags = [field for field, item in layout.fields.items() if from_dict and _is_tag(item)]
    # The commonest fields need no call.
    as_is = {field: item for field, item in layout.fields.items() if item in (str, int, bool)}
    hooks: dict[str, Hook] = {}
    extra_hook = hook_for(Any)

    def convert(value: Any, _: Any = None) -> Any:
        nonlocal hooks
        # An instance of a subclass would lose its class and its own fields.
        if not (isinstance(value, dict) if from_dict else type(value) is hint.origin):
            raise WrongType(name, value)
        # Looked up at first use, since a field may be of this very class.
        hooks = hooks or {field: hook_for(item) for field, item in layout.fields.items()}
        parts = value if from_dict else layout.take_apart(value)
        if parts.keys() != hooks.keys():
            _check_names(name, layout, parts)
        done = {}
        try:
            # Tags first: a recursive union would otherwise walk each subtree once per member.
            for field in tags:
                if field in parts:
                    hooks[field](parts[field])
            for field, part in parts.items():
                if type(part) is as_is.get(field) and type(field) is str:
                    done[field] = part
                else:
                    done[str.__str__(field)] = hooks.get(field, extra_hook)(part)
        except Misfit as misfit:
            misfit.at(field)
            raise
        try:
            return layout.put_together(done) if reading else done
        except (Misfit, RecursionError):
            raise
        except Exception as error:  # its text may quote the payload, so it is only the cause
            raise Misfit(f"{name} refused its fields with {type_name(error)}") from error

    return convert


def _is_tag(hint: Any) -> bool:
    return all(get_origin(a) is Literal or is_subclass(a, Enum) for a in alternatives(hint))


def _check_names(name: str, layout: Layout, parts: Mapping[str, Any]) -> None:
    for field in parts:
        if not isinstance(field, str):
            raise Misfit(f"for a field of {name}, expected str, got {type_name(field)}")
        if field not in layout.fields and not layout.keeps_extra:
            advice = f"Remove it, or add it to {name}."
            raise Misfit(f"{name} has no such field", advice, wrong_shape=True).at(field)
    for field, hint in layout.fields.items():
        if field in layout.required and field not in parts:
            problem = f"expected {show(hint)}, but the field is missing"
            advice = f"Supply it, or make it optional in {name}."
            raise Misfit(problem, advice, wrong_shape=True).at(field)


def root_model(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    """A pydantic model that wraps one value, stored as that value."""
    layout = layout_of(hint)
    assert layout

    def convert(value: Any, _: Any = None) -> Any:
        hook = hook_for(layout.fields["root"])
        if reading:
            return layout.put_together(hook(value))
        if type(value) is not hint.origin:
            raise WrongType(show(hint), value)
        return hook(vars(value)["root"])

    return convert


def alias(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    target = cache(lambda: hook_for(expand(hint)))  # late, since it may contain the alias
    return lambda value, _=None: target()(value)


def union(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    """The first member that fits. cattrs' own unions go by field names, or by the value's class."""
    name, members = show(hint), in_trial_order(hint)
    hooks = [hook_for(member) for member in members]
    optional = NoneType in members

    def convert(value: Any, _: Any = None) -> Any:
        if value is None and optional:
            return None
        near_misses = []
        for hook in hooks:
            try:
                return hook(value)
            except Misfit as misfit:
                if misfit.steps or not isinstance(misfit, WrongType):
                    near_misses.append(misfit)
        if not near_misses:
            raise WrongType(name, value)
        raise max(near_misses, key=lambda misfit: (len(misfit.steps), not misfit.wrong_shape))

    return convert


def in_trial_order(hint: Any) -> list[Any]:
    """Narrow members go first: float takes an int, and a class takes some of its fields."""

    def breadth(member: Any) -> tuple[bool, bool, float]:
        layout = None if is_root_model(member) else layout_of(member)
        fields = len(layout.fields) if layout else math.inf
        return member is NoneType or member is Any, member is float, fields

    return sorted(alternatives(hint), key=breadth)
