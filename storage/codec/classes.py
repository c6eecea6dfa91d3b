"""What fields a class has, and how its instances are taken apart and put together.

cattrs generates the code for both, but only one level deep. Left to convert the fields too, it
would give no path for a value that it cannot store.
"""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, partial
from typing import Any, get_args, get_origin

import attrs
import cattrs
from cattrs.fns import identity
from cattrs.gen import make_dict_structure_fn_from_attrs, make_dict_unstructure_fn_from_attrs

from perdure.storage.codec.annotations import Declared, Scope, evaluate, resolve, substitute
from perdure.storage.codec.misfit import Misfit
from perdure.storage.errors import DefinitionError

_SHALLOW = cattrs.Converter(detailed_validation=False)
_SHALLOW.register_unstructure_hook_func(lambda hint: hint is Any, identity)
(_BLANK_FIELD,) = attrs.fields(attrs.make_class("Blank", {"blank": attrs.field(type=Any)}))


@attrs.frozen
class Layout:
    fields: dict[str, Any]  # each field's annotation
    required: set[str]  # the fields with no default
    take_apart: Callable[[Any], Mapping[str, Any]] = identity
    put_together: Callable[[Any], Any] = identity
    keeps_extra: bool = False


def is_typed_dict(cls: type) -> bool:
    # `typing.is_typeddict` does not know the TypedDict of typing_extensions.
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def is_root_model(hint: Any) -> bool:
    return isinstance(hint, Declared) and getattr(hint.origin, "__pydantic_root_model__", False)


@cache
def layout_of(hint: Any) -> Layout | None:
    """The layout of a class that has fields, with their annotations resolved."""
    if not isinstance(hint, Declared) or not isinstance(cls := hint.origin, type):
        return None
    if issubclass(cls, str | Enum):
        return None
    scope = hint.scope._replace(module=cls.__module__)
    hints = partial(_hints, cls, hint.arguments) if hint.typed else dict[str, Any]
    # pydantic is never imported here: whoever has a model has imported it.
    if issubclass(cls, getattr(sys.modules.get("pydantic.main"), "BaseModel", ())):
        layout = _model_layout(cls)
        scope = Scope(cls.__module__, True, hint.origin.model_config.get("use_enum_values", False))
    elif is_typed_dict(cls):
        layout = _typed_dict_layout(cls, hints())
    elif attrs.has(cls) or dataclasses.is_dataclass(cls) or _is_named_tuple(cls):
        layout = _instance_layout(cls, hints())
    else:
        return None
    fields = {n: resolve(h, scope) if hint.typed else Any for n, h in layout.fields.items()}
    return attrs.evolve(layout, fields=fields)


def _is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _hints(cls: type, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The annotations of `cls` and its bases, each with the type arguments of its own class.

    cattrs binds type variables by name across bases, and cannot resolve a local class's own name.
    """
    bindings = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
    inherited: dict[str, Any] = {}
    for base in reversed(vars(cls).get("__orig_bases__", cls.__bases__)):
        origin = get_origin(base) or base
        if isinstance(origin, type) and origin is not object:
            inherited |= _hints(origin, tuple(substitute(a, bindings) for a in get_args(base)))
    own = {
        name: hint
        for name, hint in inspect.get_annotations(cls).items()
        # A TypedDict repeats its bases' annotations, and a ClassVar need not even resolve.
        if not (is_typed_dict(cls) and name in inherited)
        and not (isinstance(hint, str) and hint.partition("[")[0].endswith("ClassVar"))
    }
    # With these, a class defined in a function can name itself and its nested classes.
    local_names = {name: item for name, item in vars(cls).items() if isinstance(item, type)}
    local_names = {name: item for name, item in local_names.items() if name not in own}
    local_names |= {p.__name__: p for p in getattr(cls, "__type_params__", ())}
    resolved = evaluate(own, cls.__module__, local_names | {cls.__name__: cls})
    return inherited | {name: substitute(hint, bindings) for name, hint in resolved.items()}


def _typed_dict_layout(cls: Any, hints: dict[str, Any]) -> Layout:
    required = set(cls.__required_keys__)
    # `__required_keys__` misses the markers inside string annotations.
    for name, hint in hints.items():
        marker = get_origin(get_args(hint)[0] if get_origin(hint) is typing.Annotated else hint)
        if marker is typing.Required:
            required.add(name)
        elif marker is typing.NotRequired:
            required.discard(name)
    return Layout(hints, required)


def _fields(cls: Any) -> "list[attrs.Attribute[Any]]":
    """The fields of an attrs class, dataclass or named tuple, as cattrs takes them."""

    def field(name: str, alias: str, *, optional: bool, init: bool = True) -> Any:
        default = None if optional else attrs.NOTHING  # `__init__` supplies the real one
        return _BLANK_FIELD.evolve(name=name, alias=alias, default=default, init=init, kw_only=True)

    if attrs.has(cls):
        return [
            field(f.name, f.alias, optional=f.default is not attrs.NOTHING, init=f.init)
            for f in attrs.fields(cls)
        ]
    if _is_named_tuple(cls):
        return [field(name, name, optional=name in cls._field_defaults) for name in cls._fields]
    missing = dataclasses.MISSING
    return [
        field(f.name, f.name, optional=not f.default is f.default_factory is missing, init=f.init)
        for f in dataclasses.fields(cls)
    ]


def _instance_layout(cls: type, hints: dict[str, Any]) -> Layout:
    for name, hint in hints.items():
        if isinstance(hint, dataclasses.InitVar) and not hasattr(cls, name):
            raise DefinitionError(
                f"{cls.__name__} needs the InitVar {name}, which is not stored. "
                "Make it a field, or give it a default."
            )
    if attrs.has(cls):
        hints = {field.name: field.type or Any for field in attrs.fields(cls)} | hints
    fields = _fields(cls)
    set_later = {field.name for field in fields if not field.init}
    variables = {variable.__name__: Any for variable in getattr(cls, "__parameters__", ())}
    construct: Any = make_dict_structure_fn_from_attrs(fields, cls, _SHALLOW, variables)
    get_fields: Any = make_dict_unstructure_fn_from_attrs(
        fields, cls, _SHALLOW, _cattrs_include_init_false=True
    )

    def take_apart(value: Any) -> Any:
        try:
            return get_fields(value)
        except AttributeError:  # a field that was never set
            return {f.name: getattr(value, f.name) for f in fields if hasattr(value, f.name)}

    def put_together(parts: dict[str, Any]) -> Any:
        value = construct(parts)
        for name in set_later & parts.keys():  # cattrs could not set these if `cls` is frozen
            object.__setattr__(value, name, parts[name])
        return value

    return Layout(
        {field.name: hints.get(field.name, Any) for field in fields},
        {field.name for field in fields if field.init and field.default is attrs.NOTHING},
        take_apart,
        put_together if set_later else construct,
    )


def _model_layout(cls: Any) -> Layout:
    """pydantic's own JSON would drop unknown fields, store NaN as null and refuse surrogates."""
    if not cls.__pydantic_complete__ and cls.model_rebuild(raise_errors=False) is False:
        raise DefinitionError(
            f"{cls.__name__} is not fully defined. Define what its annotations name, "
            f"then call {cls.__name__}.model_rebuild()."
        )
    fields = cls.model_fields

    def take_apart(model: Any) -> dict[str, Any]:
        values = vars(model)
        return {name: values[name] for name in fields if name in values} | (model.model_extra or {})

    return Layout(
        {name: field.annotation for name, field in fields.items()},
        {name for name, field in fields.items() if field.is_required()},
        take_apart,
        partial(_validate, cls),
        keeps_extra=cls.model_config.get("extra") == "allow",
    )


def _validate(cls: Any, parts: object) -> Any:
    try:
        return cls.model_validate(parts, by_alias=False, by_name=True)
    except sys.modules["pydantic"].ValidationError as error:
        first = error.errors()[0]
        misfit = Misfit(f"{cls.__name__} refused it ({first['type']})")
        misfit.steps.extend(reversed(first["loc"]))
        raise misfit from error
