"""Refuses, when it is declared, a type whose values could not come back unchanged."""

from typing import Any, get_args, get_origin

from perdure.storage.codec.annotations import (
    MAPPINGS,
    Scope,
    alternatives,
    expand,
    is_alias,
    resolve,
    show,
)
from perdure.storage.codec.classes import layout_of
from perdure.storage.codec.converters import scalar_of
from perdure.storage.codec.unions import check_members, kinds
from perdure.storage.errors import DefinitionError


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
    check_members(hint)
