"""Following a conversation's reply, as the events that pydantic-ai's protocols encode."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from functools import partial

from pydantic_ai import (
    AgentRunResult,
    AgentRunResultEvent,
    DeferredToolRequests,
    ModelMessage,
    messages,
)
from pydantic_ai.ui import NativeEvent

from perdure._client.conversation import Conversation
from perdure._client.harness import Harness
from perdure.agent import Approval, Question, pending_approvals, pending_questions
from perdure.docs_store.entries import Entry
from perdure.docs_store.events import Event, key_for_news, position_after, read_events
from perdure.operations.activity import read_live_tasks
from perdure.storage.errors import PerdureError
from perdure.storage.internals import internals
from perdure.storage.rows.records import ConversationRow
from perdure.web.chat._view import View

_LOOK_AGAIN = 1.0  # seconds after which a run may have come to wait with no word of it


class Unanswered(Exception):
    """Its message is shown to the browser, so it has only the reason's code."""


class Reply:
    """The reply to a conversation's last input: what there is of it, and what is to come."""

    def __init__(self, harness: Harness, conversation: Conversation, entries: Sequence[Entry]):
        self._harness, self._id, self._read = harness, conversation.id, internals(harness).read
        self.view = View()
        self.last_id = entries[-1].id if entries else None  # of the entries that have been taken
        self._added = [(entry.id, self.view.take(entry)) for entry in entries]
        self._parts = _Parts()
        self._reason: str | None = None

    async def pending(self) -> list[Approval | Question]:
        approvals = await pending_approvals(self._harness, conversation=self._id)
        return [*approvals, *await pending_questions(self._harness, conversation=self._id)]

    async def is_under_way(self) -> bool:
        return (await self._row()).run_id is not None

    async def _row(self) -> ConversationRow:
        return await self._read(lambda sql: sql.require(ConversationRow, self._id))

    async def follow(self, after: str | None) -> AsyncIterator[NativeEvent]:
        """From after this entry, or else the input, until it ends or waits for somebody."""
        waiting: list[Approval | Question] = []
        if self.view.turns:
            ids = [id for id, _ in self._added]
            start = ids.index(self.view.turns[-1].id)
            start = ids.index(after) if after in ids[start:] else start
            for event in self._parts.whole([m for _, new in self._added[start + 1 :] for m in new]):
                yield event
            try:
                async for event in self._live(waiting):
                    yield event
            except PerdureError as error:  # its words may name the database
                raise Unanswered("The connection was lost. Connect again to go on.") from error
        if self._reason is not None:
            raise Unanswered(f"The input was not answered: {self._reason}.")
        requests = DeferredToolRequests()
        for each in waiting:
            call = self.view.asked[each.id]
            (requests.approvals if isinstance(each, Approval) else requests.calls).append(call)
        yield AgentRunResultEvent(AgentRunResult(requests))

    async def _live(self, waiting: list[Approval | Question]) -> AsyncIterator[NativeEvent]:
        row, run_id = await self._row(), None
        position = await self._read(lambda sql: position_after(sql, row, self.last_id))
        while True:
            # The state is read before the events, so that none which led to it is left out.
            waiting[:] = await self._waiting_for() if self.view.asked else []
            row, caught_up = await self._row(), False
            run_id = row.run_id or run_id
            while not caught_up:
                page = partial(read_events, id=self._id, after=position)
                events, position, caught_up = await self._read(page)
                for event in events:
                    for native in self._take(event, run_id):
                        yield native
            waiting[:] = [each for each in waiting if each.id in self.view.asked]
            if row.run_id is None or waiting:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN / 5 if self.view.asked else _LOOK_AGAIN):
                    await internals(self._harness).store.news.watch(
                        key_for_news(self._id, position)
                    )
        decided = self.view.asked.keys() - {each.id for each in waiting}
        for native in (*self._parts.end(), *self._parts.whole(self.view.close(decided))):
            yield native

    async def _waiting_for(self) -> list[Approval | Question]:
        """What is pending, once the run has nothing else under way."""
        pending = await self.pending()
        live = await self._read(lambda sql: read_live_tasks(sql, self._id))
        own = [task for task in live if task.conversation_id == self._id]
        calls = sum(task.name.endswith(".tool") for task in own)
        held_up = {
            each.id if each.conversation_id == self._id else each.conversation_id
            for each in pending
        }
        run_id = (await self._row()).run_id
        run_waits = any(task.id == run_id and task.status == "waiting" for task in own)
        return pending if run_waits and calls <= len(held_up) else []

    def _take(self, event: Event, run_id: str | None) -> Iterator[NativeEvent]:
        data = event.data
        if event.type == "entry":
            self.last_id = data["id"]
            added = self.view.take(Entry(**data))
            yield from self._parts.whole(added)
            if data["kind"] == "assistant":
                yield from self._parts.end()
        elif event.type == "submission":
            if data["status"] in ("placed", "unanswered"):
                self._reason = data["reason"]
        elif data.get("task_id", "") == run_id and data.get("channel") in (None, "reasoning"):
            yield from self._parts.piece(data["text"], is_reasoning="channel" in data)


class _Parts:
    """Numbers the parts of responses, and knows how much of the next one's text has been sent."""

    def __init__(self) -> None:
        self._index = -1
        self._open: messages.TextPart | messages.ThinkingPart | None = None
        self._sent = ""

    def piece(self, text: str, *, is_reasoning: bool = False) -> Iterator[NativeEvent]:
        self._sent += "" if is_reasoning else text
        if self._open is None or isinstance(self._open, messages.ThinkingPart) != is_reasoning:
            yield from self._close()
            self._index += 1
            self._open = messages.ThinkingPart(text) if is_reasoning else messages.TextPart(text)
            yield messages.PartStartEvent(index=self._index, part=self._open)
        else:
            kind = messages.ThinkingPartDelta if is_reasoning else messages.TextPartDelta
            yield messages.PartDeltaEvent(index=self._index, delta=kind(content_delta=text))

    def _close(self) -> Iterator[NativeEvent]:
        if self._open is not None:
            yield messages.PartEndEvent(index=self._index, part=self._open)
        self._open = None

    def end(self) -> Iterator[NativeEvent]:
        self._sent = ""
        yield from self._close()

    def whole(self, added: Sequence[ModelMessage]) -> Iterator[NativeEvent]:
        for message in added:
            calls = []
            for part in message.parts:
                if isinstance(part, messages.TextPart):
                    if rest := part.content.removeprefix(self._sent):
                        yield from self.piece(rest)
                    yield from self.end()
                elif isinstance(part, messages.ToolCallPart):
                    yield from self.end()
                    self._index += 1
                    yield messages.PartStartEvent(index=self._index, part=part)
                    yield messages.PartEndEvent(index=self._index, part=part)
                    calls.append(messages.FunctionToolCallEvent(part, args_valid=True))
                elif isinstance(part, messages.ToolReturnPart):
                    yield messages.FunctionToolResultEvent(part)
            yield from calls
