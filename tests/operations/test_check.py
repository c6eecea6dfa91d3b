"""`perdure check` passes a sound store, and each of its checks fires on a damaged one."""

import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from attrs import Factory, define

from perdure import Doc, Runtime, Signal, task
from perdure.operations.invariants import _INVARIANTS
from tests.support.harness_fixtures import until, until_status
from tests.support.invariants import violations

never = Signal("never", str)


@define
class Notes:
    lines: list[str] = Factory(list)


notes = Doc("check.notes", Notes, history="rewindable")
scratch = Doc("check.scratch", Notes, scope="task")


@task("check.sleeper")
async def sleeper(rt: Runtime[None, None]):
    await rt.sleep(signals=[never.key()], then=rt.state)


@task("check.responder")
async def responder(rt: Runtime[list[str], str]):
    async with rt.commit() as tx:
        (await tx.doc(scratch)).lines.append("thinking")
        if rt.input == ["quick"]:
            tx.complete("done")
        else:
            tx.wait([tx.create_task(sleeper, None)], then=rt.state)


@pytest.fixture
async def sound_store(harness_on_schema):
    """An answered input, a run that waits on a sleeping child, a queued input and a history."""
    async with harness_on_schema(responder, sleeper) as harness:
        await harness.resume()
        root = await harness.root(responder=responder)
        await (await root.submit("quick", request_id="first")).wait()
        slow = await root.submit("slow", request_id="second")
        await root.submit("queued", request_id="third")
        for number in range(4):
            async with root.commit() as tx:
                (await tx.doc(notes)).lines.append(f"line {number} " * 40)
        await until_status(await harness.task((await slow.info()).run_id), "waiting")

        async def sleeping():
            return [info async for info in harness.tasks(status="sleeping")]

        await until(sleeping)


def damage(url, schema, statements):
    with psycopg.connect(url) as connection:
        connection.execute(f'SET search_path = "{schema}"')
        connection.execute(statements)


END = "UPDATE tasks SET status = 'terminal', outcome_status = 'completed', outcome = 'null'"
DAMAGE = [
    ("terminal_owner", f"{END} WHERE status = 'waiting'"),
    ("escaped_child", "UPDATE tasks SET marked = true WHERE status = 'waiting'"),
    ("early_handler", "UPDATE tasks SET unwinding = true WHERE status = 'waiting'"),
    ("stranded_waiter", f"{END} WHERE status = 'sleeping'"),
    ("stranded_task", "UPDATE tasks SET status = 'pending' WHERE status = 'sleeping'"),
    ("stranded_parked", "UPDATE tasks SET parked = true, awaiting = 9 WHERE status = 'waiting'"),
    ("stranded_undo", "UPDATE tasks SET undo = 'running'"),
    ("forgotten_undo", "UPDATE tasks SET undo = 'armed', outcome_status = 'failed'"),
    ("outcome", "UPDATE tasks SET outcome_status = NULL"),
    ("subtree_count", "UPDATE tasks SET holds = 2 WHERE status = 'waiting'"),
    ("subtree_count", "UPDATE conversations SET holds = 0"),
    ("missing_owner", "DELETE FROM tasks WHERE status = 'waiting'"),
    ("two_runs", "UPDATE tasks SET status = 'running' WHERE status = 'terminal'"),
    ("input_without_run", "UPDATE conversations SET run_id = NULL"),
    ("stranded_inbox", "UPDATE conversations SET queued = 0"),
    ("repeated_request", "UPDATE submissions SET request_id = 'same'"),
    ("lost_entry", "DELETE FROM entries WHERE kind = 'answer'"),
    ("entry_order", "UPDATE conversations SET last_seq = 0"),
    ("stranded_firing", "INSERT INTO firings VALUES ('gone', now(), 'queued', NULL)"),
    (
        "disputed_limit",
        """UPDATE workers SET state = 'live', lock_key = NULL, lease = 3600, runs = NULL;
        UPDATE worker_tasks SET limits = '[{"name": "a", "rate": 1}, {"name": "a", "rate": 2}]'""",
    ),
    ("unretired_document", "UPDATE documents SET retired = false"),
    ("missing_revision", "DELETE FROM revisions WHERE number = 3"),
    ("broken_history", "UPDATE revisions SET body = replace(body, 'line 1', 'line one')"),
    ("broken_history", "UPDATE revisions SET body = '[7' WHERE number = 3"),
]


def test_every_invariant_has_a_damage_that_breaks_it():
    assert {name for name, _ in DAMAGE} == {*_INVARIANTS, "broken_history"}


@pytest.mark.damages
@pytest.mark.parametrize(("invariant", "statements"), DAMAGE)
async def test_damage_is_reported(sound_store, database_url, schema, invariant, statements):
    assert violations(database_url, schema) == []
    damage(database_url, schema, statements)
    assert invariant in {violation.invariant for violation in violations(database_url, schema)}


@pytest.mark.damages
async def test_the_command_says_by_its_exit_status_whether_the_store_is_sound(
    sound_store, database_url, schema
):
    perdure = Path(sys.executable).with_name("perdure")
    command = [perdure, "check", "--database", database_url, "--schema", schema]
    sound = subprocess.run(command, capture_output=True, text=True)
    damage(database_url, schema, "UPDATE conversations SET run_id = NULL")
    damaged = subprocess.run(command, capture_output=True, text=True)

    assert (sound.returncode, sound.stdout) == (0, f"Schema {schema} is sound.\n")
    assert damaged.returncode == 1
    assert "input_without_run" in damaged.stdout
