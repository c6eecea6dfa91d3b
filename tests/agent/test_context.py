import pytest

from perdure import DefinitionError
from perdure.agent import (
    Agent,
    AssistantMessage,
    Compaction,
    ModelError,
    ScriptedModel,
    ToolResult,
    _reading,
    tool,
)
from tests.agent.helpers import call, calling, double, entries, override, responses, say, texts


async def test_the_model_sees_inputs_responses_and_notes_but_no_other_writes(open_chat):
    chat, bot = await open_chat(["one", "two"])
    await say(chat, {"café": 1})
    await chat.write("note", {"text": "a note"})
    await chat.write("audit", {"text": "private"})
    await chat.write("assistant", "a misfit")
    await say(chat, "again")
    assert texts(bot.requests[1]) == ['{"café": 1}', "one", "a note", "again"]


async def test_the_context_is_the_newest_head_and_what_follows_its_target(open_chat):
    chat, bot = await open_chat(["ok", "ok"])
    async with chat.commit() as tx:
        tx.append("input", "dropped")
        first = tx.append("input", "dropped too")
        second = tx.append("input", "kept")
        tx.append("note", {"text": "old head"}, head=first)
        tx.append("note", {"text": "new head"}, head=second)
    await say(chat, "hi")
    await chat.reset("handoff")
    await say(chat, "anew")
    assert list(map(texts, bot.requests)) == [["new head", "kept", "hi"], ["handoff", "anew"]]


async def test_reading_the_context_stops_at_the_head_and_then_takes_only_what_is_new(open_chat):
    chat, _ = await open_chat([])
    await chat.write("note", {"text": "old"})
    await chat.reset("handoff")
    seen = []

    class Spy:
        conversation_id = chat.id

        async def entries(self, **options):
            async for entry in chat.entries(**options):
                seen.append(entry.data["text"])
                yield entry

    for text in "ab":
        await chat.write("note", {"text": text})
        active = await _reading.read_active(Spy())
    assert seen == ["a", "handoff", "b", "a"]
    assert [message.text for message in active.messages()] == ["handoff", "a", "b"]


async def test_a_response_that_failed_is_kept_but_never_sent(open_chat):
    def reply(request, on_text):
        if len(bot.requests) > 1:
            return "whole"
        on_text("hal")
        raise ModelError("dropped", transient=True)

    chat, bot = await open_chat(reply)
    await say(chat, "hi")
    assert await responses(chat) == [("error", "hal"), ("stop", "whole")]
    assert texts(bot.requests[1]) == ["hi"]


async def test_results_follow_their_calls_and_strays_are_dropped(open_chat):
    chat, bot = await open_chat(["ok"])
    calls = [call("double", id) for id in "abc"]
    async with chat.commit() as tx:
        tx.append("input", "first")
        tx.append("assistant", {"text": "", "tool_calls": calls, "stop": "tool_use"})
        tx.append("tool_result", {"call_id": "c", "output": "C", "error": None})
        tx.append("input", "between")
        for id in ("stray", "a", "a"):
            tx.append("tool_result", {"call_id": id, "output": id.upper(), "error": None})
    await say(chat, "last")
    _, _, a, b, c, between, _ = bot.requests[0].messages
    assert (a.output, c.output, between.text) == ("A", "C", "between")
    assert (b.call_id, b.error) == ("b", "interrupted")
    assert len(await entries(chat, "tool_result")) == 4


async def test_each_request_begins_with_the_one_before_and_keeps_provider_data(open_chat):
    signed = calling(call("double", n="2"), provider_data={"signature": "abc"})
    chat, bot = await open_chat([signed, "four", "bye"], tools=[double], instructions="Be brief.")
    await say(chat, "hi")
    await say(chat, "thanks")
    first, second, third = bot.requests
    assert third.messages[: len(second.messages)] == second.messages
    assert (third.instructions, third.tools) == (first.instructions, first.tools)
    assert third.messages[1].provider_data == {"signature": "abc"}


async def test_a_conversation_overrides_the_model_instructions_and_tools(open_chat):
    @tool()
    def hidden() -> None:
        raise AssertionError

    other = ScriptedModel([calling(call("hidden")), "from the other"], name="other")
    chat, bot = await open_chat([], tools=[double, hidden], other_models=[other])
    await override(
        chat, model="other", instructions="Rhyme.", tools=["double"], compaction=Compaction()
    )
    assert (await say(chat, "hi")).answer.data["text"] == "from the other"
    request = other.requests[1]
    assert (request.instructions, [spec.name for spec in request.tools]) == ("Rhyme.", ["double"])
    assert request.messages[-1].error == "tool_unavailable"
    assert not bot.requests


async def test_an_override_that_names_no_model_ends_the_run(open_chat):
    chat, _ = await open_chat([])
    await override(chat, model="nonsense")
    settled = await say(chat, "hi")
    assert settled.reason == "model_error"
    assert "nonsense" in settled.detail


async def test_a_fork_starts_with_the_overrides_of_its_point_and_may_change_them(open_chat):
    chat, bot = await open_chat([calling(call("double", n=1)), *"abc"], tools=[double])
    await override(chat, instructions="then")
    await say(chat, "hi")
    await override(chat, instructions="now")
    question, response, *_ = await entries(chat)

    await (await (await chat.fork(response.id)).proceed()).wait(30)
    assert bot.requests[-1].instructions == "then"
    assert isinstance(missing := bot.requests[-1].messages[-1], ToolResult)
    assert missing.error == "interrupted"

    fork = await chat.fork(question.id)
    await override(fork, instructions="other")
    assert (await (await fork.proceed()).wait(30)).answer.data["text"] == "c"
    assert (bot.requests[-1].instructions, texts(bot.requests[-1])) == ("other", ["hi"])


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"tools": [print]}, "not a tool"),
        ({"tools": [double, tool(name="double")(lambda: None)]}, "two tools"),
        ({"max_turns": 0}, "max_turns"),
        ({"retry": 3}, "Retry"),
        ({"model": "nonsense"}, "nonsense"),
        ({"model": ScriptedModel([AssistantMessage()], context_window=None)}, "context_window"),
    ],
)
def test_a_mistake_in_an_agents_definition_is_told_at_once(options, says):
    with pytest.raises(DefinitionError, match=says):
        Agent("bot", **{"model": ScriptedModel([]), **options})
