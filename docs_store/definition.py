"""`Doc`, which names a document and its type, and `Revision`, one of its past values."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from attrs import frozen

from perdure.docs_store.revisions import Stored
from perdure.storage.checks import check_choice, check_name, check_version
from perdure.storage.codec import JSON, Codec, Unpinned, codec_for, stored_edit
from perdure.storage.codec.hooks import Ignored
from perdure.storage.codec.json_text import Json, dump
from perdure.storage.errors import DefinitionError, InvalidValue, VersionError
from perdure.storage.ids import TaskId
from perdure.storage.internals import internals
from perdure.storage.notes import plain
from perdure.storage.rows.records import DocumentRow
from perdure.storage.sealing import MissingKey
from perdure.storage.settings import Settings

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


def _is_made_rewindable(doc: Doc[Any], stored: DocumentRow) -> bool:
    """Whether a newer version of a document keeps its history, where an older one did not."""
    older, newer = (stored, doc) if stored.version < doc.version else (doc, stored)
    histories = older.history, newer.history
    return doc.version != stored.version and histories == ("latest", "rewindable")


def check_policies(doc: Doc[Any] | str, stored: DocumentRow) -> None:
    if not isinstance(doc, Doc):
        return
    for policy in ("scope", "history", "fork"):
        ours, theirs = getattr(doc, policy), getattr(stored, policy)
        if ours != theirs and not (policy != "scope" and _is_made_rewindable(doc, stored)):
            raise DefinitionError(
                f"Document {doc.kind} is defined with {policy}={ours!r} but stored with"
                f" {policy}={theirs!r}. Restore the definition, or give the new one another kind."
                " To make a document rewindable, raise its version too."
            )


def initial_value(doc: Doc[T], settings: Settings) -> T:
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
    return codec.from_json(codec.to_json(value, what, settings, limited=False), what, settings)


def encode(
    doc: Doc[Any] | str,
    value: object,
    settings: Settings,
    *,
    limited: bool = True,
    ignored: Ignored | None = None,
) -> Json:
    codec = internals(doc).codec if isinstance(doc, Doc) else JSON
    return codec.to_json(
        value, f"document {kind_of(doc)}", settings, limited=limited, ignored=ignored
    )


def decode(
    doc: Doc[Any] | str,
    stored: Stored,
    settings: Settings,
    *,
    is_past: bool = False,
    will_store: bool = False,
    ignored: Ignored | None = None,
) -> Any:
    """A stored value as the definition's type and version. It shares nothing with `stored`.

    Raises Unpinned for a new field's random default, unless the caller `will_store` the value.
    """
    if not isinstance(doc, Doc):
        return plain(stored.data)
    codec, what = internals(doc).codec, f"document {doc.kind}"
    data = stored.data
    if stored.version != doc.version:  # a new version is how a removed field is dropped for good
        data, ignored = _migrated(doc, stored, settings), None
    try:
        try:
            return codec.from_json(data, what, settings, will_store=will_store, ignored=ignored)
        except Unpinned:
            if not is_past:
                raise
            return codec.from_json(data, what, settings, seed=f"{what} {dump(data)}")
    except InvalidValue as error:
        if stored.version == doc.version or isinstance(error, Unpinned | MissingKey):
            raise
        raise VersionError(
            f"{_versions(doc, stored)}, whose `migrate` gave a value that does not fit. {error}"
        ) from None


def _versions(doc: Doc[Any], stored: Stored) -> str:
    return (
        f"Document {doc.kind} is stored at version {stored.version}, and this code has"
        f" {doc.version}"
    )


def _migrated(doc: Doc[Any], stored: Stored, settings: Settings) -> Json:
    versions = _versions(doc, stored)
    if stored.version > doc.version:
        raise NewerDocument(f"{versions}. Deploy the newer code here.")
    if (migrate := internals(doc).migrate) is None:
        raise VersionError(f"{versions}. Give the Doc a `migrate` function.")
    try:
        migrated = migrate(plain(stored.data), stored.version)
    except Exception as error:
        raise VersionError(
            f"{versions}, whose `migrate` raised {type(error).__name__}. Fix that function."
        ) from error
    try:
        return stored_edit(stored.data, migrated, "its value", settings)
    except InvalidValue as error:
        raise VersionError(
            f"{versions}, whose `migrate` gave a value that does not fit. {error}"
        ) from None
