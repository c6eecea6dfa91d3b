"""From an annotation to its form."""

import sys
import types
import typing
from collections import abc
from contextlib import suppress
from enum import Enum, Flag
from functools import lru_cache
from typing import Any, ForwardRef, Literal, NamedTuple, TypeVar, get_args, get_origin

from perdure.storage import codec_classes as classes
from perdure.storage import codec_pydantic as pydantic
from perdure.storage.codec_containers import PLAIN, FixedTuple, Items, Members, Record
from perdure.storage.codec_form import Alias, Form, Misfit, TooDeep, Writing
from perdure.storage.codec_scalars import NONE, SCALARS, Choice, Flags, String
from perdure.storage.codec_unions import OneOf
from perdure.storage.errors import DefinitionError
from perdure.storage.json_text import Json, dump

_F = TypeVar("_F", bound=Form)

# For each collection: the classes that it takes, and the class that it comes back as.
_COLLECTIONS: dict[type, tuple[tuple[type, ...], type]] = {
    list: ((list,), list),
    tuple: ((tuple,), tuple),
    set: ((set,), set),
    frozenset: ((frozenset,), frozenset),
    abc.Sequence: ((list, tuple), list),
    abc.MutableSequence: ((list,), list),
    abc.Set: ((set, frozenset), frozenset),
    abc.MutableSet: ((set,), set),
}
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
# By name, since typing_extensions may have its own copy of each.
_QUALIFIERS = {"Annotated", "Final", "NotRequired", "ReadOnly", "Required"}

_STORABLE = (
    "Use an attrs class, dataclass, TypedDict, pydantic model, enum, standard collection, "
    "or a simple type such as str, bytes, UUID, Decimal or datetime."
)


def form_for(annotation: Any, *, typed_fields: bool = True) -> Form:
    builder = _Builder(typed_fields)
    try:
        form = builder.build(annotation, _Scope("typing"))
        for union in builder.unions:
            union.settle()
    except DefinitionError as error:
        where = f"at {'.'.join(builder.fields_entered)}, " if builder.fields_entered else ""
        raise DefinitionError(f"Cannot store {_show(annotation)}: {where}{error}") from None
    except RecursionError:
        raise DefinitionError(
            f"Cannot store {_show(annotation)}: its definition expands without end. "
            "Make it refer to itself only inside a collection, with the same type arguments."
        ) from None
    return form


@lru_cache(maxsize=1024)
def form_by_type(cls: type) -> Form:
    """The form for a value of class `cls` that has no declared type."""
    if cls is not object:  # as an annotation it means Any, which would lead back here
        with suppress(DefinitionError):
            return form_for(cls)
        # It is never read back as `cls`, so an ambiguous or unresolved annotation does no harm.
        with suppress(DefinitionError):
            return form_for(cls, typed_fields=False)
    for base in (*SCALARS, list, tuple, set, frozenset, abc.Mapping):
        if issubclass(cls, base):
            return form_for(base)
    raise Misfit(f"expected a value that can be stored, got {cls.__name__}", _STORABLE)


class _Scope(NamedTuple):
    module: str  # where the names in a string annotation are looked up
    in_model: bool = False
    enums_as_values: bool = False


class _Builder:
    def __init__(self, typed_fields: bool) -> None:
        self.unions: list[OneOf] = []
        self.fields_entered: list[str] = []
        self._typed_fields = typed_fields
        # Annotations need not be hashable, so these are kept by their origin and then searched.
        self._named: dict[Any, list[tuple[Any, Form]]] = {}

    def build(self, hint: Any, scope: _Scope) -> Form:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint is Any or hint is object:
            return PLAIN
        if hint is None:
            return NONE
        if isinstance(hint, str | ForwardRef):
            return self._forward_reference(hint, scope)
        if isinstance(hint, TypeVar):
            return self._type_variable(hint, scope)
        if hasattr(hint, "__supertype__"):
            return self.build(hint.__supertype__, scope)
        if type(origin).__name__ == "TypeAliasType":
            return self._type_alias(origin, arguments, scope)
        if origin is typing.Union or origin is types.UnionType:
            self.unions.append(union := OneOf([self.build(a, scope) for a in arguments]))
            return union
        if origin is Literal:
            return _choice(_show(hint), list(arguments))
        if arguments and _is_qualifier(origin):
            return self.build(arguments[0], scope)
        if isinstance(origin, type) and (form := self._class(hint, origin, scope)):
            return form
        raise DefinitionError(f"{_show(hint)} has no JSON form. {_STORABLE}")

    def _class(self, hint: Any, cls: type, scope: _Scope) -> Form | None:
        name, arguments = _show(hint), get_args(hint)
        if cls in SCALARS:
            return SCALARS[cls]
        if cls is tuple and hasattr(hint, "__args__") and ... not in arguments:
            return FixedTuple(name, [self.build(argument, scope) for argument in arguments])
        if cls in _COLLECTIONS:
            item = self.build(arguments[0], scope) if arguments else PLAIN
            return Items(name, item, *_COLLECTIONS[cls])
        if cls in _MAPPINGS:
            return self._mapping(name, cls, arguments or (Any, Any), scope)
        if issubclass(cls, Enum):
            return _enum(cls, scope)
        if known := self._find(cls, arguments):
            return known
        if issubclass(cls, str):
            return self._keep(cls, arguments, String(cls))
        if pydantic.is_model(cls):
            return self._model(name, cls, arguments)
        if layout := classes.layout_of(cls, arguments, typed=self._typed_fields):
            return self._record(name, cls, arguments, layout, scope._replace(module=cls.__module__))
        if scope.in_model or hasattr(cls, "__get_pydantic_core_schema__"):
            return pydantic.adapted_form(cls)
        return None

    def _mapping(self, name: str, cls: type, arguments: tuple[Any, ...], scope: _Scope) -> Form:
        if len(arguments) != 2:
            raise DefinitionError(f"{name} needs two type arguments. Write dict[str, T].")
        key, item = (self.build(argument, scope) for argument in arguments)
        if key is not PLAIN and set(key.kinds) not in ({str}, {int}):
            raise DefinitionError(
                f"{key.name} cannot be the key of a JSON object. "
                "Use keys that are all stored as strings or all as ints, or a list of pairs."
            )
        return Members(name, key, item, cls)

    def _model(self, name: str, cls: Any, arguments: tuple[Any, ...]) -> Form:
        layout = pydantic.model_layout(cls, typed=self._typed_fields)
        scope = _Scope(cls.__module__, True, cls.model_config.get("use_enum_values", False))
        if not pydantic.is_root_model(cls):
            return self._record(name, cls, arguments, layout, scope)
        self._keep(cls, arguments, form := pydantic.RootModel(cls))
        form.define(self.build(layout.hints["root"], scope))
        return form

    def _record(
        self, name: str, cls: type, arguments: Any, layout: classes.Layout, scope: _Scope
    ) -> Form:
        instance_class = dict if classes.is_typed_dict(cls) else cls
        record = Record(name, instance_class, layout.take_apart, layout.put_together)
        self._keep(cls, arguments, record)
        fields = {}
        for field, hint in layout.hints.items():
            self.fields_entered.append(field)
            fields[field] = self.build(hint, scope)
            self.fields_entered.pop()
        record.define(fields, layout.required, PLAIN if layout.keeps_extra else None)
        return record

    def _type_variable(self, variable: Any, scope: _Scope) -> Form:
        if getattr(variable, "has_default", bool)():
            return self.build(variable.__default__, scope)
        # A bound admits subclasses, so it says too little about what to read.
        return PLAIN

    def _forward_reference(self, reference: str | ForwardRef, scope: _Scope) -> Form:
        text = reference if isinstance(reference, str) else reference.__forward_arg__
        if known := self._find(text, scope):
            return known
        hint = classes.evaluate({"hint": text}, scope.module, {})["hint"]
        return self._alias(self._keep(text, scope, Alias(text)), hint, scope)

    def _type_alias(self, alias: Any, arguments: tuple[Any, ...], scope: _Scope) -> Form:
        if known := self._find(alias, arguments):
            return known
        bindings = dict(zip(alias.__type_params__, arguments, strict=False))
        return self._alias(
            self._keep(alias, arguments, Alias(alias.__name__)),
            classes.substitute(alias.__value__, bindings),
            scope._replace(module=alias.__module__),
        )

    def _alias(self, alias: Alias, hint: Any, scope: _Scope) -> Form:
        target = self.build(hint, scope)
        alias.resolve(target)
        alias.kinds = target.kinds
        return target

    def _find(self, origin: Any, arguments: Any) -> Form | None:
        return next((form for key, form in self._named.get(origin, ()) if key == arguments), None)

    def _keep(self, origin: Any, arguments: Any, form: _F) -> _F:
        self._named.setdefault(origin, []).append((arguments, form))
        return form


def _is_qualifier(origin: Any) -> bool:
    return origin.__module__.startswith("typing") and origin.__name__ in _QUALIFIERS


def _enum(cls: type[Enum], scope: _Scope) -> Form:
    if issubclass(cls, Flag):
        return Flags(cls)
    members = list(cls)
    choice = _choice(cls.__name__, members)
    if scope.enums_as_values:
        return Choice(choice.name, choice.options + [(m.value, d) for m, d in choice.options])
    return choice


def _choice(name: str, values: list[Any]) -> Choice:
    options = [(value, _option_json(name, value)) for value in values]
    if len({dump(data) for _, data in options}) < len(options):
        raise DefinitionError(
            f"two values of {name} cannot be told apart when stored. Change one of them."
        )
    return Choice(name, options)


def _option_json(name: str, option: object) -> Json:
    value = option.value if isinstance(option, Enum) else option
    try:
        return PLAIN.write(value, Writing(sys.maxsize, form_by_type), 0)
    except (Misfit, TooDeep):
        raise DefinitionError(
            f"a value of {name} has no JSON form. Give it str or int values."
        ) from None


def _show(hint: Any) -> str:
    """An annotation as its author wrote it, without module names."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is None or hint is types.NoneType:
        return "None"
    if hint is ...:
        return "..."
    if isinstance(hint, str | ForwardRef):
        return getattr(hint, "__forward_arg__", str(hint))
    if origin is typing.Union or origin is types.UnionType:
        return " | ".join(map(_show, arguments))
    if origin is typing.Annotated:
        return _show(arguments[0])
    if origin is not None and arguments:
        return f"{_show(origin)}[{', '.join(map(repr if origin is Literal else _show, arguments))}]"
    return str(getattr(hint, "__name__", hint))
