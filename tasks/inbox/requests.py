"""Request ids: a repeat finds what the first request made."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Literal, TypeAlias

from attrs import frozen

from perdure.storage.checks import check_choice, check_name
from perdure.storage.errors import InvalidValue, NotFound, RequestConflict
from perdure.storage.ids import derived_id, hashed_id
from perdure.storage.log import log
from perdure.storage.notes import spellings
from perdure.storage.rows.records import ConversationRow, RequestRow, TaskRow
from perdure.storage.rows.sql import Sql
from perdure.storage.rows.work import Work
from perdure.storage.sealing import Keys

Mismatch: TypeAlias = Literal["return", "raise"]

_FAMILY = "SELECT id::text FROM $schema.families WHERE handle = :handle"


@frozen
class Accepted:
    """The submission or task that a request made, now or before."""

    id: str
    family_id: str
    duplicate: bool = False
    differs: bool = False  # from the content of the first request


@frozen
class Request:
    id: str
    purpose: str
    fingerprint: str
    on_mismatch: Mismatch
    # Makes the fingerprints that the same content had under other keys, or before there were any.
    fingerprints: Callable[[], Iterator[str]]

    @classmethod
    def of(
        cls,
        id: str | None,
        purpose: str,
        *content: str,
        on_mismatch: Mismatch = "raise",
        keys: Keys | None = None,
    ) -> "Request | None":
        """The request for an id and its content, as JSON text. None if there is no id."""
        check_choice(on_mismatch, "`on_mismatch`", ("return", "raise"), InvalidValue)
        if id is None:
            return None

        def fingerprints() -> Iterator[str]:
            for texts in product(*(spellings(text, keys or ()) for text in content)):
                yield hashed_id(*texts)

        own = hashed_id(*(next(spellings(text, keys or ())) for text in content))
        return cls(check_name(id, "a request id"), purpose, own, on_mismatch, fingerprints)

    def earlier(self, work: Work, conversation: ConversationRow) -> Accepted | None:
        stored = work.earlier_request(self.row_id(conversation.id), conversation.family_id)
        return None if stored is None else self.repeat_of(stored)

    def repeat_of(self, stored: RequestRow) -> Accepted:
        if stored.purpose != self.purpose:
            raise RequestConflict(
                f"The request id {self.id!r} was used for {stored.purpose}, so it cannot be used"
                f" for {self.purpose}. Give this request an id of its own."
            )
        differs = (
            stored.fingerprint != self.fingerprint and stored.fingerprint not in self.fingerprints()
        )
        if differs and self.on_mismatch == "raise":
            raise RequestConflict(
                f"The request id {self.id!r} was used for {stored.purpose} with other content."
                " Repeat the same content, or give this request an id of its own."
            )
        return Accepted(stored.target_id, stored.family_id, duplicate=True, differs=differs)

    def record(self, work: Work, conversation: ConversationRow, target_id: str) -> None:
        id, family_id = self.row_id(conversation.id), conversation.family_id
        work.add(RequestRow(id, family_id, self.purpose, target_id, self.fingerprint))

    def row_id(self, conversation_id: str) -> str:
        return derived_id(conversation_id, "request", self.id)


def find_or_create(work: Work, conversation_id: str, request: Request | None) -> Accepted | None:
    """Create the family for a top-level task, or return what an earlier request made."""
    handle = None if request is None else hashed_id("request", request.id)
    winner = work.create_family(conversation_id, handle)
    if request is None or winner == conversation_id:
        return None
    return request.repeat_of(work.flushed().require(RequestRow, request.row_id(winner)))


def warn_if_different(accepted: Accepted, request: Request | None) -> None:
    if request is not None and accepted.differs:
        log.warning(
            "request id repeated with other content; the first request stands",
            request_id=request.id,
            id=accepted.id,
        )


def find_request(sql: Sql, conversation_id: str, request_id: str, *, task: bool) -> RequestRow:
    id = derived_id(conversation_id, "request", check_name(request_id, "a request id"))
    row = sql.record(RequestRow, id)
    if row is None or row.purpose.startswith(("starting ", "forking ")) != task:
        raise _no_request("task" if task else "submission", request_id)
    return row


def find_task_by_request(conversation_id: str | None, request_id: str, sql: Sql) -> TaskRow:
    """With no conversation, it is one that has a conversation of its own."""
    handle = hashed_id("request", check_name(request_id, "a request id"))
    if (home := conversation_id or sql.value(_FAMILY, handle=handle)) is None:
        raise _no_request("task", request_id)
    return sql.require(TaskRow, find_request(sql, home, request_id, task=True).target_id)


def _no_request(noun: str, request_id: str) -> NotFound:
    return NotFound(
        f"No {noun} has the request id {request_id!r}.",
        advice="A request that was made in a conversation is found through that conversation.",
    )
