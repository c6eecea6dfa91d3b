"""What a type is made of, and whether it can be stored."""

from collections.abc import Iterator
from enum import Enum, Flag
from functools import cache
from itertools import combinations, product
from math import inf
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from perdure.storage.codec import converters, scalars
from perdure.storage.codec.annotations import (
    COLLECTIONS,
    MAPPINGS,
    Scope,
    alternatives,
    expand,
    is_alias,
    is_fixed_tuple,
    is_subclass,
    resolve,
    show,
)
from perdure.storage.codec.classes import Layout
from perdure.storage.codec.hooks import Job, Misfit
from perdure.storage.codec.json_text import fingerprint
from perdure.storage.codec.layouts import is_root_model, is_tag, layout_of
from perdure.storage.codec.scalars import SCALARS, Scalar
from perdure.storage.errors import DefinitionError
from perdure.storage.notes import unwrap

STORABLE = (
    "Use an attrs class, dataclass, TypedDict, pydantic model, enum, standard collection, "
    "or a simple type such as str, bytes, UUID, Decimal or datetime."
)
_PLAIN = (NoneType, bool, int, float, str)


def storable(annotation: Any) -> Any:
    """The hint for an annotation. Hooks are made late, so all that it leads to is checked here."""
    fields: list[str] = []
    try:
        for part in _explore(hint := resolve(annotation, Scope()), fields, set()):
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


def _explore(hint: Any, fields: list[str], found: set[Any]) -> Iterator[Any]:
    """Yield each type within `hint`, innermost first, while `fields` is the path to it."""
    if hint in found or hint is ...:
        return
    found.add(hint)
    if layout := layout_of(hint):
        for name, field in layout.fields.items():
            fields.append(name)
            yield from _explore(field, fields, found)
            fields.pop()
    elif not scalar_of(hint):
        for part in [expand(hint)] if is_alias(hint) else get_args(hint):
            yield from _explore(part, fields, found)
    yield hint


@cache
def parts_of(hint: Any) -> frozenset[Any]:
    return frozenset(_explore(hint, [], set()))


def is_recursive(hint: Any) -> bool:
    inner = (
        layout.fields.values()
        if (layout := layout_of(hint))
        else [expand(hint)]
        if is_alias(hint)
        else []
    )
    return any(hint in parts_of(part) for part in inner)


def is_secret(hint: Any) -> bool:
    return is_subclass(hint, object) and hasattr(hint.origin, "get_secret_value")


@cache
def scalar_of(hint: Any) -> Scalar | None:
    """None for a type that has parts. Raises DefinitionError if it cannot be stored at all."""
    if hint in SCALARS:
        return SCALARS[hint]
    if (
        hint is Any
        or (get_origin(hint) or Literal) is not Literal
        or is_alias(hint)
        or layout_of(hint)
    ):
        return None
    if is_subclass(hint, Flag):
        return scalars.flags(hint.origin)
    if get_origin(hint) or is_subclass(hint, Enum):
        values, job = get_args(hint) or hint.origin, Job()
        job.notes = False
        try:
            options = [
                (v, converters.write_by_class(v.value if isinstance(v, Enum) else v, job))
                for v in values
            ]
        except Misfit:
            raise DefinitionError(
                f"a value of {show(hint)} has no JSON form. Give it str or int values."
            ) from None
        as_values = not get_origin(hint) and hint.scope.enums_as_values
        return scalars.choice(show(hint), options, enums_as_values=as_values)
    if is_subclass(hint, str):
        return scalars.str_subclass(hint.origin)
    if is_subclass(hint, object):
        from perdure.storage.codec.models import adapted

        if scalar := adapted(hint, converters.writer_for(Any)):
            return scalar
    raise DefinitionError(f"{show(hint)} has no JSON form. {STORABLE}")


def _check_stored_form(hint: Any) -> None:
    if get_origin(hint) in MAPPINGS:
        if len(get_args(hint)) != 2:
            raise DefinitionError(f"{show(hint)} needs two type arguments. Write dict[str, T].")
        key = get_args(hint)[0]
        fits = _kinds(key) == {str} or _kinds(key) <= {int, float, bool}
        if alternatives(key) != [Any] and (not fits or any(map(is_secret, alternatives(key)))):
            raise DefinitionError(
                f"{show(key)} cannot be the key of a JSON object. "
                "Use keys that are all stored as strings or all as numbers, or a list of pairs."
            )
    for a, b in combinations(alternatives(hint), 2):
        if _look_alike(a, b) or _look_alike(b, a):
            raise DefinitionError(
                f"in {show(hint)}, {show(a)} and {show(b)} cannot be told apart when stored. "
                "Use one of them, or classes that each have a Literal field of their own value."
            )


def _kinds(hint: Any) -> set[type]:
    """The JSON types that `hint` is stored as."""
    found: set[type] = set()
    for member in alternatives(hint):
        if is_root_model(member):
            found |= _kinds(layout_of(member).fields["root"])
        elif scalar := scalar_of(member):
            found |= scalar.kinds
        else:
            found |= (
                {*_PLAIN, list, dict}
                if member is Any
                else {list if get_origin(member) in COLLECTIONS else dict}
            )
    return found


def _look_alike(a: Any, b: Any) -> bool:
    """Whether what is stored as `b` is bound to read as `a` too. A doubt is left to each write."""
    if show(a) == show(b) and getattr(a, "origin", a) is getattr(b, "origin", b):
        return False
    if not are_rivals(a, b) or is_secret(b):
        return False
    x, y = layout_of(a), layout_of(b)
    if x and y and x.fields.keys() == y.fields.keys():
        return all(
            set(alternatives(x.fields[n])) & set(alternatives(y.fields[n])) for n in x.fields
        )
    if get_origin(a) in COLLECTIONS and get_origin(b) in COLLECTIONS:
        if is_fixed_tuple(a) or is_fixed_tuple(b):
            return False
        items = product(alternatives(get_args(a)[0]), alternatives(get_args(b)[0]))
        other_class = COLLECTIONS[get_origin(a)][1] is not COLLECTIONS[get_origin(b)][1]
        return other_class or any(p is str and _look_alike(p, q) for p, q in items)
    return (
        a is str
        and b not in _PLAIN
        and get_origin(b) is not Literal
        and str in _kinds(b)
        and scalar_of(b) is not None
    ) or (a is bytes and b in SCALARS)


def are_rivals(a: Any, b: Any) -> bool:
    """Whether some JSON might belong to both."""
    if (x := layout_of(a)) and (y := layout_of(b)):
        for name in x.fields.keys() & y.fields.keys():
            tags = x.fields[name], y.fields[name]
            is_stored = all(name in each.required or type(each) is not Layout for each in (x, y))
            if is_stored and all(map(is_tag, tags)) and not _options(tags[0]) & _options(tags[1]):
                return False
    return bool(_kinds(a) & _kinds(b)) and {a, b} != {int, float}


def _options(tag: Any) -> set[bytes | None]:
    each = [scalar.options for member in alternatives(tag) if (scalar := scalar_of(member))]
    return {fingerprint(unwrap(data)) for options in each for _, data in options or [(None, None)]}


def in_trial_order(hint: Any) -> list[Any]:
    """Narrow members go first: float takes an int, and a class takes some of its fields."""

    def breadth(member: Any) -> tuple[bool, bool, float]:
        layout = None if is_root_model(member) else layout_of(member)
        return (
            member is NoneType or member is Any,
            member is float,
            len(layout.fields) if layout else inf,
        )

    return sorted(alternatives(hint), key=breadth)
