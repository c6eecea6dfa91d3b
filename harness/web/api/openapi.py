"""What the OpenAPI document says of replies. Their models are made from the records themselves."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import attrs
from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, Field, create_model

from perdure.storage.ids import TaskId
from perdure.web._problems import PROBLEM_TYPE

_Cost = Annotated[str, Field(description="A decimal number, as text so that it stays exact.")]
_Cursor = Annotated[str | None, Field(description="Pass it as `after`. Null on the last page.")]
_CLOSED = ConfigDict(extra="forbid")

ERRORS: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": description,
        "content": {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for statuses, description in [
        ("4XX", "The request was refused, and nothing was stored."),
        ("5XX", "After a 503, repeat the request with the same Idempotency-Key."),
    ]
}


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    code: str = Field(description="The kind of error, for programs.")
    detail: str = Field(description="Its cause and the next step, for people.")


def _in_json(hint: Any) -> Any:
    """The type of what `as_json` makes of a value of this type."""
    origin = get_origin(hint) or hint
    if isinstance(hint, TypeVar):
        return Any
    if origin in (TaskId, Decimal):
        return str if origin is TaskId else _Cost
    if origin in (Union, UnionType, Sequence, Mapping):
        generic: Any = {Sequence: list, Mapping: dict}.get(origin, Union)
        return generic[tuple(map(_in_json, get_args(hint)))]
    return model_of(origin) if attrs.has(origin) else hint


@cache
def model_of(record: type) -> type[BaseModel]:
    hints = get_type_hints(record)
    names = [name for name in attrs.fields_dict(record) if not name.startswith("_")]
    fields: dict[str, Any] = {name: (_in_json(hints[name]), ...) for name in names}
    return create_model(record.__name__, __config__=_CLOSED, **fields)


@cache
def page_model(record: type) -> type[BaseModel]:
    items = _in_json(Sequence[record])  # type: ignore[valid-type]
    return create_model(f"{record.__name__}Page", items=(items, ...), next=(_Cursor, ...))


class DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["security"] = [{"token": []}]
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return document
