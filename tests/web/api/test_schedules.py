"""Schedules, and starts that are put off, over HTTP."""

import pytest

from tests.web.api.conftest import all_pages, ok
from tests.web.conftest import problem_of

NIGHTLY = {"task": "echo", "input": [1], "cron": "30 2 * * *", "tz": "Europe/Berlin"}


async def test_a_schedule_is_set_listed_paused_and_deleted(api):
    made = await ok(api.put("/schedules/eu%2Fnightly", json=NIGHTLY))
    await ok(api.put("/schedules/often", json={"task": "echo", "every": 60}))
    assert made.items() >= (NIGHTLY | {"name": "eu/nightly", "last": None}).items()
    assert await ok(api.get("/schedules/eu%2Fnightly")) == made
    pages = await all_pages(api, "/schedules", limit=1)
    assert [[each["name"] for each in page] for page in pages] == [["eu/nightly"], ["often"]]

    assert (await ok(api.post("/schedules/often/pause")))["next_at"] is None
    assert (await ok(api.post("/schedules/often/unpause")))["paused"] is False
    await ok(api.delete("/schedules/often"))
    problem_of(await api.get("/schedules/often/firings"), 404)


async def test_a_trigger_and_a_backfill_show_among_the_firings(api):
    await ok(api.put("/schedules/s", json=NIGHTLY))
    task = await ok(api.post("/schedules/s/trigger", headers={"Idempotency-Key": "now"}))
    again = await api.post("/schedules/s/trigger", headers={"Idempotency-Key": "now"})
    assert (again.json()["id"], again.headers["Idempotent-Replayed"]) == (task["id"], "true")
    span = {"since": "2020-01-01", "until": "2020-01-03"}
    assert await ok(api.post("/schedules/s/backfill", json=span)) == {"queued": 2}

    pages = await all_pages(api, "/schedules/s/firings", limit=2)
    assert [[each["task_id"] for each in page] for page in pages] == [[task["id"], None], [None]]
    problem_of(await api.get("/schedules/s/firings?after=nonsense"), 422)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"cron": "0 25 * * *"}, "bad hour"), ({"tz": "Berlin"}, "zone"), ({"every": 5}, "either")],
)
async def test_a_bad_schedule_is_a_422(api, change, complaint):
    refused = await api.put("/schedules/s", json=NIGHTLY | change)
    assert complaint in problem_of(refused, 422)["detail"]


async def test_a_start_can_be_put_off_or_debounced(api):
    fixed = await ok(api.post("/tasks", json={"name": "echo", "at": "2090-01-01T09:00+01:00"}))
    assert fixed["due_at"] == "2090-01-01T08:00:00+00:00"
    assert (await ok(api.post("/tasks", json={"name": "echo", "delay": 60})))["due_at"]

    burst = {"name": "echo", "debounce": {"key": "k", "seconds": 60}}
    first, last = [await ok(api.post("/tasks", json=burst | {"input": n})) for n in (1, 2)]
    assert (last["id"], last["input"]) == (first["id"], 2)
