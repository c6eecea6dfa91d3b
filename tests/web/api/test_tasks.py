import pytest

from tests.support.harness_fixtures import until_status
from tests.web.api.conftest import all_pages, ok
from tests.web.conftest import client_of, problem_of

ORDER = {"items": ["tea", "jam"], "greeting": "Thanks"}


async def run(api, name, input):
    started = await ok(api.post("/tasks", json={"name": name, "input": input}))
    return await ok(api.get(f"/tasks/{started['id']}?wait=30"))


@pytest.fixture(params=["without task code", "with task code"])
async def any_api(request, serve, harness, worker):
    served = harness if request.param == "without task code" else worker
    async with client_of(f"{await serve(served)}/api") as client:
        yield client


async def test_a_run_is_shown_previewed_forked_and_compared(any_api):
    api = any_api
    source = await run(api, "order", ORDER)
    path = f"/tasks/{source['id']}"
    assert source["outcome"] == {"status": "completed", "result": "Thanks: 6"}
    assert (await ok(api.get(f"{path}/report")))["spent"]["cost"] == "0.45"
    assert (await ok(api.get(f"{path}/history")))["events"][-1]["type"] == "outcome"
    preview = await ok(api.get(f"{path}/fork-preview?before=letter"))
    assert [call["identity"] for call in preview["calls"] if not call["reused"]] == ["letter:0"]
    assert preview["refusal"] is None

    request = {"before": "letter", "input": ORDER | {"greeting": "Cheers"}}
    fork, again = [
        await ok(api.post(f"{path}/forks", json=request, headers={"Idempotency-Key": "k"}))
        for _ in range(2)
    ]
    assert fork["id"] == again["id"]
    other = {**request, "input": None}
    reused = await api.post(f"{path}/forks", json=other, headers={"Idempotency-Key": "k"})
    assert reused.status_code == 422
    assert (await ok(api.get(f"/tasks/{fork['id']}?wait=30")))["outcome"]["result"] == "Cheers: 6"
    comparison = await ok(api.get(f"{path}/compare/{fork['id']}"))
    assert comparison["changed"]
    changes = [(c["identity"], c["output_paths"]) for c in comparison["calls"] if c["changed"]]
    assert changes == [("letter:0", ["/text"])]


async def test_a_signal_wakes_a_task_and_its_result_is_plain_json(any_api):
    id = (await ok(any_api.post("/tasks", json={"name": "gate"})))["id"]
    signal = {"name": "go", "value": 7}
    assert await ok(any_api.post(f"/tasks/{id}/signals", json=signal)) == {"result": "delivered"}
    assert (await ok(any_api.get(f"/tasks/{id}?wait=30")))["outcome"]["result"] == {"cents": 7}


async def test_a_fork_that_repeats_effects_must_say_so(api, worker):
    forks = f"/tasks/{(await run(api, 'pay', 5))['id']}/forks"
    refusal = problem_of(await api.post(forks, json={"before": "charge"}), 409)
    assert '"repeat_effects": true' in refusal["detail"]
    fork = await ok(api.post(forks, json={"before": "charge", "repeat_effects": True}))
    assert fork["input"] == 5


async def test_a_task_is_aborted_by_the_start_of_its_id(api, worker):
    handle = await worker.start("scribble", None)
    await until_status(handle, "sleeping")
    shown = await ok(api.get(f"/tasks/{handle.id[:13].upper()}"))
    assert shown["awaiting_signals"] == [{"name": "go", "key": "default"}]
    assert await ok(api.post(f"/tasks/{handle.id[:13]}/abort")) == {"result": "marked"}
    assert (await handle.wait(30)).status == "aborted"


async def test_a_task_that_nobody_can_run_shows_in_the_status_and_can_be_orphaned(api):
    id = (await ok(api.post("/tasks", json={"name": "unknown"})))["id"]
    status = await ok(api.get("/status"))
    assert status["oldest_pending"]["id"] == id
    assert [group["task_ids"] for group in status["blocked"]] == [[id]]
    await ok(api.post(f"/tasks/{id}/abort", json={"orphan": True}))
    assert (await ok(api.get(f"/tasks/{id}?wait=30")))["outcome"]["status"] == "orphaned"


async def test_starting_a_task_is_idempotent_under_a_key(api):
    def start(input):
        body = {"name": "pay", "input": input}
        return api.post("/tasks", json=body, headers={"Idempotency-Key": "k"})

    assert (await ok(start(1)))["id"] == (await ok(start(1)))["id"]
    assert problem_of(await start(2), 422)["code"] == "request_conflict"


async def test_tasks_are_listed_by_page_and_by_filter(api, chat):
    for name in ["a.one", "a.two", "b.one"]:
        await ok(api.post("/tasks", json={"name": name}))
    quiet = {"name": "c", "background": True}
    problem_of(await api.post("/tasks", json=quiet), 422)
    assert (await ok(api.post("/tasks", json=quiet | {"conversation": "chat"})))["background"]

    async def names(**parameters):
        pages = await all_pages(api, "/tasks", **parameters)
        return [[task["name"] for task in page] for page in pages]

    assert await names(limit=3) == [["c", "b.one", "a.two"], ["a.one"]]
    assert await names(search="ONE", status="live") == [["b.one", "a.one"]]
    assert await names(conversation="chat") == [["c"]]
    assert await names(name="a.two") == [["a.two"]]
    assert await names(status="failed") == [[]]


async def test_a_preview_gives_the_refusal_that_the_fork_would_get(api, worker):
    path = f"/tasks/{(await run(api, 'pay', 5))['id']}"
    preview = await ok(api.get(f"{path}/fork-preview?before=charge"))
    refused = problem_of(await api.post(f"{path}/forks", json={"before": "charge"}), 409)
    assert preview["refusal"] == refused["detail"]
    assert '"repeat_effects": true' in preview["refusal"]
