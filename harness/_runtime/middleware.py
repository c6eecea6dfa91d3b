"""Middleware: the host's context managers around each run of a task's code."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from typing import TypeAlias

from perdure._runtime.context import Context
from perdure.storage.errors import DefinitionError

Middleware: TypeAlias = Callable[
    [Context], AbstractContextManager[object] | AbstractAsyncContextManager[object]
]

_ADVICE = "Pass a list of functions of `ctx`, each with @contextmanager or @asynccontextmanager."


def check_middleware(middleware: Iterable[Middleware]) -> tuple[Middleware, ...]:
    if not isinstance(middleware, Iterable):
        raise DefinitionError(f"`middleware` is a {type(middleware).__name__}.", advice=_ADVICE)
    listed = tuple(middleware)
    for each in listed:
        if not callable(each):
            raise DefinitionError(f"`middleware` holds a {type(each).__name__}.", advice=_ADVICE)
    return listed


async def run_wrapped(
    middleware: Sequence[Middleware], context: Context, code: Callable[[], Awaitable[object]]
) -> object:
    """Run the code inside each middleware, the first outermost."""
    async with AsyncExitStack() as stack:
        for each in middleware:
            manager: object = each(context)
            if isinstance(manager, AbstractAsyncContextManager):
                await stack.enter_async_context(manager)
            elif isinstance(manager, AbstractContextManager):
                stack.enter_context(manager)
            else:
                raise DefinitionError(
                    f"A middleware returned a {type(manager).__name__}.", advice=_ADVICE
                )
        try:
            return await code()
        except BaseException as error:
            swallowed = error
            raise
    raise swallowed  # the code gave no result, so its error stands
