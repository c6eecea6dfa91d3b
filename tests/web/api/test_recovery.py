"""Labels, filters, retry and undo over HTTP."""

import pytest

from perdure import durable, task
from tests.recovery.bank import Bank
from tests.web.conftest import problem_of


@pytest.fixture
async def bank(open_worker):
    bank = Bank()

    @durable("checkout")
    async def checkout(ctx, card):
        await ctx.call(bank.charge, card)

    @task("clerk")
    async def clerk(rt):
        await rt.call(bank.charge, rt.input[0])
        await rt.complete(dict(rt.labels))

    await open_worker(checkout, clerk, bank.charge, poll=0.05)
    return bank


async def ended(api, id):
    return (await api.get(f"/tasks/{id}", params={"wait": 20})).json()


async def check_out(api, card, /, **labels):
    body = {"name": "checkout", "input": card, "labels": labels}
    started = await api.post("/tasks", json=body, headers={"Idempotency-Key": card})
    return await ended(api, started.json()["id"])


async def test_a_run_is_retried_and_then_undone(api, bank):
    bank.broken = {"a"}
    info = await check_out(api, "a")
    id = info["id"]
    assert (info["outcome"]["status"], info["undo"], bank.kept) == ("faulted", "done", [])
    bank.broken = set()
    assert (await api.post(f"/tasks/{id}/retry")).json()["id"] == id
    assert ((await ended(api, id))["outcome"]["status"], bank.kept) == ("completed", ["a"])
    assert "ended completed" in problem_of(await api.post(f"/tasks/{id}/retry"), 409)["detail"]
    for _ in range(2):
        assert (await api.post(f"/tasks/{id}/undo")).status_code == 200
        assert ((await ended(api, id))["undo"], bank.refunded) == ("done", ["a", "a"])


@pytest.mark.parametrize("action", ["retry", "undo"])
async def test_a_child_is_refused_with_the_task_to_ask_instead(api, bank, action):
    root = await check_out(api, "a")
    (child,) = (await api.get(f"/tasks/{root['id']}/report")).json()["calls"]
    refusal = problem_of(await api.post(f"/tasks/{child['task_id']}/{action}"), 409)
    assert root["id"] in refusal["detail"]


async def test_a_list_is_narrowed_by_each_filter(api, bank):
    bank.broken, bank.unrefundable = {"b", "c"}, {"c"}
    tenants = {"a": "acme", "b": "acme", "c": "zenith"}
    by_id = {(await check_out(api, c, tenant=t, card=c))["id"]: c for c, t in tenants.items()}

    async def cards(**filters):
        page = await api.get("/tasks", params={"top_level": True, **filters})
        return "".join(by_id[item["id"]] for item in page.json()["items"])

    assert await cards(label="tenant=acme") == "ba"
    assert await cards(label=["tenant=acme", "card=a"]) == "a"
    assert await cards(outcome="faulted") == "cb"
    assert await cards(request_id="b") == "b"
    assert await cards(undo_failed=True) == "c"
    assert await cards(since="1h ago", blocked=False) == "cba"
    assert [await cards(until="1h ago"), await cards(label="tenant=x")] == ["", ""]
    for malformed in ({"label": "tenant"}, {"outcome": "broke"}, {"since": "soon"}):
        assert problem_of(await api.get("/tasks", params=malformed), 422)["code"] == "invalid_value"


@pytest.mark.parametrize("labels", [{"a=b": "c"}, {"perdure.eval": "x"}, {"tenant": 5}])
async def test_malformed_labels_start_nothing(api, labels):
    problem_of(await api.post("/tasks", json={"name": "checkout", "labels": labels}), 422)
    assert (await api.get("/tasks")).json()["items"] == []


async def test_a_repeated_key_opens_one_conversation(api):
    async def opened(key):
        headers = {"Idempotency-Key": key}
        return (await api.post("/conversations", json={}, headers=headers)).json()["id"]

    assert await opened("first") == await opened("first") != await opened("second")


async def test_runs_have_their_conversations_labels_and_conversations_compare(api, bank):
    for name, card in {"one": "a", "same": "a", "other": "b"}.items():
        body = {"name": name, "responder": "clerk", "labels": {"tenant": "acme"}}
        await api.post("/conversations", json=body)
        body = {"content": card, "labels": {"channel": "mail"}}
        id = (await api.post(f"/conversations/{name}/submissions", json=body)).json()["id"]
        info = (await api.get(f"/submissions/{id}", params={"wait": 20})).json()
        assert info["answer"]["data"] == {"tenant": "acme", "channel": "mail"}
    assert (await api.get("/conversations/one/compare/same")).json()["changed"] is False
    rows = (await api.get("/conversations/one/compare/other")).json()["calls"]
    assert [row["identity"] for row in rows if row["changed"]] == ["clerk:0/charge:0"]
    problem_of(await api.get("/conversations/one/compare/absent"), 404)
