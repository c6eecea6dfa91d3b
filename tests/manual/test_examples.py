import re
import sys
from pathlib import Path

import pytest

from tests.support.programs import run_program, scratch_database

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(database_url, tmp_path):
    """Runs an example from another folder, and returns its lines with spaces collapsed."""
    with scratch_database(database_url) as url:

        def run_example(name):
            finished = run_program(sys.executable, EXAMPLES / name, cwd=tmp_path, url=url)
            assert re.sub(r"So far, \d+ of \d+\n", "", finished.stderr) == ""
            return [" ".join(line.split()) for line in finished.stdout.splitlines() if line]

        yield run_example


def after(lines, heading, count):
    start = next(index for index, line in enumerate(lines) if heading in line) + 1
    return lines[start : start + count]


def test_a_declined_or_cancelled_checkout_refunds_its_payments_newest_first(run_example):
    lines = run_example("1_checkout.py")

    refunded = "aborted: abort requested bank: asked 1x, charged 1x, refunded"
    assert after(lines, "The bank declines one", 5) == [
        "checkout failed: declined",
        f"|- payment, visa {refunded}",
        f"|- payment, mastercard {refunded}",
        "|- payment, amex failed: declined bank: asked 1x, charged 0x",
        f"`- payment, gift card {refunded}",
    ]
    checkout, *payments = after(lines, "the customer cancels", 5)
    assert checkout == "checkout aborted: abort requested"
    assert all(line.endswith(refunded) for line in payments)
    assert lines[-1] == "refunded gift card, amex, mastercard, visa"


def test_a_killed_workers_checkout_is_finished_with_each_card_charged_once(run_example):
    lines = run_example("2_killed_worker.py")

    assert "It is killed with SIGKILL (exit status -9)." in lines
    assert after(lines, "A new worker", 6) == [
        "checkout completed",
        "|- payment, visa completed bank: asked 1x, charged 1x",
        "|- payment, mastercard completed bank: asked 1x, charged 1x",
        "|- payment, amex completed bank: asked 2x, charged 1x",
        "`- payment, gift card completed bank: asked 2x, charged 1x",
        "paid in all $27.50",
    ]
    restarted = ["restart" in line for line in after(lines, "each payment's history", 4)]
    assert restarted == [False, False, True, True]


def test_a_repeated_request_is_answered_once_and_a_withdrawn_follow_up_never(run_example):
    lines = run_example("3_submissions.py")

    first, again = after(lines, "then retries it", 2)
    id = first.split()[1]
    assert (first, again) == (f"first {id} duplicate=False", f"again {id} duplicate=True")
    assert after(lines, "busy", 2) == ["follow-up queued", "after abort() unanswered: aborted"]
    assert after(lines, "The transcript", 9) == ["input deploy v2", "answer done: deploy v2"]


def test_a_fork_diverges_from_its_original_however_often_the_example_runs(run_example):
    lines = run_example("4_forked_todos.py")

    assert "added 'build' Todos(items=['design', 'build'])" in lines
    assert after(lines, "A fork at", 1) == ["fork Todos(items=['design', 'build'])"]
    assert after(lines, "Each side", 2) == [
        "original Todos(items=['design', 'build', 'ship', 'apologise'])",
        "fork Todos(items=['design', 'build', 'test'])",
    ]
    assert run_example("4_forked_todos.py") == lines


def test_a_faulted_and_an_orphaned_task_each_show_their_reason(run_example):
    lines = run_example("5_bad_endings.py")

    assert "report.average faulted: ZeroDivisionError: division by zero" in lines
    assert "report.retired pending, blocked: missing_task" in lines
    assert "report.retired orphaned: missing_task" in lines


def test_three_forks_of_a_wrong_run_pay_only_for_the_calls_that_changed(run_example):
    lines = run_example("6_forked_run.py")

    fixed = [
        "advice the footbridge is closed, so use the ford; dry until three",
        "calls 1 ran, 5 reused",
        "cost $0.0082 spent, $0.0191 inherited",
    ]
    assert "closed" not in after(lines, "A trail guide", 1)[0]
    assert after(lines, "with a better prompt", 4) == [*fixed, "Compared with its source:"]
    verdicts = [line.split()[1] for line in after(lines, "Compared with", 6)]
    assert verdicts == ["same"] * 5 + ["changed"]
    assert after(lines, "Edit that note", 2)[1] == "calls 1 ran, 5 reused"
    assert after(lines, "for another trail, with no cut", 2) == [
        "advice nothing is closed; showers all day",
        "calls 6 ran, 0 reused",
    ]
    assert after(lines, "The four runs", 2) == [
        "calls 14 rather than 24",
        "cost $0.0633 rather than $0.0963",
    ]


def test_an_agent_killed_in_its_command_is_told_so_and_follows_the_steer(run_example):
    lines = run_example("7_deploying_agent.py")

    assert after(lines, "A worker runs the agent", 6) == [
        "user Deploy to staging",
        "model I will build v2 and upload it to staging.",
        "calls bash echo built v2; echo uploading to 3 hosts; sleep 60",
        "bash built v2",
        "bash uploading to 3 hosts",
        "The worker is killed with SIGKILL (exit status -9).",
    ]
    assert after(lines, "The user steers", 10) == [
        "result interrupted",
        "user Only the canary, please",
        "model The upload was cut off. I will do the canary alone.",
        "calls bash echo uploading to 1 host; sleep 0.2; echo healthy",
        "bash uploading to 1 host",
        "bash healthy",
        "result [Exit status 0.]",
        "model v2 is on the staging canary, and healthy.",
        "The first request has its answer:",
        "done v2 is on the staging canary, and healthy.",
    ]


def test_an_agent_is_forked_at_its_bad_turn_and_refunds_once(run_example):
    lines = run_example("8_forked_agent.py")

    assert after(lines, "and compare", 5) == [
        "support.request:0 same",
        "support.tool:0 same",
        "support.request:1 same",
        "support.tool:1 same",
        "support.request:2 changed: I am sorry about the teapot. Your $9 is on its way.",
    ]
    assert lines[-1] == "refunds in all 1"


def test_one_retry_finishes_300_faulted_runs_with_each_customer_charged_once(run_example):
    lines = run_example("9_retried_runs.py")

    faulted, refunded = after(lines, "Each checkout faults", 2)
    assert faulted == "300 checkouts faulted"
    assert refunded == "300 customers charged 0x, net of refunds"
    assert "customer 42 store.checkout, undo done" in lines
    assert after(lines, "$ perdure tasks retry", 1) == ["Retried: 300 of 300 tasks."]
    assert lines[-2:] == ["300 checkouts completed", "300 customers charged 1x, net of refunds"]


def test_the_tour_runs_every_example_with_no_url_and_no_logs(tmp_path):
    finished = run_program(sys.executable, EXAMPLES / "tour.py", cwd=tmp_path)

    assert re.findall(r"^(\d)\. ", finished.stdout, re.MULTILINE) == list("123456789")
    assert "That is the tour." in finished.stdout
    assert not re.search(r"\[(debug|info|warning|error) *\]", finished.stdout + finished.stderr)
    assert [path.name for path in tmp_path.iterdir()] == [".perdure"]


def test_no_example_can_shadow_a_module():
    importable = [path.stem for path in EXAMPLES.glob("*.py") if path.stem.isidentifier()]
    assert all(name.startswith("tour") for name in importable)
