"""`Doc`, which names a document and its type, and `Revision`, one of its past values."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import frozen

from perdure.storage.checks import check_choice, check_name, check_version
from perdure.storage.codec import JSON, Codec, codec_for
from perdure.storage.codec.json_text import Json, clone
from perdure.storage.errors import DefinitionError, InvalidValue, VersionError
from perdure.storage.ids import TaskId
from perdure.storage.internals import internals
from perdure.storage.rows.records import DocumentRow

T = TypeVar("T")


class NewerDocument(VersionError):
    """Newer code has written this document. A task that meets one is handed to a newer worker."""


@frozen
class DocType(Generic[T]):
    """How a document's values are made, stored and brought up to date."""

    codec: Codec[T]
    initial: Callable[[], T]
    migrate: Callable[[Json, int], Json] | None


class Doc(Generic[T]):
    """A kind of document. With a key, it is a family of them."""

    def __init__(
        self,
        kind: str,
        type: type[T],
        *,
        version: int = 1,
        scope: Literal["global", "conversation", "task"] = "conversation",
        history: Literal["latest", "rewindable"] = "latest",
        fork: Literal["initial", "current", "as_of"] = "initial",
        initial: Callable[[], T] | None = None,
        migrate: Callable[[Json, int], Json] | None = None,
    ) -> None:
        self.kind = check_name(kind, "a document's kind")
        check_version(version, f"The version of document {kind}")
        check_choice(scope, f"The scope of document {kind}", ("global", "conversation", "task"))
        check_choice(history, f"The history of document {kind}", ("latest", "rewindable"))
        check_choice(fork, f"The fork policy of document {kind}", ("initial", "current", "as_of"))
        if fork != "initial" and scope != "conversation":
            raise DefinitionError(
                f"Document {kind} has fork={fork!r} and scope={scope!r}, but only conversations"
                " are forked. Use scope='conversation', or leave `fork` out."
            )
        if fork == "as_of" and history != "rewindable":
            raise DefinitionError(
                f"Document {kind} has fork='as_of', which needs its past values."
                " Add history='rewindable'."
            )
        for name, function in (("initial", initial), ("migrate", migrate)):
            if function is not None and not callable(function):
                raise DefinitionError(f"`{name}` of document {kind} must be a function.")
        self.version = version
        self.scope = scope
        self.history = history
        self.fork = fork
        self._internals: DocType[T] = DocType(codec_for(type), initial or type, migrate)

    def __repr__(self) -> str:
        return f"Doc({self.kind!r}, version={self.version}, scope={self.scope!r})"


@frozen(kw_only=True)
class Revision(Generic[T]):
    """A document's value after one commit. `value` is None where it was retired."""

    id: str
    value: T | None
    version: int
    at: datetime
    by_task_id: TaskId[Any] | None


Point: TypeAlias = str | Revision[Any] | datetime


def kind_of(doc: Doc[Any] | str) -> str:
    return doc.kind if isinstance(doc, Doc) else check_name(doc, "a document's kind")


def check_policies(doc: Doc[Any] | str, stored: DocumentRow) -> None:
    if not isinstance(doc, Doc):
        return
    for policy in ("scope", "history", "fork"):
        ours, theirs = getattr(doc, policy), getattr(stored, policy)
        if ours != theirs:
            raise DefinitionError(
                f"Document {doc.kind} is defined with {policy}={ours!r} but stored with"
                f" {policy}={theirs!r}. Restore the definition, or give the new one another kind."
            )


def initial_value(doc: Doc[T]) -> T:
    what = f"the initial value of document {doc.kind}"
    try:
        value = internals(doc).initial()
    except (TypeError, ValueError) as error:
        raise DefinitionError(
            f"Document {doc.kind} has no initial value: making one raised {type(error).__name__}."
            " Give its fields defaults, or pass initial=."
        ) from error
    # A copy, in case `initial` returns the same object every time.
    codec = internals(doc).codec
    return codec.from_json(codec.to_json(value, what), what)


def encode(doc: Doc[Any] | str, value: object, limit: int | None = None) -> Json:
    codec = internals(doc).codec if isinstance(doc, Doc) else JSON
    return codec.to_json(value, f"document {kind_of(doc)}", limit=limit)


def decode(doc: Doc[Any] | str, data: Json, version: int) -> Any:
    """A stored value as the definition's type and version. It shares nothing with `data`."""
    what = f"document {kind_of(doc)}"
    if not isinstance(doc, Doc):
        return JSON.from_json(data, what)
    if version == doc.version:
        return internals(doc).codec.from_json(data, what)
    stored = f"Document {doc.kind} is stored at version {version}, and this code has {doc.version}"
    if version > doc.version:
        raise NewerDocument(f"{stored}. Deploy the newer code here.")
    if (migrate := internals(doc).migrate) is None:
        raise VersionError(f"{stored}. Give the Doc a `migrate` function.")
    try:
        migrated = migrate(clone(data), version)
    except Exception as error:
        raise VersionError(
            f"{stored}, whose `migrate` raised {type(error).__name__}. Fix that function."
        ) from error
    try:
        return internals(doc).codec.from_json(migrated, what)
    except InvalidValue as error:
        raise VersionError(
            f"{stored}, whose `migrate` gave a value that does not fit. {error}"
        ) from None
