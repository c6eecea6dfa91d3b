"""Unions. Nothing stored says which member a value was, so its JSON alone must tell."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from perdure.storage.codec_containers import PLAIN, FixedTuple, Items, Members, Record
from perdure.storage.codec_form import Alias, Form, Misfit, Writing
from perdure.storage.codec_scalars import BOOL, BYTES, FLOAT, INT, NONE, STR, Choice, Formatted
from perdure.storage.errors import DefinitionError
from perdure.storage.json_text import Json

_Pairs = frozenset[tuple[Form, Form]]  # the comparisons under way, which recursive types repeat


class OneOf(Form):
    def __init__(self, members: list[Form]) -> None:
        self.members = members
        self.name = " | ".join(member.name for member in members)
        self.kinds = frozenset().union(*(member.kinds for member in members))
        self._optional = NONE in members

    def settle(self) -> None:
        """Order and check the members, once all their forms are complete."""
        self.members = sorted(dict.fromkeys(_alternatives(self)), key=_precedence)
        for a, b in combinations(self.members, 2):
            if not _told_apart_by_order(a, b) and _confusable(a, b, frozenset()):
                raise DefinitionError(
                    f"in {self.name}, {a.name} and {b.name} cannot be told apart when stored. "
                    "Use one of them, or classes that each have a Literal field of their own value."
                )

    def write(self, value: Any, writing: Writing, depth: int) -> Json:
        if value is None and self._optional:
            return None
        misfits = []
        size_before = writing.size
        for member in self.members:
            try:
                return member.write(value, writing, depth)
            except Misfit as misfit:
                misfits.append((member, misfit))
                writing.size = size_before
        raise self._likeliest(misfits, value)

    def read(self, data: Json, depth: int) -> Any:
        if data is None and self._optional:
            return None
        misfits = []
        for member in self.members:
            try:
                return member.read(data, depth)
            except Misfit as misfit:
                misfits.append((member, misfit))
        raise self._likeliest(misfits, data)

    def _likeliest(self, misfits: list[tuple[Form, Misfit]], value: object) -> Misfit:
        """The misfit of the member that the value came closest to."""
        telling = [
            misfit
            for member, misfit in misfits
            if misfit.steps
            or (type(value) in member.kinds and misfit.problem != member.misfit(value).problem)
        ]
        if not telling:
            return self.misfit(value)
        return max(telling, key=lambda misfit: (len(misfit.steps), not misfit.wrong_shape))


def _alternatives(form: Form) -> Iterator[Form]:
    if isinstance(form, Alias):
        yield from _alternatives(form.target)
    elif isinstance(form, OneOf):
        for member in form.members:
            yield from _alternatives(member)
    else:
        yield form


def _precedence(form: Form) -> tuple[bool, bool, float]:
    """Narrow members go first: float takes an int, and a class takes some of its fields."""
    fields = len(form.fields) if isinstance(form, Record) else math.inf
    return form is NONE or form is PLAIN, form is FLOAT, fields


def _told_apart_by_order(first: Form, second: Form) -> bool:
    """Whether `first` refuses all that `second` stores, so that trying it first is enough."""
    if isinstance(first, Record) and isinstance(second, Record):
        return _stores_every_field(first, second) and first.fields.keys() != second.fields.keys()
    return first is INT and second is FLOAT


def _stores_every_field(*records: Record) -> bool:
    return all(record.cls is not dict and record.extra is None for record in records)


def _confusable(a: Form, b: Form, seen: _Pairs) -> bool:
    """Whether a value stored as one could come back from the other as something else."""
    if a is b or (a, b) in seen:
        return False
    seen |= {(a, b)}
    if isinstance(a, Alias | OneOf) or isinstance(b, Alias | OneOf):
        return any(_confusable(x, y, seen) for x in _alternatives(a) for y in _alternatives(b))
    for one, other in (a, b), (b, a):
        if isinstance(one, Choice):
            return any(
                type(read) is not type(value) or read != value
                for value, read in _shared_options(one, other)
            )
        if one is PLAIN:
            return _changes_plain_json(other, seen)
    if isinstance(a, Items) and isinstance(b, Items) and a.cls is b.cls:
        return _confusable(a.item, b.item, seen)
    if isinstance(a, Members) and isinstance(b, Members):
        return _confusable(a.item, b.item, seen) or (
            a.key is not b.key and {a.key, b.key} != {STR, PLAIN}
        )
    return _overlap(a, b, frozenset())


def _changes_plain_json(form: Form, seen: _Pairs) -> bool:
    if isinstance(form, Items) and form.cls is list:
        return _confusable(PLAIN, form.item, seen)
    if isinstance(form, Members) and form.key in (STR, PLAIN):
        return _confusable(PLAIN, form.item, seen)
    return form not in (NONE, BOOL, INT, FLOAT, STR)


def _shared_options(choice: Choice, other: Form) -> Iterator[tuple[Any, Any]]:
    """Each option whose JSON `other` reads too, with what it reads it as."""
    for value, data in choice.options:
        try:
            yield value, other.read(data, 0)
        except Misfit:
            continue


def _overlap(a: Form, b: Form, seen: _Pairs) -> bool:
    """Whether some JSON could belong to both. In doubt, it could."""
    if a is b or (a, b) in seen:
        return True
    seen |= {(a, b)}
    if isinstance(a, Alias | OneOf) or isinstance(b, Alias | OneOf):
        return any(_overlap(x, y, seen) for x in _alternatives(a) for y in _alternatives(b))
    if not a.kinds & b.kinds:
        return False
    for one, other in (a, b), (b, a):
        if isinstance(one, Choice):
            return any(_shared_options(one, other))
        if isinstance(one, FixedTuple) and isinstance(other, Items):
            return all(_overlap(item, other.item, seen) for item in one.items)
        if isinstance(one, Record) and isinstance(other, Members):
            return all(_overlap(one.fields[name], other.item, seen) for name in one.required)
    if isinstance(a, Formatted) and isinstance(b, Formatted):
        return BYTES in (a, b)  # the other formats exclude each other
    if isinstance(a, FixedTuple) and isinstance(b, FixedTuple):
        return len(a.items) == len(b.items) and all(
            _overlap(x, y, seen) for x, y in zip(a.items, b.items, strict=True)
        )
    if isinstance(a, Record) and isinstance(b, Record):
        return _records_overlap(a, b, seen)
    return True


def _records_overlap(a: Record, b: Record, seen: _Pairs) -> bool:
    shared = a.fields.keys() & b.fields.keys()
    if _stores_every_field(a, b) and len(shared) < min(len(a.fields), len(b.fields)):
        return False
    if any(y.extra is None and not x.required <= shared for x, y in ((a, b), (b, a))):
        return False
    if dict in (a.cls, b.cls):
        shared &= a.required | b.required
    return all(_overlap(a.fields[name], b.fields[name], seen) for name in shared)
