"""Edits of a stored value's plain JSON, in which secrets are masked and notes do not show.

What an edit left alone gets its notes back. So each part must be traced to the part that it was,
through lists that lost, gained or reordered items. A part that could have been any of several has
them all as its origins, and is refused only if they differ in a secret or in another note.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

from perdure.storage.codec.hooks import Misfit
from perdure.storage.codec.json_text import Json, canonical, dump
from perdure.storage.errors import InvalidValue
from perdure.storage.notes import NOTE, note_of, plain, unwrap
from perdure.storage.sealing import MASK

_Path: TypeAlias = tuple[str | int, ...]


class _Origins:
    """The stored values that one part of an edit may have been."""

    def __init__(self, values: list[Json]) -> None:
        self.values = values

    @cached_property
    def by_view(self) -> dict[str, "_Origins"]:
        return {
            view: _Origins([self.values[at] for at in places])
            for view, places in _places(self.values).items()
        }

    def show_as(self, data: Json) -> bool:
        if len(self.values) == 1:  # the usual case, which is quicker without an index
            return _view(self.values[0]) == _view(data)
        return _view(data) in self.by_view

    @cached_property
    def members(self) -> dict[str, "_Origins"]:
        found = defaultdict(list)
        for value in map(unwrap, self.values):
            for key, member in _members_of(value).items():
                found[key].append(member)
        return {key: _Origins(members) for key, members in found.items()}

    @cached_property
    def any_member(self) -> "_Origins":
        return _Origins([value for each in self.members.values() for value in each.values])

    @cached_property
    def any_item(self) -> "_Origins":
        lists = [value for value in map(unwrap, self.values) if isinstance(value, list)]
        return _Origins([item for items in lists for item in items])

    @cached_property
    def note(self) -> dict[str, Json]:
        """The notes of those that are objects. A field is unset if it is so in any of them."""
        notes = [note_of(unwrap(value)) for value in self.values]
        agreed = {k: v for k, v in notes[0].items() if all(note.get(k) == v for note in notes)}
        unset = list(dict.fromkeys(field for note in notes for field in note.get("unset", ())))
        return agreed | {"unset": unset} if unset else agreed

    @cached_property
    def agree(self) -> bool:
        return all(value == self.values[0] for value in self.values)

    @cached_property
    def are_secrets(self) -> bool:
        given = [value for value in self.values if value is not None]
        return bool(given) and all("sealed" in note_of(value) for value in given)


_NEW = _Origins([])


def with_notes_of(original: Json, edited: Json, what: str, *, mark: bool = False) -> Json:
    """Give `edited`, which began as the plain JSON of `original`, the notes of what it left alone.

    `mark` also notes which members those are, so that they are not validated again.
    """
    if not mark and NOTE not in dump(original):
        return edited
    try:
        return _restored(_Origins([original]), edited, mark, ())
    except Misfit as misfit:
        raise InvalidValue(
            f"Cannot store {what}: at {misfit.path}, {misfit.problem}.", advice=misfit.advice
        ) from None


def refuse_clear_secrets(original: Json, edited: Json, what: str) -> None:
    """Refuse text where `original` has only secrets, for an edit that no type will seal."""
    if '"sealed"' in dump(original):
        for path in _clear_secrets(_Origins([original]), edited, ()):
            raise InvalidValue(
                f"Cannot store {what}: at {Misfit('').at(*path).path or 'its top'}, text stands"
                " in the place of a secret, and would not be sealed.",
                advice="Give a SecretStr, or open the document with its Doc.",
            )


def _clear_secrets(origins: _Origins, edited: Json, path: _Path) -> Iterator[_Path]:
    edited = unwrap(edited)
    if isinstance(edited, str) and origins.are_secrets:
        yield path
    for key, member in _members_of(edited).items():
        yield from _clear_secrets(
            origins.members.get(key, origins.any_member), member, (*path, key)
        )
    if isinstance(edited, list):
        pool = origins.any_item
        is_in_place = len(origins.values) == 1 and len(pool.values) == len(edited)
        for at, item in enumerate(edited):
            # A tuple may hold a secret beside text.
            is_replaced = is_in_place and isinstance(item, str) and _view(item) not in pool.by_view
            here = _Origins([pool.values[at]]) if is_replaced else pool
            yield from _clear_secrets(here, item, (*path, at))


def _restored(origins: _Origins, edited: Json, mark: bool, path: _Path) -> Json:
    if not origins.values or note_of(edited):
        return edited
    has_parts = isinstance(edited, dict | list)
    # Views are compared only to choose among origins, or to keep a wrapped one whole.
    is_bare = len(origins.values) == 1 and "wraps" not in note_of(origins.values[0])
    alike = None if is_bare else origins.by_view.get(_view(edited))
    if alike and not has_parts and not alike.agree:
        raise Misfit(
            f"this could be any of several {'secrets' if edited == MASK else 'values'}"
            " that look the same",
            "Remove or move items in one edit and change them in another, or give an instance.",
        ).at(*path)
    if alike and alike.agree:
        note = note_of(original := alike.values[0])
        if not has_parts or ("wraps" in note and NOTE not in dump(edited)):
            return original | {NOTE: note | {"kept": True}} if mark and note else original
    if isinstance(edited, list):
        origins = alike or origins
        pool = origins.any_item
        traced = _trace(pool, edited) if len(origins.values) == 1 else [pool] * len(edited)
        return [_restored(traced[at], item, mark, (*path, at)) for at, item in enumerate(edited)]
    return _restored_object(alike or origins, edited, mark, path) if has_parts else edited


def _restored_object(origins: _Origins, edited: Json, mark: bool, path: _Path) -> Json:
    members = origins.members
    mark = mark or origins.note.get("kept") is True  # an instance among JSON from outside
    kept = [k for k, item in edited.items() if members.get(k, _NEW).show_as(item)]
    note: dict[str, Json] = {"kept": kept} if mark and kept else {}
    for name, part in origins.note.items():
        if name == "unset":
            note[name] = [field for field in part if field in kept]
        elif name == "class" or (name == "state" and len(kept) == len(edited)):
            note[name] = part
    renamed = {}
    if len(origins.values) == 1 and (added := [key for key in edited if key not in members]):
        gone = _Origins([each.values[0] for key, each in members.items() if key not in edited])
        traced = _trace(gone, [edited[key] for key in added], is_ordered=False)
        renamed = dict(zip(added, traced, strict=True))
    done = {
        key: _restored(members.get(key) or renamed.get(key, _NEW), item, mark, (*path, key))
        for key, item in edited.items()
    }
    return done | {NOTE: note} if note else done


def _trace(pool: _Origins, items: list[Json], *, is_ordered: bool = True) -> list[_Origins]:
    """The origins of each item: the one that it equals, resembles or stands in the place of."""
    olds, old_places = pool.values, _places(pool.values)
    sources: dict[int, set[int]] = {}
    for view, places in _places(items).items():
        if len(places) == len(old_places.get(view, ())) and (is_ordered or len(places) == 1):
            sources |= {at: {old} for at, old in zip(places, old_places[view], strict=True)}
    has_moved = any({at} != old for at, old in sources.items())
    is_in_place = is_ordered and len(items) == len(olds) and not has_moved
    free = set(range(len(olds))).difference(*sources.values())
    changed = {at: item for at, item in enumerate(items) if at not in sources}
    sources |= _suggested_sources(olds, free, changed)
    if is_in_place and (free.difference(*sources.values()) or not all(sources.values())):
        for at in changed:
            sources[at].add(at)
    unexplained = pool if free.difference(*sources.values()) else _NEW
    return [
        _Origins([olds[old] for old in sorted(sources[at])]) if sources[at] else unexplained
        for at in range(len(items))
    ]


def _suggested_sources(
    olds: list[Json], free: set[int], changed: dict[int, Json]
) -> dict[int, set[int]]:
    """For each changed item, the free old ones of whose unique leaves it has the most."""
    holders = defaultdict(set)
    for old, value in enumerate(olds) if changed else ():
        for leaf in _telling_leaves(plain(value)):
            holders[leaf].add(old)
    votes: Counter[tuple[int, int]] = Counter()
    for at, item in changed.items():
        for leaf in _telling_leaves(plain(item)):
            if len(held := holders[leaf]) == 1 and held <= free:
                votes[at, min(held)] += 1
    most: dict[int, int] = {}
    suggested: dict[int, set[int]] = {at: set() for at in changed}
    for (at, old), count in votes.most_common():
        if most.setdefault(old, count) == count:
            suggested[at].add(old)
    return suggested


def _telling_leaves(data: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """The strings and numbers in plain JSON, with their keys. A flag or a mask tells nothing."""
    if isinstance(data, dict):
        for name, member in data.items():
            yield from _telling_leaves(member, name)
    elif isinstance(data, list):
        for item in data:
            yield from _telling_leaves(item, key)
    elif data is not None and not isinstance(data, bool) and data != MASK:
        yield key, data


def _view(data: Json) -> str:
    """Equal for values that show the same."""
    if isinstance(data, str):
        return f"'{data}"
    if data is None or isinstance(data, bool | int):
        return hex(data) if type(data) is int else repr(data)
    shown = plain(data)
    return canonical(shown) if isinstance(shown, dict | list | float) else _view(shown)


def _places(values: list[Json]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at, value in enumerate(values):
        places[_view(value)].append(at)
    return places


def _members_of(data: Json) -> dict[str, Json]:
    is_object = isinstance(data, dict) and "sealed" not in note_of(data)
    return {key: member for key, member in data.items() if key != NOTE} if is_object else {}
