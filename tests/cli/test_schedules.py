"""`perdure schedules`, and starts that are put off."""

from datetime import UTC, datetime, timedelta


async def test_a_schedule_is_set_listed_paused_and_deleted(perdure):
    options = "--cron", "30 2 * * *", "--tz", "Europe/Berlin", "--overlap", "Queue"
    made = await perdure("schedules", "set", "nightly", "echo", '{"a": 1}', *options)
    await perdure("schedules", "set", "often", "echo", "--every", "5m", "--label", "tenant=acme")
    assert made.out.startswith("Schedule nightly next fires at ")

    assert (await perdure("schedules", "pause", "often")).out == "Schedule often is paused.\n"
    _, nightly, often = (await perdure("schedules", "list")).lines
    assert nightly.startswith("nightly echo 30 2 * * * Europe/Berlin 20")
    assert often == "often echo every 300s paused -"
    assert {'input {"a": 1}', "overlap queue"} <= set(
        (await perdure("schedules", "show", "nightly")).lines
    )
    assert (await perdure("schedules", "unpause", "often", "--json")).json["paused"] is False

    await perdure("schedules", "delete", "often")
    assert "no schedule named 'often'" in (await perdure("schedules", "show", "often")).error


async def test_a_trigger_and_a_backfill_show_among_the_firings(perdure):
    await perdure("schedules", "set", "s", "echo", "--cron", "0 0 * * *")
    task_id = (await perdure("schedules", "trigger", "s", "-q")).out.strip()
    span = "--since", "2020-01-01", "--until", "2 January 2020"
    assert (await perdure("schedules", "backfill", "s", *span)).out == "Queued 2 firings.\n"

    first = (await perdure("schedules", "firings", "s", "--limit", 2, "--json")).json
    assert [firing["task_id"] for firing in first["items"]] == [task_id, None]
    rest = await perdure("schedules", "firings", "s", "--after", first["next"])
    assert rest.lines[1:] == ["2020-01-01 00:00:00Z queued"]


async def test_a_bad_expression_names_its_part(perdure):
    refused = await perdure("schedules", "set", "s", "echo", "--cron", "0 25 * * *")
    assert "bad hour, '25'" in refused.error


async def test_a_start_can_be_put_off(perdure):
    later = await perdure("tasks", "start", "echo", "--delay", "2h", "--json")
    assert datetime.fromisoformat(later.json["due_at"]) > datetime.now(UTC) + timedelta(hours=1)
    fixed = await perdure("tasks", "start", "echo", "--at", "2090-01-01 09:00 +01:00", "-q")
    assert "due 2090-01-01 08:00:00Z" in (await perdure("tasks", "show", fixed.out.strip())).lines
