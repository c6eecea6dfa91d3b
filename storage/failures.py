"""Turning an exception into text that can be stored, whatever it holds."""

import traceback
from collections.abc import Callable

MAX_MESSAGE_LENGTH = 8_000
MAX_TYPE_NAME_LENGTH = 200
MAX_TRACEBACK_LENGTH = 64_000

_MAX_LINKED_ERRORS = 1_000


def describe(error: BaseException) -> tuple[str, str, str]:
    """The message, type name and traceback of `error`, each of bounded size. Never raises."""
    name = _first_text(MAX_TYPE_NAME_LENGTH, lambda: type(error).__name__, default="Exception")
    message = _first_text(
        MAX_MESSAGE_LENGTH, lambda: str(error), default=f"<{name} whose str() failed>"
    )
    last_line = f"{name}: {message}\n"
    trace = _first_text(
        MAX_TRACEBACK_LENGTH,
        lambda: _full_traceback(error),
        lambda: _own_frames(error) + last_line,
        default=last_line,
    )
    return message, name, trace


def _first_text(limit: int, *attempts: Callable[[], str], default: str) -> str:
    for attempt in attempts:
        try:
            return _shorten(str.__str__(attempt()), limit)
        except BaseException:  # the error's own methods run here, and may raise anything
            continue
    return default


def _shorten(text: str, limit: int) -> str:
    """Cut the middle out: a traceback's start and end are the parts that help."""
    if len(text) <= limit:
        return text
    gap = f" [... cut from {len(text)} characters ...] "
    kept = (limit - len(gap)) // 2
    return text[:kept] + gap + text[-kept:]


def _full_traceback(error: BaseException) -> str:
    if _links_too_many(error):
        raise OverflowError
    parts = traceback.TracebackException.from_exception(error).format()
    return "".join(_shorten(part, MAX_MESSAGE_LENGTH) for part in parts)


def _own_frames(error: BaseException) -> str:
    frames = traceback.format_tb(error.__traceback__)
    return "".join(["Traceback (most recent call last):\n", *frames])


def _links_too_many(error: BaseException) -> bool:
    """Count as `traceback` walks: it follows a cause once, but a group's member every time."""
    pending, followed = [error], {id(error)}
    for _ in range(_MAX_LINKED_ERRORS):
        if not pending:
            return False
        current = pending.pop()
        for link in (current.__cause__, current.__context__):
            if link is not None and id(link) not in followed:
                followed.add(id(link))
                pending.append(link)
        if isinstance(current, BaseExceptionGroup):
            pending.extend(current.exceptions[:_MAX_LINKED_ERRORS])
    return True
