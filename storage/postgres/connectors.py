"""From a URL or a host's engine to a function that makes connections."""

import asyncio
import inspect
import os
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeAlias, cast
from urllib.parse import quote, urlencode

import anyio
import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL, Engine, create_engine, exc
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from perdure.storage.errors import DefinitionError
from perdure.storage.postgres.racing import DriverConnection, HostRace

Where: TypeAlias = str | URL | AsyncEngine | Engine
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

_ENGINE_PATIENCE = 15  # seconds; psycopg's own default is over two minutes

# What an engine's connect events may have set. `role` is not listed in pg_settings.
_SESSION = """
SELECT name, current_setting(name) FROM pg_settings WHERE source = 'session'
UNION ALL SELECT 'role', current_setting('role')
"""


def connector_for(where: Where) -> Connector:
    if isinstance(where, partial) or inspect.ismethod(where):  # one that this has made before
        return cast(Connector, where)
    if isinstance(where, AsyncEngine) and where.dialect.driver == "psycopg":
        return partial(_connect_as_async_engine, where)
    if isinstance(where, Engine) and where.dialect.driver in ("psycopg", "psycopg2"):
        return partial(_connect_as_sync_engine, where)
    if isinstance(where, AsyncEngine | Engine):
        where = _url_of_plain_engine(where.sync_engine if isinstance(where, AsyncEngine) else where)
    if isinstance(where, URL):
        where = _as_libpq_url(where)
    if not isinstance(where, str):
        raise DefinitionError(
            f"The database is a {type(where).__name__}. Pass a URL, or an engine of SQLAlchemy."
        )
    parameters: dict[str, Any] = {**_CLIENT_DEFAULTS, **_parse_url(where.strip())}
    if "," in parameters.get("host", "") and "PGTARGETSESSIONATTRS" not in os.environ:
        parameters.setdefault("target_session_attrs", "read-write")
    return HostRace(parameters).connect


def _as_libpq_url(url: URL) -> str:
    """SQLAlchemy writes a space as `+`, and several hosts as repeated `host=name:port` options."""
    options = {name: list(values) for name, values in url.normalized_query.items()}
    if len(hosts := options.get("host", [])) > 1:
        names, _, ports = zip(*(host.partition(":") for host in hosts), strict=True)
        options |= {"host": list(names), "port": list(ports)}
    query = urlencode({name: ",".join(values) for name, values in options.items()}, quote_via=quote)
    return f"{url.set(query={}).render_as_string(hide_password=False)}?{query}"


def _parse_url(url: str) -> dict[str, Any]:
    # No message here quotes the URL or libpq's view of it: either could show the password.
    scheme = _SCHEME.match(url)
    if scheme is None:
        raise DefinitionError(f"The database URL does not begin with postgresql://. {_URL_FORM}")
    try:
        # asyncpg's name for sslmode is ssl. libpq reads only `ssl=true`, as require.
        rest = re.sub(r"(?<=[?&])ssl=(?!true)", "sslmode=", url[scheme.end() :])
        parameters = conninfo_to_dict("postgresql://" + rest)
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


async def _connect_as_async_engine(engine: AsyncEngine) -> DriverConnection:
    """Connect as the host's engine does, without taking from its pool or changing its sessions."""
    own = AsyncEngine(Engine(engine.pool.recreate(), engine.dialect, engine.url))
    try:
        async with asyncio.timeout(_ENGINE_PATIENCE):
            pooled = await own.raw_connection()
    except TimeoutError:
        raise psycopg.errors.ConnectionTimeout("connection timeout expired") from None
    connection = cast(DriverConnection, pooled.driver_connection)
    pooled.detach()
    await connection.commit()  # what its connect events have set
    return connection


def _sample(engine: Engine) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """The parameters and session settings of a connection that the engine makes now."""
    pooled = engine.pool.recreate().connect()
    try:
        driver: Any = pooled.driver_connection
        info, cursor = driver.info, driver.cursor()
        cursor.execute(_SESSION)
        known = info.get_parameters() if hasattr(info, "get_parameters") else info.dsn_parameters
        ours = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
        parameters = {name: value for name, value in known.items() if value and name in ours}
        return parameters | {"password": info.password or None}, cursor.fetchall()
    finally:
        pooled.detach()
        pooled.close()


async def _connect_as_sync_engine(engine: Engine) -> DriverConnection:
    """Copy a connection of the engine's, each time, since its events may give new credentials."""
    try:
        parameters, session = await anyio.to_thread.run_sync(_sample, engine)
    except (exc.DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        raise psycopg.OperationalError(str(getattr(error, "orig", error))) from None
    connection = await HostRace({**_CLIENT_DEFAULTS, **parameters}).connect()
    for name, value in session:
        await connection.execute("SELECT set_config(%s, %s, false)", [name, value])
    await connection.commit()
    return connection


def _url_of_plain_engine(engine: Engine) -> URL:
    """The URL of another driver's engine, provided that it says all about how to connect."""
    url = engine.url
    plain = create_async_engine(url).sync_engine if engine.dialect.is_async else create_engine(url)
    if _ways_of_connecting(engine) != _ways_of_connecting(plain):
        raise DefinitionError(
            f"This {engine.dialect.driver} engine has connect_args, a creator or connect events,"
            " which perdure's psycopg connections cannot copy.",
            advice="Pass a URL that has its TLS options and credentials, such as"
            " ?sslmode=require, or an engine for postgresql+psycopg.",
        )
    return url


def _ways_of_connecting(engine: Engine) -> object:
    # SQLAlchemy keeps connect_args nowhere but in the closure of the pool's creator.
    creator = vars(engine.pool)["_creator_arg"]
    closure = inspect.getclosurevars(creator).nonlocals if inspect.isfunction(creator) else {}
    listeners = engine.pool.dispatch.connect, engine.dialect.dispatch.do_connect
    own = [each for events in listeners for each in events if not _is_sqlalchemys(each)]
    return closure.get("cparams"), own


def _is_sqlalchemys(listener: object) -> bool:
    return str(getattr(listener, "__module__", "")).startswith("sqlalchemy.")
