import asyncio

from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Hooks,
    Media,
    ScriptedModel,
    ToolCall,
    tool,
)
from tests.agent.helpers import echoing_run, waiting_for_people
from tests.support.harness_fixtures import until
from tests.web.console.helpers import gate, go, note, notes


def entries(page):
    return [each.all("div")[0].text for each in page.get("transcript").all("article")]


async def test_a_form_sent_twice_submits_once(harness, console):
    chat = await harness.conversation("chat", responder=gate)
    await chat.submit("first")
    form = (await console.open("/conversations/chat")).form("submit")

    await asyncio.gather(*(console.send(form, content="a\r\nb") for _ in range(2)))
    page = await console.send(form, content='{"n": 1}', json="1", steer="1")

    inbox = [row.text for row in page.get("inbox").all("form")]
    assert inbox == ["a b Abort", '{ "n": 1 } steer Abort']
    assert (await console.client.get(page.links("a b")[0])).text == "a\nb"


async def test_a_form_for_an_unknown_name_that_begins_an_id_is_not_delivered(harness, console):
    chat = await harness.conversation("chat", responder=gate)
    form = (await console.open(f"/conversations/{chat.id[:8]}")).form("submit")
    assert chat.id in form.attributes["action"]
    form.attributes["action"] = f"/conversations/{chat.id[:8]}/submit"

    assert (await console.send(form, content="hello")).status == 404
    assert entries(await console.open("/conversations/chat")) == []


async def test_a_refused_input_is_kept_in_its_form(harness, console):
    await harness.conversation("chat", responder=gate)
    form = (await console.open("/conversations/chat")).form("submit")

    form = (await console.send(form, content="{broken", json="1")).form("submit")

    assert "not JSON" in form.get("problem").text
    assert {"content": "{broken", "json": "1"}.items() <= form.fields().items()


async def test_stopping_a_run_twice_leaves_the_next_run_alone(harness, console):
    chat = await harness.conversation("chat", responder=gate)
    first, second = await chat.submit("first"), await chat.submit("second")
    form = (await console.open("/conversations/chat")).form("stop")

    await console.send(form)
    assert (await first.wait()).reason == "aborted"
    await console.send(form)

    await (await harness.task((await second.info()).run_id)).signal(go, "answered")
    assert (await second.wait()).status == "done"


async def test_a_long_transcript_is_paged_and_a_followed_one_keeps_its_start(harness, console):
    chat = await harness.conversation("chat")
    async with chat.commit() as tx:
        for number in range(60):
            tx.append("said", f"line {number}")

    page = await console.open("/conversations/chat")
    older = await console.open(page.links("Older entries")[0])
    assert entries(older) + entries(page) == [f"line {number}" for number in range(60)]

    refresh = asyncio.create_task(console.open(page.all("main")[0].attributes["data-source"]))
    await chat.write("said", "news")
    assert entries(await refresh) == [*entries(page), "news"]


async def test_entries_that_only_look_like_an_agents_are_shown_as_data(harness, console):
    chat = await harness.conversation("chat")
    odd = [7, None, [], {}, {"text": 1}, {"text": "", "tool_calls": [1]}, {"arguments": None}]
    odd += [{"text": "", "tool_calls": calls, "stop": []} for calls in ("", {}, [{}])]
    async with chat.commit() as tx:
        for kind in ("assistant", "tool_result", "approval", "summary"):
            for data in [*odd, {"output": "", "error": {}}, 10**5000]:
                tx.append(kind, data)

    assert len((await console.open("/conversations/chat")).all("article")) == 48


async def test_a_conversation_is_forked_at_an_entry_once_for_each_name(harness, console):
    chat = await harness.conversation("chat")
    for text in ("one", "two", "three"):
        await note(chat, text)
    links = (await console.open("/conversations/chat")).links("Fork here")
    form = (await console.open(links[1])).form("fork")

    first, second = await asyncio.gather(*(console.send(form, name="a/b") for _ in range(2)))

    assert first.path == second.path
    assert entries(first) == ["one", "two"]
    assert await (await harness.conversation("a/b")).read(notes) == {"text": "two"}
    taken = await console.send((await console.open(links[0])).form("fork"), name="a/b")
    assert "already a conversation named" in taken.form("fork").get("problem").text
    assert (await console.open("/conversations?open=a/b")).path == first.path


async def test_a_document_shows_each_revision_and_what_it_changed(harness, console):
    chat = await harness.conversation("chat")
    for text in ("red fox", "red hen", "blue hen"):
        await note(chat, text)
    async with chat.commit() as tx:
        await tx.retire(notes)
    (address,) = (await console.open("/conversations/chat")).links("notes")

    async def changes(query):
        page = await console.open(f"{address}?{query}")
        return [[each.text for each in page.all(tag)] for tag in ("del", "ins")]

    assert await changes("revision=1") == [[], []]
    assert await changes("revision=2") == [["fox"], ["hen"]]
    assert await changes("revision=3&against=1") == [["red fox"], ["blue hen"]]
    assert "It was retired" in (await console.open(address)).get("changes").text
    assert "from 1 to 4" in (await console.open(f"{address}?revision=5", 404)).get("problem").text


async def test_a_subagents_calls_are_approved_and_denied_from_its_parent(open_worker, console):
    @tool()
    def pay(cents: int) -> str:
        """Pay."""
        return f"paid {cents}"

    def pay_twice(request, on_text):
        if len(request.messages) > 1:
            return " / ".join(result.output for result in request.messages[2:])
        calls = [ToolCall(id=str(n), name="pay", arguments={"cents": n}) for n in (1, 2)]
        return AssistantMessage(tool_calls=calls)

    def delegate(request, on_text):
        if len(request.messages) > 1:
            return request.messages[-1].output
        (name,) = request.tools[0].parameters["properties"]
        return AssistantMessage(tool_calls=[ToolCall(id="1", name="clerk", arguments={name: "go"})])

    hooks = Hooks(before_tool=lambda ctx, call: AskApproval("It costs money."))
    clerk = Agent("clerk", model=ScriptedModel(pay_twice), tools=[pay], hooks=hooks)
    boss = Agent("boss", model=ScriptedModel(delegate), tools=[clerk.as_tool("clerk", "Pays.")])
    chat = await (await open_worker(boss, clerk)).conversation("chat", responder=boss)
    submission = await chat.submit("Pay both")

    async def both_asked():
        forms = (await console.open("/conversations/chat")).all("form")
        asked = [form for form in forms if "It costs money." in form.text]
        return len(asked) == 2 and sorted(asked, key=lambda form: form.text)

    one, two = await until(both_asked)
    assert "Asked by the subagent clerk" in one.text
    await console.send(one, verdict="approve")
    assert "no longer waits" in (await console.send(one, verdict="deny")).get("notice").text
    await console.send(two, verdict="deny", reason="Too much.")

    settled = await submission.wait()
    assert settled.answer.data["text"] == "paid 1 / The call was denied. Too much."
    timeline = (await console.open(f"/tasks/{settled.run_id}")).get("timeline")
    calls = [row.split()[0] for row in timeline.rows()]
    assert calls == [
        *("boss.request:0", "boss.tool:0", "clerk:0", "clerk"),
        *("clerk.request:0", "clerk.tool:0", "clerk.tool:1", "clerk.request:1", "boss.request:1"),
    ]
    assert len(timeline.links("Fork before here")) == 4


async def test_a_call_is_edited_a_question_answered_and_the_request_shown(open_worker, console):
    desk = await waiting_for_people(open_worker)
    page = await console.open("/conversations/desk")
    one, two, three = [page.get(f"approval-{id}") for id in desk.ids[:3]]
    await console.send(one, verdict="approve", arguments="ignored")
    await console.send(two, verdict="edit")
    await console.send(three, verdict="edit", arguments='{"n": 50}')
    await console.send(page.get(f"question-{desk.ids[3]}"), choice="L")
    assert await desk.told() == ["2", "4", "100", "L"]
    assert "ran with" in (await console.open("/conversations/desk")).get("transcript").text

    (link,) = (await console.open(f"/tasks/{desk.request_id}")).links("See the exact request")
    (link,) = (await console.open(link)).links("See it as JSON")
    assert (await console.client.get(link)).json()["instructions"] == "Be brief."


async def test_an_image_is_shown_and_other_media_is_only_offered(harness, console):
    chat = await harness.conversation("chat")
    png, svg = (
        Media(media_type="image/png", data=b"PNG"),
        Media(media_type="image/svg+xml", data=b"<svg/>"),
    )
    far = Media(media_type="image/png", url="https://example.com/a.png")
    await chat.write("input", ["Look.", png, svg, far])
    transcript = (await console.open("/conversations/chat")).get("transcript")

    (image,) = transcript.all("img")
    shown = await console.client.get(image.attributes["src"])
    assert (shown.headers["content-type"], shown.content) == ("image/png", b"PNG")
    offered = await console.client.get(transcript.links("image/svg+xml, 6 bytes")[0])
    assert offered.headers["content-disposition"].startswith("attachment")
    assert ("Look." in transcript.text, far.url in transcript.text) == (True, True)


async def test_an_agents_run_is_forked_at_a_turn_with_other_instructions(open_worker, console):
    harness, run = await echoing_run(open_worker)
    form = (await console.open(f"/tasks/{run.id}/fork?before=bot.request:1")).form("fork")
    await console.send(form, instructions="Sing")
    (fork,) = [info async for info in harness.tasks(name="bot") if info.id != run.id]
    assert await (await harness.task(fork.id)).result(30) == "Sing hi 2"
