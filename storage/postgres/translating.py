"""The translation of the driver's errors into ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import exc

from perdure.storage.errors import (
    Advice,
    CommitConflict,
    PerdureError,
    Refused,
    Unavailable,
    VersionError,
)
from perdure.storage.rows.receipts import lacks_witness

_DEADLOCK = "40P01"
_CONFLICTS = {"40001", _DEADLOCK, "55P03"}
_READ_ONLY = "25006"
_CANCELLED = "57014"
_ALREADY_FAILED = "25P02"
_MISSING_OBJECTS = {"3F000", "42P01"}
# Lost connections, exhausted resources, shutdowns, an idle transaction that timed out.
_OUTAGES = ("08", "53", "57P", "58", "25P03")


class Deadlock(CommitConflict):
    """The kind of conflict that is worth trying again at once."""


class ReadOnly(Unavailable):
    """The server takes no writes, as an old primary after a switchover."""


class WentBack(Unavailable):
    """A commit was decided from a state that the store no longer has."""

    def __init__(self) -> None:
        super().__init__(
            "The database has gone back to an earlier state, by a failover or a restore, and"
            " nothing of this commit was stored.",
            advice="Try it again.",
        )


def first_line(error: BaseException) -> str:
    """The detail below it can quote a row."""
    return str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")


def sqlstate(error: BaseException) -> str:
    cause = getattr(error, "orig", error)  # a caller's connection may be psycopg2's
    return getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None) or ""


def is_lost_transaction(error: BaseException) -> bool:
    """Whether a driver's error says that the transaction was lost, and not that it was wrong."""
    return isinstance(error, exc.DBAPIError) and (
        error.connection_invalidated or sqlstate(error) in _CONFLICTS
    )


def translate(error: Exception) -> PerdureError:
    cause = getattr(error, "orig", error)
    state = sqlstate(error)
    said = first_line(error)
    if isinstance(cause, psycopg.Error) and lacks_witness(cause):
        return WentBack()
    if state == _READ_ONLY:
        return ReadOnly(
            f"The database takes no writes: {said}.",
            advice="Try again after its switchover, or name the primary in the URL.",
        )
    if state in _CONFLICTS or state == _CANCELLED:
        return (Deadlock if state == _DEADLOCK else CommitConflict)(
            f"Postgres gave up on this call ({said}), and nothing was stored. Try it again. Keep"
            " commit blocks short, and open documents in the same order everywhere."
        )
    if state == _ALREADY_FAILED:
        return Refused(
            "A statement has failed in this transaction, so Postgres stores nothing of it. Roll"
            " back, or to carry on after an error, run that statement inside begin_nested()."
        )
    if state in _MISSING_OBJECTS:
        return VersionError(
            f"perdure's tables are not in this database ({said}). Check the connection's"
            " database, or run `perdure migrate`."
        )
    lost = getattr(error, "connection_invalidated", False)
    if lost or state.startswith(_OUTAGES) or isinstance(cause, psycopg.OperationalError):
        return Unavailable(
            f"The database cannot be used: {said}. Check that Postgres is running, and that the"
            " URL's host, port, user, password and database are right."
        )
    return PerdureError(f"Postgres refused a statement: {said}.")


@contextmanager
def our_errors() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error) as error:
        raise translate(error) from None
    except exc.TimeoutError:
        raise Unavailable(
            "All of this process's database connections are busy.",
            advice=Advice.named(
                "raise_connections", "Raise Settings.connections, or keep commit blocks shorter."
            ),
        ) from None


def harness_closed() -> Unavailable:
    return Unavailable(
        "This harness is closed. Use it, and its handles, inside the block of `Harness.open()`."
    )
