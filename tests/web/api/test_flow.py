"""Pauses and priorities over HTTP."""

from tests.web.api.conftest import ok


async def test_a_name_is_paused_and_unpaused(api):
    paused = await ok(api.put("/pauses/eu%2Fmail"))
    assert await ok(api.get("/limits")) == {"limits": [], "pauses": [paused]}
    task = await ok(api.post("/tasks", json={"name": "eu/mail", "priority": 3}))
    assert (task["held_by"], task["priority"]) == ("pause", 3)
    assert (await ok(api.delete("/pauses/eu%2Fmail")))["since"] is None
    assert (await ok(api.get("/limits")))["pauses"] == []
