"""Tasks that are written as one plain function: `durable` and `transaction`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from perdure.tasks.definition import Retry, Task, check_options

if TYPE_CHECKING:
    from perdure._runtime.context import Context
    from perdure._runtime.tx import Tx

I = TypeVar("I")
R = TypeVar("R")


class _Durable(Task[I, R]):
    _form = "durable"


class _Transaction(Task[I, R]):
    _form = "transaction"


def durable(
    name: str,
    *,
    version: int = 1,
    retry: Retry | None = None,
    timeout: float | None = None,
    replay: Literal["safe", "unsafe"] = "safe",
    effects: bool = False,
) -> Callable[[Callable[[Context, I], Awaitable[R]]], Task[I, R]]:
    """Define a task as `async def function(ctx, input) -> result`.

    After a crash it reruns from its top, and the calls that it had finished return at once.
    """
    check_options(name, version, retry, timeout, replay)
    return partial(
        _Durable,
        name,
        version=version,
        retry=retry,
        timeout=timeout,
        replay=replay,
        effects=effects,
    )


def transaction(
    name: str, *, version: int = 1
) -> Callable[[Callable[[Tx, I], Awaitable[R]]], Task[I, R]]:
    """Define a task as `async def function(tx, input) -> result`, which is one commit.

    Its writes and its result are stored together, once. After a conflict it is run again.
    """
    check_options(name, version)
    return partial(_Transaction, name, version=version)
