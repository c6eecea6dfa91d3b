"""The private cattrs converters, which choose and cache the hooks of each type."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, Flag
from functools import cache, lru_cache, partial
from typing import Any, Literal, get_args, get_origin

import cattrs
from cattrs.cols import is_mapping

from perdure.storage.codec import containers, scalars
from perdure.storage.codec.annotations import (
    COLLECTIONS,
    MAPPINGS,
    Declared,
    Scope,
    is_alias,
    is_subclass,
    is_union,
    resolve,
    show,
)
from perdure.storage.codec.classes import is_root_model, layout_of
from perdure.storage.codec.containers import HookFor
from perdure.storage.codec.misfit import Hook, Misfit
from perdure.storage.codec.scalars import SCALARS, Scalar
from perdure.storage.errors import DefinitionError

_STORABLE = (
    "Use an attrs class, dataclass, TypedDict, pydantic model, enum, standard collection, "
    "or a simple type such as str, bytes, UUID, Decimal or datetime."
)


def _strict_hooks(*, reading: bool, hint_for_class: Callable[[type], Any], any_key: Any) -> HookFor:
    """One direction of a new converter. Under Any, a value is taken as `hint_for_class` says."""
    converter = cattrs.Converter()
    hook_for: HookFor = converter.get_structure_hook if reading else converter.get_unstructure_hook
    register: Any = (
        converter.register_structure_hook_factory
        if reading
        else converter.register_unstructure_hook_factory
    )

    def add(applies: Callable[[Any], object], factory: Callable[..., Hook]) -> None:
        register(applies, lambda hint: factory(hint, hook_for, reading))

    # The last that applies wins. The first shuts out all of cattrs' lenient defaults.
    register(lambda _: True, lambda hint: getattr(scalar_of(hint), "read" if reading else "write"))
    register(lambda hint: hint is Any, lambda _: _undeclared(hook_for, hint_for_class))
    add(lambda hint: get_origin(hint) in COLLECTIONS, containers.array)
    add(is_mapping, partial(containers.mapping, any_key=any_key))
    add(layout_of, containers.record)
    add(is_root_model, containers.root_model)
    add(is_alias, containers.alias)
    add(is_union, containers.union)
    for cls, scalar in SCALARS.items():
        converter.register_structure_hook(cls, scalar.read)
        converter.register_unstructure_hook(cls, scalar.write)
    return hook_for


def _undeclared(hook_for: HookFor, hint_for_class: Callable[[type], Any]) -> Hook:
    hook_for_class: Hook = lru_cache(maxsize=1024)(lambda cls: hook_for(hint_for_class(cls)))

    def convert(value: Any, _: Any = None) -> Any:
        cls = type(value)
        if cls is str or cls is int or cls is bool or value is None:
            return value
        return hook_for_class(cls)(value)

    return convert


def _plain_hint(cls: type) -> Any:
    """A subclass, such as a TaskId or a defaultdict, equals its base and is stored as that."""
    for base in str, int, float, list, dict:
        if issubclass(cls, base) and not issubclass(cls, Enum):
            return resolve(base, Scope())
    raise Misfit(
        f"expected plain JSON, got {cls.__name__}",
        "Declare its type, or use only None, bool, int, float, str, list and dict.",
    )


def _own_hint(cls: type) -> Any:
    # Imported late: checking a definition takes the hooks that are made here.
    from perdure.storage.codec.definitions import storable

    if cls is not object:  # as an annotation it means Any, which would lead back here
        # It is never read back as `cls`, so an ambiguous or unresolved annotation does no harm.
        for annotation in cls, Declared(cls, typed=False):
            with suppress(DefinitionError):
                return storable(annotation)
    for base in (*SCALARS, list, tuple, set, frozenset, *MAPPINGS):
        if issubclass(cls, base):
            return resolve(base, Scope())
    raise Misfit(f"expected a value that can be stored, got {cls.__name__}", _STORABLE)


reader_for = _strict_hooks(reading=True, hint_for_class=_plain_hint, any_key=str)
writer_for = _strict_hooks(reading=False, hint_for_class=_plain_hint, any_key=str)
write_by_class = _strict_hooks(reading=False, hint_for_class=_own_hint, any_key=Any)(Any)


@cache
def scalar_of(hint: Any) -> Scalar | None:
    """None for a type that has parts. Raises DefinitionError if it cannot be stored at all."""
    if hint in SCALARS:
        return SCALARS[hint]
    if get_origin(hint) is Literal:
        return _choice(show(hint), get_args(hint), enums_as_values=False)
    if hint is Any or get_origin(hint) or is_alias(hint) or layout_of(hint):
        return None
    if is_subclass(hint, Flag):
        return scalars.flags(hint.origin)
    if is_subclass(hint, Enum):
        return _choice(show(hint), hint.origin, enums_as_values=hint.scope.enums_as_values)
    if is_subclass(hint, str):
        return scalars.str_subclass(hint.origin)
    may_be_pydantic = is_subclass(hint, object) and (
        hint.scope.in_model or hasattr(hint.origin, "__get_pydantic_core_schema__")
    )
    if may_be_pydantic and (scalar := scalars.adapted(hint.origin, writer_for(Any))):
        return scalar
    raise DefinitionError(f"{show(hint)} has no JSON form. {_STORABLE}")


def _choice(name: str, values: Any, *, enums_as_values: bool) -> Scalar:
    try:
        options = [(v, write_by_class(v.value if isinstance(v, Enum) else v)) for v in values]
    except Misfit:
        raise DefinitionError(
            f"a value of {name} has no JSON form. Give it str or int values."
        ) from None
    return scalars.choice(name, options, enums_as_values=enums_as_values)
