from tests.agent.helpers import echoing_run, waiting_for_people
from tests.web.api.conftest import ok
from tests.web.conftest import problem_of


async def test_calls_are_decided_and_questions_answered(api, open_worker):
    desk = await waiting_for_people(open_worker)
    one, two, three = (await ok(api.get("/approvals?conversation=desk")))["items"]
    (question,) = (await ok(api.get("/questions")))["items"]
    assert (one["tool"], one["arguments"], question["text"]) == ("double", {"n": 1}, "Which size?")

    problem_of(await api.post(f"/approvals/{question['id']}/approve", json={}), 409)
    for path, body in [
        (f"/approvals/{one['id']}/approve", {}),
        (f"/approvals/{two['id']}/approve", {"arguments": {"n": 50}}),
        (f"/approvals/{three['id']}/deny", {"reason": "No."}),
        (f"/questions/{question['id']}/answer", {"text": "M"}),
    ]:
        assert await ok(api.post(path, json=body)) == {"result": "delivered"}
    assert await desk.told() == ["2", "100", "The call was denied. No.", "M"]

    sent = await ok(api.get(f"/tasks/{desk.request_id}/request"))
    assert sent["messages"] == [{"user": {"text": "hi", "media": []}}]
    assert [tool["name"] for tool in sent["tools"]] == ["double", "ask_user"]


async def test_a_run_is_forked_with_a_change(api, open_worker):
    harness, run = await echoing_run(open_worker)
    body = {"instructions": "Sing", "input": ["ho"]}
    fork = await ok(api.post(f"/tasks/{run.id}/agent-forks", json=body))
    assert await (await harness.task(fork["id"])).result(30) == "Sing ho 2"
