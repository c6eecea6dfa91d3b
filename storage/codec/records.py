"""The hooks of classes with named fields, which are stored as objects with no type tag."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, time
from typing import Any
from uuid import UUID

from perdure.storage.codec.annotations import show
from perdure.storage.codec.classes import Attrs, Layout, Parts
from perdure.storage.codec.hooks import Hook, HookFor, Job, Misfit, WrongType, type_name
from perdure.storage.codec.json_text import dump
from perdure.storage.codec.layouts import is_root_model, is_tag, layout_of, undone
from perdure.storage.codec.shortcuts import shortcut
from perdure.storage.errors import InvalidValue
from perdure.storage.notes import NOTE, note_of, unwrap


class _Hooks(dict[str, Hook]):
    """The hook of each field. An extra one is plain JSON."""

    def __init__(self, layout: Layout, hook_for: HookFor) -> None:
        super().__init__({name: hook_for(hint) for name, hint in layout.fields.items()})
        self._extra = hook_for(Any)

    def __missing__(self, name: str) -> Hook:
        return self._extra


class Record:
    """Writes, reads and validates the values of one class."""

    def __init__(self, hint: Any, writer_for: HookFor, reader_for: HookFor) -> None:
        self.layout = layout = layout_of(hint)
        self._cls, self._name = hint.origin, show(hint)
        self._is_dict, self._is_root = type(layout) is Layout, is_root_model(hint)
        self._tags = [name for name, field in layout.fields.items() if is_tag(field)]
        self._names = layout.fields.keys()
        self._size = 0 if self._is_root else sum(len(name) + 4 for name in layout.required) + 1
        self._writers, self._readers = _Hooks(layout, writer_for), _Hooks(layout, reader_for)

    def hook(self, reading: bool) -> Hook:
        if self._is_root:
            return self.read_root if reading else self.write_root
        hooks = self._readers if reading else self._writers
        in_order = {name: hooks[name] for name in (*self._tags, *self._names)}
        return shortcut(self.layout, in_order, self.read if reading else self.write, reading)

    def write(self, value: Any, job: Job) -> Any:
        layout, hooks = self.layout, self._writers
        # An instance of a subclass would lose its class and its own fields.
        if type(value) is not self._cls and not (self._is_dict and isinstance(value, dict)):
            raise WrongType(self._name, value)
        try:
            parts = layout.take_apart(value)
        except AttributeError:  # a field that was never set
            parts = layout.fields_of(value)
        if parts.keys() != self._names:
            self._check_names(parts, layout.extra == "allow")
            parts = {str.__str__(name): part for name, part in parts.items()}
        try:
            for name, part in parts.items():
                parts[name] = hooks[name](part, job)
        except Misfit as misfit:
            raise misfit.at(name) from misfit.__cause__
        job.spend(self._size)
        if (
            layout.is_model
            and job.notes
            and len(given := value.__pydantic_fields_set__) < len(parts)
        ):
            parts[NOTE] = {"unset": [name for name in parts if name not in given]}
        if job.ignored and id(value) in job.ignored:
            _put_back(job.ignored[id(value)][1], parts)
        if layout.hides and job.notes and (hidden := layout.hidden(value)):
            job.hidden = job.hidden or {}
            job.hidden[id(parts)] = parts, hidden
        return parts

    def read(self, data: Any, job: Job) -> Any:
        if not self._is_root:
            data = unwrap(data)
            if not isinstance(data, dict) or "wraps" in note_of(data):
                raise WrongType(self._name, data)
        layout, hooks, parts = self.layout, self._readers, data.copy()
        note = parts.pop(NOTE, None) or {}
        try:
            # Tags first: a recursive union would otherwise walk each subtree once per member.
            for name in self._tags:
                if name in parts and not (job.outside and name in layout.raw):
                    hooks[name](parts[name], job)
        except Misfit as misfit:
            raise misfit.at(name) from None
        if job.outside and not self._is_dict:
            return self._from_outside(data, parts, note, job)
        missing = set() if self._is_dict else self._names - parts.keys()
        ignores = False
        if parts.keys() != self._names:
            if job.exact and missing.difference(layout.set_later):
                raise Misfit(f"expected every field of {self._name}", wrong_shape=True)
            if layout.extra == "ignore" and not job.exact:
                ignores = not parts.keys() <= self._names
                parts = {name: part for name, part in parts.items() if name in self._names}
            self._check_names(parts, layout.extra == "allow")
        try:
            for name, part in parts.items():
                parts[name] = hooks[name](part, job)
        except Misfit as misfit:
            raise misfit.at(name) from misfit.__cause__
        if missing:
            note = note | {"unset": [*note.get("unset", ()), *missing]}
            parts = self._with_defaults(parts, job)
        value = layout.build(parts, note)
        if ignores and job.ignored is not None:
            job.ignored[id(value)] = value, data
        if layout.finishers and (layout.hides or missing):
            self._derive(value, missing, job)
        if job.on_instance is not None or "state" in note:
            self._restore(value, data, note, job)
        return value

    def _derive(self, value: Any, missing: set[str], job: Job) -> None:
        """Let the class derive what was not stored: its other attributes, and its new fields."""
        before = [getattr(value, name, ...) for name in missing]
        with undone(value):
            list(self.layout.finish(value))  # a value that breaks a rule can still be repaired
            after = [getattr(value, name, ...) for name in missing]
        if after != before:
            self.layout.fill(value, dict(zip(missing, after, strict=True)))
            job.unpinned |= job.seed is None

    def _restore(self, value: Any, data: Any, note: Parts, job: Job) -> None:
        if "state" in note:
            from perdure.storage.codec.state import read_state

            self.layout.fill(value, read_state(self.layout, note["state"], job))
        if job.on_instance is not None and not self._is_dict:
            job.on_instance(self.layout, value, data)

    def _with_defaults(self, parts: Parts, job: Job) -> Parts:
        for name, default in self.layout.defaults.items():
            if name in parts:
                continue
            with self._users_code():
                parts[name] = value = default(parts)
                factory = self.layout.factories.get(name)
                if factory is None or (
                    _seems_fixed(factory, value, job) and default(parts) == value
                ):
                    continue
            if job.seed is not None and type(value) is UUID:
                job.seed = hashlib.sha256(f"{job.seed} {name}".encode()).hexdigest()
                parts[name] = UUID(job.seed[:32], version=4)
            else:
                job.unpinned = True
        return {name: parts[name] for name in (*self._names, *parts) if name in parts}

    def _from_outside(self, data: Any, parts: Parts, note: Parts, job: Job) -> Any:
        """Validate JSON from outside. The members that its note keeps were validated before."""
        layout, kept = self.layout, note.get("kept", [])
        if kept is True or (kept and self._names <= parts.keys() <= set(kept)):
            return _as_stored(self.read, data, job)
        reshapes = layout.reshapes and not kept
        names = {key: key if key in kept else layout.aliases.get(key, key) for key in parts}
        if not reshapes:
            self._check_names(names.values(), layout.extra == "allow")
        for key, name in names.items():
            hook, part = self._readers[name], parts[key]
            is_raw = (reshapes or name in layout.raw) and key not in kept and NOTE not in dump(part)
            # pydantic's code gets JSON as it came, except bytes, which it would take as text.
            if (
                is_raw
                and layout.is_pydantic
                and (name in layout.raw or layout.fields.get(name) is not bytes)
            ):
                continue
            try:
                parts[key] = _as_stored(hook, part, job) if key in kept else hook(part, job)
            except Misfit as misfit:
                if not is_raw:  # a converter may take what its field's type does not
                    raise misfit.at(key) from misfit.__cause__
        with self._users_code():
            if layout.is_pydantic and not kept:
                return layout.validate(parts)
            parts = {names[key]: part for key, part in parts.items()}
            return self._edited(parts, note, job) if kept else layout.validate(parts)

    def _edited(self, parts: Parts, note: Parts, job: Job) -> Any:
        """Validate the changed fields. A kept one changes only if it is derived from them."""
        layout = self.layout
        changed = [name for name in self._names if name in parts and name not in note["kept"]]
        note = note | {"unset": [*note.get("unset", ()), *self._names - parts.keys()]}
        parts = self._with_defaults(layout.convert(parts, changed), job)
        value = layout.build(parts.copy(), note)
        for path, reason, error in layout.complaints(value) if isinstance(layout, Attrs) else ():
            if path[0] in changed:
                raise Misfit(f"{self._name} refused it ({reason})").at(*path) from error
        writers = {name: self._writers[name] for name in note["kept"] if name in parts}
        before = {name: write(parts[name], job) for name, write in writers.items()}
        for finish in layout.finishers:
            finish(value)
        once = {name: write(getattr(value, name), job) for name, write in writers.items()}
        with undone(value), suppress(Exception):
            for finish in layout.finishers if once != before else ():
                finish(value)
            once = {n: d for n, d in once.items() if writers[n](getattr(value, n), job) == d}
        again = {n: _as_stored(self._readers[n], once.get(n, d), job) for n, d in before.items()}
        return layout.build(layout.take_apart(value) | again, note)

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        try:
            yield
        except (Misfit, RecursionError, InvalidValue):
            raise
        except Exception as error:  # its text may quote the payload, so it is only the cause
            raise Misfit(f"{self._name} refused its fields with {type_name(error)}") from error

    def _check_names(self, names: Collection[Any], keeps_extra: bool) -> None:
        for name in names:
            if not isinstance(name, str):
                raise Misfit(f"for a field of {self._name}, expected str, got {type_name(name)}")
            if name not in self._names and (not keeps_extra or name == NOTE):
                advice = f"Remove it, or add it to {self._name}."
                raise Misfit(f"{self._name} has no such field", advice, wrong_shape=True).at(name)
        for name, hint in self.layout.fields.items():
            if name in self.layout.required and name not in names:
                problem = f"expected {show(hint)}, but the field is missing"
                advice = f"Supply it, or make it optional in {self._name}."
                raise Misfit(problem, advice, wrong_shape=True).at(name)

    def write_root(self, value: Any, job: Job) -> Any:
        """A pydantic model of one value is stored as that value, unless it has a note."""
        data = self.write(value, job)
        if NOTE in data or "wraps" in note_of(data["root"]) or id(data) in (job.hidden or ()):
            data.setdefault(NOTE, {})["wraps"] = True
            return data
        return data["root"]

    def read_root(self, data: Any, job: Job) -> Any:
        is_own = "wraps" in (note := note_of(data)) and "sealed" not in note
        return self.read(data if is_own else {"root": data}, job)


def _put_back(stored: Parts, parts: Parts) -> None:
    """Keep the stored members that a class lacks, since newer code may have added them."""
    others = {name: part for name, part in stored.items() if name not in parts and name != NOTE}
    parts |= others
    if unset := [name for name in note_of(stored).get("unset", ()) if name in others]:
        parts.setdefault(NOTE, {}).setdefault("unset", []).extend(unset)


def _seems_fixed(factory: Any, value: Any, job: Job) -> bool:
    """Whether a factory that gives this twice always will. A clock gives the same twice too."""
    if job.seed is not None:  # it cannot be stored, so only what looks like a clock is refused
        return not isinstance(value, date | time | float) or factory is float
    return isinstance(factory, type) or not isinstance(value, date | time | float | int | str)


def _as_stored(read: Hook, data: Any, job: Job) -> Any:
    job.outside = False
    try:
        return read(data, job)
    finally:
        job.outside = True
