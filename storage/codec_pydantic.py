"""pydantic models, for users who have pydantic. It is never imported here.

A model is stored field by field like any other class. pydantic's own JSON would drop unknown
fields, turn NaN into null and refuse lone surrogates.
"""

import sys
from typing import Any

from perdure.storage.codec_classes import Layout
from perdure.storage.codec_containers import PLAIN
from perdure.storage.codec_form import JSON_KINDS, Form, Misfit, Writing
from perdure.storage.errors import DefinitionError
from perdure.storage.json_text import Json, dump

_SCHEMA_KINDS: dict[str, type] = {"string": str, "integer": int, "array": list, "object": dict}


def is_model(cls: type) -> bool:
    main = sys.modules.get("pydantic.main")
    return main is not None and issubclass(cls, getattr(main, "BaseModel", ()))


def is_root_model(cls: type) -> bool:
    return bool(getattr(cls, "__pydantic_root_model__", False))


def model_layout(cls: Any, *, typed: bool) -> Layout:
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
        {name: field.annotation if typed else Any for name, field in fields.items()},
        {name for name, field in fields.items() if field.is_required()},
        take_apart,
        lambda parts: _validate(cls, parts),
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


class RootModel(Form):
    """A model that wraps one value, stored as that value."""

    root: Form

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.name = cls.__name__
        self.kinds = JSON_KINDS

    def define(self, root: Form) -> None:
        self.root = root
        self.kinds = root.kinds

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if type(value) is not self.cls:
            raise self.misfit(value)
        return self.root.write(vars(value)["root"], writing, depth)

    def read(self, data: Json, depth: int) -> Any:
        return _validate(self.cls, self.root.read(data, depth))


class Adapted(Form):
    """A field type that only pydantic knows, such as HttpUrl, stored as pydantic stores it."""

    def __init__(self, cls: type, adapter: Any) -> None:
        self.name = cls.__name__
        self._adapter = adapter
        kind = _SCHEMA_KINDS.get(adapter.json_schema(mode="serialization").get("type"))
        self.kinds = frozenset({kind}) if kind else JSON_KINDS

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        try:
            data = self._adapter.dump_python(value, mode="json", warnings="error")
        except Exception as error:
            raise self.misfit(value) from error
        data = PLAIN.write(data, writing, depth)
        if self.read(data, depth) != value:
            raise Misfit(
                f"this {self.name} would not come back equal", "Use a type that keeps its value."
            )
        return data

    def read(self, data: Json, depth: int) -> Any:
        text = dump(PLAIN.read(data, depth))
        try:
            return self._adapter.validate_json(text, strict=True)
        except ValueError as error:
            raise self.misfit(data) from error


def adapted_form(cls: type) -> Form | None:
    try:
        return Adapted(cls, sys.modules["pydantic"].TypeAdapter(cls))
    except Exception:  # pydantic is absent, or has no schema for it either
        return None
