"""Attributes beside an instance's fields, such as pydantic's private ones.

Reading derives them again. One that would then differ goes in the instance's note.
"""

from contextlib import suppress
from enum import Enum
from functools import partial
from typing import Any

from perdure.storage.codec import converters, definitions
from perdure.storage.codec.annotations import Scope, hints_of, resolve
from perdure.storage.codec.classes import Instances, Parts
from perdure.storage.codec.hooks import Hook, Job, Misfit, type_name
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.codec.scalars import SCALARS
from perdure.storage.errors import DefinitionError
from perdure.storage.notes import NOTE, opened, sealed_whole

_ABSENT = object()


def note_state(read: Hook, data: Json, job: Job) -> None:
    """Read back what has just been written, and add to its notes whatever came back otherwise."""
    written, job.hidden = job.hidden, None
    rebuilt: list[tuple[Instances, Any, Json]] = []
    _read_back(read, data, job, lambda *instance: rebuilt.append(instance))
    within = {id(value) for _, value, _ in rebuilt}  # an attribute may refer to its owner, say
    for layout, value, part in rebuilt:
        hidden, derived, state = written.get(id(part), (None, {}))[1], layout.hidden(value), {}
        for name, attribute in hidden.items():
            again = derived.get(name, _ABSENT)
            if not (
                _alike(attribute, again) or (id(again) in within and type(again) is type(attribute))
            ):
                try:
                    state[name] = _write(layout, name, attribute, job)
                except Misfit as misfit:
                    _read_back(read, data, job, partial(_raise_at, part, misfit))
        if state and '"sealed":' in dump(part):  # what is derived from a secret may give it away
            state = load(sealed_whole(dump(state), job.keys or ()))
        if state:
            part.setdefault(NOTE, {})["state"] = state


def _read_back(read: Hook, data: Json, job: Job, on_instance: Any) -> None:
    probe = Job.reading(job.keys)
    probe.on_instance = on_instance
    read(data, probe)


def _raise_at(part: Json, misfit: Misfit, layout: Instances, value: Any, data: Json) -> None:
    """Raise from inside a reading, whose containers give the error its path."""
    if data is part:
        raise misfit


def _alike(part: Any, derived: Any) -> bool:
    if type(part) is not type(derived):
        return False
    with suppress(Exception):  # as when it refers back to its owner
        # Of a lock or a client, which equals only itself, another will do.
        return (
            getattr(type(part), "__eq__", None) is object.__eq__ and not isinstance(part, Enum)
        ) or bool(part == derived)
    return True


def _hints(layout: Instances, name: str) -> Parts:
    """The types that an attribute may be stored as, by the label that is stored with it."""
    hints: Parts = {"": Any} | {cls.__name__: cls for cls in SCALARS}
    with suppress(DefinitionError, KeyError):
        annotation = hints_of(layout.cls, layout.hint.arguments, {name})[name]
        hints["declared"] = definitions.storable(resolve(annotation, Scope(layout.cls.__module__)))
    return hints


def _write(layout: Instances, name: str, part: Any, job: Job) -> Json:
    for label, hint in _hints(layout, name).items():
        with suppress(Misfit):
            data = converters.writer_for(hint)(part, job)
            if _alike(part, converters.reader_for(hint)(data, Job.reading(job.keys))):
                return [label, data]
    raise Misfit(
        f"the attribute {name} of {layout.cls.__name__}, a {type_name(part)}, would be lost",
        "Make it a field, annotate it with a type that can be stored, or derive it.",
    )


def read_state(layout: Instances, state: Json, job: Job) -> Parts:
    return {
        name: converters.reader_for(_hints(layout, name).get(label, Any))(data, job)
        for name, (label, data) in opened(state, job.keys or ()).items()
    }
