"""Hook factories for collections and unions. Each serves for both writing and reading.

The hooks of `cattrs.cols` take any iterable, and give no path when they write. These use loops
rather than comprehensions, which on Python 3.11 are one more frame at each of 200 levels.
"""

import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from operator import countOf
from typing import Any, get_args, get_origin

from perdure.storage.codec.annotations import COLLECTIONS, is_fixed_tuple, show
from perdure.storage.codec.hooks import Hook, HookFor, Job, Misfit, WrongType, type_name
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.notes import NOTE, note_of, unwrap, wrap
from perdure.storage.sealing import Keys, unseal

_NUMBER_KEY = re.compile(r"0|-?[1-9][0-9]*|-?[0-9]+[.e][0-9e+-]+|true|false")
_WORTH_SHARING = 1000  # bytes
# The mappings that equal a dict and behave otherwise, by the name in their notes.
_DICTS: dict[str, Any] = {"OrderedDict": OrderedDict, "Counter": Counter} | {
    f"defaultdict({getattr(factory, '__name__', '')})": partial(defaultdict, factory)
    for factory in (None, bool, int, float, str, list, dict, set)
}


def array(hint: Any, hook_for: HookFor, reading: bool) -> Hook:
    name, fixed = show(hint), is_fixed_tuple(hint)
    hooks = [hook_for(item) for item in get_args(hint) if item is not ...]
    accepted, cls = COLLECTIONS[get_origin(hint)]
    taken: Any = list if reading else accepted
    as_is = get_args(hint)[0] if cls is list and get_args(hint)[0] in (str, int) else None

    def convert(given: Any, job: Job) -> Any:
        if not isinstance(items := given, taken) and not (
            reading and isinstance(items := unwrap(given), list)
        ):
            raise WrongType(name, items)
        if fixed and len(items) != len(hooks):
            actual = f"a {type_name(items)} of length {len(items)}"
            raise Misfit(f"expected {name}, got {actual}", wrong_shape=True)
        done: list[Any] = []
        if not reading:
            job.spend(len(items))
        # The commonest lists need no call for each item.
        if as_is and countOf(map(type, items), as_is) == len(items):
            if not reading:
                job.room -= (
                    sum(map(len, items)) if as_is is str else sum(map(int.bit_length, items)) >> 2
                )
            return list(items)
        try:
            for item in items:
                done.append(hooks[len(done) if fixed else 0](item, job))
        except Misfit as misfit:
            raise misfit.at(len(done)) from misfit.__cause__
        if cls is list:
            return done
        if not reading:
            if cls is deque and items.maxlen is not None and job.notes:
                return wrap(done, maxlen=items.maxlen)
            return (
                sorted(done, key=partial(_sort_key, job.keys or ()))
                if cls in (set, frozenset)
                else done
            )
        try:
            value = deque(done, note_of(given).get("maxlen")) if cls is deque else cls(done)
        except TypeError as error:
            raise Misfit(f"expected {name}, got items that cannot be hashed") from error
        if len(value) != len(done):
            raise Misfit(f"expected {name}, got a list that repeats an item")
        return value

    return convert


def _sort_key(keys: Keys, data: Json) -> tuple[int, Any]:
    """An order over all of JSON, so that equal sets are stored alike under any process and key."""
    if isinstance(data := unwrap(data), dict):
        if sealed := note_of(data).get("sealed"):
            return 5, unseal(sealed, keys)
        return 4, [(key, _sort_key(keys, item)) for key, item in data.items() if key != NOTE]
    if isinstance(data, list):
        return 3, [_sort_key(keys, item) for item in data]
    return (0, 0) if data is None else (2 if isinstance(data, str) else 1, data)


def mapping(hint: Any, hook_for: HookFor, reading: bool, *, any_key: Any = str) -> Hook:
    name, (key_hint, item_hint), origin = show(hint), get_args(hint), get_origin(hint)
    key_hook, item_hook = hook_for(any_key if key_hint is Any else key_hint), hook_for(item_hint)
    str_keys, accepted = key_hint is str or key_hint is Any, dict if reading else origin
    declared = _DICTS.get("defaultdict()" if origin is defaultdict else origin.__name__)

    def convert(members: Any, job: Job) -> Any:
        if not isinstance(members, accepted):
            raise WrongType(name, members)
        note = {}
        if NOTE in members:
            if not reading:
                raise Misfit(f"the key {NOTE} is perdure's own", "Use another.")
            if "wraps" in note_of(members := unwrap(members)) or not isinstance(members, dict):
                raise WrongType(name, members)
            note = (members := members.copy()).pop(NOTE, {})
        done, size = {}, len(members)
        for key, item in members.items():
            new_key = key
            if type(key) is not str or not str_keys:
                try:
                    new_key = (_read_key if reading else _write_key)(key, key_hook, job)
                except Misfit as misfit:
                    raise Misfit(f"for a key, {misfit.problem}") from None
            elif not reading:
                size += len(key)
            try:
                done[new_key] = item_hook(item, job)
            except Misfit as misfit:
                raise misfit.at(key if reading else new_key) from misfit.__cause__
        job.spend(size)
        if len(done) != len(members):
            if reading:
                raise Misfit(f"expected {name}, got two spellings of one key")
            raise Misfit("two keys would be stored as the same string", "Use keys of one type.")
        if reading:
            cls = _DICTS[note["class"]] if "class" in note else declared
            return done if cls is None else cls(done)
        if (
            type(members) is not dict
            and job.notes
            and isinstance(members, OrderedDict | Counter | defaultdict)
        ):
            done[NOTE] = {"class": _class_of(members)}
        return done

    return convert


def _class_of(members: Any) -> str:
    for name, make in _DICTS.items():
        factories = [getattr(each, "default_factory", None) for each in (members, make())]
        if type(members) is type(make()) and factories[0] is factories[1]:
            return name
    advice = "Use a dict, or a defaultdict of bool, int, float, str, list, dict or set."
    raise Misfit(f"this {type_name(members)} would come back as a dict", advice)


def _write_key(key: object, write: Hook, job: Job) -> str:
    note = note_of(stored := write(key, job))
    if type(stored := unwrap(stored)) in (int, float, bool):
        return dump(stored)
    if type(stored) is not str:
        raise WrongType("str or int", key)
    if note.keys() - {"wraps", "zone"} and not stored.endswith("]"):
        raise Misfit(f"a part of this {type_name(key)} would be lost")
    return f"{stored}[{note['zone']}]" if "zone" in note and not stored.endswith("]") else stored


def _read_key(text: object, read: Hook, job: Job) -> Any:
    if not isinstance(text, str):
        raise WrongType("str", text)
    try:
        return read(text, job)
    except WrongType:
        if not _NUMBER_KEY.fullmatch(text):
            raise
    return read(load(text), job)


def recursive(make: Callable[[], Hook]) -> Hook:
    """A hook that may come to call itself, and so is made late. It writes a large part only once.

    Or a few objects that refer to each other many times could fill the memory before the limit.
    """
    made = cache(make)

    def convert(value: Any, job: Job) -> Any:
        if job.large and (seen := job.large.get((id(value), made))):
            job.spend(seen[1])
            job.large[None] = True  # the result has a part in two places
            return seen[0]
        room, done = job.room, made()(value, job)
        if room - job.room > _WORTH_SHARING and job.limit:
            job.large = job.large or {}
            job.large[id(value), made] = done, room - job.room, value
        return done

    return convert


def union(
    name: str, hooks: list[Hook], rivals: list[list[Hook]], reading: bool, *, optional: bool
) -> Hook:
    """The first member that fits. `rivals` has, for each, the readers that might take its JSON."""
    contested = any(rivals)

    def convert(value: Any, job: Job) -> Any:
        if value is None and optional:
            return None
        if reading and contested and not (job.exact or job.outside):
            with suppress(Misfit):
                return _exactly(convert, value, job)
            # Its class has changed since it was stored, so only a member that fits alone will do.
            if len(fitting := [hook for hook in hooks if _fits(hook, value, job)]) > 1:
                raise Misfit(f"several members of {name} fit", "Raise the version, and migrate it.")
            if fitting:
                return fitting[0](value, job)
        near_misses, room = [], job.room
        for at, hook in enumerate(hooks):
            try:
                done = hook(value, job)
            except Misfit as misfit:
                job.room = room
                if misfit.steps or not isinstance(misfit, WrongType):
                    near_misses.append(misfit)
                continue
            for rival in () if reading or not job.notes else rivals[at]:
                for taken in _fits(partial(_exactly, rival), done, job):
                    if type(taken) is not type(value) or taken != value:
                        advice = "Use classes that each have a Literal field of their own value."
                        raise Misfit(
                            f"in {name}, this {type_name(value)} would come back as another", advice
                        )
            return done
        if not near_misses:
            raise WrongType(name, value)
        raise max(near_misses, key=lambda misfit: (len(misfit.steps), not misfit.wrong_shape))

    return convert


def _exactly(read: Hook, data: Json, job: Job) -> Any:
    job.exact = True
    try:
        return read(data, job)
    finally:
        job.exact = False


def _fits(read: Hook, data: Json, job: Job) -> list[Any]:
    """What a trial reading gives, in a list, which is empty if the data does not fit."""
    try:
        return [read(data, Job.reading(job.keys))]
    except Misfit:
        return []
