# ruff: noqa: F811  (parameters name the imported fixtures)
"""Images and documents, from the input or a tool to the provider."""

import base64
import random

import psycopg
import pytest

from perdure.agent import Agent, Compaction, Media, MediaRefused, ScriptedModel, tool
from tests.agent.helpers import AT_ONCE, entries, is_for_summary, say, texts, using
from tests.agent.providers import anthropic, openai, provider  # noqa: F401
from tests.support.mock_provider import Rejection, Reply

PNG = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(150_000)
PDF = b"%PDF-1.4 /Type /Pages /Type /Page /Type /Page"
IMAGE = Media(media_type="image/png", data=PNG)


def encoded(data):
    return base64.b64encode(data).decode()


def binary(data, media_type="image/png"):
    """As a client with no pydantic-ai sends it."""
    return {"kind": "binary", "media_type": media_type, "data": encoded(data)}


def returning(value):
    return tool(name="shoot")(lambda: value)


def stored_texts(database_url, schema, column):
    with psycopg.connect(database_url) as connection:
        tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
        return sum(
            connection.execute(
                f'SELECT coalesce(sum({column}), 0) FROM "{schema}".{name} r'
            ).fetchone()[0]
            for (name,) in connection.execute(tables, [schema]).fetchall()
        )


async def test_a_tools_image_is_stored_once_and_sent_as_media_in_every_later_turn(
    open_chat, database_url, schema
):
    chat, bot = await open_chat(using("shoot"), tools=[returning({"shot": IMAGE, "n": 1})])
    await say(chat, "hi")
    result = bot.requests[1].messages[-1]
    assert (result.output, result.media) == ('{"shot":"[attachment 1]","n":1}', (IMAGE,))
    holding = f"(strpos(r::text, '{encoded(PNG)[:60]}') > 0)::int"
    assert stored_texts(database_url, schema, holding) == 1
    await say(chat, "again")
    assert bot.requests[2].messages[2].media == (IMAGE,)


async def test_json_that_a_tool_passes_on_is_never_taken_for_media(open_chat):
    foreign = {"kind": "image-url", "url": "https://example.com/a.png"}
    chat, bot = await open_chat(using("shoot"), tools=[returning(foreign)])
    await say(chat, "hi")
    assert bot.requests[1].messages[-1].media == ()


async def test_media_is_sized_as_media_and_left_out_of_a_summary(open_chat):
    chat, bot = await open_chat(
        lambda *_: "I see.",
        context_window=20_000,
        compaction=Compaction(keep_recent_tokens=1, reserve_tokens=1000, background_tokens=0),
    )
    settled = await say(chat, [IMAGE, binary(PDF, "application/pdf")])
    assert settled.answer.data["usage"]["input_tokens"] == 1600 + 2 * 2500
    assert not any(map(is_for_summary, bot.requests))
    await (await chat.start("bot.compact", None)).result(30)
    assert "[attachment] image/png" in texts(bot.requests[-1])[0]


async def test_what_is_too_large_or_at_a_strange_address_is_named_in_its_place(open_chat):
    huge = Media(media_type="image/png", data=bytes(21 * 1024 * 1024))
    chat, bot = await open_chat(using("shoot"), tools=[returning(huge)])
    await say(chat, ["Look.", {"kind": "image-url", "url": "s3://bucket/a.png"}])
    asked, _, result = bot.requests[1].messages
    assert (
        asked.text
        == "Look.\n[An attachment (image/png) was not sent. Its address is not http or https.]"
    )
    assert "22,020,096 bytes, and the limit is" in result.output
    assert asked.media == result.media == ()


async def test_older_media_goes_too_if_the_model_takes_none(open_chat):
    refusal = MediaRefused("No images.")
    chat, bot = await open_chat(["seen", refusal, refusal, "blind", "still"])
    for content in (binary(PNG), binary(PNG), "more"):
        assert (await say(chat, content)).status == "done"
    counts = [sum(len(getattr(m, "media", ())) for m in each.messages) for each in bot.requests]
    assert counts == [1, 2, 1, 0, 0]


@pytest.mark.slow
async def test_each_provider_is_sent_pydantic_ais_media_as_its_own(provider, open_worker):
    from pydantic_ai import BinaryContent, ImageUrl

    provider.will(Reply(calls=[("a", "shoot", "{}")]), Reply("A cat."), Reply("A dog."))
    shot = returning(["Here.", BinaryContent(PNG[:900], media_type="image/png")])
    agent = Agent("bot", model=provider.model, tools=[shot])
    harness = await open_worker(agent)
    image, pdf = (
        BinaryContent(PNG, media_type="image/png"),
        BinaryContent(PDF, media_type="application/pdf"),
    )
    content = ["What is this?", image, pdf, ImageUrl("https://example.com/a.png")]

    assert (await say(await harness.conversation(responder=agent), content)).status == "done"
    assert await (await harness.start(agent, [["And this?", image]])).result(30) == "A dog."

    body = provider.bodies[1].decode()
    assert [body.count(encoded(data)) for data in (PNG, PDF, PNG[:900])] == [1, 1, 2]
    is_openai = provider.model.startswith("openai")
    blocks = (
        ('"type":"image_url"', '"type":"file"')
        if is_openai
        else ('"type":"image"', '"type":"document"')
    )
    assert [body.count(block) for block in blocks] == [3, 1]
    assert provider.bodies[2].decode().count(blocks[0]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("bad", [binary(b"no image"), binary(b"PK", "application/zip")])
async def test_media_that_a_provider_refuses_is_left_out_from_then_on(provider, open_worker, bad):
    provider.will(Reply("A cat."), Reply("I cannot see it."), Reply("Bye."))
    agent = Agent("bot", model=provider.model, retry=AT_ONCE)
    chat = await (await open_worker(agent)).conversation(responder=agent)
    for content in (binary(PNG), ["And this?", bad], "Thanks."):
        assert (await say(chat, content)).status == "done"
    last = provider.bodies[-1].decode()
    assert (encoded(PNG) in last, "was not sent. The model refused it" in last) == (True, True)
    assert len(await entries(chat, "media_refused")) == 1


@pytest.mark.slow
async def test_a_refusal_that_has_another_cause_costs_no_media(provider, open_worker):
    provider.will(Rejection("Bad setting."), Rejection("Bad setting."), Reply("A cat."))
    chat = await (await open_worker(Agent("bot", model=provider.model))).conversation(
        responder="bot"
    )
    assert (await say(chat, binary(PNG))).detail == "Bad setting."
    await (await chat.proceed()).wait(30)
    assert encoded(PNG) in provider.bodies[-1].decode()


@pytest.mark.slow
async def test_bytes_per_turn_stay_flat_over_200_turns_with_an_image_in_the_history(
    open_worker, database_url, schema
):
    model = ScriptedModel(lambda *_: "A cat.")
    chat = await (await open_worker(Agent("bot", model=model))).conversation(responder="bot")
    await say(chat, ["What is this?", binary(PNG)])
    sizes = []
    for turn in range(201):
        if turn % 50 == 0:
            sizes.append(stored_texts(database_url, schema, "length(r::text)"))
        await say(chat, "And now?")
    assert model.requests[-1].messages[0].media == (IMAGE,)
    first, last = (sizes[1] - sizes[0]) / 50, (sizes[-1] - sizes[-2]) / 50
    assert last < 1.05 * first < 10_000
