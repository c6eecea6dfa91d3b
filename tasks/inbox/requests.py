"""Request ids: a repeat finds what the first request made."""

from typing import Literal, TypeAlias

from attrs import frozen

from perdure.storage.checks import check_choice, check_name
from perdure.storage.codec.json_text import Json, dump, load
from perdure.storage.errors import InvalidValue, RequestConflict
from perdure.storage.ids import derived_id, hashed_id
from perdure.storage.log import log
from perdure.storage.rows.records import ConversationRow, RequestRow
from perdure.storage.rows.work import Work

Mismatch: TypeAlias = Literal["return", "raise"]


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

    @classmethod
    def of(
        cls, id: str | None, purpose: str, *content: str, on_mismatch: Mismatch = "return"
    ) -> "Request | None":
        """The request for an id and its content, as JSON text. None if there is no id."""
        check_choice(on_mismatch, "`on_mismatch`", ("return", "raise"), InvalidValue)
        if id is None:
            return None
        fingerprint = hashed_id(*(dump(_with_sorted_keys(load(text))) for text in content))
        return cls(check_name(id, "a request id"), purpose, fingerprint, on_mismatch)

    def earlier(self, work: Work, conversation: ConversationRow) -> Accepted | None:
        stored = work.look_up(RequestRow, self.row_id(conversation.id), conversation.family_id)
        return None if stored is None else self.repeat_of(stored)

    def repeat_of(self, stored: RequestRow) -> Accepted:
        if stored.purpose != self.purpose:
            raise RequestConflict(
                f"The request id {self.id!r} was used for {stored.purpose}, so it cannot be used"
                f" for {self.purpose}. Give this request an id of its own."
            )
        differs = stored.fingerprint != self.fingerprint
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


def _with_sorted_keys(data: Json) -> Json:
    if isinstance(data, dict):
        return {key: _with_sorted_keys(data[key]) for key in sorted(data)}
    return list(map(_with_sorted_keys, data)) if isinstance(data, list) else data
