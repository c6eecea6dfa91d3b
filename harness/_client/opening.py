"""Finding the database that a harness or a command is to use."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import anyio
from sqlalchemy.ext.asyncio import AsyncEngine

from perdure._commit.block import finish_despite_cancellation
from perdure.storage.errors import DefinitionError
from perdure.storage.postgres.connecting import connector_for
from perdure.storage.postgres.pool import Database
from perdure.storage.settings import Settings

URL_VARIABLE = "PERDURE_DATABASE_URL"
_CLOSING_GRACE = 2  # seconds for statements that are under way


@asynccontextmanager
async def _local_server() -> AsyncIterator[str]:
    from perdure._local.server import LocalServer  # it needs a Unix system

    server = LocalServer(Path.cwd() / ".perdure")
    try:
        yield await finish_despite_cancellation(anyio.to_thread.run_sync(server.acquire))
    finally:
        await finish_despite_cancellation(anyio.to_thread.run_sync(server.release))


@asynccontextmanager
async def open_database(
    where: str | AsyncEngine | None, settings: Settings
) -> AsyncIterator[Database]:
    if not isinstance(settings, Settings):
        raise DefinitionError(f"`settings` is a {type(settings).__name__}. Pass Settings(…).")
    async with AsyncExitStack() as stack:
        if where is None:
            where = os.environ.get(URL_VARIABLE, "").strip() or None
        if where is None:
            where = await stack.enter_async_context(_local_server())
        database = Database(connector_for(where), settings)
        try:
            yield database
        finally:
            await finish_despite_cancellation(database.close(_CLOSING_GRACE))
