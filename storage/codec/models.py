"""pydantic's classes and types. It is imported only for a type that needs it.

A model's fields are stored like any class's, since pydantic's own JSON would run serializers, drop
unknown fields, store NaN as null and refuse surrogates.
"""

import inspect
from collections.abc import Collection, Iterator
from datetime import date, datetime
from functools import cached_property, partial
from types import NoneType
from typing import Annotated, Any

import pydantic
from pydantic_core import SchemaValidator, core_schema

from perdure.storage.codec.annotations import Declared, show
from perdure.storage.codec.classes import Instances, Parts
from perdure.storage.codec.hooks import Hook, Job, Misfit, WrongType
from perdure.storage.codec.json_text import Json, dump
from perdure.storage.codec.scalars import SCALARS, Scalar, secret
from perdure.storage.errors import DefinitionError
from perdure.storage.notes import plain

_KINDS: dict[Any, type] = {"string": str, "integer": int, "array": list, "object": dict}
_ANY = core_schema.any_schema()
_set = object.__setattr__
_set_fields_set, _set_extra, _set_private = (
    vars(pydantic.BaseModel)[f"__pydantic_{slot}__"].__set__
    for slot in ("fields_set", "extra", "private")
)


class PydanticClass(Instances):
    """A pydantic dataclass, and the base of the layout of a model."""

    is_pydantic = True

    def describe(self) -> None:
        cls = self.cls
        is_model = issubclass(cls, pydantic.BaseModel)
        rebuild = (
            cls.model_rebuild if is_model else partial(pydantic.dataclasses.rebuild_dataclass, cls)
        )
        if not cls.__pydantic_complete__ and rebuild(raise_errors=False) is False:
            raise DefinitionError(
                f"{cls.__name__} is not fully defined. Define what its annotations name at the top"
                " level of its module, or have pydantic rebuild it."
            )
        config, fields = (
            cls.model_config if is_model else cls.__pydantic_config__,
            cls.__pydantic_fields__,
        )
        fields = {name: field for name, field in fields.items() if not field.init_var}
        known = (
            {} if self.hint.arguments else {n: f.rebuild_annotation() for n, f in fields.items()}
        )
        self.declare(fields, known, enums_as_values=config.get("use_enum_values", False))
        self.has_rules = True
        self.extra = config.get("extra") or "ignore"
        validators = cls.__pydantic_decorators__.model_validators.values()
        self.reshapes = any(validator.info.mode != "after" for validator in validators)
        for name, field in fields.items():
            if field.is_required():
                self.required.add(name)
            else:
                validates = field.validate_default or config.get("validate_default")
                self.defaults[name] = partial(self._default, name, field, validates)
            if field.default_factory:
                self.factories[name] = field.default_factory
            alias = field.validation_alias
            for choice in getattr(alias, "choices", [alias]) if alias else ():
                self.aliases[choice if isinstance(choice, str) else choice.path[0]] = name
                self.reshapes |= not isinstance(choice, str)
        self.raw = {
            n for n, s in self._schemas[0].items() if _for_stored(s) != _for_stored(s, keep=True)
        }
        if getattr(cls, "__pydantic_post_init__", None):
            self.finishers.append(lambda value: value.model_post_init(None))
        elif hasattr(cls, "__post_init__"):
            self.finishers.append(cls.__post_init__)
        for after in (validator.func for validator in validators if validator.info.mode == "after"):
            takes_info = len(inspect.signature(after).parameters) > 1
            self.finishers.append(partial(lambda f, v: f(v, None), after) if takes_info else after)

    def _default(self, name: str, field: Any, validates: bool, parts: Parts) -> Any:
        value = field.get_default(call_default_factory=True, validated_data=parts)
        return self.convert(parts | {name: value}, [name])[name] if validates else value

    @cached_property
    def _schemas(self) -> tuple[Parts, list[Any], Any]:
        """The schema of each field, the definitions that they refer to, and the configuration."""
        schema = self.cls.__pydantic_core_schema__
        definitions, config = schema.get("definitions", []), None
        while "fields" not in schema or schema["type"] == "dataclass":
            config = schema.get("config", config)
            if schema.get("root_model"):
                return {"root": schema["schema"]}, definitions, config
            named = (each for each in definitions if each["ref"] == schema.get("schema_ref"))
            if (schema := next(named, schema.get("schema"))) is None:  # it has a schema of its own
                return {}, definitions, config
        fields = schema["fields"]
        pairs = fields.items() if isinstance(fields, dict) else [(f["name"], f) for f in fields]
        return {name: field["schema"] for name, field in pairs}, definitions, config

    def _validator(self, names: Collection[str], adapt: Any) -> SchemaValidator:
        """Validates these fields of a dict of parts, and lets the others through."""
        schemas, definitions, config = self._schemas
        fields = {
            n: core_schema.typed_dict_field(adapt(s) if n in names else _ANY)
            for n, s in schemas.items()
        }
        parts = core_schema.typed_dict_schema(
            fields, total=False, extra_behavior="allow", config=config
        )
        return SchemaValidator(core_schema.definitions_schema(parts, adapt(definitions)), config)

    @cached_property
    def _checker(self) -> SchemaValidator:
        return self._validator(self.fields, _for_stored)

    def validate(self, parts: Parts) -> Any:
        validator = self.cls.__pydantic_validator__
        given = parts["root"] if getattr(self.cls, "__pydantic_root_model__", False) else parts
        return self._run(validator.validate_python, given, by_alias=True, by_name=True)

    def convert(self, parts: Parts, names: Collection[str]) -> Parts:
        converted: Parts = self._run(self._validator(names, lambda s: s).validate_python, parts)
        return converted

    def _run(self, validate: Any, given: Any, **options: bool) -> Any:
        try:
            return validate(given, strict=False, **options)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise Misfit(f"{self.cls.__name__} refused it ({first['type']})").at(
                *first["loc"]
            ) from error

    def complaints(self, value: Any) -> Iterator[tuple[tuple[Any, ...], str, Exception]]:
        try:
            self._checker.validate_python(self.fields_of(value), strict=False)
        except pydantic.ValidationError as error:
            yield from ((each["loc"], each["type"], error) for each in error.errors())
        except Exception as error:
            yield (), type(error).__name__, error


class Model(PydanticClass):
    is_model = True

    @cached_property
    def hides(self) -> bool:  # type: ignore[override]
        return bool(self.cls.__pydantic_post_init__)  # which private attributes set too

    def take_apart(self, model: Any) -> Parts:
        parts: Parts = model.__dict__.copy()
        if len(parts) != len(self.fields):
            parts = {name: parts[name] for name in self.fields if name in parts}
        return parts | (model.__pydantic_extra__ or {}) if self.extra == "allow" else parts

    def hidden(self, value: Any) -> Parts:
        return super().hidden(value) | (value.__pydantic_private__ or {})

    def build(self, parts: Parts, note: Parts) -> Any:
        model, given, extra = self.cls.__new__(self.cls), set(parts), None
        if note:
            given.difference_update(note.get("unset", ()))
        if self.extra == "allow":
            extra = {name: parts.pop(name) for name in list(parts) if name not in self.fields}
        _set(model, "__dict__", parts)
        _set_fields_set(model, given)
        _set_extra(model, extra)
        _set_private(model, None)
        return model

    def fill(self, value: Any, parts: Parts) -> Any:
        for name, part in parts.items():
            if name in self.cls.__private_attributes__:
                value.__pydantic_private__[name] = part
            else:
                is_extra = self.extra == "allow" and name in (value.__pydantic_extra__ or ())
                (value.__pydantic_extra__ if is_extra else value.__dict__)[name] = part
        return value


def _for_stored(schema: Any, *, keep: bool = False) -> Any:
    """A schema for values that have been through it: its constraints, less what reads raw input."""
    if isinstance(schema, list | tuple):
        return type(schema)(_for_stored(each, keep=keep) for each in schema)
    if not isinstance(schema, dict):
        return schema
    kind, ref = schema.get("type"), {"ref": schema["ref"]} if "ref" in schema else {}
    if kind in ("model", "dataclass"):  # an instance is checked by itself
        again = keep and schema.get("revalidate_instances") == "always"
        return schema if again else {"type": "is-instance", "cls": schema["cls"], **ref}
    function = schema["function"]["function"] if str(kind).startswith("function-") else None
    decodes = isinstance(
        getattr(function, "__self__", None), pydantic.EncodedBytes | pydantic.EncodedStr
    )
    is_users = function and not str(getattr(function, "__module__", "")).startswith("pydantic.")
    if not keep and (kind == "json" or decodes or (is_users and kind != "function-after")):
        return _for_stored(schema.get("schema", _ANY)) | ref
    inert = (
        ("metadata", "serialization", "default", "expected", "members")
        if isinstance(kind, str)
        else ()
    )
    return {
        key: part if key in inert else _for_stored(part, keep=keep) for key, part in schema.items()
    }


def adapted(hint: Declared, copy_plain: Hook) -> Scalar | None:
    """A type that only pydantic knows, such as Path or HttpUrl, stored as pydantic stores it."""
    cls, name = hint.origin, show(hint)
    for base, inner in (pydantic.SecretStr, str), (pydantic.SecretBytes, bytes):
        if issubclass(cls, base):
            return secret(cls, inner)
    try:
        bound = cls[hint.arguments] if hint.arguments else cls
        adapter = pydantic.TypeAdapter[Any](
            Annotated[bound, *hint.extras] if hint.extras else bound
        )
        kind = _KINDS.get(adapter.json_schema(mode="serialization").get("type"))
    except Exception:  # pydantic has no JSON form for it either
        return None
    if known := {"datetime": datetime, "date": date}.get(adapter.core_schema["type"]):
        return SCALARS[known]  # such as AwareDatetime, whose zone pydantic would drop

    def write(value: Any, job: Job) -> Json:
        try:
            data = adapter.dump_python(value, mode="json", warnings="error", round_trip=True)
        except Exception as error:
            raise WrongType(name, value) from error
        if read(data := copy_plain(data, job), job) != value:
            raise Misfit(
                f"this {name} would not come back equal", "Use a type that keeps its value."
            )
        return data

    def read(data: Json, job: Job) -> Any:
        try:
            return adapter.validate_json(dump(plain(data, keep_secrets=True)), strict=True)
        except (ValueError, TypeError) as error:
            raise WrongType(name, data) from error

    return Scalar({kind} if kind else {NoneType, bool, float, *_KINDS.values()}, write, read)
