"""Pauses, priorities and `perdure limits`."""

from perdure import Context, Limit, durable


@durable("cli.charge", limits=[Limit("bank", concurrency=3, rate=10, per=60, by="tenant")])
async def charge(ctx: Context, _: None) -> None:
    pass


async def test_a_task_is_paused_seen_to_be_held_and_unpaused(perdure, open_worker):
    assert (await perdure("limits")).out == "No live worker has a limit, and nothing is paused.\n"
    assert "Check its spelling" in (await perdure("tasks", "pause", "cli.charge")).out
    worker = await open_worker(charge)
    id = (await perdure("tasks", "start", "cli.charge", "--priority", "-4", "--json")).json["id"]
    assert {"held by pause", "priority -4"} <= set((await perdure("tasks", "show", id)).lines)
    assert "bank 0 of 3 10 in 60s tenant cli.charge" in (await perdure("limits")).lines
    assert (await perdure("tasks", "unpause", "cli.charge")).out == "cli.charge is not paused.\n"
    await (await worker.task(id)).result(30)
