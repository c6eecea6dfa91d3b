"""From an annotation to a hint: the one hashable spelling of it that hooks are made for.

A hint is Any, a standard scalar, a Literal, a union or standard collection of hints, or `Declared`.
"""

import inspect
import sys
import types
import typing
from collections import Counter, OrderedDict, abc, defaultdict, deque
from functools import cache
from typing import Any, ForwardRef, Literal, NamedTuple, TypeVar, get_args, get_origin

import attrs

from perdure.storage.codec.scalars import SCALARS
from perdure.storage.errors import DefinitionError

# For each collection: the classes that it takes, and the class that it comes back as.
COLLECTIONS: dict[type, tuple[tuple[type, ...], type]] = {
    list: ((list,), list),
    tuple: ((tuple,), tuple),
    set: ((set,), set),
    frozenset: ((frozenset,), frozenset),
    deque: ((deque,), deque),
    abc.Sequence: ((list, tuple), list),
    abc.MutableSequence: ((list,), list),
    abc.Set: ((set, frozenset), frozenset),
    abc.MutableSet: ((set,), set),
}
MAPPINGS = (dict, abc.Mapping, abc.MutableMapping, OrderedDict, defaultdict, Counter)
# By name, since typing_extensions may have its own copy of each.
_QUALIFIERS = {"Annotated", "Final", "NotRequired", "ReadOnly", "Required"}
_DEFERRED = sys.version_info >= (3, 14)
_FORWARDREF: Any = 3  # annotationlib.Format.FORWARDREF


class Scope(NamedTuple):
    module: str = "typing"  # where the names in a string annotation are looked up
    enums_as_values: bool = False


@attrs.frozen(cache_hash=True)
class Declared:
    """A user's class, alias or quoted name, with what its meaning depends on."""

    origin: Any
    arguments: tuple[Any, ...] = ()
    scope: Scope = attrs.Factory(Scope)
    typed: bool = True  # if not, every field is Any
    # What `Annotated` adds, which may tell pydantic how to store a class that is foreign to both.
    extras: tuple[Any, ...] = attrs.field(default=(), eq=lambda extras: tuple(map(id, extras)))


def resolve(hint: Any, scope: Scope) -> Any:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if (
        hint is Any
        or hint is object
        or hint is getattr(sys.modules.get("pydantic.types"), "Json", Any)
    ):
        return Any
    if hint is None:
        return types.NoneType
    if hint is ... or origin is Literal or isinstance(hint, Declared):
        return hint
    if isinstance(hint, str | ForwardRef):
        return Declared(getattr(hint, "__forward_arg__", hint), (), scope)
    if isinstance(hint, TypeVar):
        # A bound admits subclasses, so it says too little about what to read.
        has_default = getattr(hint, "has_default", bool)()
        return resolve(origin.__default__, scope) if has_default else Any
    if hasattr(hint, "__supertype__"):
        return resolve(hint.__supertype__, scope)
    if arguments and origin.__module__.startswith("typing") and origin.__name__ in _QUALIFIERS:
        inner = resolve(arguments[0], scope)
        tells = any(hasattr(extra, "__get_pydantic_core_schema__") for extra in arguments[1:])
        return (
            attrs.evolve(inner, extras=arguments[1:])
            if tells and type(inner) is Declared
            else inner
        )
    arguments = tuple(resolve(argument, scope) for argument in arguments)
    if is_union(hint):
        return typing.Union[arguments]  # noqa: UP007
    if not isinstance(origin, abc.Hashable):
        return Declared(type(origin))
    if origin is tuple and not hasattr(hint, "__args__"):
        return tuple[Any, ...]
    if origin in COLLECTIONS:
        return types.GenericAlias(origin, arguments or (() if origin is tuple else Any))
    if origin is Counter:
        return types.GenericAlias(origin, (*(arguments or [Any]), int))
    if origin in MAPPINGS:
        return types.GenericAlias(origin, arguments or (Any, Any))
    if isinstance(origin, type):  # a class means the same in whichever module it is named
        scope = scope._replace(module=origin.__module__)
    return origin if origin in SCALARS else Declared(origin, arguments, scope)


def is_alias(hint: Any) -> bool:
    return isinstance(hint, Declared) and type(hint.origin).__name__ in ("str", "TypeAliasType")


def is_subclass(hint: Any, base: type) -> bool:
    cls = hint.origin if isinstance(hint, Declared) else None
    return isinstance(cls, type) and issubclass(cls, base)


def is_union(hint: Any) -> bool:
    # typing caches by equality, so a hint may come back in either spelling.
    return get_origin(hint) in (typing.Union, types.UnionType)


def is_fixed_tuple(hint: Any) -> bool:
    return get_origin(hint) is tuple and ... not in get_args(hint)


@cache
def expand(alias: Declared) -> Any:
    """What an alias or a quoted name stands for, which may contain it again."""
    if isinstance(alias.origin, str):
        named = evaluate({"hint": alias.origin}, alias.scope.module, {})["hint"]
        return resolve(named, alias.scope)
    bindings = dict(zip(alias.origin.__type_params__, alias.arguments, strict=False))
    scope = alias.scope._replace(module=alias.origin.__module__)
    return resolve(substitute(alias.origin.__value__, bindings), scope)


def alternatives(hint: Any) -> list[Any]:
    """The members of a union, through any aliases. Another type is its own only member."""
    if is_alias(hint):
        return alternatives(expand(hint))
    if is_union(hint):
        return list(dict.fromkeys(a for member in get_args(hint) for a in alternatives(member)))
    return [hint]


def substitute(hint: Any, bindings: abc.Mapping[Any, Any]) -> Any:
    """`hint` with its type variables replaced."""
    if isinstance(hint, TypeVar):
        return bindings.get(hint, hint)
    parameters = getattr(hint, "__parameters__", ()) if get_origin(hint) else ()
    if parameters and bindings:
        return hint[tuple(bindings.get(parameter, parameter) for parameter in parameters)]
    return hint


def annotations_of(owner: Any) -> dict[str, Any]:
    """The annotations of a class or function. A name that is not defined stays a reference."""
    return inspect.get_annotations(owner, **{"format": _FORWARDREF} if _DEFERRED else {})


def signature_of(function: Any) -> inspect.Signature:
    return inspect.signature(function, **{"annotation_format": _FORWARDREF} if _DEFERRED else {})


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


def show(hint: Any) -> str:
    """An annotation as its author wrote it, without module names."""
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, Declared):
        origin, arguments, hint = hint.origin, hint.arguments, hint.origin
    if hint is None or hint is types.NoneType:
        return "None"
    if hint is ...:
        return "..."
    if isinstance(hint, str | ForwardRef):
        return getattr(hint, "__forward_arg__", str(hint))
    if is_union(hint):
        return " | ".join(map(show, arguments))
    if origin is typing.Annotated:
        return show(arguments[0])
    if origin is not None and arguments:
        return f"{show(origin)}[{', '.join(map(repr if origin is Literal else show, arguments))}]"
    return str(getattr(hint, "__name__", hint))


def hints_of(cls: type, arguments: tuple[Any, ...], names: abc.Set[str]) -> dict[str, Any]:
    """These annotations of `cls` and its bases, each with the type arguments of its own class.

    No other is evaluated, since it may name what exists only for type checkers.
    """
    bindings = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
    own = {name: hint for name, hint in annotations_of(cls).items() if name in names}
    inherited: dict[str, Any] = {}
    for base in reversed(vars(cls).get("__orig_bases__", cls.__bases__)):
        if isinstance(origin := get_origin(base) or base, type) and origin is not object:
            bound = tuple(substitute(argument, bindings) for argument in get_args(base))
            # A TypedDict repeats its bases' annotations.
            inherited |= hints_of(
                origin, bound, names if issubclass(cls, dict) else names - own.keys()
            )
    # With these, a class defined in a function can name itself and its nested classes.
    known = {n: item for n, item in vars(cls).items() if isinstance(item, type) and n not in own}
    known |= {p.__name__: p for p in (*getattr(cls, "__type_params__", ()), cls)}
    resolved = evaluate({n: own[n] for n in own.keys() - inherited}, cls.__module__, known)
    return inherited | {name: substitute(hint, bindings) for name, hint in resolved.items()}
