"""Calling a task's code in the way that its form needs."""

import asyncio
from contextlib import suppress
from functools import partial

from perdure._runtime.attempt import Attempt
from perdure._runtime.branches import CURRENT
from perdure._runtime.context import RUNNING, Context
from perdure._runtime.exits import as_fault
from perdure._runtime.middleware import run_wrapped
from perdure._runtime.runtime import Runtime
from perdure._runtime.threads import call_in_thread


async def _run_code(attempt: Attempt, context: Context) -> object:
    """Run the task's code. Returns what a phase returned, or a function's outcome."""
    claim, spec = attempt.claim, attempt.claim.spec
    if not isinstance(context, Runtime):
        args = () if spec.form == "step" else (context, claim.input)
        if spec.in_thread:
            return attempt.completion(await call_in_thread(partial(spec.function, *args)))
        return attempt.completion(await spec.function(*args))
    if claim.unwinding and spec.code.abort_handler is not None:
        await spec.code.abort_handler(context)
    elif spec.form == "transaction":
        async with context.commit() as tx:
            tx.complete(await spec.function(tx, claim.input))
    else:
        function = spec.code.phases[claim.at.phase].function
        return await function(context, **claim.checkpoint.args)
    return None


async def _run_in_context(attempt: Attempt) -> object:
    claim = attempt.claim
    is_handler = claim.unwinding and claim.spec.code.abort_handler is not None
    is_function = claim.spec.form in ("durable", "step") and not is_handler
    token = RUNNING.set(context := Context(attempt) if is_function else Runtime(attempt))
    try:
        if (middleware := attempt.committer.store.middleware) and not attempt.is_trial:
            return await run_wrapped(middleware, context, partial(_run_code, attempt, context))
        return await _run_code(attempt, context)
    finally:
        with suppress(ValueError):  # the coroutine is being closed, from another context
            RUNNING.reset(token)


async def outcome_of_code(attempt: Attempt) -> tuple[object, BaseException | None]:
    """Run the code in the current asyncio task, and return what it returned or raised."""
    branches, task = attempt.branches, attempt.branches.main
    assert task is not None
    token = CURRENT.set(branches)
    result: tuple[object, BaseException | None] = None, None
    try:
        try:
            if attempt.claim.aborting:
                attempt.sequencer.aborting.request("abort")
            result = await _run_in_context(attempt), None
        except KeyboardInterrupt:
            raise
        except SystemExit as error:
            result = None, as_fault(error)
        except BaseException as error:
            if asyncio.current_task(task.get_loop()) is not task:  # its coroutine is being closed
                raise
            result = None, error
        while branches.closers and not attempt.is_put_down:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(branches.closers)
        if branches.aborted and not attempt.is_put_down:
            with suppress(asyncio.CancelledError):
                await attempt.sequencer.aborting.outlast_branches()
        return result
    finally:
        branches.main, result = None, (None, None)  # both would be reference cycles
        with suppress(ValueError):  # the coroutine is being closed, from another context
            CURRENT.reset(token)
        while task.cancelling():
            task.uncancel()
