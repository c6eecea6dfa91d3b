"""The store as a whole: its health, its status and its invariants."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from attrs import frozen
from fastapi import Response

from perdure.operations.invariants import Violation, find_violations
from perdure.operations.moments import read_clock
from perdure.operations.status import StoreStatus, read_status
from perdure.storage.errors import PerdureError, Unavailable
from perdure.storage.internals import internals
from perdure.storage.postgres.sessions import unsafe_settings
from perdure.web.api.openapi import model_of
from perdure.web.api.parameters import Opened
from perdure.web.api.routing import new_router, reply

router = new_router("store")

_PATIENCE = 3


@frozen
class Health:
    status: Literal["ok"] = "ok"


@frozen
class Check:
    sound: bool
    violations: Sequence[Violation]
    unsafe_settings: Sequence[str]  # the server's, under which it can lose commits


@router.head("/health", include_in_schema=False)  # as many monitors ask
@router.get("/health", response_model=model_of(Health), openapi_extra={"security": []})
async def show_health(harness: Opened) -> Response:
    """Whether the database answers. It needs no token."""
    try:
        async with asyncio.timeout(_PATIENCE):
            await internals(harness).read(read_clock)
    except (PerdureError, TimeoutError):
        # Anybody may ask, and the driver's message names the database's host and user.
        raise Unavailable("The database does not answer. /api/status says why.") from None
    return reply(Health())


@router.get("/status", response_model=model_of(StoreStatus))
async def show_status(harness: Opened) -> Response:
    """Workers, the backlog, the oldest pending task, and blocked tasks with their reasons."""
    return reply(await read_status(harness))


@router.get("/check", response_model=model_of(Check))
async def check_store(harness: Opened) -> Response:
    """Any broken invariant. It reads the whole store, and workers may keep running."""
    violations = await internals(harness).read(find_violations)
    return reply(Check(not violations, violations, await internals(harness).read(unsafe_settings)))
