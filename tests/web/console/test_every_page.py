"""Every page that links lead to, in a store where each of the user's values is hostile."""

import asyncio
import json
import re
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi import FastAPI

from perdure import Context, Doc, Fail, Runtime, Signal, TaskError, durable, task
from perdure.agent import Agent, AskApproval, AssistantMessage, Hooks, ScriptedModel, ToolCall, tool
from perdure.web import create_app
from tests.support.harness_fixtures import until, until_status
from tests.web.conftest import TOKEN, client_of
from tests.web.console.helpers import flaky
from tests.web.console.reading import Reader, parse

PREFIX = "/ops/perdure"
NAME = "\"' evil=1></textarea></title></pre><evil>&lt;{{7*7}}/?#%\u2066"
TEXT = f"{NAME}\x1b[31m\x1b]0;title\x07\x9b\x00\u202e\ud800\rend"
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")

hostile = Doc(NAME, dict[str, str], history="rewindable", initial=dict)
shared = Doc(f"{NAME}shared", dict[str, str], scope="global", initial=dict)
call_me = Signal(NAME, str)


@durable(f"{NAME}leaf")
async def leaf(ctx: Context, text: str) -> dict[str, str]:
    ctx.record_usage(NAME, cost=1)
    if text.endswith("fail"):
        raise Fail(text, {text: text})
    return {text: text}


@durable(f"{NAME}run")
async def run(ctx: Context, text: str) -> str:
    await ctx.call(leaf, text, key=NAME)
    for definition, input in ((leaf, f"{text}fail"), (flaky, text)):
        with pytest.raises(TaskError):
            await ctx.call(definition, input)
    return text


@task(f"{NAME}sleeper")
async def sleeper(rt: Runtime[str, str]) -> None:
    rt.output(TEXT)
    await rt.sleep(signals=[call_me.key(NAME)], then=wake(text=TEXT))


@sleeper.phase
async def wake(rt: Runtime[str, str], text: str) -> None:
    await rt.complete((await rt.signal_value(call_me, key=NAME)).value)


@tool()
async def echo(text: str) -> str:
    """Echo."""
    return text


async def reply(request, on_text):
    on_text(TEXT)
    if len(request.messages) > 1:
        await asyncio.Event().wait()
    calls = [ToolCall(id=NAME, name=NAME, arguments={NAME: TEXT})]
    calls.append(ToolCall(id="2", name="echo", arguments={"text": NAME}))
    return AssistantMessage(text=TEXT, tool_calls=calls)


hooks = Hooks(before_tool=lambda ctx, call: AskApproval(TEXT))
agent = Agent(f"{NAME}agent", model=ScriptedModel(reply), tools=[echo], hooks=hooks)


@pytest.fixture
async def harness(open_worker):
    return await open_worker(leaf, run, flaky, sleeper, agent)


@pytest.fixture
async def console(harness):
    host = FastAPI()
    host.mount(PREFIX, create_app(harness, token=TOKEN))
    options = {"transport": httpx.ASGITransport(host), "follow_redirects": True}
    async with client_of("http://127.0.0.1", **options) as client:
        yield Reader(client)


async def fill(harness):
    source = await harness.start(run, TEXT)
    await source.wait()
    await (await source.fork(before="flaky", input=f"other {TEXT}")).wait()
    await harness.start(f"{NAME}blocked", {TEXT: TEXT})
    await (await harness.start(flaky, TEXT, labels={"<evil>": NAME})).wait()
    await harness.schedule(NAME, leaf, TEXT, cron="@yearly", labels={"<evil>": NAME})
    chat = await harness.conversation(NAME, responder=agent)
    for text in (TEXT, f"other {TEXT}"):
        async with chat.commit() as tx:
            (await tx.doc(hostile, key=NAME))[text] = text
            (await tx.doc(shared, key=NAME))[text] = text
            tx.append(NAME, {text: text})
        await chat.submit(text, request_id=NAME + text[0])
    await until_status(await chat.start(sleeper, TEXT), "sleeping")

    async def asked():
        kinds = {entry.kind async for entry in chat.entries()}
        return {"approval", "tool_result"} <= kinds

    await until(asked)


def addresses_in(page):
    for element in page.walk():
        for name in ("href", "src", "action", "data-source", "data-here"):
            if not (address := element.attributes.get(name) or "#").startswith("#"):
                yield name, address


async def test_users_text_stays_text_and_every_link_keeps_to_the_mount(harness, console):
    await fill(harness)
    seen, waiting, showing = set(), [f"{PREFIX}/"], set()
    while waiting:
        response = await console.client.get(waiting.pop())
        assert response.status_code == 200, response.url
        assert not UNSAFE.search(response.text), response.url
        if not response.headers["content-type"].startswith("text/html"):
            continue
        page = parse(response)
        assert not [each for each in page.walk() if "evil" in (each.tag, *each.attributes)]
        assert len(page.all("script")) == 1
        ids = [each.attributes["id"] for each in page.walk() if "id" in each.attributes]
        assert len(ids) == len(set(ids))
        if "<evil>&lt;{{7*7}}" in page.all("main")[0].text:
            showing.add(re.sub(r"[0-9a-f-]{36}", "ID", page.path.removeprefix(PREFIX)))
        for name, address in addresses_in(page):
            assert address.startswith(f"{PREFIX}/")
            assert not urlsplit(address).fragment
            if name in ("href", "src") and address not in seen:
                seen.add(address)
                waiting.append(address)

    assert showing == {
        "/",
        "/start",
        *("/all/abort", "/all/retry", "/all/undo"),
        "/tasks",
        "/tasks/ID",
        "/tasks/ID/fork",
        "/tasks/ID/request",
        *("/limits", "/schedules", "/schedule", "/documents", "/failures/ID"),
        "/compare/ID/ID",
        "/conversations",
        "/conversations/ID",
        "/conversations/ID/fork",
        "/documents/ID",
        "/workers",
    }


async def test_a_form_sends_back_odd_names_and_values_just_as_they_are(harness, console):
    source, waiter = await harness.start(run, TEXT), await harness.start(sleeper, "")
    await source.wait()
    await until_status(waiter, "sleeping")

    page = await console.open(f"{PREFIX}/tasks/{waiter.id}")
    assert r"\u001b[31m" in page.get("output").text
    await console.send(page.get("awaited").form("signal"), value=json.dumps(TEXT))
    assert await waiter.result() == TEXT

    link = (await console.open(f"{PREFIX}/tasks/{source.id}")).links("Fork before here")[0]
    form = (await console.open(link)).form("fork")
    refused = await console.send(form, input=NAME)
    assert refused.form("fork").fields()["input"] == NAME
    compared = await console.send(form, input=form.fields()["input"].replace("end", "edited"))
    fork = await harness.task(compared.path.rpartition("/")[2])
    assert await fork.result() == TEXT.replace("end", "edited")
