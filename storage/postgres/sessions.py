"""Setting a new connection up, whatever its role and its server have as defaults."""

import os
import sys
from weakref import WeakSet

from perdure.storage.postgres.connectors import Connector
from perdure.storage.postgres.racing import DriverConnection
from perdure.storage.rows.sql import Sql
from perdure.storage.settings import Settings, lock_timeout, stall_timeout

# Every statement of ours goes by an index. Left to itself, the planner would scan a table that is
# small today, and a prepared statement would keep that plan while the table grows.
PLANNER_SETTINGS = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}

# A commit that is acknowledged must be on disk. Stronger settings stay as they are.
FLUSH_COMMITS = """
SELECT set_config('synchronous_commit',
    replace(current_setting('synchronous_commit'), 'off', 'on'), {local})
"""
_UNSAFE = """
SELECT name, setting FROM pg_settings
WHERE (name IN ('fsync', 'full_page_writes') AND setting = 'off')
    OR (name = 'synchronous_commit' AND setting = 'local'
        AND current_setting('synchronous_standby_names') <> '')
ORDER BY name
"""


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


async def connect(connector: Connector) -> DriverConnection:
    connection = await connector()
    _connections.add(connection)
    await connection.set_autocommit(True)
    return connection


async def set_up(connection: DriverConnection, settings: Settings) -> None:
    # The driver reads values by these two. A pooler keeps them apart for each of its clients.
    status, values = connection.pgconn.parameter_status, {}
    if status(b"client_encoding") != b"UTF8":
        values["client_encoding"] = "'UTF8'"
    if not (status(b"DateStyle") or b"").startswith(b"ISO"):
        values["DateStyle"] = "'ISO'"
    statements = [set_statements(values, local=False)]
    if settings.pooler:
        connection.prepare_threshold = None
    else:
        values = session_settings(settings)
        values["default_transaction_isolation"] = "'read committed'"
        statements += [set_statements(values, local=False), FLUSH_COMMITS.format(local=False)]
    if any(statements):
        await connection.execute("; ".join(statements).encode())


async def _backend(connection: DriverConnection) -> int:
    cursor = await connection.execute(b"SELECT pg_backend_pid()", prepare=False)
    ((pid,),) = await cursor.fetchall()
    return int(pid)


async def is_transaction_pooler(connect: Connector) -> bool:
    """Whether two connections share or change their server processes between statements."""
    async with await connect() as first:
        if await _backend(first) == first.info.backend_pid:
            return False  # a pooler makes up the pid that it announces
        async with await connect() as second:
            turns = (first, second, second, first, first, second, first, second)
            seen = {(id(connection), await _backend(connection)) for connection in turns}
    return len(seen) != 2 or len({pid for _, pid in seen}) != 2


def unsafe_settings(sql: Sql) -> list[str]:
    """The server's settings under which a crash or a failover can lose an acknowledged commit."""
    return [f"{name}={value}" for name, value in sql.rows(_UNSAFE)]
