"""Typed values to JSON and back, with nothing coerced or dropped on the way.

| Type                                        | Stored as                                    |
|---------------------------------------------|----------------------------------------------|
| attrs, dataclass, TypedDict, NamedTuple,    | an object by field name, with no type tag    |
| pydantic model                              |                                              |
| list, tuple, Sequence                       | an array                                     |
| set, frozenset                              | an array, sorted by the items' JSON          |
| dict, Mapping                               | an object; an int key as its digits          |
| enum, Literal                               | the value                                    |
| bytes                                       | a base64 string                              |
| UUID, Decimal                               | a string                                     |
| date, time, datetime, timedelta             | an ISO 8601 string, such as "P1DT90.5S"      |
| a union                                     | whatever its member is stored as             |
| Any, object                                 | plain JSON, as it is                         |
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, Generic, TypeVar

from perdure.storage import json_text
from perdure.storage.codec_annotations import form_by_type, form_for
from perdure.storage.codec_containers import PLAIN
from perdure.storage.codec_form import Form, Misfit, TooDeep, TooLarge, Writing
from perdure.storage.errors import InvalidValue
from perdure.storage.json_text import Json

T = TypeVar("T")

_POSTGRES_FIELD_LIMIT = 2**30


class Codec(Generic[T]):
    """Converts the values of one type. `what` names the value in errors: "the input of x"."""

    def __init__(self, form: Form) -> None:
        self._form = form

    def __repr__(self) -> str:
        return f"<Codec for {self._form.name}>"

    def to_json(self, value: T, what: str, *, limit: int | None = None) -> Json:
        """Check `value` against the type. The result shares nothing mutable with it."""
        writing = Writing(_POSTGRES_FIELD_LIMIT if limit is None else limit)
        return _to_json(self._form, value, what, writing)

    def from_json(self, data: Json, what: str) -> T:
        """Check `data` against the type. The result shares nothing mutable with it."""
        try:
            value: T = self._form.read(data, 0)
        except Misfit as misfit:
            raise _invalid("read", what, misfit) from misfit.__cause__
        except (TooDeep, RecursionError):
            raise json_text.too_deep(what) from None
        return value

    def dump(self, value: T, what: str, limit: int) -> str:
        data = _write(self._form, value, what, Writing(limit))
        return json_text.dump(data, limit=limit, what=what)

    def load(self, text: str, what: str) -> T:
        return self.from_json(json_text.load(text), what)


def codec_for(annotation: Any) -> Codec[Any]:
    """The codec of a type. Raises DefinitionError if its values could not come back unchanged."""
    try:
        hash(annotation)
    except TypeError:  # Annotated may carry anything
        return Codec(form_for(annotation))
    return _cached_codec(annotation)


def to_plain_json(value: object, what: str, limit: int) -> Json:
    """The JSON of a value that has no declared type, going by the classes of its parts."""
    return _to_json(PLAIN, value, what, Writing(limit, form_by_type))


@lru_cache(maxsize=4096)
def _cached_codec(annotation: Hashable) -> Codec[Any]:
    return Codec(form_for(annotation))


def _to_json(form: Form, value: object, what: str, writing: Writing) -> Json:
    data = _write(form, value, what, writing)
    if (writing.size + 2) * Writing.MAX_UNDERCOUNT > writing.limit:
        json_text.dump(data, limit=writing.limit, what=what)
    return json_text.clone(data) if writing.repeats else data


def _write(form: Form, value: object, what: str, writing: Writing) -> Json:
    try:
        return form.write(value, writing, 0)
    except Misfit as misfit:
        raise _invalid("store", what, misfit) from misfit.__cause__
    except TooLarge:
        raise json_text.too_large(what, writing.limit) from None
    except (TooDeep, RecursionError):
        raise json_text.too_deep(what) from None


def _invalid(verb: str, what: str, misfit: Misfit) -> InvalidValue:
    where = f"at {misfit.path}, " if misfit.steps else ""
    return InvalidValue(f"Cannot {verb} {what}: {where}{misfit.problem}. {misfit.advice}")


JSON: Codec[Json] = codec_for(Any)
