"""Finding the database that a harness or a command is to use."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import anyio
from attrs import evolve

from perdure._commit.block import finish_despite_cancellation
from perdure.storage.errors import DefinitionError
from perdure.storage.postgres.connectors import Where, connector_for
from perdure.storage.postgres.pool import Database
from perdure.storage.postgres.sessions import is_transaction_pooler
from perdure.storage.postgres.translating import our_errors
from perdure.storage.settings import Settings, with_keys_from_environment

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


async def _is_pooled(database: Database) -> bool:
    with our_errors():
        return await is_transaction_pooler(database.connect_bare)


@asynccontextmanager
async def open_database(where: Where | None, settings: Settings | None) -> AsyncIterator[Database]:
    settings = Settings() if settings is None else settings
    if not isinstance(settings, Settings):
        raise DefinitionError(f"`settings` is a {type(settings).__name__}. Pass Settings(…).")
    settings = with_keys_from_environment(settings)
    async with AsyncExitStack() as stack:
        if where is None:
            where = os.environ.get(URL_VARIABLE, "").strip() or None
        if where is None:
            where = await stack.enter_async_context(_local_server())
        database = Database(connector_for(where), settings)
        if not settings.pooler and await _is_pooled(database):
            database = Database(database.connector, evolve(settings, pooler=True))
        try:
            yield database
        finally:
            await finish_despite_cancellation(database.close(_CLOSING_GRACE))
