import io
import re
import sys
from pathlib import Path

import pytest

from tests.cli.cast import Order, order, pay
from tests.support.programs import run_program

CALLS = ["quote:0", "quote:0/price:key:tea", "quote:0/price:key:jam", "letter:0"]
NO_TASK = "00000000-0000-7000-8000-000000000000"


@pytest.fixture
def fork_of(perdure, worker):
    async def fork_of(source, *arguments):
        made = await perdure("tasks", "fork", source.id, "--json", *arguments)
        assert (made.status, made.err) == (0, "")
        fork = await worker.task(made.json["id"])
        await fork.wait(30)
        return fork

    return fork_of


async def count_tasks(harness):
    return len([info async for info in harness.tasks()])


async def test_show_gives_the_tree_with_status_time_and_cost(perdure, source):
    shown = await perdure("tasks", "show", source.id)

    assert shown.status == 0
    assert {'result "Thanks: 6"', "spent 0.45 (25 tokens in, 9 out)"} <= set(shown.lines)
    assert [re.sub(r"\d+\.\d\ds", "TIME", line) for line in shown.lines[-4:]] == [
        "quote:0 completed TIME 0.2",
        "price:key:tea completed TIME 0.1",
        "price:key:jam completed TIME 0.1",
        "letter:0 completed TIME 0.25",
    ]
    assert "\n  price:key:tea" in shown.out


async def test_show_says_why_a_task_is_blocked(perdure, worker):
    stranded = await worker.start("retired", None)

    shown = await perdure("tasks", "show", stranded.id)

    assert "status pending" in shown.lines
    assert "missing_task" in shown.out


async def test_a_fork_runs_on_the_edited_input_and_shows_what_it_reused(perdure, source, fork_of):
    fork = await fork_of(source, "--before=letter", "--set=greeting=Hi", "--set=/items/1=figs")

    assert await fork.result() == "Hi: 6"
    shown = await perdure("tasks", "show", fork.id)
    assert f"fork of {source.id}, before letter" in shown.lines
    assert shown.lines[-4:-2] == [
        "quote:0 completed - 0.2 reused, stale",
        "price:key:tea completed - 0.1 reused",
    ]
    data = (await perdure("tasks", "show", fork.id, "--json")).json
    assert data["input"] == {"items": ["tea", "figs"], "greeting": "Hi"}
    assert (data["spent"]["cost"], data["inherited"]["cost"]) == ("0.25", "0.2")
    assert [call["identity"] for call in data["calls"]] == CALLS


async def test_a_fork_takes_its_input_from_standard_input(source, fork_of, monkeypatch):
    content = '{"items": ["é"], "greeting": "Olá"}'.encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))

    fork = await fork_of(source, "--before", "quote", "--input", "-")

    assert await fork.result() == "Olá: 1"


async def test_an_input_that_does_not_fit_faults_the_fork_by_its_field(perdure, source, fork_of):
    fork = await fork_of(source, "--before", "letter", "--set", "greeting=7")

    shown = await perdure("tasks", "show", fork.id)

    assert "status faulted" in shown.lines
    assert "greeting" in next(line for line in shown.lines if line.startswith("reason"))


async def test_a_preview_says_what_would_run_and_makes_nothing(perdure, worker, source):
    command = ["tasks", "fork", source.id, "--before", CALLS[1], "--preview", "--set=greeting=Hi"]

    shown, data = await perdure(*command), (await perdure(*command, "--json")).json

    assert [line.split()[1] for line in shown.lines[1:5]] == ["run", "run", "reuse", "run"]
    assert [call["reused"] for call in data["calls"]] == [False, False, True, False]
    assert data["input_paths"] == ["/greeting"]
    assert await count_tasks(worker) == 5


async def test_outside_effects_are_repeated_only_on_request(perdure, worker, fork_of):
    paid = await worker.start(pay, 5)
    await paid.result(30)
    command = ["tasks", "fork", paid.id, "--before", "charge"]

    assert "--repeat-effects" in (await perdure(*command, "--preview")).out
    refused = await perdure(*command)
    assert refused.status == 2
    assert re.search("charge:0.*--repeat-effects", refused.err)
    assert await (await fork_of(paid, "--before=charge", "--repeat-effects")).result() == 5


async def test_compare_says_by_its_exit_status_whether_runs_differ(perdure, source, fork_of):
    same = await fork_of(source, "--before", "letter")
    other = await fork_of(source, "--before", "letter", "--set", "greeting=Hi")

    assert (await perdure("tasks", "compare", source.id, same.id)).status == 0
    shown = await perdure("tasks", "compare", source.id, other.id)
    assert shown.status == 1
    assert shown.lines[3:7] == [
        "quote:0/price:key:jam same completed reused",
        "letter:0 changed completed completed input differs at its top",
        'A /text: "Thanks: 6"',
        'B /text: "Hi: 6"',
    ]
    data = await perdure("tasks", "compare", source.id, other.id, "--json")
    assert (data.status, data.json["changed"]) == (1, True)
    assert [call["output_paths"] for call in data.json["calls"]] == [[], [], [], ["/text"]]


async def test_compare_shows_one_sided_calls_and_where_long_texts_part(perdure, worker):
    a = await worker.start(order, Order(["tea"], "la " * 200 + "Ada"))
    b = await worker.start(order, Order(["jam"], "la " * 200 + "Bob"))
    await a.wait(30), await b.wait(30)

    shown = await perdure("tasks", "compare", a.id, b.id)

    assert "quote:0/price:key:tea only in A completed -" in shown.lines
    assert "quote:0/price:key:jam only in B - completed" in shown.lines
    assert 'la Bob: 3"' in shown.out


async def test_stored_markup_and_escapes_stay_text(perdure, worker, source, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    key, text = "[red]x[/nope] :smile:", "Fail [/b] \x1b]0;title\x07 \x9b2J \r\n\u202e \ud800"
    odd = await worker.start(order, Order([key], text))
    await odd.wait(30)

    for command in (
        ["show", odd.id],
        ["compare", source.id, odd.id],
        ["fork", odd.id, "--before", "letter", "--preview"],
        ["fork", odd.id, "--before", "unknown"],
    ):
        for finished in [await perdure("tasks", *command, *flag) for flag in ([], ["--json"])]:
            printed = re.sub(r"\x1b\[\d+m", "", finished.out + finished.err)  # our own colours
            assert "[red]x[%2Fnope] %3Asmile%3A" in printed
            assert printed.replace("\n", "").isprintable()
    assert r"Fail [/b] \x1b]0;title\x07" in (await perdure("tasks", "show", odd.id)).out


async def test_a_mistake_is_one_line_and_status_2_and_makes_nothing(perdure, worker, source):
    fork = ["fork", source.id, "--before"]
    for command, message in [
        (["show", "nonsense"], "is not a task id"),
        (["compare", source.id, NO_TASK], "There is no task"),
        ([*fork, "leter"], ", ".join(CALLS)),
        ([*fork, "letter", "--set", "greting=Hi"], "Did you mean greeting?"),
        ([*fork, "letter", "--set", "greeting=1e999"], "greeting"),
        ([*fork, "letter", "--input", "absent.json"], "absent.json cannot be read"),
        ([*fork, "letter", "--input", "-", "--set", "greeting=Hi"], "Give one of them"),
    ]:
        finished = await perdure("tasks", *command)
        assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
        assert message in finished.err
    assert await count_tasks(worker) == 5


@pytest.mark.parametrize("command", [["check"], ["tasks", "show", NO_TASK]])
async def test_a_schema_that_is_missing_is_an_error_and_is_not_made(perdure, command):
    for _ in range(2):
        finished = await perdure(*command)
        assert finished.status == 2
        assert "perdure migrate" in finished.err


async def test_the_installed_command_needs_no_task_code(source, database_url, schema, tmp_path):
    perdure = Path(sys.executable).with_name("perdure")
    command = [perdure, "tasks", "fork", source.id, "--before=letter", "--schema", schema]

    finished = run_program(*command, "--set=greeting=Hi", cwd=tmp_path, url=database_url)

    assert finished.stdout.startswith("Forked as ")
    assert finished.stderr == ""
