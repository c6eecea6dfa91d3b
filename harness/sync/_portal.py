"""An asynchronous harness on a thread of its own, and calls into it from any other thread."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial, wraps
from inspect import signature
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, get_overloads

from perdure._client.harness import Harness
from perdure.storage.postgres.savepoints import BlockingHost
from perdure.storage.postgres.translating import harness_closed
from perdure.sync._connections import HostTransaction, connection_behind

T = TypeVar("T")
P = ParamSpec("P")

_Errand: TypeAlias = Callable[[], object]
_END: Any = object()


def _fulfil(future: Future[T], function: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        finally:
            if not future.done():  # Ctrl-C is for this thread, and not for the loop's
                future.set_exception(InterruptedError())


def blocking(
    method: Callable[Concatenate[Any, P], Awaitable[T]],
) -> Callable[Concatenate[Any, P], T]:
    """An asynchronous method as one of a synchronous class, whose `_call` runs it and waits."""

    @wraps(method)
    def run(self: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        result: T = self._call(lambda it: method(it, *arguments, **options))
        return result

    return run


def iterating(
    method: Callable[Concatenate[Any, P], AsyncIterator[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    """The same for an asynchronous iterator, which the class's `_iterate` runs."""

    @wraps(method)
    def run(self: Any, /, *arguments: P.args, **options: P.kwargs) -> Iterator[T]:
        items: Iterator[T] = self._iterate(lambda it: method(it, *arguments, **options))
        return items

    return run


def signed_as_overload(function: Callable[P, T]) -> Callable[P, T]:
    """Have `inspect` show the parameters that an overloaded function takes as `**options`."""
    vars(function)["__signature__"] = signature(get_overloads(function)[0])
    return function


class Caller:
    """A thread that waits for a call, and meanwhile runs the statements on its own connection."""

    def __init__(self, connection: HostTransaction | None = None) -> None:
        self.errands: SimpleQueue[_Errand] = SimpleQueue()
        # To pass as `connection=` to the asynchronous API.
        self.host: Any = None
        if connection is not None:
            self.host = BlockingHost(connection_behind(connection), self.on_this_thread)

    def on_this_thread(self, function: Callable[[], T]) -> Awaitable[T]:
        future: Future[T] = Future()

        self.errands.put(partial(_fulfil, future, function))
        return asyncio.wrap_future(future)


class _OwnThreads(ThreadPoolExecutor):
    """For looking up host names. A pool refuses work once the main thread has returned."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        work = partial(fn, *args, **kwargs)
        threading.Thread(target=_fulfil, args=(future, work), daemon=True).start()
        return future


class Portal:
    def __init__(self, opening: Callable[[], AbstractAsyncContextManager[Harness]]) -> None:
        self._opened: Future[Harness] = Future()
        self._entrance = threading.Lock()
        self._accepting = True
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(opening)), name="perdure", daemon=True
        )
        self._thread.start()
        self.harness = self._opened.result()

    async def _serve(self, opening: Callable[[], AbstractAsyncContextManager[Harness]]) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        self._loop.set_default_executor(_OwnThreads())
        try:
            async with opening() as harness:
                self._opened.set_result(harness)
                await self._closing.wait()
        except Exception as error:
            if self._opened.done():
                raise
            self._opened.set_exception(error)
        finally:
            with self._entrance:
                self._accepting = False
            await asyncio.sleep(0)  # calls that were accepted start, and end with the loop

    def close(self) -> None:
        with self._entrance:
            if self._accepting:
                self._accepting = False
                self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def call(self, function: Callable[[], Awaitable[T]], caller: Caller | None = None) -> T:
        errands = (caller or Caller()).errands
        started: list[asyncio.Task[T]] = []

        async def run() -> T:
            return await function()

        def start(context: contextvars.Context) -> None:
            started.append(task := self._loop.create_task(run(), context=context))
            task.add_done_callback(lambda _: errands.put(_END))

        with self._entrance:
            if not self._accepting:
                raise harness_closed()
            # The context says which commit blocks and which trace the caller is in.
            self._loop.call_soon_threadsafe(start, contextvars.copy_context())
        try:
            _run_until_end(errands)
        except BaseException:
            # Ctrl-C. The call still has to take its part out of the caller's transaction.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(lambda: started[0].cancel())
            if not (started and started[0].done()):
                _run_until_end(errands)
            raise
        if started[0].cancelled():  # as every task is when the loop ends
            raise harness_closed()
        return started[0].result()

    def iterate(self, items: AsyncIterator[T]) -> Iterator[T]:
        return iter(partial(self.call, lambda: anext(items, _END)), _END)


def _run_until_end(errands: SimpleQueue[_Errand]) -> None:
    for errand in iter(errands.get, _END):
        errand()
