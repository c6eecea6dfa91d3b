"""The list of conversations, and one conversation with what can be done in it."""

import asyncio
import time
from contextlib import suppress

from attrs import evolve
from starlette.responses import Response

from perdure._client.conversation import Conversation
from perdure._client.harness import Harness
from perdure.agent import pending_approvals, pending_questions
from perdure.docs_store.entries import read_entry, read_stored_data
from perdure.docs_store.events import key_for_news
from perdure.operations.activity import read_live_tasks, read_streams
from perdure.operations.conversations import (
    describe_conversation,
    list_conversations,
    list_documents,
    list_entries,
    list_submissions,
    names_like,
)
from perdure.operations.failures import read_failures
from perdure.operations.holdups import read_holdups
from perdure.operations.lookup import find_conversation, find_submission, find_task, resolve_id
from perdure.operations.signals import read_decisions
from perdure.operations.task_summaries import summarize
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, NotFound, Refused
from perdure.storage.internals import internals
from perdure.storage.rows.records import ConversationRow
from perdure.tasks.inbox.runs import EditedInput
from perdure.web._server import while_wanted
from perdure.web.console.texts import MOST_EDITED, excerpt, indented, visible
from perdure.web.console.visits import Visit, action, view

_ENTRIES = 50
_MOST_ENTRIES = 300  # that a page gathers while it follows the conversation
_RECENT_SUBMISSIONS = 5
_WAIT_FOR_NEWS = 2  # seconds


async def _conversation(visit: Visit) -> Conversation:
    changes = visit.request.method == "POST"
    return await find_conversation(visit.harness, visit.path("id"), cautious=changes)


async def show_conversations(visit: Visit) -> Response:
    harness, similar = visit.harness, []
    if wanted := visit.query("open"):
        try:
            return visit.redirect("conversations", (await find_conversation(harness, wanted)).id)
        except (NotFound, InvalidValue) as mistake:
            visit, similar = visit.failed(mistake), await names_like(harness, wanted)
    after, every = visit.query("after"), visit.query("all")
    found = await list_conversations(harness, after or None, all=bool(every))
    runs = [each.run_id for each in found.items if each.run_id]
    return visit.page(
        "conversations",
        found=found,
        holdups=await internals(harness).read(lambda sql: read_holdups(sql, runs)),
        after=after,
        every=every,
        wanted=wanted,
        similar=similar,
    )


async def _wait_for_news(harness: Harness, id: str, seen: int) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_FOR_NEWS):
            await internals(harness).store.news.watch(key_for_news(id, seen))


async def show_conversation(visit: Visit) -> Response:
    """With `seen`, the position that the browser has shown, it first waits briefly for news."""
    harness, conversation = visit.harness, await _conversation(visit)
    read = internals(harness).read
    id, seen, before = conversation.id, visit.number("seen"), visit.query("before")
    if seen is not None:
        await while_wanted(visit.request, _wait_for_news(harness, id, seen))
        visit = evolve(visit, began=time.perf_counter())
    row = await read(lambda sql: sql.require(ConversationRow, id))
    live = await read(lambda sql: read_live_tasks(sql, id))
    # Entries come before streams, so that no text is shown as both.
    first = visit.query("first")  # a page that follows the conversation keeps its first entry
    most = _MOST_ENTRIES if first else _ENTRIES
    newest = await list_entries(conversation, before or None, most, newest_first=True, until=first)
    sleepers = [task.id for task in live if task.status == "sleeping"]
    runs = [row.run_id] if row.run_id else []
    recent = await list_submissions(harness, id, limit=_RECENT_SUBMISSIONS)
    settled = [each for each in recent.items if each.status != "queued"]
    unanswered = [each.run_id for each in settled if each.status == "unanswered" and each.run_id]
    return visit.page(
        "conversation",
        conversation=await describe_conversation(harness, id),
        position=row.last_seq,
        entries=newest.items[::-1],
        has_older=newest.next is not None,
        before=before,
        live=live,
        streams=await read(lambda sql: read_streams(sql, live)),
        run=next(iter(await read(lambda sql: summarize(sql, runs))), None),
        approvals=await pending_approvals(harness, conversation=id) if sleepers else [],
        questions=await pending_questions(harness, conversation=id) if sleepers else [],
        decisions=await read(lambda sql: read_decisions(sql, sleepers)),
        holdups=await read(lambda sql: read_holdups(sql, runs)),
        failures=await read(lambda sql: read_failures(sql, unanswered)),
        inbox=await list_submissions(harness, id, "queued", visit.query("inbox") or None),
        inbox_after=visit.query("inbox"),
        recent=settled,
        documents=await list_documents(harness, id, visit.query("documents") or None),
        documents_after=visit.query("documents"),
    )


def _content(visit: Visit) -> Json:
    if not visit.field("content").strip():
        raise InvalidValue("There is nothing to send. Type the input first.")
    return visit.json_field("content") if visit.field("json") else visit.field("content")


async def submit(visit: Visit) -> Response:
    conversation = await _conversation(visit)
    await conversation.submit(
        _content(visit),
        when_busy="steer" if visit.field("steer") else "follow_up",
        request_id=visit.request_id(),
    )
    return visit.redirect("conversations", conversation.id)


async def proceed(visit: Visit) -> Response:
    conversation = await _conversation(visit)
    await conversation.proceed(request_id=visit.request_id())
    return visit.redirect("conversations", conversation.id)


async def stop_run(visit: Visit) -> Response:
    """The form names the run, so that a second click does not stop the next one."""
    conversation = await _conversation(visit)
    await (await find_task(visit.harness, visit.field("run"))).abort()
    return visit.redirect("conversations", conversation.id)


async def abort_submission(visit: Visit) -> Response:
    conversation = await _conversation(visit)
    result = await (await find_submission(visit.harness, visit.field("submission"))).abort()
    return visit.redirect("conversations", conversation.id, notice=result)


async def decide(visit: Visit) -> Response:
    conversation, verdict = await _conversation(visit), visit.field("verdict")
    if verdict not in ("approve", "edit", "deny"):
        raise InvalidValue("The form has no verdict. Press Approve or Deny.")
    edited, delivery = visit.json_field("arguments") if verdict == "edit" else None, None
    for approval in await pending_approvals(visit.harness, conversation=conversation.id):
        if approval.id == visit.field("approval") and verdict == "deny":
            delivery = await approval.deny(visit.field("reason"))
        elif approval.id == visit.field("approval"):
            delivery = await approval.approve(arguments=edited)
    notice = None if delivery == "delivered" else "decided"
    return visit.redirect("conversations", conversation.id, notice=notice)


async def answer(visit: Visit) -> Response:
    conversation, delivery = await _conversation(visit), None
    if not (text := visit.field("choice") or visit.field("text")).strip():
        raise InvalidValue("There is no answer to send. Type it first.")
    for question in await pending_questions(visit.harness, conversation=conversation.id):
        if question.id == visit.field("question"):
            delivery = await question.answer(text)
    notice = None if delivery == "delivered" else "answered"
    return visit.redirect("conversations", conversation.id, notice=notice)


async def show_fork(visit: Visit) -> Response:
    conversation = await _conversation(visit)
    id = await resolve_id(visit.harness, "entry", visit.field("at") or visit.query("at"))
    entry = await internals(visit.harness).read(lambda sql: read_entry(sql, id))
    # Text with an escape in it would not come back from a form as it is.
    is_text = isinstance(entry.data, str) and visible(entry.data) == entry.data
    return visit.page(
        "conversation_fork",
        is_text=is_text,
        original=(excerpt if is_text else indented)(entry.data, MOST_EDITED),
        conversation=conversation,
        entry=entry,
        edits="content" in visit.form or bool(visit.query("edit")),
    )


async def fork(visit: Visit) -> Response:
    """A name is taken once, so a form that is sent twice finds the fork that it has made."""
    conversation, name = await _conversation(visit), visit.field("name").strip()
    at = await resolve_id(visit.harness, "entry", visit.field("at"))
    content = None
    if edits := "content" in visit.form:
        original = await internals(visit.harness).read(lambda sql: read_stored_data(sql, at))
        content = EditedInput(original, _content(visit))
    try:
        point = {"before" if edits else "at": at}
        new = await conversation.fork(**point, name=name)
    except Refused as refusal:
        try:
            new = await find_conversation(visit.harness, name, cautious=True)
        except NotFound:
            raise refusal from None
        is_older_than_form = new.id < visit.field("nonce")  # both begin with their time
        parent = new.parent
        if is_older_than_form or parent is None or parent.conversation_id != conversation.id:
            raise
        if not edits and parent.at != at:
            raise
    if edits:
        await new.submit(content, request_id=visit.request_id())
    return visit.redirect("conversations", new.id)


ROUTES = [
    view("/conversations", show_conversations),
    view("/conversations/{id}", show_conversation),
    action("/conversations/{id}/submit", submit, show_conversation),
    action("/conversations/{id}/proceed", proceed, show_conversation),
    action("/conversations/{id}/stop", stop_run, show_conversation),
    action("/conversations/{id}/abort", abort_submission, show_conversation),
    action("/conversations/{id}/decide", decide, show_conversation),
    action("/conversations/{id}/answer", answer, show_conversation),
    view("/conversations/{id}/fork", show_fork),
    action("/conversations/{id}/fork", fork, show_fork),
]
