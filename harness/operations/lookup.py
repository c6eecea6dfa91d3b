"""Finding things by what a person types: an id, the start of one, or a conversation's name."""

import re
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from perdure._client.conversation import Conversation, name_handle
from perdure._client.handles import Submission, TaskHandle
from perdure._client.harness import Harness
from perdure.storage.errors import InvalidValue, NotFound
from perdure.storage.ids import id_range, try_parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.sql import Sql

Noun: TypeAlias = Literal["task", "conversation", "submission", "entry", "revision"]
Payload: TypeAlias = Literal["input", "args", "outcome", "content"]

_AS_PRINTED = re.compile(r"\s*[0-9a-fA-F]{8}-[0-9a-fA-F]")
_SHOWN = 5
_STARTING_WITH = f"""
SELECT id::text FROM $schema.{{table}} r
WHERE id BETWEEN CAST(:first AS uuid) AND CAST(:last AS uuid) ORDER BY r.id LIMIT {_SHOWN + 1}
"""
_NAMED = "SELECT id::text FROM $schema.families WHERE handle = :handle"


def ids_starting_with(sql: Sql, noun: Noun, text: str) -> list[str]:
    """The first few of them."""
    if (bounds := id_range(text)) is None:
        return []
    statement = _STARTING_WITH.format(table="entries" if noun == "entry" else f"{noun}s")
    return [id for (id,) in sql.rows(statement, first=bounds[0], last=bounds[1])]


def only_id(ids: list[str], what: str, text: str) -> str:
    if not ids:
        raise NotFound(
            f"There is no {what} {text[:60]!r}. Give its id, or at least the first 4 digits, and"
            " check that this is the right database and schema."
        )
    if len(ids) > 1:
        shown = ", ".join(ids[:_SHOWN]) + (" and more" if len(ids) > _SHOWN else "")
        raise InvalidValue(f"More than one {what} begins with {text!r}: {shown}. Give more digits.")
    return ids[0]


async def resolve_id(harness: Harness, noun: Noun, text: str) -> str:
    return only_id(
        await internals(harness).read(lambda sql: ids_starting_with(sql, noun, text)), noun, text
    )


async def resolve_cursor(harness: Harness, after: str | None) -> str | None:
    """Where to watch from: an event's cursor, an entry, or `now`."""
    if after and id_range(after):
        return await resolve_id(harness, "entry", after)
    return after and after.strip().lower()


async def find_task(harness: Harness, text: str) -> TaskHandle[Any]:
    return await harness.task(await resolve_id(harness, "task", text))


async def find_submission(harness: Harness, text: str) -> Submission:
    return await harness.submission(await resolve_id(harness, "submission", text))


def is_plainly_an_id(text: str) -> bool:
    """Whole, or a start that goes past the first hyphen. A shorter one may well be a name."""
    return bool(try_parse_id(text) or (id_range(text) and _AS_PRINTED.match(text)))


async def find_conversation(harness: Harness, text: str, *, cautious: bool = False) -> Conversation:
    """A whole id comes first, then a name, then the start of an id. It creates none.

    If `cautious`, a name that does not exist, such as a customer's number, cannot pass for the
    start of another conversation's id.
    """
    may_be_an_id = not cautious or is_plainly_an_id(text)

    def find(sql: Sql) -> list[str]:
        ids = ids_starting_with(sql, "conversation", text) if may_be_an_id else []
        if not (ids and try_parse_id(text)):
            with suppress(InvalidValue):
                if named := sql.value(_NAMED, handle=name_handle(text)):
                    return [named]
        return ids

    ids = await internals(harness).read(find)
    if not ids:
        start = "which goes past the first hyphen" if cautious else "with at least 4 digits"
        raise NotFound(
            f"There is no conversation {text[:60]!r}. Give its name, its id, or a start of that"
            f" {start}, and check that this is the right database and schema."
        )
    return await harness.conversation(id=only_id(ids, "conversation", text))


def read_payload(sql: Sql, noun: Noun, column: Payload, id: str) -> str | None:
    """The JSON text in one column of a task or a submission. None if it has none yet."""
    text: str | None = sql.value(f"SELECT {column} FROM $schema.{noun}s WHERE id = :id", id=id)
    return text
