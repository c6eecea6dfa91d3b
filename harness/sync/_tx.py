"""The synchronous commit block."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar, cast

from sqlalchemy import Connection

import perdure
from perdure import Delivery, Doc, Point, Refused, Signal
from perdure._runtime.tx import CommitBlock
from perdure.storage.internals import internals
from perdure.sync._portal import Caller, Portal

T = TypeVar("T")


class Tx:
    def __init__(self, portal: Portal, caller: Caller, tx: perdure.Tx) -> None:
        self._portal, self._caller, self._tx = portal, caller, tx
        # These only fill the block's buffer.
        self.append = tx.append
        self.create_task = tx.create_task
        self.create_conversation = tx.create_conversation

    def _call(self, function: Callable[[], Awaitable[T]]) -> T:
        return self._portal.call(function, self._caller)

    def doc(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> T:
        return self._call(lambda: self._tx.doc(doc, key=key, of=of))

    def rewind(
        self, doc: Doc[T], to: Point, *, key: str | None = None, of: str | None = None
    ) -> T | None:
        return self._call(lambda: self._tx.rewind(doc, to, key=key, of=of))

    def retire(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> None:
        self._call(lambda: self._tx.retire(doc, key=key, of=of))

    def submit(
        self,
        content: object,
        *,
        request_id: str | None = None,
        conversation: str | None = None,
        when_busy: Literal["follow_up", "steer", "reject"] = "follow_up",
        when_idle: Literal["start", "reject"] = "start",
    ) -> str:
        return self._call(
            lambda: self._tx.submit(
                content,
                request_id=request_id,
                conversation=conversation,
                when_busy=when_busy,
                when_idle=when_idle,
            )
        )

    def write(
        self,
        kind: str,
        data: object = None,
        *,
        head: str | None = None,
        request_id: str | None = None,
        conversation: str | None = None,
    ) -> str:
        return self._call(
            lambda: self._tx.write(
                kind, data, head=head, request_id=request_id, conversation=conversation
            )
        )

    def signal(
        self, task_id: str, signal: Signal[T], value: T, *, key: str = "default"
    ) -> Delivery:
        return self._call(lambda: self._tx.signal(task_id, signal, value, key=key))

    def connection(self) -> Connection:
        """The one that the block was opened on. perdure's own are not synchronous."""
        if self._caller.host is None:
            raise Refused(
                "A synchronous commit has no connection to lend. For SQL of your own, open it in"
                " your transaction, with commit(connection=…)."
            )
        self._call(lambda: internals(self._tx).block.read(lambda work: None))  # takes the lock
        connection: Connection = self._caller.host.connection
        return connection


@contextmanager
def commit(portal: Portal, caller: Caller, conversation: perdure.Conversation) -> Iterator[Tx]:
    block = cast(CommitBlock[perdure.Tx], conversation.commit(connection=caller.host))
    tx = Tx(portal, caller, block.enter())  # on this thread, whose later calls must know of it
    try:
        yield tx
    except BaseException as error:
        _leave(portal, caller, block, error)
        raise
    _leave(portal, caller, block, None)


def _leave(
    portal: Portal, caller: Caller, block: CommitBlock[perdure.Tx], error: BaseException | None
) -> None:
    try:
        portal.call(lambda: block.leave(error), caller)
    finally:
        for roll_back in caller.host.roll_backs if caller.host else ():
            roll_back()
