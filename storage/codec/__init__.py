"""Typed values to JSON and back, with nothing coerced, dropped or validated twice on the way.

`annotations` says what a type is, `classes` and `models` what a class holds, and `definitions`
whether it can be stored. `converters` chooses its hooks, which `scalars`, `containers` and
`records` supply. What plain JSON cannot hold goes in `storage.notes`.
"""

import gc
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Generic, TypeVar

from perdure.storage import edited_json, notes
from perdure.storage.codec import converters, definitions, json_text, state
from perdure.storage.codec.annotations import show
from perdure.storage.codec.classes import Instances
from perdure.storage.codec.hooks import Hook, Ignored, Job, Misfit, TooLarge
from perdure.storage.codec.json_text import MAX_DEPTH, Json
from perdure.storage.codec.layouts import layout_of, undone
from perdure.storage.codec.shapes import shape_of
from perdure.storage.errors import InvalidValue
from perdure.storage.settings import Settings

T = TypeVar("T")

LARGE = 2**20  # bytes


class Unpinned(InvalidValue):
    """A stored value that could read otherwise each time, until `Codec.pin`'s text is stored."""


class Codec(Generic[T]):
    """Converts the values of one type. `what` names the value in errors: "the input of x"."""

    def __init__(self, annotation: Any) -> None:
        self._annotation, self._hint = annotation, definitions.storable(annotation)
        self._write = converters.writer_for(self._hint)
        self._read = converters.reader_for(self._hint)
        parts = definitions.parts_of(self._hint)
        self.is_plain = self._hint is Any
        self.has_secrets = any(map(definitions.is_secret, parts))
        layouts = [layout for layout in map(layout_of, parts) if isinstance(layout, Instances)]
        self._validates = self.has_secrets or bool(layouts)
        self._has_rules = any(layout.has_rules for layout in layouts)
        self._may_be_deep = Any in parts or any(map(definitions.is_recursive, parts))

    def __repr__(self) -> str:
        return f"<Codec for {show(self._hint)}>"

    def shape(self) -> dict[str, Json]:
        """The type's outline, for a process that lacks it. Empty if it cannot be told."""
        with suppress(Exception):  # it evaluates users' annotations
            json_text.dump(shape := shape_of(self._annotation))
            return shape
        return {}

    def to_json(
        self,
        value: T,
        what: str,
        settings: Settings,
        *,
        limited: bool = True,
        ignored: Ignored | None = None,
    ) -> Json:
        """Check `value` against the type. The result shares nothing mutable with it."""
        limit = settings.max_value_bytes if limited else Job.room
        job = Job.writing(settings.secret_keys or (), limit)
        job.ignored = ignored
        return self._to_json(self._write, value, what, job)

    def dump(self, value: T, what: str, settings: Settings) -> str:
        job = Job.writing(settings.secret_keys or (), settings.max_value_bytes)
        data = self._to_json(self._write, value, what, job)
        return json_text.dump(
            data, limit=job.limit, what=what, is_large=job.limit - job.room > LARGE
        )

    def from_json(
        self,
        data: Json,
        what: str,
        settings: Settings,
        seed: str | None = None,
        *,
        will_store: bool = False,
        ignored: Ignored | None = None,
    ) -> T:
        """The value that was stored as `data`, with which it shares nothing mutable.

        A `seed` is for data that can never be pinned, and makes its new UUIDs the same each time.
        `ignored` collects the members that its classes ignore, for `to_json` to put back.
        """
        job = Job()
        job.keys, job.seed, job.ignored = settings.secret_keys, seed, ignored
        value: T = self._run(self._read, data, job, what)
        if job.unpinned and not will_store:
            raise Unpinned(
                f"Cannot read {what}: it lacks a field whose default differs each time.",
                advice="Give that field a fixed default, or raise the version and migrate it.",
            )
        return value

    def load(self, text: str, what: str, settings: Settings) -> T:
        if len(text) > LARGE and gc.isenabled():
            return _without_collecting(self.load, text, what, settings)
        data = json_text.load(text)
        if text[0] == " " or (type(data) is dict and notes.NOTE in data):
            if notes.is_from_outside(text):
                if self._validates:
                    raise Unpinned(f"Cannot read {what}: it is not validated. Let its task run.")
                data = notes.opened(data, settings.secret_keys or ())
            data = notes.validated(data)
        elif type(data) is self._hint or (self.is_plain and notes.NOTE not in text):
            return data  # type: ignore[no-any-return]
        return self.from_json(data, what, settings)

    def pin(self, text: str, what: str, settings: Settings) -> tuple[T, str | None]:
        """The value of a stored text, and a text to replace it if a rereading could differ.

        That is so of JSON from outside, which this validates, and of a new random default.
        """
        if len(text) > LARGE and gc.isenabled():
            return _without_collecting(self.pin, text, what, settings)
        job, data = Job.reading(settings.secret_keys), json_text.load(text)
        if notes.is_from_outside(text):
            given, data = data, notes.opened(data, settings.secret_keys or ())
            job.outside, job.unpinned = True, self._validates or data is not given
        value = self._run(self._read, notes.validated(data), job, what)
        if not job.unpinned:
            return value, None
        text = self.dump(value, what, settings)
        return self.load(text, what, settings), text

    def check_edit(self, new: Json, old: Json, what: str, settings: Settings) -> None:
        """Refuse `new` if it breaks a rule of one of its classes, other than as `old` did."""
        tolerated: Counter[object] = Counter()

        def check(data: Json, complain: Callable[[object, Misfit], None]) -> None:
            def on_instance(layout: Any, value: Any, data: Json) -> None:
                if not layout.has_rules:
                    return
                with undone(value):
                    found = [*layout.complaints(value), *layout.finish(value)]
                for path, reason, error in found:
                    misfit = Misfit(f"{layout.cls.__name__} refused it ({reason})").at(*path)
                    misfit.__cause__ = error
                    part = json_text.fingerprint(data.get(path[0])) if path else None
                    complain((layout.cls, path, reason, part), misfit)

            job = Job.reading(settings.secret_keys)
            job.on_instance = on_instance
            self._run(self._read, data, job, what, "store")

        def refuse(complaint: object, misfit: Misfit) -> None:
            tolerated[complaint] -= 1
            if tolerated[complaint] < 0:
                raise misfit

        with suppress(InvalidValue):
            return check(new, refuse) if self._has_rules else None
        tolerated.clear()
        with suppress(InvalidValue):
            check(old, lambda complaint, _: tolerated.update([complaint]))
        return check(new, refuse)

    def _to_json(self, write: Hook, value: object, what: str, job: Job) -> Json:
        if gc.isenabled():  # only writing it tells whether a value is large
            return _without_collecting(self._to_json, write, value, what, job)
        data = self._run(write, value, job, what, "store")
        if job.hidden and write is self._write:
            self._run(
                lambda data, job: state.note_state(self._read, data, job), data, job, what, "store"
            )
        if job.room < 0:
            raise json_text.too_large(what, job.limit)
        if self._may_be_deep and job.limit - job.room >= MAX_DEPTH - 1:
            text = json_text.dump(data, limit=job.limit, what=what)
            if json_text.is_too_deep(text.encode()) and json_text.is_too_deep(
                json_text.dump(notes.plain(data)).encode()
            ):
                raise json_text.too_deep(what)
            if job.large and None in job.large:
                return json_text.load(text)
        return data

    def _run(self, hook: Hook, value: Any, job: Job, what: str, verb: str = "read") -> Any:
        try:
            return hook(value, job)
        except Misfit as misfit:
            where = f"at {misfit.path}, " if misfit.steps else ""
            problem = f"Cannot {verb} {what}: {where}{misfit.problem}."
            # The cause is the user's own error, which may quote what it was given.
            cause = None if self.has_secrets else misfit.__cause__
            raise InvalidValue(problem, advice=misfit.advice) from cause
        except TooLarge:
            raise json_text.too_large(what, job.limit) from None
        except RecursionError:
            raise json_text.too_deep(what) from None


def _without_collecting(convert: Callable[..., T], *arguments: Any) -> T:
    """The collector would walk all the new objects again and again, for half of the time taken."""
    gc.disable()
    try:
        return convert(*arguments)
    finally:
        gc.enable()


def codec_for(annotation: Any) -> Codec[Any]:
    """The codec of a type. Raises DefinitionError if its values could not come back unchanged."""
    try:
        hash(annotation)
    except TypeError:  # Annotated may carry anything
        return Codec(annotation)
    return _cached_codec(annotation)


def to_plain_json(value: object, what: str, limit: int, keys: Any = None) -> Json:
    """The JSON of a value that is never read as a type. Without `keys`, its secrets are masked."""
    job = Job.writing(keys, limit)
    job.notes = False
    return JSON._to_json(converters.write_by_class, value, what, job)  # noqa: SLF001


def untyped_text(value: object, what: str, settings: Settings, *, noted: bool = False) -> str:
    """The stored text of a value that has no declared type. `noted`: its reader may have one."""
    job = Job.writing(settings.secret_keys or (), settings.max_value_bytes)
    job.notes = noted
    data = JSON._to_json(converters.write_by_class, value, what, job)  # noqa: SLF001
    return json_text.dump(data, limit=job.limit, what=what)


def stored_edit(
    original: Json, edited: object, what: str, settings: Settings, *, mark: bool = False
) -> Json:
    """The stored form of a migration's or a person's edit, with the notes of what it left alone."""
    data = json_text.load(untyped_text(edited, what, settings, noted=True))
    return edited_json.with_notes_of(notes.validated(original), data, what, mark=mark)


_cached_codec = lru_cache(maxsize=4096)(Codec[Any])

JSON: Codec[Json] = codec_for(Any)
