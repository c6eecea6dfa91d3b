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

`annotations` and `classes` say what a type is. `converters` has cattrs find and cache its hooks,
which `scalars` and `containers` supply. `definitions` refuses a type that cannot be stored, and
`limits` checks a value's size and depth before any hook sees it.
"""

from functools import lru_cache
from typing import Any, Generic, TypeVar

from perdure.storage.codec import json_text
from perdure.storage.codec.annotations import show
from perdure.storage.codec.converters import reader_for, write_by_class, writer_for
from perdure.storage.codec.definitions import storable
from perdure.storage.codec.json_text import MAX_DEPTH, Json
from perdure.storage.codec.limits import Survey, TooLarge, check_depth
from perdure.storage.codec.misfit import Hook, Misfit
from perdure.storage.errors import InvalidValue
from perdure.storage.settings import Settings

T = TypeVar("T")

_POSTGRES_FIELD_LIMIT = 2**30


class Codec(Generic[T]):
    """Converts the values of one type. `what` names the value in errors: "the input of x"."""

    def __init__(self, annotation: Any) -> None:
        self._hint = storable(annotation)
        self._write = writer_for(self._hint)
        self._read = reader_for(self._hint)

    def __repr__(self) -> str:
        return f"<Codec for {show(self._hint)}>"

    def to_json(self, value: T, what: str, *, limit: int | None = None) -> Json:
        """Check `value` against the type. The result shares nothing mutable with it."""
        return _to_json(self._write, value, what, _POSTGRES_FIELD_LIMIT if limit is None else limit)

    def from_json(self, data: Json, what: str) -> T:
        """Check `data` against the type. The result shares nothing mutable with it."""
        return self._from_json(data, what, may_be_deep=isinstance(data, (list, dict)))

    def dump(self, value: T, what: str, limit: int) -> str:
        data = _write(self._write, value, what, Survey(limit))
        return json_text.dump(data, limit=limit, what=what)

    def load(self, text: str, what: str) -> T:
        may_be_deep = text.count("[") + text.count("{") > MAX_DEPTH
        return self._from_json(json_text.load(text), what, may_be_deep=may_be_deep)

    def _from_json(self, data: Json, what: str, *, may_be_deep: bool) -> T:
        try:
            if may_be_deep:
                check_depth(data)
            value: T = self._read(data)
        except Misfit as misfit:
            raise _invalid("read", what, misfit) from misfit.__cause__
        except RecursionError:
            raise json_text.too_deep(what) from None
        return value


def codec_for(annotation: Any) -> Codec[Any]:
    """The codec of a type. Raises DefinitionError if its values could not come back unchanged."""
    try:
        hash(annotation)
    except TypeError:  # Annotated may carry anything
        return Codec(annotation)
    return _cached_codec(annotation)


def to_plain_json(value: object, what: str, limit: int) -> Json:
    """The JSON of a value that has no declared type, going by the classes of its parts."""
    return _to_json(write_by_class, value, what, limit)


def untyped_text(value: object, what: str, settings: Settings) -> str:
    """The stored text of a value that has no declared type."""
    limit = settings.max_value_bytes
    return json_text.dump(to_plain_json(value, what, limit), limit=limit, what=what)


def _to_json(write: Hook, value: object, what: str, limit: int) -> Json:
    data = _write(write, value, what, survey := Survey(limit))
    if survey.may_be_too_large():
        json_text.dump(data, limit=limit, what=what)
    return data


def _write(write: Hook, value: object, what: str, survey: Survey) -> Json:
    try:
        survey.visit(value)
        data = write(value)
        if survey.met_opaque:
            check_depth(data)
    except Misfit as misfit:
        raise _invalid("store", what, misfit) from misfit.__cause__
    except TooLarge:
        raise json_text.too_large(what, survey.limit) from None
    except RecursionError:
        raise json_text.too_deep(what) from None
    return data


def _invalid(verb: str, what: str, misfit: Misfit) -> InvalidValue:
    where = f"at {misfit.path}, " if misfit.steps else ""
    return InvalidValue(f"Cannot {verb} {what}: {where}{misfit.problem}.", advice=misfit.advice)


_cached_codec = lru_cache(maxsize=4096)(Codec[Any])

JSON: Codec[Json] = codec_for(Any)
