from tests.agent.helpers import echoing_run, waiting_for_people


async def test_calls_are_decided_questions_answered_and_a_request_shown(perdure, open_worker):
    desk = await waiting_for_people(open_worker)
    one, two, three, question = desk.ids
    listed = (await perdure("agent", "pending", "--conversation", "desk")).lines
    assert listed[1] == f'{one} desk approve double {{"n": 1}}'
    assert listed[4] == f'{question} desk answer "Which size?"'

    assert "No call waits" in (await perdure("agent", "answer", one, "M")).error
    assert "one JSON object" in (await perdure("agent", "approve", one, "--arguments", "5")).error
    await perdure("agent", "approve", one)
    await perdure("agent", "approve", two, "--arguments", '{"n": 50}')
    await perdure("agent", "deny", three, "--reason", "No.")
    await perdure("agent", "answer", question, "M")
    assert await desk.told() == ["2", "100", "The call was denied. No.", "M"]

    assert (
        '"instructions": "Be brief.",' in (await perdure("agent", "request", desk.request_id)).lines
    )


async def test_a_run_is_forked_with_a_change(perdure, open_worker):
    harness, run = await echoing_run(open_worker)
    for change, answer in [
        (["--instructions", "Sing", "--input", "ho"], "Sing ho 2"),
        (["--result", "bot.tool:0=5"], "Say hi 5"),
    ]:
        forked = await perdure("agent", "fork", run.id, *change, "-q")
        assert await (await harness.task(forked.out.strip())).result(30) == answer
