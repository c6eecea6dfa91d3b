"""Which hook serves which type, in each direction."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache, lru_cache, partial
from types import NoneType
from typing import Any, get_origin

from perdure.storage.codec import containers, definitions, state
from perdure.storage.codec.annotations import (
    COLLECTIONS,
    MAPPINGS,
    Declared,
    Scope,
    expand,
    is_alias,
    is_union,
    resolve,
    show,
)
from perdure.storage.codec.hooks import Hook, HookFor, Job, Misfit
from perdure.storage.codec.layouts import is_root_model, layout_of
from perdure.storage.codec.records import Record
from perdure.storage.codec.scalars import SCALARS
from perdure.storage.errors import DefinitionError
from perdure.storage.notes import NOTE, Mask, note_of, unwrap, wrap
from perdure.storage.sealing import MASK, unseal


def _hooks(
    reading: bool, for_class: Callable[[type, HookFor], Hook], any_key: Any = str
) -> HookFor:
    """One direction of conversion. Under Any, a value is taken as `for_class` says."""

    @cache
    def hook_for(hint: Any) -> Hook:
        if hint is Any:
            return _undeclared(lambda cls: for_class(cls, hook_for), reading)
        is_late = definitions.is_recursive(hint)
        return containers.recursive(partial(make, hint)) if is_late else make(hint)

    def make(hint: Any) -> Hook:
        if scalar := definitions.scalar_of(hint):
            return scalar.read if reading else scalar.write
        if is_alias(hint):
            return hook_for(expand(hint))
        if is_union(hint):
            members = definitions.in_trial_order(hint)
            rivals = [
                [reader_for(a) for a in members[:at] if definitions.are_rivals(a, b)]
                for at, b in enumerate(members)
            ]
            hooks = list(map(hook_for, members))
            return containers.union(
                show(hint), hooks, rivals, reading, optional=NoneType in members
            )
        if get_origin(hint) in COLLECTIONS:
            return containers.array(hint, hook_for, reading)
        if get_origin(hint) in MAPPINGS:
            return containers.mapping(hint, hook_for, reading, any_key=any_key)
        return Record(hint, writer_for if reading else hook_for, reader_for).hook(reading)

    return hook_for


def _undeclared(for_class: Callable[[type], Hook], reading: bool) -> Hook:
    @lru_cache(maxsize=1024)
    def hook_for_class(cls: Any) -> Hook:
        is_leaf = reading or cls in SCALARS
        return for_class(cls) if is_leaf else containers.recursive(partial(for_class, cls))

    def convert(value: Any, job: Job) -> Any:
        if (cls := type(value)) is str:
            job.room -= len(value)
            return value
        if cls is bool or value is None or (cls is int and value.bit_length() < 64):
            return value
        if reading and cls is dict and NOTE in value:
            if sealed := note_of(value := unwrap(value)).get("sealed"):
                import pydantic

                is_text = unseal(sealed, job.keys or ())[:1] == b"s"
                return hook_for_class(pydantic.SecretStr if is_text else pydantic.SecretBytes)(
                    value, job
                )
            cls = type(value)
        return hook_for_class(cls)(value, job)  # type: ignore[arg-type]

    return convert


def _as_plain(cls: type, hook_for: HookFor) -> Hook:
    """A subclass, such as a TaskId, equals its base and is stored as that."""
    if cls in (bool, NoneType) or hasattr(cls, "get_secret_value"):
        with suppress(DefinitionError):
            return hook_for(resolve(cls, Scope()))
    for base in str, int, float, list, dict:
        if issubclass(cls, base) and not issubclass(cls, Enum):
            return hook_for(resolve(base, Scope()))
    raise Misfit(
        f"expected plain JSON, got {cls.__name__}",
        "Declare its type, or use only None, bool, int, float, str, list and dict.",
    )


def _as_its_class(cls: type, hook_for: HookFor) -> Hook:
    if cls is Mask:  # as when a migration has moved it
        return lambda mask, job: wrap(MASK, sealed=mask.sealed) if job.notes else MASK
    bases = [
        base
        for base in (*SCALARS, list, tuple, set, frozenset, deque, *MAPPINGS)
        if issubclass(cls, base)
    ]
    # The class itself is not stored, so an ambiguous or unresolved annotation does no harm.
    for annotation in (cls, Declared(cls, typed=False), *bases) if cls is not object else ():
        with suppress(DefinitionError):
            hint = definitions.storable(annotation)
            return (
                partial(_write_instance, hint, hook_for(hint))
                if layout_of(hint)
                else hook_for(hint)
            )
    raise Misfit(f"expected a value that can be stored, got {cls.__name__}", definitions.STORABLE)


def _write_instance(hint: Any, write: Hook, value: Any, job: Job) -> Any:
    """An instance among JSON from outside, noted so that it is not validated again."""
    data = write(value, job)
    if not job.notes:
        return data
    if is_root_model(hint) and "wraps" not in note_of(data):
        data = wrap(data)
    if job.hidden and hint.typed:
        state.note_state(reader_for(hint), data, job)
    return data | {NOTE: note_of(data) | {"kept": True}}


reader_for = _hooks(True, _as_plain)
writer_for = _hooks(False, _as_plain)
write_by_class = _hooks(False, _as_its_class, any_key=Any)(Any)
