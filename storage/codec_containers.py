"""The forms of values that have parts: collections, classes with fields, and plain JSON."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from typing import Any

from perdure.storage.codec_form import JSON_KINDS, Container, Form, Misfit, Writing, type_name
from perdure.storage.codec_scalars import FLOAT, INT, STR, Choice
from perdure.storage.json_text import Json, int_from_text, int_to_text

_INT_KEY = re.compile(r"0|-?[1-9][0-9]*")


class Items(Container):
    """A list, set or tuple of any length, stored as an array."""

    kinds = frozenset({list})

    def __init__(self, name: str, item: Form, accepted: tuple[type, ...], cls: type) -> None:
        self.name = name
        self.item = item
        self.cls = cls
        self._accepted = accepted
        self._is_set = cls in (set, frozenset)

    def takes(self, value: object) -> bool:
        return isinstance(value, self._accepted)

    def write_parts(self, value: Any, writing: Writing, depth: int) -> Json:
        writing.count(2 * len(value))
        write = self.item.write
        data: list[Json] = []
        try:
            for item in value:
                data.append(write(item, writing, depth))
        except Misfit as misfit:
            misfit.at(len(data))
            raise
        if self._is_set:
            data.sort(key=_sort_key)
        return data

    def read_parts(self, data: Json, depth: int) -> Any:
        read = self.item.read
        items: list[Any] = []
        try:
            for item in data:
                items.append(read(item, depth))
        except Misfit as misfit:
            misfit.at(len(items))
            raise
        if self.cls is list:
            return items
        try:
            value = self.cls(items)
        except TypeError as error:
            raise Misfit(f"expected {self.name}, got items that cannot be hashed") from error
        if len(value) != len(items):
            raise Misfit(f"expected {self.name}, got a list that repeats an item")
        return value


def _sort_key(data: Json) -> tuple[int, Any]:
    """An order over all of JSON, so that equal sets are stored alike in every process."""
    if isinstance(data, dict):
        return 4, list(zip(data, map(_sort_key, data.values()), strict=True))
    if isinstance(data, list):
        return 3, list(map(_sort_key, data))
    if isinstance(data, str):
        return 2, data
    return (0, 0) if data is None else (1, data)


class FixedTuple(Container):
    kinds = frozenset({list})

    def __init__(self, name: str, items: list[Form]) -> None:
        self.name = name
        self.items = items

    def takes(self, value: object) -> bool:
        return isinstance(value, tuple)

    def write_parts(self, value: Any, writing: Writing, depth: int) -> Json:
        self._check_length(value)
        writing.count(2 * len(value))
        data: list[Json] = []
        try:
            for form, item in zip(self.items, value, strict=True):
                data.append(form.write(item, writing, depth))
        except Misfit as misfit:
            misfit.at(len(data))
            raise
        return data

    def read_parts(self, data: Json, depth: int) -> Any:
        self._check_length(data)
        items: list[Any] = []
        try:
            for form, item in zip(self.items, data, strict=True):
                items.append(form.read(item, depth))
        except Misfit as misfit:
            misfit.at(len(items))
            raise
        return tuple(items)

    def _check_length(self, items: Collection[Any]) -> None:
        if len(items) != len(self.items):
            actual = f"a {type_name(items)} of length {len(items)}"
            raise Misfit(f"expected {self.name}, got {actual}", wrong_shape=True)


class Members(Container):
    """A dict, stored as an object. A key that is stored as an int becomes its digits."""

    kinds = frozenset({dict})

    def __init__(self, name: str, key: Form, item: Form, accepted: type) -> None:
        self.name = name
        self.key = key
        self.item = item
        self._accepted = accepted
        self._str_keys = key is STR or isinstance(key, Plain)

    def takes(self, value: object) -> bool:
        return isinstance(value, self._accepted)

    def write_parts(self, value: Any, writing: Writing, depth: int) -> Json:
        writing.count(5 * len(value))
        write = self.item.write
        data = {}
        for key, item in value.items():
            if type(key) is not str or not self._str_keys:
                key = self._write_key(key, writing)
            writing.size += len(key)
            try:
                data[key] = write(item, writing, depth)
            except Misfit as misfit:
                misfit.at(key)
                raise
        if len(data) != len(value):
            raise Misfit("two keys would be stored as the same string", "Use keys of one type.")
        writing.count(0)
        return data

    def read_parts(self, data: Json, depth: int) -> Any:
        read = self.item.read
        value = {}
        for text, item in data.items():
            key = text if type(text) is str and self._str_keys else self._read_key(text)
            try:
                value[key] = read(item, depth)
            except Misfit as misfit:
                misfit.at(text)
                raise
        if len(value) != len(data):
            raise Misfit(f"expected {self.name}, got two spellings of one key")
        return value

    def _write_key(self, key: object, writing: Writing) -> str:
        form = STR if self._str_keys and not writing.form_by_type else self.key
        try:
            stored = form.write(key, Writing(writing.limit, writing.form_by_type), 0)
        except Misfit as misfit:
            raise Misfit(f"for a key, {misfit.problem}") from None
        if type(stored) is int:
            return int_to_text(stored)
        if type(stored) is not str:
            raise Misfit(f"for a key, expected str or int, got {type_name(key)}")
        return stored

    def _read_key(self, text: object) -> Any:
        try:
            key = STR.read(text, 0)
            if str not in self.key.kinds and _INT_KEY.fullmatch(key):
                key = int_from_text(key)
            return self.key.read(key, 0)
        except Misfit as misfit:
            raise Misfit(f"for a key, {misfit.problem}") from None


class Record(Container):
    """A class with named fields, or a TypedDict, stored as an object with no type tag."""

    kinds = frozenset({dict})

    def __init__(
        self,
        name: str,
        cls: type,
        take_apart: Callable[[Any], Mapping[str, Any]],
        put_together: Callable[[dict[str, Any]], Any],
    ) -> None:
        self.name = name
        self.cls = cls
        self._take_apart = take_apart
        self._put_together = put_together

    def define(self, fields: dict[str, Form], required: set[str], extra: Form | None) -> None:
        """Give the fields, which come after the form itself since they may refer to it."""
        self.fields = fields
        self.required = required
        self.extra = extra  # the form of undeclared fields, if the class keeps them
        self._tags = [(name, form) for name, form in fields.items() if isinstance(form, Choice)]

    def takes(self, value: object) -> bool:
        # An instance of a subclass would lose its class and its own fields.
        return isinstance(value, dict) if self.cls is dict else type(value) is self.cls

    def write_parts(self, value: Any, writing: Writing, depth: int) -> Json:
        parts = self._take_apart(value)
        self._check_names(parts)
        writing.count(5 * len(parts) + sum(map(len, parts)))
        data = {}
        try:
            if self.cls is dict:
                for name, tag in self._tags:
                    if name in parts:
                        tag.write(parts[name], Writing(sys.maxsize), depth)
            for name, part in parts.items():
                data[str.__str__(name)] = self._form_of(name).write(part, writing, depth)
        except Misfit as misfit:
            misfit.at(name)
            raise
        return data

    def read_parts(self, data: Json, depth: int) -> Any:
        self._check_names(data)
        parts = {}
        try:
            # Tags first: a recursive union would otherwise read each subtree once per member.
            for name, tag in self._tags:
                if name in data:
                    tag.read(data[name], depth)
            for name, part in data.items():
                parts[name] = self._form_of(name).read(part, depth)
        except Misfit as misfit:
            misfit.at(name)
            raise
        try:
            return self._put_together(parts)
        except (Misfit, RecursionError):
            raise
        except Exception as error:  # its text may quote the payload, so it is only the cause
            raise Misfit(f"{self.name} refused its fields with {type_name(error)}") from error

    def _form_of(self, name: str) -> Form:
        return self.fields.get(name) or self.extra or PLAIN

    def _check_names(self, parts: Mapping[str, Any]) -> None:
        if parts.keys() == self.fields.keys():
            return
        for name in parts:
            if not isinstance(name, str):
                raise Misfit(f"for a field of {self.name}, expected str, got {type_name(name)}")
            if name not in self.fields and self.extra is None:
                advice = f"Remove it, or add it to {self.name}."
                raise Misfit(f"{self.name} has no such field", advice, wrong_shape=True).at(name)
        for name, form in self.fields.items():
            if name in self.required and name not in parts:
                problem = f"expected {form.name}, but the field is missing"
                advice = f"Supply it, or make it optional in {self.name}."
                raise Misfit(problem, advice, wrong_shape=True).at(name)


class Plain(Form):
    """Plain JSON: what `Any` means."""

    name = "plain JSON"
    kinds = JSON_KINDS

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        cls = type(value)
        if cls is str:
            writing.count(len(value))
            return value
        if value is None or cls is bool:
            return value
        form = _PLAIN_FORMS.get(cls)
        if form is None:
            form = writing.form_by_type(cls) if writing.form_by_type else self._base_form(value)
        return form.write(value, writing, depth)

    def read(self, data: Json, depth: int) -> Any:
        cls = type(data)
        if cls is str or cls is int or cls is bool or data is None:
            return data
        return (_PLAIN_FORMS.get(cls) or self._base_form(data)).read(data, depth)

    def _base_form(self, value: object) -> Form:
        """The form for a subclass, such as a TaskId or a defaultdict, which equals its base."""
        for base, form in _PLAIN_FORMS.items():
            if isinstance(value, base) and not isinstance(value, Enum):
                return form
        raise Misfit(
            f"expected plain JSON, got {type_name(value)}",
            "Declare its type, or use only None, bool, int, float, str, list and dict.",
        )


PLAIN = Plain()

_PLAIN_FORMS: dict[type, Form] = {
    str: STR,
    int: INT,
    float: FLOAT,
    list: Items("list", PLAIN, (list,), list),
    dict: Members("dict", PLAIN, PLAIN, dict),
}
