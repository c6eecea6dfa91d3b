"""Generated hooks for the usual instance of a class, which take half the time of `records`' loops.

Whatever is unusual, such as a missing field or JSON from outside, goes to the `general` hook.
"""

from types import NoneType
from typing import Any

from perdure.storage.codec.annotations import alternatives
from perdure.storage.codec.hooks import Hook, Misfit
from perdure.storage.notes import NOTE

_HOOK = """
def hook(given, job):
    try:
        if {unusual}:
            return general(given, job)
        {names}, = {parts},
    except (AttributeError, KeyError):
        return general(given, job)
    size = {size}
    try:
        {conversions}
    except Misfit as misfit:
        raise misfit.at(name) from misfit.__cause__
    parts = {{{members}}}
    {ending}
"""
_WRITTEN = """job.room -= size
    if job.room < 0:
        job.spend(0)
    if is_model and len(fields_set := given.__pydantic_fields_set__) < count and job.notes:
        parts[NOTE] = {"unset": unset(fields_set)}
    return parts"""
_NOT_USUAL_DATA = """type(given) is not dict or job.outside or job.on_instance or (
            len(given) != count and (len(given) != count + 1 or [*given[NOTE]] != ["unset"])
        )"""
# When a field of this type needs no hook, and what that adds to the size.
_AS_IS = {
    str: ("type({0}) is str", "size += len({0})"),
    int: ("type({0}) is int", "size += {0}.bit_length() >> 2"),
    bool: ("type({0}) is bool", "pass"),
    NoneType: ("{0} is None", "pass"),
    float: ("type({0}) is float and {0} - {0} == 0", "pass"),
}


def shortcut(layout: Any, hooks: dict[str, Hook], general: Hook, reading: bool) -> Hook:
    """`hooks` has the hook of each field, in the order in which they are to be tried."""
    if not hooks or layout.extra == "allow" or not layout.is_simple:
        return general
    variables = {name: f"field{number}" for number, name in enumerate(layout.fields)}
    lines = []
    for name, variable in ((name, variables[name]) for name in hooks):
        tests = [_AS_IS[hint] for hint in alternatives(layout.fields[name]) if hint in _AS_IS]
        lines += ["if False: pass"]
        lines += [
            f"elif {test}: {'pass' if reading else add}".format(variable) for test, add in tests
        ]
        lines += [f"else: name = {name!r}; {variable} = hooks[name]({variable}, job)"]
    part = "given[{!r}]" if reading else "given.__dict__[{!r}]" if layout.is_model else "given.{}"
    hidden = " or len(given.__dict__) != count" if layout.hides else ""
    source = _HOOK.format(
        unusual=_NOT_USUAL_DATA if reading else f"type(given) is not cls or job.ignored{hidden}",
        names=", ".join(variables.values()),
        parts=", ".join(map(part.format, variables)),
        size=sum(len(name) + 4 for name in variables),
        conversions="\n        ".join(lines),
        members=", ".join(f"{name!r}: {variable}" for name, variable in variables.items()),
        ending="return build(parts, given.get(NOTE))" if reading else _WRITTEN,
    )
    scope: dict[str, Any] = {"general": general, "hooks": hooks, "Misfit": Misfit, "NOTE": NOTE}
    scope |= {"cls": layout.cls, "build": layout.build, "is_model": layout.is_model}
    scope |= {
        "count": len(variables),
        "unset": lambda given: [n for n in variables if n not in given],
    }
    exec(compile(source, f"<perdure hook of {layout.cls.__name__}>", "exec"), scope)
    hook: Hook = scope["hook"]
    return hook
