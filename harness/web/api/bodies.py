"""JSON in and out. pydantic's own would refuse or alter some values that the store keeps."""

import json
import sys
from contextlib import suppress
from typing import NoReturn

from fastapi import Response
from pydantic import BaseModel, ConfigDict, model_validator

from perdure.operations.json_form import as_json
from perdure.storage.codec.json_text import Json, dump, int_from_text, too_deep
from perdure.storage.errors import InvalidValue

_MOST_DIGITS = 100_000  # reading an integer takes more than linear time


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Json) -> Json:
        """Many languages write a field that was not set as null."""
        if not isinstance(given, dict):
            return given
        return given | {
            name: field.default
            for name, field in cls.model_fields.items()
            if name in given and given[name] is None and not field.is_required()
        }


class NotJson(InvalidValue):
    pass


def _integer(digits: str) -> int:
    if len(digits.lstrip("-")) > _MOST_DIGITS:
        raise InvalidValue(f"An integer has over {_MOST_DIGITS} digits. Send it as a string.")
    return int_from_text(digits)


def _constant(name: str) -> NoReturn:
    raise InvalidValue(f"The body holds {name}, which JSON lacks. Use null or a string instead.")


def _load(body: bytes) -> Json:
    # A hook for each integer is five times as slow, so Python's own limit finds the long ones.
    if 0 < sys.get_int_max_str_digits() <= _MOST_DIGITS:
        with suppress(ValueError):
            return json.loads(body, parse_constant=_constant)
    return json.loads(body, parse_int=_integer, parse_constant=_constant)


def parse_body(body: bytes) -> Json:
    try:
        return _load(body)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise NotJson(f"The body is not JSON: {error}. Send a JSON object, in UTF-8.") from None
    except RecursionError:
        raise too_deep("the body") from None


def reply(value: object, *, replayed: bool = False) -> Response:
    """`replayed`: the request's Idempotency-Key had been used before."""
    headers = {"Idempotent-Replayed": "true"} if replayed else None
    return Response(dump(as_json(value)), headers=headers, media_type="application/json")
