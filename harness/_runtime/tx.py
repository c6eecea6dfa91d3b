"""`Tx`: what a commit block can do. All of it is stored when the block exits, or none of it."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from sqlalchemy.ext.asyncio import AsyncConnection

from perdure._commit.block import Block
from perdure._runtime.arguments import new_task, responder_name
from perdure._runtime.decorators import Task
from perdure._watch.reading import once_stored
from perdure.docs_store import entries
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, Point
from perdure.docs_store.drafts import Drafts
from perdure.storage.checks import check_name
from perdure.storage.codec import untyped_text
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import TaskId, new_id, parse_id
from perdure.storage.internals import internals
from perdure.storage.postgres.transactions import explain_sql_error
from perdure.storage.rows.records import ConversationRow, TaskRow
from perdure.tasks.inbox import runs
from perdure.tasks.inbox.requests import Mismatch, warn_if_different
from perdure.tasks.inbox.runs import NewSubmission, WhenBusy, WhenIdle
from perdure.tasks.rules.identities import CHILD, key_used_twice, keyed, task_id_for
from perdure.tasks.rules.lifecycle import NewTask, create_task, refuse_if_closed
from perdure.tasks.rules.signals import Delivery, Sending, Signal, encode_signal, send_signal
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")


class TxSteps(NamedTuple):
    """What `CommitBlock` needs of a `Tx` in order to end it."""

    block: Block
    check: Callable[[], None]
    commit: Callable[[], Awaitable[None]]
    not_stored: Callable[[], None]


class Tx:
    """One commit. `conversation` and `of` take ids, and default to the commit's own."""

    def __init__(self, block: Block, family_id: str, home: Home) -> None:
        assert home.conversation_id is not None
        self._block = block
        self._settings = block.store.settings
        self._family_id = family_id
        self._conversation_id = home.conversation_id
        self._task_id = home.task_id
        self._drafts = Drafts(home)

    def append(
        self,
        kind: str,
        data: object = None,
        *,
        head: str | None = None,
        conversation: str | None = None,
    ) -> str:
        """Add an entry to the transcript, and return its id."""
        check_name(kind, "an entry's kind")
        text = untyped_text(data, f"the data of entry {kind}", self._settings)
        id, target, head = new_id(), self._target(conversation), entries.parse_head(head)
        self._block.buffer(
            lambda work: entries.append(
                work, self._row(work, target), id, kind, text, head=head, by_task_id=self._task_id
            )
        )
        return id

    def create_task(
        self,
        task: Task[I, R],
        input: I,
        *,
        key: str | None = None,
        owner: Literal["conversation"] | None = None,
        background: bool = False,
        conversation: str | None = None,
        effects: bool = False,
    ) -> TaskId[R]:
        """Make a task, which in a task's commit is a child by default.

        `effects` declares outside effects for this one, where its definition declares none.
        """
        self._block.check_open()
        if owner not in (None, "conversation"):
            raise InvalidValue(f'`owner` is {owner!r}. Use "conversation", or leave it out.')
        if key is not None:
            check_name(key, "a task's key")
        new = new_task(task, input, self._settings)
        new.child = self._task_id is not None and not (owner or background or conversation)
        new.background, new.effects = bool(background), bool(effects)
        return TaskId(self._create_task(new, key, self._target(conversation)))

    def _create_task(self, new: NewTask, key: str | None, conversation_id: str) -> str:
        identity = None if key is None else CHILD + keyed(new.name, key)
        id = new_id() if identity is None else task_id_for(conversation_id, identity)

        def create(work: TaskWork) -> None:
            conversation = self._row(work, conversation_id)
            if identity is not None and work.look_up(TaskRow, id, conversation.family_id):
                raise key_used_twice(identity)
            create_task(work, conversation, new)

        new.id, new.identity = id, identity
        self._block.buffer(create)
        return id

    def create_conversation(
        self, *, responder: Task[Any, Any] | str | None = None, owned: bool = True
    ) -> str:
        """In a task's commit the task owns the new conversation, unless `owned` is False."""
        id, name = new_id(), responder_name(responder)
        owner_id = self._task_id if owned else None

        def create(work: TaskWork) -> None:
            if owner_id is None:
                work.family(self._family_id)
                family_id = work.create_family(id)
            else:
                family_id = self._family_id
                refuse_if_closed(work.get(TaskRow, owner_id, family_id), "conversation")
            maker = self._task_id and work.get(TaskRow, self._task_id, self._family_id)
            labels = maker.labels if maker else self._row(work, self._conversation_id).labels
            work.add(ConversationRow(id, family_id, None, owner_id, name, labels=labels))

        self._block.buffer(create)
        self._made_conversation(id)
        return id

    async def doc(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> T:
        """A draft to edit in place. The document is created if it is absent."""
        draft: T = await self._block.read(lambda work: self._drafts.open(work, doc, key, of))
        return draft

    async def rewind(
        self, doc: Doc[T], to: Point, *, key: str | None = None, of: str | None = None
    ) -> T | None:
        """Make an old value current, as a new revision, and return it as the draft."""
        draft: T | None = await self._block.read(
            lambda work: self._drafts.rewind(work, doc, to, key, of)
        )
        return draft

    async def retire(self, doc: Doc[Any], *, key: str | None = None, of: str | None = None) -> None:
        """Make a document read as None. Its history stays."""
        await self._block.read(lambda work: self._drafts.retire(work, doc, key, of))

    async def submit(
        self,
        content: object,
        *,
        request_id: str | None = None,
        conversation: str | None = None,
        when_busy: WhenBusy = "follow_up",
        when_idle: WhenIdle = "start",
        on_mismatch: Mismatch = "raise",
    ) -> str:
        """Submit an input, and return the submission's id."""
        new = runs.new_input(self._settings, content, request_id, when_busy, when_idle, on_mismatch)
        return await self._submit(new, conversation)

    async def write(
        self,
        kind: str,
        data: object = None,
        *,
        head: str | None = None,
        request_id: str | None = None,
        conversation: str | None = None,
        on_mismatch: Mismatch = "raise",
    ) -> str:
        """Submit an entry, which waits for a run's boundary. Returns the submission's id."""
        new = runs.new_write(self._settings, kind, data, head, request_id, on_mismatch)
        return await self._submit(new, conversation)

    async def proceed(self, *, conversation: str | None = None) -> str:
        """Start a run with no new input, and return the submission's id."""
        return await self._submit(runs.new_proceed(None), conversation)

    async def _submit(self, new: NewSubmission, conversation: str | None) -> str:
        target = self._target(conversation)
        accepted = await self._block.read(
            lambda work: runs.submit(work, self._row(work, target), new, self._task_id)
        )
        warn_if_different(accepted, new.request)
        return accepted.id

    async def signal(
        self,
        task_id: str,
        signal: Signal[T],
        value: T,
        *,
        key: str = "default",
        request_id: str | None = None,
    ) -> Delivery:
        id = parse_id(task_id, "task")
        sending = encode_signal(signal, value, key, request_id, self._settings)
        send = partial(self._send, task_id=id, sending=sending)
        return await once_stored(id, lambda: self._block.read(send))

    async def connection(self) -> AsyncConnection:
        """A connection for your own SQL, which is stored with this commit or not at all."""
        return await self._block.lend_connection()

    @property
    def _internals(self) -> TxSteps:
        return TxSteps(self._block, self._check, self._commit, self._not_stored)

    def _target(self, conversation: str | None) -> str:
        if conversation is None:
            return self._conversation_id
        return parse_id(conversation, "conversation")

    def _row(self, work: TaskWork, conversation_id: str) -> ConversationRow:
        if conversation_id == self._conversation_id:
            return work.get(ConversationRow, conversation_id, self._family_id)
        work.family(self._family_id)
        return work.find(ConversationRow, conversation_id)

    def _send(self, work: TaskWork, task_id: str, sending: Sending) -> Delivery:
        return send_signal(work, task_id, sending)

    async def _commit(self) -> None:
        await self._block.outcome_of(self._block.commit(self._drafts.save))

    def _made_conversation(self, id: str) -> None:
        """For a subclass that keeps track of them."""

    def _check(self) -> None:
        """For a subclass that may refuse the commit as a whole."""

    def _not_stored(self) -> None:
        """For a subclass that has something to undo."""


X = TypeVar("X", bound=Tx)


class CommitBlock(Generic[X]):
    """The `async with` around a `Tx`. The sync client calls `enter` and `leave` itself."""

    def __init__(self, tx: X, call: str) -> None:
        self._tx, self._call, self._steps = tx, call, internals(tx)

    async def __aenter__(self) -> X:
        return self.enter()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self.leave(error)

    def enter(self) -> X:
        self._steps.block.enter(self._call)
        return self._tx

    async def leave(self, error: BaseException | None) -> None:
        if error is not None:
            await self._abandon(error)
            return
        try:
            self._steps.check()
        except BaseException as refusal:
            await self._abandon(refusal)
            raise
        await self._steps.commit()

    async def _abandon(self, error: BaseException) -> None:
        self._steps.not_stored()
        await self._steps.block.abandon(error)
        if ours := explain_sql_error(error):
            raise ours from None
