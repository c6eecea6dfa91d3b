"""From a URL or a host's engine to connections that are set up for perdure."""

import os
import re
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias, cast
from weakref import WeakSet

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Engine
from sqlalchemy.ext.asyncio import AsyncEngine

from perdure.storage.errors import DefinitionError
from perdure.storage.settings import Settings, lock_timeout, stall_timeout

DriverConnection: TypeAlias = psycopg.AsyncConnection[Any]
Connector: TypeAlias = Callable[[], Awaitable[DriverConnection]]

_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_URL_FORM = (
    "Write it as postgresql://user:password@host:5432/database, and percent-encode any of"
    " @ : / ? # % in the password."
)

# Notice a server that has vanished without closing the connection.
_CLIENT_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
    "fallback_application_name": "perdure",
}

# Every statement of ours goes by an index. Left to itself, the planner would scan a table that is
# small today, and a prepared statement would keep that plan while the table grows.
PLANNER_SETTINGS = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}


def session_settings(settings: Settings) -> dict[str, str]:
    stall = f"{stall_timeout(settings) * 1000:.0f}"
    return {
        "lock_timeout": f"{lock_timeout(settings) * 1000:.0f}",
        "statement_timeout": stall,
        "idle_in_transaction_session_timeout": stall,
        "tcp_user_timeout": stall,
        **PLANNER_SETTINGS,
    }


def set_statements(values: dict[str, str], *, local: bool) -> str:
    verb = "SET LOCAL" if local else "SET"
    return "; ".join(f"{verb} {name} = {value}" for name, value in values.items())


def connector_for(database: str | AsyncEngine) -> Connector:
    if isinstance(database, AsyncEngine):
        if database.dialect.driver == "psycopg":
            return _engine_connector(database)
        database = database.url.render_as_string(hide_password=False)
    if not isinstance(database, str):
        raise DefinitionError(
            f"The database is a {type(database).__name__}. Pass a URL, or an AsyncEngine from"
            " sqlalchemy.ext.asyncio.create_async_engine."
        )
    parameters: dict[str, Any] = {**_CLIENT_DEFAULTS, **_parse_url(database.strip())}
    return lambda: psycopg.AsyncConnection.connect(**parameters)


def _parse_url(url: str) -> dict[str, Any]:
    # No message here quotes the URL or libpq's view of it: either could show the password.
    scheme = _SCHEME.match(url)
    if scheme is None:
        raise DefinitionError(f"The database URL does not begin with postgresql://. {_URL_FORM}")
    try:
        parameters = conninfo_to_dict("postgresql://" + url[scheme.end() :])
    except (psycopg.ProgrammingError, UnicodeError):
        parameters = None
    if parameters is None:
        raise DefinitionError(
            f"The database URL is malformed, or has an option that libpq lacks. {_URL_FORM}"
        )
    port_is_valid = re.fullmatch(r"[0-9,]*", str(parameters.get("port", "")))
    host = str(parameters.get("host", ""))
    # A `/` in the password ends the host early, and libpq would take the rest for a database.
    path = url[scheme.end() :].partition("?")[0].partition("/")[2]
    if not port_is_valid or "@" in path or ("@" in host and not host.startswith("/")):
        raise DefinitionError(f"The database URL has no valid host and port. {_URL_FORM}")
    return parameters


def _engine_connector(engine: AsyncEngine) -> Connector:
    """Connect as the host's engine does, without taking from its pool or changing its sessions."""

    async def connect() -> DriverConnection:
        pool = engine.pool.recreate()
        pooled = await AsyncEngine(Engine(pool, engine.dialect, engine.url)).raw_connection()
        connection = cast(DriverConnection, pooled.driver_connection)
        pooled.detach()
        return connection

    return connect


def _disown_connections() -> None:
    """Close our sockets in a forked child, which would keep our locks alive after we die."""
    with open(os.devnull) as nothing:
        for connection in list(_connections):
            if not connection.closed:
                os.dup2(nothing.fileno(), connection.fileno())
    _connections.clear()


_connections: WeakSet[DriverConnection] = WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_connections)


async def connect(connector: Connector, settings: Settings) -> DriverConnection:
    connection = await connector()
    _connections.add(connection)
    try:
        await connection.set_autocommit(True)
        if settings.pooler:
            connection.prepare_threshold = None
        else:
            values = session_settings(settings)
            values["default_transaction_isolation"] = "'read committed'"
            await connection.execute(set_statements(values, local=False))
    except BaseException:
        await connection.close()
        raise
    return connection
