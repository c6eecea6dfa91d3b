"""Ids: UUIDs as lower-case text, minted in the client so that a commit needs no round trip."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from typing import Generic, TypeVar
from uuid import UUID

from perdure.storage.errors import NotFound

R = TypeVar("R")

_PREFIX = re.compile(r"[0-9a-f]{4,31}")


class TaskId(str, Generic[R]):
    """A task's id. Its parameter is the type of the task's result."""

    __slots__ = ()


def _format(digits: str, version: str) -> str:
    variant = "89ab"[int(digits[16], 16) & 3]
    return (
        f"{digits[:8]}-{digits[8:12]}-{version}{digits[13:16]}"
        f"-{variant}{digits[17:20]}-{digits[20:32]}"
    )


def new_id() -> str:
    """A UUIDv7. Ids made close in time lie close in an index."""
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    fraction = nanoseconds * 4096 // 1_000_000
    return _format(f"{milliseconds:012x}7{fraction:03x}{os.urandom(8).hex()}", "7")


def age_of(id: str) -> float | None:
    """The seconds since `new_id` made it, by the clocks of two processes. None for another id."""
    return max(0, time.time() - int(id[:8] + id[9:13], 16) / 1000) if id[14] == "7" else None


def _digest(parts: tuple[str, ...]) -> str:
    # Names hold no control characters, so NUL keeps the parts apart.
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def hashed_id(*parts: str) -> str:
    """The one id for these parts. It also lets a B-tree index a name of any length."""
    return _format(_digest(parts), "8")


def derived_id(parent_id: str, *parts: str) -> str:
    """The one id for these parts under a parent, which it lies next to in an index."""
    return _format(parent_id[:8] + parent_id[9:13] + _digest((parent_id, *parts)), "8")


def is_derived(id: str) -> bool:
    return id[14] == "8"


def try_parse_id(text: object) -> str | None:
    """An id in its stored spelling, from any spelling of a UUID. None if it is not one."""
    spelled = str(text)[:80].strip().lower()
    try:
        id = UUID(spelled)
    except ValueError:
        return None
    # UUID reads its digits with `int`, which also takes a sign, an underscore or "0x".
    return str(id) if id.hex in spelled.replace("-", "") else None


def parse_id(text: object, noun: str) -> str:
    parsed = try_parse_id(text)
    if parsed is None:
        shown = repr(text[:60]) if isinstance(text, str) else f"A {type(text).__name__}"
        raise NotFound(f"{shown} is not a {noun} id. Pass the UUID that is the {noun}'s `id`.")
    return parsed


def not_found(noun: str, id: str) -> NotFound:
    return NotFound(
        f"There is no {noun} {id}. Check the id, that the transaction which made it has"
        " committed, and that this is the right database and schema."
    )


def id_array(ids: Iterable[str]) -> str:
    """Ids as one Postgres array literal, which is much cheaper to send than a list."""
    return "{" + ",".join(ids) + "}"


def id_range(text: str) -> tuple[str, str] | None:
    """The first and last ids that begin with this text, if any could."""
    if whole := try_parse_id(text):
        return whole, whole
    digits = text[:80].strip().replace("-", "").lower()
    return (digits.ljust(32, "0"), digits.ljust(32, "f")) if _PREFIX.fullmatch(digits) else None
