"""The synchronous commit block."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from sqlalchemy import Connection

import perdure
from perdure import Doc, Refused
from perdure._runtime.tx import CommitBlock
from perdure.storage.internals import internals
from perdure.sync._portal import Caller, Portal, blocking

T = TypeVar("T")


class Tx:
    def __init__(self, portal: Portal, caller: Caller, tx: perdure.Tx) -> None:
        self._portal, self._caller, self._tx = portal, caller, tx
        # These only fill the block's buffer.
        self.append = tx.append
        self.create_task = tx.create_task
        self.create_conversation = tx.create_conversation

    def _call(self, method: Callable[[perdure.Tx], Awaitable[T]]) -> T:
        return self._portal.call(lambda: method(self._tx), self._caller)

    doc = blocking(perdure.Tx.doc)
    rewind = blocking(perdure.Tx.rewind)
    submit = blocking(perdure.Tx.submit)
    write = blocking(perdure.Tx.write)
    proceed = blocking(perdure.Tx.proceed)
    signal = blocking(perdure.Tx.signal)

    def retire(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> None:
        self._call(lambda it: it.retire(doc, key=key, of=of))

    def connection(self) -> Connection:
        """The one that the block was opened on, or its driver's. perdure's own are asynchronous."""
        if self._caller.host is None:
            raise Refused(
                "A synchronous commit has no connection to lend. For SQL of your own, open it in"
                " your transaction, with commit(connection=…)."
            )
        self._call(lambda it: internals(it).block.read(lambda work: None))  # takes the lock
        connection: Connection = self._caller.host.connection
        return connection


@contextmanager
def commit(portal: Portal, caller: Caller, conversation: perdure.Conversation) -> Iterator[Tx]:
    block = cast(CommitBlock[perdure.Tx], conversation.commit(connection=caller.host))
    tx = Tx(portal, caller, block.enter())  # on this thread, whose later calls must know of it
    failure = None
    try:
        yield tx
    except BaseException as error:
        failure = error
        raise
    finally:
        try:
            portal.call(lambda: block.leave(failure), caller)
        finally:
            for roll_back in caller.host.roll_backs if caller.host else ():
                roll_back()
