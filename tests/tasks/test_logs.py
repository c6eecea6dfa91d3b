"""Logs say which task, phase and conversation they are about, and hold no payloads."""

import pytest
from structlog.testing import capture_logs

from perdure import Retry, task
from tests.support.harness_fixtures import until
from tests.tasks.helpers import outcome

SECRET = "4111-1111"


@pytest.fixture
def logs():
    with capture_logs() as logs:
        yield logs


async def assert_bound_and_clean(logs, handle, phase, level):
    async def about_it():
        return [e for e in logs if e.get("task_id") == handle.id and e["log_level"] == level]

    conversation_id = (await handle.info()).conversation_id
    for event in await until(about_it):
        bound = [event.get(key) for key in ("task", "phase", "conversation_id")]
        assert bound == ["subject", phase, conversation_id]
    assert SECRET not in repr(logs)
    assert not any("exc_info" in event for event in logs)


@pytest.mark.parametrize(
    ("event", "level"),
    [
        ("own", "info"),
        ("retry", "info"),
        ("fault", "warning"),
        ("returned value", "warning"),
        ("late error", "warning"),
    ],
)
async def test_what_a_phase_causes_to_be_logged_is_bound_and_clean(logs, launch, event, level):
    @task("subject", retry=Retry(2 if event == "retry" else 1, delay=0))
    async def subject(rt):
        await rt.checkpoint(pay(await rt.memo("card", rt.input)))

    @subject.phase
    async def pay(rt, card: str):
        if event == "own":
            rt.log.info("paying")
        if event in ("own", "late error"):
            await rt.complete(card)
        if event == "own":
            return None
        if event == "returned value":
            return card
        return int(card)  # as many errors do, this one quotes the value

    handle = await launch(subject, input=SECRET)
    await outcome(handle)
    await assert_bound_and_clean(logs, handle, "pay", level)


async def test_the_warning_of_code_that_does_not_fit_is_bound_and_clean(logs, client, open_worker):
    async def first(rt):
        await rt.complete(None)

    old, new = task("subject")(first), task("subject", version=2)(first)
    new.migrate(lambda stored: int(stored.input))
    handle = await client.start(old, SECRET)
    await open_worker(new)
    await assert_bound_and_clean(logs, handle, "start", "warning")
