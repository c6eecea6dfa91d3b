"""The console in Chromium, where its script runs."""

import asyncio

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.async_api import expect

from perdure.agent import Agent, ScriptedModel
from perdure.web._server import Stopping, serving
from tests.support.harness_fixtures import until_status
from tests.web.console.browsing import button
from tests.web.console.helpers import Essay, essay, finished, gate, go, note

pytestmark = pytest.mark.slow


async def test_a_run_is_forked_with_an_edited_input_and_compared_with_its_source(harness, page):
    await finished(harness, essay, Essay("bees", "pompous"))
    await page.goto("/tasks")
    await page.get_by_role("link", name="essay").click()
    await page.get_by_role("row", name="research:0").get_by_text("Fork before here").click()

    editor = page.get_by_label("Input, as JSON")
    await editor.fill((await editor.input_value()).replace("pompous", "plain"))
    await page.get_by_role("row", name="write:0").get_by_text("Cut here").click()
    await expect(page.get_by_role("row", name="research:0")).to_contain_text("reuse")
    assert page.url.endswith("before=write%3A0")
    await button(page, "Fork and compare").dblclick()

    await expect(page.locator("h1")).to_have_text("1 of 2 calls changed")
    reused, changed = await page.locator(".compared").all()
    await expect(reused).to_contain_text("reused")
    await expect(changed.locator("del")).to_have_text(["pompous", "pompous"])
    await expect(changed.locator("ins")).to_have_text(["plain", "plain"])
    await expect(page.locator(".legend").last).to_have_text("Spent 0.1000 Inherited 0.9000")
    assert len([task async for task in harness.tasks(name="essay")]) == 2


async def test_a_double_click_aborts_one_queued_submission_and_keeps_a_draft(harness, page):
    chat = await harness.conversation("chat", responder=gate)
    await page.goto("/conversations/chat")
    composer, inbox = page.get_by_label("Input"), page.locator("#inbox form")
    for text in ("running", "again", "again"):
        await composer.fill(text)
        await composer.press("Control+Enter")
        await expect(composer).to_have_value("")
    await expect(inbox).to_have_count(2)
    unwanted, wanted = await chat.queued()

    await composer.fill("a draft")
    await button(inbox.first, "Abort").click()
    await expect(inbox).to_have_count(1)
    await page.mouse.down(click_count=2)  # the second click, with the next row now under it
    await page.mouse.up(click_count=2)
    await chat.write("note", "later")
    await expect(inbox).to_have_count(2)

    assert (await unwanted.info()).reason == "aborted"
    assert (await wanted.info()).status == "queued"
    await expect(composer).to_have_value("a draft")


async def test_a_transcript_streams_as_text_while_a_person_types(open_worker, page):
    words = asyncio.Queue()

    async def reply(request, on_text):
        said = ""
        while word := await words.get():
            on_text(word)
            said += word
        return said

    talker = Agent("talker", model=ScriptedModel(reply))
    chat = await (await open_worker(talker)).conversation("chat", responder=talker)
    await page.goto("/conversations/chat")
    composer, stream = page.get_by_label("Input"), page.locator(".streaming .prose")
    await composer.press_sequentially("half a")

    await chat.submit("Speak")
    words.put_nowait("Hello ")
    await expect(stream).to_have_text("Hello")
    words.put_nowait("<img src=x>\x1b[31m")
    await expect(stream).to_have_text(r"Hello <img src=x>\u001b[31m")
    words.put_nowait(None)

    await expect(stream).to_have_count(0)
    await expect(page.locator(".entry .prose")).to_have_text(
        ["Speak", r"Hello <img src=x>\u001b[31m"]
    )
    await page.keyboard.type(" thought")
    await expect(composer).to_have_value("half a thought")


async def test_a_live_task_keeps_what_is_typed_opened_and_refused(harness, page):
    handle = await harness.start(gate, ["question"])
    await until_status(handle, "sleeping")
    await page.goto(f"/tasks/{handle.id}")
    form, checkpoint = page.locator("#awaited form"), page.locator("#history details")
    await checkpoint.locator("summary").click()
    await form.get_by_label("Value, as JSON").fill("not json")
    await button(form, "Send the signal").click()
    await expect(form.get_by_role("alert")).to_contain_text("not JSON")

    await handle.signal(go, "from elsewhere")

    await expect(page.locator("#outcome")).to_contain_text("from elsewhere")
    await expect(checkpoint.locator("pre")).to_be_visible()
    await expect(form.get_by_label("Value, as JSON")).to_have_value("not json")
    await expect(form.get_by_role("alert")).to_be_visible()


async def test_the_slider_moves_through_a_documents_history_and_its_address(harness, page):
    chat = await harness.conversation("chat")
    for text in ("red fox", "red hen", "blue hen"):
        await note(chat, text)
    await page.goto("/conversations/chat")
    await page.get_by_role("link", name="notes").click()
    await expect(page.locator("ins")).to_have_text("blue")

    await page.get_by_role("slider").press("ArrowLeft")

    await expect(page.locator("ins")).to_have_text("hen")
    assert page.url.endswith("?revision=2")
    await page.keyboard.press("ArrowLeft")
    await expect(page.locator("#value")).to_contain_text("red fox")


async def test_an_input_that_cannot_be_sent_is_kept_and_then_sent_once(harness, page):
    chat = await harness.conversation("chat", responder=gate)
    await page.goto("/conversations/chat")

    async def lose_the_reply(route):
        await route.fetch(max_redirects=0)
        await route.abort()

    await page.route("**/submit", lose_the_reply, times=1)
    await page.get_by_label("Input").fill("only once")
    await button(page, "Submit").click()
    await expect(page.locator("#notice")).to_contain_text("cannot be reached")
    await expect(page.locator(".from-user")).to_have_count(1)
    await button(page, "Submit").click()

    await expect(page.get_by_label("Input")).to_have_value("")
    assert await chat.queued() == []


ATTEMPTS = """async (console) => {
  const loads = (tag, src) => new Promise((resolve) => document.body.append(Object.assign(
    document.createElement(tag), { src, onload: () => resolve(true), onerror: () => resolve(false) }
  )));
  const reads = (path, options) => fetch(console + path, { credentials: "include", ...options })
    .then((response) => response.text()).then(Boolean, () => false);
  const streams = (path) => new Promise((resolve) => {
    const source = new EventSource(console + path, { withCredentials: true });
    source.onopen = source.onerror = ({ type }) => (source.close(), resolve(type === "open"));
  });
  const post = { method: "POST", body: '{"content": "from elsewhere"}' };
  await loads("iframe", `${console}/conversations/chat`);
  return {
    page: await reads("/conversations/chat"),
    api: await reads("/api/conversations/chat"),
    events: await streams("/api/conversations/chat/events"),
    script: await loads("script", `${console}/static/console.js`),
    image: await loads("img", `${console}/static/icon.svg`),
    post: await reads("/api/conversations/chat/submissions", post),
    blind: await reads("/api/conversations/chat/submissions", { ...post, mode: "no-cors" }),
  };
}"""


@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 403), ("localhost", 401)])
async def test_a_page_of_another_origin_can_neither_read_nor_act(harness, page, host, status):
    """Another port of the same host is sent the cookie, and another host is not."""
    chat = await harness.conversation("chat", responder=gate)
    console, elsewhere = page.url.rstrip("/"), FastAPI()
    form = f"""<form method="post" action="{console}/conversations/chat/submit">
        <input name="content" value="from elsewhere"><input name="nonce" value="1"><button>Send"""
    elsewhere.get("/", response_class=HTMLResponse)(lambda: form)
    elsewhere.state.stopping = Stopping()

    async with serving(elsewhere, "127.0.0.1", 0) as address:
        other = await page.context.new_page()
        await other.goto(f"http://{host}:{address.port}/")
        outcomes = await other.evaluate(ATTEMPTS, console)
        assert [name for name, worked in outcomes.items() if worked] == []
        assert [frame.url for frame in other.frames if frame.url.startswith(console)] == []
        async with other.expect_response(f"{console}/conversations/chat/submit") as refused:
            await button(other, "Send").click()
        assert (await refused.value).status == status
        # Closing a page in mid-navigation can hang.
        await other.wait_for_url(f"{console}/conversations/chat/submit")
        await other.close()

    assert [entry async for entry in chat.entries()] == []
