"""The version of an agent's tasks. It keeps a worker that lacks their phases from taking them."""

from attrs import evolve

from perdure import StoredTask

VERSION = 2


def as_it_is(stored: StoredTask) -> StoredTask:
    """Version 2 only added phases, and fields that have defaults."""
    return evolve(stored, version=VERSION)
