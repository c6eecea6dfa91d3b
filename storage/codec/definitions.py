"""Refuses, when it is declared, a type whose values could not come back unchanged.

Most of that is about unions. Nothing says which member a value was, so its JSON must tell.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from types import NoneType
from typing import Any, get_args, get_origin

from perdure.storage.codec.annotations import (
    COLLECTIONS,
    MAPPINGS,
    Scope,
    alternatives,
    expand,
    is_alias,
    is_fixed_tuple,
    resolve,
    show,
)
from perdure.storage.codec.classes import Layout, is_root_model, is_typed_dict, layout_of
from perdure.storage.codec.containers import in_trial_order
from perdure.storage.codec.converters import reader_for, scalar_of
from perdure.storage.codec.misfit import Misfit
from perdure.storage.codec.scalars import JSON_KINDS, SCALARS
from perdure.storage.errors import DefinitionError

_Pairs = frozenset[tuple[Any, Any]]  # the comparisons under way, which recursive types repeat

_PLAIN_SCALARS = (NoneType, bool, int, float, str)


def storable(annotation: Any) -> Any:
    """The hint for an annotation. Hooks are made late, so all that it leads to is checked here."""
    fields: list[str] = []
    found: dict[Any, tuple[str, ...]] = {}
    try:
        _explore(hint := resolve(annotation, Scope()), fields, found)
        for part, fields[:] in found.items():
            _check_stored_form(part)
    except DefinitionError as error:
        where = f"at {'.'.join(fields)}, " if fields else ""
        raise DefinitionError(f"Cannot store {show(annotation)}: {where}{error}") from None
    except RecursionError:
        raise DefinitionError(
            f"Cannot store {show(annotation)}: its definition expands without end. "
            "Make it refer to itself only inside a collection, with the same type arguments."
        ) from None
    return hint


def _explore(hint: Any, fields: list[str], found: dict[Any, tuple[str, ...]]) -> None:
    """Add each type within `hint` to `found`, with the fields that lead to it."""
    if hint is Any or hint in found:
        return
    found[hint] = tuple(fields)
    if layout := layout_of(hint):
        for name, field in layout.fields.items():
            fields.append(name)
            _explore(field, fields, found)
            fields.pop()
    elif is_alias(hint):
        _explore(expand(hint), fields, found)
    elif not scalar_of(hint):
        for argument in get_args(hint):
            if argument is not ...:
                _explore(argument, fields, found)


def _check_stored_form(hint: Any) -> None:
    if get_origin(hint) in MAPPINGS:
        if len(get_args(hint)) != 2:
            raise DefinitionError(f"{show(hint)} needs two type arguments. Write dict[str, T].")
        key = get_args(hint)[0]
        if alternatives(key) != [Any] and kinds(key) not in ({str}, {int}):
            raise DefinitionError(
                f"{show(key)} cannot be the key of a JSON object. "
                "Use keys that are all stored as strings or all as ints, or a list of pairs."
            )
    for a, b in combinations(in_trial_order(hint), 2):
        if not _told_apart_by_order(a, b) and _confusable(a, b, frozenset()):
            raise DefinitionError(
                f"in {show(hint)}, {show(a)} and {show(b)} cannot be told apart when stored. "
                "Use one of them, or classes that each have a Literal field of their own value."
            )


def kinds(hint: Any) -> set[type]:
    """The JSON types that `hint` is stored as."""
    found: set[type] = set()
    for member in alternatives(hint):
        if layout := layout_of(member):
            found |= kinds(layout.fields["root"]) if is_root_model(member) else {dict}
        elif scalar := scalar_of(member):
            found |= scalar.kinds
        else:
            found |= JSON_KINDS if member is Any else {dict if _is_mapping(member) else list}
    return found


def _record(hint: Any) -> Layout | None:
    return None if is_root_model(hint) else layout_of(hint)


def _is_mapping(hint: Any) -> bool:
    return get_origin(hint) in MAPPINGS


def _array_class(hint: Any) -> type | None:
    """What a collection of any length comes back as."""
    is_array = get_origin(hint) in COLLECTIONS and not is_fixed_tuple(hint)
    return COLLECTIONS[get_origin(hint)][1] if is_array else None


def _options(hint: Any) -> Any:
    return (scalar := scalar_of(hint)) and scalar.options


def _told_apart_by_order(first: Any, second: Any) -> bool:
    """Whether `first` refuses all that `second` stores, so that trying it first is enough."""
    if (x := _record(first)) and (y := _record(second)):
        return _stores_every_field(first, second) and x.fields.keys() != y.fields.keys()
    return first is int and second is float


def _stores_every_field(*records: Any) -> bool:
    return not any(
        is_typed_dict(r.origin) or ((x := _record(r)) and x.keeps_extra) for r in records
    )


def _confusable(one: Any, other: Any, seen: _Pairs) -> bool:
    """Whether a value stored as one could come back from the other as something else."""
    if one == other or (one, other) in seen:
        return False
    seen |= {(one, other)}
    if alternatives(one) != [one] or alternatives(other) != [other]:
        pairs = product(alternatives(one), alternatives(other))
        return any(_confusable(x, y, seen) for x, y in pairs)
    for a, b in (one, other), (other, one):
        if _options(a):
            return any(type(x) is not type(y) or x != y for x, y in _shared_options(a, b))
        if a is Any:
            if _array_class(b) is list or (_is_mapping(b) and get_args(b)[0] in (str, Any)):
                return _confusable(Any, get_args(b)[-1], seen)
            return b not in _PLAIN_SCALARS
    if _array_class(one) and _array_class(one) is _array_class(other):
        return _confusable(get_args(one)[0], get_args(other)[0], seen)
    if _is_mapping(one) and _is_mapping(other):
        keys, items = zip(get_args(one), get_args(other), strict=True)
        return (
            _confusable(items[0], items[1], seen) or len({str if k is Any else k for k in keys}) > 1
        )
    return _overlap(one, other, frozenset())


def _shared_options(choice: Any, other: Any) -> Iterator[tuple[Any, Any]]:
    """Each option whose JSON `other` reads too, with what it reads it as."""
    for value, data in _options(choice):
        with suppress(Misfit):
            yield value, reader_for(other)(data)


def _overlap(one: Any, other: Any, seen: _Pairs) -> bool:
    """Whether some JSON could belong to both. In doubt, it could."""
    if one == other or (one, other) in seen:
        return True
    seen |= {(one, other)}
    if alternatives(one) != [one] or alternatives(other) != [other]:
        return any(_overlap(x, y, seen) for x, y in product(alternatives(one), alternatives(other)))
    if not kinds(one) & kinds(other):
        return False
    for a, b in (one, other), (other, one):
        if _options(a):
            return any(_shared_options(a, b))
        if is_fixed_tuple(a) and _array_class(b):
            return all(_overlap(item, get_args(b)[0], seen) for item in get_args(a))
        if (layout := _record(a)) and _is_mapping(b):
            return all(_overlap(layout.fields[n], get_args(b)[1], seen) for n in layout.required)
    if all(hint in SCALARS and hint not in _PLAIN_SCALARS for hint in (one, other)):
        return bytes in (one, other)  # the other formats exclude each other
    if is_fixed_tuple(one) and is_fixed_tuple(other):
        xs, ys = get_args(one), get_args(other)
        return len(xs) == len(ys) and all(_overlap(x, y, seen) for x, y in zip(xs, ys, strict=True))
    return _records_overlap(one, other, seen)


def _records_overlap(one: Any, other: Any, seen: _Pairs) -> bool:
    if not (a := _record(one)) or not (b := _record(other)):
        return True
    shared = a.fields.keys() & b.fields.keys()
    if _stores_every_field(one, other) and len(shared) < min(len(a.fields), len(b.fields)):
        return False
    if any(not y.keeps_extra and not x.required <= shared for x, y in ((a, b), (b, a))):
        return False
    if is_typed_dict(one.origin) or is_typed_dict(other.origin):
        shared &= a.required | b.required
    return all(_overlap(a.fields[name], b.fields[name], seen) for name in shared)
