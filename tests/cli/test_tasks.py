import io
import re
import sys

import pytest

from tests.cli.conftest import PERDURE
from tests.cli.helpers import Order, gate, order, pay, reply, wire
from tests.support.harness_fixtures import until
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
    assert "missing_task: No live worker has retired. Start one with `perdure worker`." in shown.out


async def test_show_gives_a_faults_traceback_and_the_history(perdure, worker):
    crashed = await worker.start(reply, ["crash"])
    await crashed.wait(30)

    shown = await perdure("tasks", "show", crashed.id[:-6].upper(), "--history")

    assert {"Traceback (most recent call last):", r"ValueError: no \x1b[2J answer"} < {*shown.lines}
    assert shown.lines[-1].endswith('outcome start {"status": "faulted"}')
    data = (await perdure("tasks", "show", crashed.id, "--history", "--json")).json
    assert [event["type"] for event in data["history"]] == ["created", "outcome"]


async def test_list_filters_and_goes_on_from_a_cursor(perdure, worker, source):
    async def names(*arguments):
        listed = await perdure("tasks", "list", "--json", *arguments)
        return [task["name"] for task in listed.json["items"]]

    stranded = await worker.start("retired", None)

    assert await names("--top-level") == ["retired", "order"]
    assert await names("PRI") == await names("--name=price") == ["price", "price"]
    assert await names("--status", "Live") == await names(stranded.id[:20]) == ["retired"]
    assert len(await names("--conversation", (await source.info()).conversation_id)) == 5
    first = await perdure("tasks", "list", "--limit=1")
    assert re.fullmatch(f"{stranded.id} retired pending .* blocked: missing_task", first.lines[1])
    assert await names("--after", first.err.split()[-1]) == (await names())[1:]
    nothing = await perdure("tasks", "list", "--status=failed")
    assert (nothing.status, nothing.out, nothing.err) == (0, "", "No tasks match.\n")


async def test_list_gives_more_than_a_page_holds(perdure, open_client):
    async with (await (await open_client()).root()).commit() as tx:
        ids = {tx.create_task(gate, "key") for _ in range(520)}

    page = (await perdure("tasks", "list", "--limit=600", "--json")).json

    assert (sorted(task["id"] for task in page["items"]), page["next"]) == (sorted(ids), None)


async def test_start_takes_json_or_text_and_can_wait(perdure, worker, tmp_path):
    (file := tmp_path / "input.json").write_bytes(b'\xef\xbb\xbf{"a": [1]}\r\n')
    for arguments, printed in [
        ([], "null"),
        (['{"a":[1]}'], '{"a": [1]}'),
        (["--input", file], '{"a": [1]}'),
        (["two\nlines \x1b"], "two\nlines \\x1b"),
    ]:
        finished = await perdure("tasks", "start", "echo", *arguments, "--wait")
        assert (finished.status, finished.out) == (0, f"{printed}\n")

    failed = await perdure("tasks", "start", "letter", "Fail now", "--wait")
    assert (failed.status, failed.out) == (1, "")
    assert "ended failed: Fail now" in failed.err
    assert "goes on" in (await perdure("tasks", "start", "gate", "k", "--timeout=0.05")).error


async def test_a_repeated_start_finds_the_first_unless_its_input_differs(perdure, worker):
    shop = await worker.conversation("shop")
    command = ["tasks", "start", "echo", "--conversation=shop", "--request-id=r1", "--json"]

    first, again = [(await perdure(*command, "1")).json for _ in range(2)]

    assert (first["conversation_id"], first["duplicate"]) == (shop.id, False)
    assert (again["id"], again["duplicate"]) == (first["id"], True)
    assert "other content" in (await perdure(*command, "2")).error


async def test_a_task_that_no_worker_has_is_called_blocked_and_can_be_orphaned(perdure, worker):
    started = await perdure("tasks", "start", "ecko")
    id = started.out.split()[-1].rstrip(".")

    assert "No live worker has ecko" in started.err
    assert "add --orphan" in (await perdure("tasks", "abort", id)).err
    assert "ended orphaned" in (await perdure("tasks", "abort", id, "--orphan")).out
    late = await perdure("tasks", "abort", id, "--json")
    assert (late.status, late.json) == (1, {"id": id, "result": "terminal"})


async def test_a_signal_is_delivered_once_and_a_wrong_key_is_pointed_out(perdure, worker):
    waiting = await worker.start(gate, "door")

    async def waits():
        return (await waiting.info()).awaiting_signals

    await until(waits)
    command = ["tasks", "signal", waiting.id[:-4], "go"]

    assert "waits for go --key door" in (await perdure("tasks", "show", waiting.id)).lines
    assert "now waits for go --key door" in (await perdure(*command, "wrong")).err
    again = await perdure(*command, "wrong", "--json")
    assert (again.status, again.json["result"]) == (1, "duplicate")
    right = await perdure(*command, "open", "--key=door")
    assert (right.status, right.err, await waiting.result(30)) == (0, "", "open")
    assert "has ended" in (await perdure(*command, "late", "--key=gate")).out


async def test_a_fork_runs_on_the_edited_input_and_shows_what_it_reused(perdure, source, fork_of):
    edits = "--set=greeting=Hi", "--set=/items/1=figs"
    fork = await fork_of(source, "--before=letter", "--on-stale=reuse", *edits)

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


async def test_a_preview_knows_of_the_effects_of_the_task_itself(perdure, worker):
    wired = await worker.start(wire, "tea")
    await wired.result(30)
    command = ["tasks", "fork", wired.id, "--before", "price"]

    refusal = (await perdure(*command, "--preview", "--json")).json["refusal"]

    assert re.search("wire itself.*--repeat-effects", refusal)
    assert (await perdure(*command)).error == f"Refused: {refusal}\n"
    assert refusal in (await perdure(*command, "--preview")).out
    assert "refused" not in (await perdure(*command, "--preview", "--repeat-effects")).out


async def test_a_fork_can_fault_on_a_stale_call_and_be_made_just_once(source, fork_of):
    options = ["--before=letter", "--set=items.0=fig", "--on-stale=fault", "--request-id=once"]

    first, again = [await fork_of(source, *options) for _ in range(2)]

    assert (first.id, (await first.wait()).status) == (again.id, "faulted")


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
        (["show", "nonsense"], "There is no task 'nonsense'"),
        (["compare", source.id, NO_TASK], "There is no task"),
        ([*fork, "leter"], ", ".join(CALLS)),
        ([*fork, "letter", "--set", "greting=Hi"], "Did you mean greeting?"),
        ([*fork, "letter", "--set", "greeting=1e999"], "greeting"),
        ([*fork, "letter", "--input", "absent.json"], "absent.json cannot be read"),
        ([*fork, "letter", "--input", "-", "--set", "greeting=Hi"], "Give one of them"),
        ([*fork, "letter", "--on-stale", "skip"], "--on-stale is 'skip'"),
        (["show", source.id[:8]], "More than one task begins with"),
        (["list", "--status", "done"], "--status is 'done'. Use one of 'live'"),
        (["list", "--after", "7"], "not a cursor"),
        (["list", "--conversation", "absent"], "no conversation 'absent'"),
        (["list", "--schema", "pg_x"], "--schema is 'pg_x'"),
        (["start", "echo", "{a: 1}"], "not JSON"),
        (["start", "echo", "1e999"], "Use null or a string"),
        (["start", "echo", "1", "--input", "-"], "Give one of them"),
        (["start", "echo", "--timeout", "soon"], "--timeout: 'soon' is not a length of time"),
        (["signal", source.id, "go"], "has no value"),
    ]:
        assert message in (await perdure("tasks", *command)).error
    assert await count_tasks(worker) == 5


@pytest.mark.no_tables
@pytest.mark.parametrize("command", [["check"], ["tasks", "show", NO_TASK]])
async def test_a_schema_that_is_missing_is_an_error_and_is_not_made(perdure, command):
    for _ in range(2):
        finished = await perdure(*command)
        assert finished.status == 2
        assert "perdure migrate" in finished.err
        assert "migrate=True" not in finished.err


async def test_the_installed_command_needs_no_task_code(source, database_url, schema, tmp_path):
    command = [PERDURE, "tasks", "fork", source.id, "--before=letter", "--schema", schema]

    finished = run_program(*command, "--set=greeting=Hi", cwd=tmp_path, url=database_url)

    assert finished.stdout.startswith("Forked as ")
    assert finished.stderr == ""
