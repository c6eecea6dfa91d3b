"""The kinds of connection whose transaction a synchronous call can join."""

from typing import Any, Protocol, TypeAlias

from sqlalchemy import Connection
from sqlalchemy.orm import Session, scoped_session

from perdure.storage.errors import InvalidValue
from perdure.storage.postgres.drivers import is_blocking_driver
from perdure.storage.postgres.translating import our_errors


class GivesCursors(Protocol):
    """Django's, psycopg's or psycopg2's. perdure imports neither the first nor the last."""

    def cursor(self) -> Any: ...


HostTransaction: TypeAlias = Connection | Session | scoped_session[Any] | GivesCursors


def connection_behind(given: Any) -> object:
    """SQLAlchemy's connection, or a driver's."""
    connection = given
    if isinstance(given, Session | scoped_session):
        with our_errors():
            connection = given.connection()
    elif getattr(given, "vendor", None) == "postgresql":  # Django's
        given.ensure_connection()
        connection = given.connection
    if not isinstance(connection, Connection) and not is_blocking_driver(connection):
        raise InvalidValue(
            f"`connection` is a {type(given).__name__}. Pass SQLAlchemy's Connection or Session,"
            " Django's connection to Postgres, or a connection of psycopg or psycopg2."
        )
    return connection
