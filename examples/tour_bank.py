"""The outside world: a bank with books of its own, which no commit can roll back."""

import asyncio
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

# Cards that the bank charges without ever replying to this process.
unanswered_cards: set[str] = set()


@contextmanager
def open_for_business() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EXAMPLE_BANK"] = f"{folder}/bank.sqlite"  # child processes bank here too
        _run("CREATE TABLE requests (key, card)")
        _run("CREATE TABLE charges (key PRIMARY KEY, card, cents, refunded DEFAULT 0)")
        yield


async def charge(card: str, cents: int, *, idempotency_key: str) -> None:
    """A key that the bank has seen before charges nothing."""
    _run("INSERT INTO requests VALUES (?, ?)", idempotency_key, card)
    _run("INSERT OR IGNORE INTO charges VALUES (?, ?, ?, 0)", idempotency_key, card, cents)
    if card in unanswered_cards:
        await asyncio.Event().wait()


async def refund(idempotency_key: str) -> None:
    """Does nothing where nothing was charged, or where it has been refunded."""
    turn = "(SELECT max(refunded) + 1 FROM charges)"
    _run(f"UPDATE charges SET refunded = {turn} WHERE key = ? AND NOT refunded", idempotency_key)


def kept() -> list[str]:
    """The card of each charge that stands."""
    return [card for (card,) in _run("SELECT card FROM charges WHERE NOT refunded")]


def refunded() -> list[str]:
    """The card of each refund, in the order made."""
    return [card for (card,) in _run("SELECT card FROM charges WHERE refunded ORDER BY refunded")]


def decline(idempotency_key: str) -> None:
    _run("DELETE FROM charges WHERE key = ?", idempotency_key)


def has_charged(idempotency_key: str) -> bool:
    return bool(_run("SELECT 1 FROM charges WHERE key = ?", idempotency_key))


def statement(idempotency_key: str) -> str:
    ((asked,),) = _run("SELECT count(*) FROM requests WHERE key = ?", idempotency_key)
    charges = _run("SELECT refunded FROM charges WHERE key = ?", idempotency_key)
    note = ", refunded" if any(turn for (turn,) in charges) else ""
    return f"asked {asked}x, charged {len(charges)}x{note}"


def _run(statement: str, *parameters: object) -> list[Any]:
    with closing(sqlite3.connect(os.environ["EXAMPLE_BANK"], timeout=30)) as books, books:
        books.execute("PRAGMA synchronous = OFF")  # the books last only as long as the example
        return books.execute(statement, parameters).fetchall()
