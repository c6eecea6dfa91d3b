"""Waiting for work that goes on when the waiter is cancelled."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


def shield(awaitable: Awaitable[T]) -> asyncio.Future[T]:
    """Like `asyncio.shield`, but an error that comes after the waiter has gone is not reported.

    From Python 3.14 asyncio's reports it to the loop, and so each refused commit of cancelled code.
    """
    inner = asyncio.ensure_future(awaitable)
    if inner.done():
        return inner
    outer: asyncio.Future[T] = inner.get_loop().create_future()

    def pass_on(_: object) -> None:
        error = None if inner.cancelled() else inner.exception()
        if inner.cancelled() or outer.done():
            outer.cancel()
        elif error is None:
            outer.set_result(inner.result())
        else:
            outer.set_exception(error)

    inner.add_done_callback(pass_on)
    outer.add_done_callback(lambda _: inner.remove_done_callback(pass_on))
    return outer
