"""Layouts: what fields a class has, and how its instances are taken apart and put together.

An instance is made in one of two ways. `validate` calls the class, for JSON from outside. `build`
sets the fields of a blank instance, for a stored value, so that none of its code changes it again.
"""

import dataclasses
import inspect
import typing
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from types import MemberDescriptorType
from typing import Any, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_unstructure_fn_from_attrs

from perdure.storage.codec.annotations import Declared, Scope, hints_of, resolve
from perdure.storage.errors import DefinitionError

Parts = dict[str, Any]

_SHALLOW = cattrs.Converter()
_SHALLOW.register_unstructure_hook_func(lambda hint: hint is Any, cattrs.fns.identity)
(_BLANK_FIELD,) = attrs.fields(attrs.make_class("Blank", {"blank": attrs.field(type=Any)}))
_set = object.__setattr__  # which a frozen class allows too


class Layout:
    """The layout of a class. By itself it is that of a TypedDict, which has no code."""

    extra = "forbid"  # or "ignore" or "allow", as in pydantic
    has_rules = is_pydantic = is_model = is_simple = False
    reshapes = False  # whether its own code reads the whole of JSON from outside
    set_later: Collection[str] = ()  # the fields that its `__init__` does not take
    hides = False  # whether an instance can have attributes beside its fields
    take_apart: Callable[[Any], Parts] = dict

    def __init__(self, hint: Declared) -> None:
        self.hint, self.cls = hint, hint.origin
        self.fields: Parts = {}  # each field's hint
        self.required: set[str] = set()
        self.aliases: dict[str, str] = {}  # the other names of fields, in JSON from outside
        self.raw: set[str] = set()  # the fields whose own code reads JSON from outside
        self.defaults: dict[str, Callable[[Parts], Any]] = {}
        self.factories: Parts = {}  # for the defaults that have one
        self.finishers: list[Callable[[Any], object]] = []  # what runs once the fields are set
        self.describe()

    def describe(self) -> None:
        hints = self.declare(self.cls.__required_keys__ | self.cls.__optional_keys__)
        self.required = set(self.cls.__required_keys__)
        # `__required_keys__` misses the markers inside string annotations.
        for name, hint in hints.items():
            marker: Any = get_origin(hint)
            marker = get_origin(get_args(hint)[0]) if marker is typing.Annotated else marker
            if marker is typing.Required:
                self.required.add(name)
            elif marker is typing.NotRequired:
                self.required.discard(name)

    def declare(self, names: Collection[str], known: Parts | None = None, **scope: bool) -> Parts:
        """Set `fields`, and return their annotations. Those that are `known` need no looking up."""
        hints = dict(known or {})
        if self.hint.typed:
            hints |= hints_of(self.cls, self.hint.arguments, set(names) - hints.keys())
        within: Scope = self.hint.scope._replace(module=self.cls.__module__, **scope)
        self.fields = {
            n: resolve(hints.get(n, Any) if self.hint.typed else Any, within) for n in names
        }
        return hints

    def build(self, parts: Parts, note: Parts) -> Any:
        return parts

    def validate(self, parts: Parts) -> Any:
        return parts


class Instances(Layout):
    """A dataclass, and the base of every layout whose values are instances of its class."""

    def describe(self) -> None:
        fields = dataclasses.fields(self.cls)
        for name, field in self.cls.__dataclass_fields__.items():
            if field._field_type.name == "_FIELD_INITVAR" and not hasattr(self.cls, name):  # noqa: SLF001
                raise DefinitionError(
                    f"{self.cls.__name__} needs the InitVar {name}, which is not stored. "
                    "Make it a field, or give it a default."
                )
        self.declare([field.name for field in fields], enums_as_values=False)
        for field in fields:
            factory = (
                None if field.default_factory is dataclasses.MISSING else field.default_factory
            )
            self.add(field.name, field.default, dataclasses.MISSING, factory, init=field.init)
        if hasattr(self.cls, "__post_init__"):
            known = self.cls.__dataclass_fields__.values()
            initial = [f.default for f in known if f._field_type.name == "_FIELD_INITVAR"]  # noqa: SLF001
            self.finishers.append(lambda value: value.__post_init__(*initial))

    def add(
        self, name: str, default: Any, absent: Any, factory: Any = None, *, init: bool = True
    ) -> None:
        if factory is not None:
            self.factories[name], self.defaults[name] = factory, lambda _: factory()
        elif default is not absent:
            self.defaults[name] = lambda _: default
        elif init:
            self.required.add(name)
        if not init:
            self.set_later = {*self.set_later, name}

    @cached_property
    def take_apart(self) -> Callable[[Any], Parts]:  # type: ignore[override]
        fields = [_BLANK_FIELD.evolve(name=name) for name in self.fields]
        get_all: Any = make_dict_unstructure_fn_from_attrs(fields, self.cls, _SHALLOW)
        return get_all if not self.set_later else self.fields_of

    def fields_of(self, value: Any) -> Parts:
        return {name: getattr(value, name) for name in self.fields if hasattr(value, name)}

    @cached_property
    def _slots(self) -> list[str]:
        members = (item for base in self.cls.__mro__ for item in vars(base).items())
        slots = [name for name, member in members if type(member) is MemberDescriptorType]
        return [name for name in slots if name not in self.fields and not name.startswith("__")]

    @cached_property
    def hides(self) -> bool:  # type: ignore[override]
        return bool(self.cls.__dictoffset__ or self._slots)

    @cached_property
    def is_simple(self) -> bool:  # type: ignore[override]
        """Whether it derives nothing, and any other attribute would lengthen its `__dict__`."""
        return not self.hides or (
            not self.finishers and self._fields_are_in_dict and not self._slots
        )

    @cached_property
    def _fields_are_in_dict(self) -> bool:
        return bool(self.cls.__dictoffset__) and not any(
            inspect.isdatadescriptor(inspect.getattr_static(self.cls, name, None))
            for name in self.fields
        )

    def hidden(self, value: Any) -> Parts:
        """The attributes beside its fields, less those that only save work."""
        own = getattr(value, "__dict__", {})
        if not self._slots and self.fields.keys() >= own.keys():
            return {}
        found = {name: getattr(value, name) for name in self._slots if hasattr(value, name)}
        return {
            name: part
            for name, part in (found | dict(own)).items()
            if not (name in self.fields or name.startswith("__"))
            and type(getattr(self.cls, name, None)) is not cached_property
        }

    def build(self, parts: Parts, note: Parts) -> Any:
        value = self.cls.__new__(self.cls)
        if self._fields_are_in_dict:
            _set(value, "__dict__", parts)
            return value
        return self.fill(value, parts)

    def fill(self, value: Any, parts: Parts) -> Any:
        for name in parts:
            _set(value, name, parts[name])
        return value

    def validate(self, parts: Parts) -> Any:
        keywords = {name: alias for alias, name in self.aliases.items()}
        later = {name: parts.pop(name) for name in self.set_later if name in parts}
        return self.fill(self.cls(**{keywords.get(n, n): p for n, p in parts.items()}), later)

    def convert(self, parts: Parts, names: Collection[str]) -> Parts:
        """`parts`, with these of them put through the code of their own fields."""
        return parts

    @cached_property
    def has_rules(self) -> bool:  # type: ignore[override]
        return bool(self.finishers)

    def finish(self, value: Any) -> Iterator[tuple[tuple[Any, ...], str, Exception]]:
        """Run the finishers, and yield the complaints of those that raise."""
        for finish in self.finishers:
            try:
                finish(value)
            except Exception as error:
                yield (), type(error).__name__, error

    def complaints(self, value: Any) -> Iterator[tuple[tuple[Any, ...], str, Exception]]:
        """The path, the name and the error of each constraint of a field that `value` breaks."""
        return iter(())


class Tuples(Instances):
    def describe(self) -> None:
        self.declare(self.cls._fields)
        for name in self.fields:
            self.add(name, self.cls._field_defaults.get(name, attrs.NOTHING), attrs.NOTHING)

    def build(self, parts: Parts, note: Parts) -> Any:
        return tuple.__new__(self.cls, [parts[name] for name in self.fields])

    def fill(self, value: Any, parts: Parts) -> Any:
        return super().fill(value, {n: p for n, p in parts.items() if n not in self.fields})


class Attrs(Instances):
    def describe(self) -> None:
        self._attributes = fields = attrs.fields_dict(self.cls)
        self.declare(fields, {n: f.type for n, f in fields.items() if isinstance(f.type, type)})
        for name, field in fields.items():
            default: Any = field.default
            self.add(
                name, default, attrs.NOTHING, getattr(default, "factory", None), init=field.init
            )
            if getattr(default, "takes_self", False):
                self.defaults[name] = partial(self._made_from_self, default.factory)
            if field.alias != name:
                self.aliases[str(field.alias)] = name
            if field.converter is not None:
                self.raw.add(name)
                if name in self.defaults:
                    self.defaults[name] = partial(self._converted, name, self.defaults[name])
        if hasattr(self.cls, "__attrs_post_init__"):
            self.finishers.append(self.cls.__attrs_post_init__)
        self.has_rules = bool(self.finishers) or any(f.validator for f in fields.values())
        self._caches_hash = (
            "_attrs_cached_hash"
            in self.cls.__init__.__code__.co_names + self.cls.__init__.__code__.co_consts
        )

    def _made_from_self(self, factory: Any, parts: Parts) -> Any:
        return factory(self.build(parts.copy(), {}))

    def _converted(self, name: str, default: Any, parts: Parts) -> Any:
        return self.convert(parts | {name: default(parts)}, [name])[name]

    @cached_property
    def _slots(self) -> list[str]:
        """attrs' own slots hold only cached properties and the hash."""
        bases = [base for base in self.cls.__mro__ if "__attrs_attrs__" not in vars(base)]
        return [name for name in super()._slots if any(name in vars(base) for base in bases)]

    def hidden(self, value: Any) -> Parts:
        return {n: p for n, p in super().hidden(value).items() if n != "_attrs_cached_hash"}

    def build(self, parts: Parts, note: Parts) -> Any:
        value = Instances.build(self, parts, note)
        return self.fill(value, {"_attrs_cached_hash": None}) if self._caches_hash else value

    def convert(self, parts: Parts, names: Collection[str]) -> Parts:
        value, fields = self.build(parts.copy(), {}), self._attributes
        return parts | {n: attrs.setters.convert(value, fields[n], parts[n]) for n in names}

    def complaints(self, value: Any) -> Iterator[tuple[tuple[Any, ...], str, Exception]]:
        for name, field in self._attributes.items():
            try:
                if field.validator is not None:
                    field.validator(value, field, getattr(value, name))
            except Exception as error:
                yield (name,), type(error).__name__, error
