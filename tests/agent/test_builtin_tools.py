import os
import re
import shutil

import pytest

from perdure import Aborted, DefinitionError, Fail
from perdure.agent import Agent, AssistantMessage, ScriptedModel, ToolCall
from perdure.agent._capping import cap
from perdure.agent.tools import bash, make_bash, make_read, read
from tests.agent.tool_runs import output_until, run_bash, run_tool
from tests.support.harness_fixtures import until
from tests.support.processes import worker_process

# A plain child, one in a group of its own, and on Linux an orphan in a session of its own.
SPAWN = "echo $$; sleep 100 & echo $!; set -m; sleep 100 & echo $!; (setsid sleep 100 & echo $!)"
needs_setsid = pytest.mark.skipif(not shutil.which("setsid"), reason="strays are found on Linux")


def survivors(output):
    def lives(pid):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    pids = [int(pid) for pid in re.findall(r"^\d+$", output, re.MULTILINE)]
    assert len(pids) == 4
    return list(filter(lives, pids))


@pytest.fixture
def file(tmp_path):
    def file(content):
        (tmp_path / "file").write_bytes(content)
        return str(tmp_path / "file")

    return file


def test_only_read_may_run_again_after_a_crash():
    assert (read.replay, bash.replay) == ("safe", "unsafe")


async def test_read_gives_the_lines_asked_for_and_says_where_to_go_on(open_worker, file):
    path = file(b"one\ntw\xff\nthree\nfour")
    _, page = await run_tool(open_worker, read, path=path, offset=2, limit=2)
    assert page == "tw\ufffd\nthree\n[The file goes on at offset=4.]"
    assert read.function(path, offset=4) == "four"
    with pytest.raises(Fail, match="ends at line 4, before offset 5"):
        read.function(path, offset=5)
    assert read.function(file(b"")) == ""


@pytest.mark.parametrize("width", [1, 100])
def test_the_pages_of_a_long_file_fit_the_cap_and_add_up_to_it(file, width):
    text = "".join(f"{number:é>{width}}\n" for number in range(5000))
    path, offset, pages = file(text.encode()), 1, []
    while offset:
        page = read.function(path, offset=int(offset), limit=10_000)
        assert cap(page, "head") == page
        page, _, note = page.partition("[The file goes on at offset=")
        pages.append(page)
        offset = note.removesuffix(".]")
    assert "".join(pages) == text


def test_a_huge_line_is_cut_and_can_be_skipped(file):
    path = file(b"x" * 1_000_000 + b"\nnext\n")
    page = read.function(path)
    assert page.endswith("x\n[Line 1 is too long, and was cut. Next is offset=2.]")
    assert cap(page, "head") == page
    assert read.function(path, offset=2) == "next\n"


def test_read_refuses_what_is_not_a_text_file(file, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, said in [
        (file(b"\x7fELF\0"), "binary"),
        (tmp_path, "a directory"),
        (tmp_path / "pipe", "no regular file"),
        (tmp_path / "absent", "No such file"),
    ]:
        with pytest.raises(Fail, match=said):
            read.function(str(path))


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ("echo out; echo error >&2; cat; exit 3", "out\nerror\n", "[Exit status 3.]"),
        (r"printf 'a\0b\377c\342\202'", "a\u2400b\ufffdc\ufffd", "[Exit status 0.]"),
        ("kill -KILL $$", "", "[Exit status 137.]"),
        ("echo \0", "", "Fail: A command cannot hold a NUL character."),
    ],
    ids=["status", "bytes", "signal", "nul"],
)
async def test_bash_reports_output_and_exit_status(open_worker, command, output, result):
    assert await run_tool(open_worker, bash, command=command) == [output, result]


async def test_a_model_is_sent_the_tail_of_100_megabytes_and_goes_on(open_worker):
    command = r"yes $(printf %0999d 0) | head -c 100000000; printf 'end\0\n'"
    call = ToolCall(id="1", name="bash", arguments={"command": command})
    model = ScriptedModel([AssistantMessage(tool_calls=[call]), "Done."])
    agent = Agent("tools.agent", model=model, tools=[bash])
    conversation = await (await open_worker(agent)).conversation(responder=agent)
    assert (await (await conversation.submit("Go")).wait()).status == "done"

    output = model.requests[1].messages[-1].output
    assert output.startswith("[Output truncated: the first 99,948,823 bytes were dropped")
    assert output.endswith("0\nend\u2400\n[Exit status 0.]")


@needs_setsid
async def test_no_process_outlives_a_command_that_ends(open_worker):
    output, result = await run_tool(open_worker, bash, command=SPAWN)
    assert (survivors(output), result) == ([], "[Exit status 0.]")


@needs_setsid
async def test_no_process_outlives_a_timeout(open_worker):
    output, result = await run_tool(open_worker, bash, command=f"{SPAWN}; wait", timeout=3)
    assert survivors(output) == []
    assert result == "Fail: The command was killed at its timeout of 3 s."


async def test_a_timeout_before_the_shell_has_started_still_stops_it(open_worker, tmp_path):
    command = f"sleep 3; touch {tmp_path}/late"
    _, result = await run_tool(open_worker, bash, command=command, timeout=0.001)
    assert "timeout" in result
    assert not (tmp_path / "late").exists()


@needs_setsid
async def test_no_process_outlives_an_abort(open_worker):
    harness = await open_worker(run_bash)
    handle = await harness.start(run_bash, {"command": f"{SPAWN}; echo ready; wait"})
    output = await output_until(harness, handle, "ready\n")
    assert len(survivors(output)) == 4

    await handle.abort()
    assert isinstance(await handle.wait(), Aborted)
    assert survivors(output) == []


@needs_setsid
async def test_no_process_outlives_a_killed_worker(open_client, database_url, schema):
    harness = await open_client(run_bash)
    handle = await harness.start(run_bash, {"command": f"{SPAWN}; echo ready; wait"})
    async with worker_process("tests.agent.tool_runs:TASKS", database_url, schema):
        output = await output_until(harness, handle, "ready\n")
        assert len(survivors(output)) == 4

    async def all_gone():
        return not survivors(output)

    assert await until(all_gone)


async def test_bash_gets_none_of_the_workers_secrets(open_worker, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-fake")
    output, _ = await run_tool(open_worker, bash, command="env")
    assert ("PATH=" in output, "sk-fake" in output) == (True, False)


async def test_a_bash_of_ones_own_has_its_folder_and_its_variables(open_worker, tmp_path):
    own = make_bash(env={"STAGE": "test"}, cwd=tmp_path)
    output, _ = await run_tool(open_worker, own, command="echo $STAGE $PWD")
    assert output == f"test {tmp_path.resolve()}\n"
    with pytest.raises(DefinitionError, match="no folder"):
        make_bash(cwd=tmp_path / "absent")


def test_a_read_of_ones_own_stays_under_its_folder(tmp_path, file):
    outside, inside = file(b"private"), tmp_path / "work"
    inside.mkdir()
    (inside / "notes").write_text("public")
    (inside / "link").symlink_to(outside)
    own = make_read(cwd=inside).function
    assert own("notes") == own(str(inside / "notes")) == "public"
    for path in (outside, "../file", "link"):
        with pytest.raises(Fail, match="outside"):
            own(path)
