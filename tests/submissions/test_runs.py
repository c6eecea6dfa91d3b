"""How inputs and writes are placed, and how the end of a run settles them."""

import pytest

from perdure import ConversationBusy, ConversationIdle, DefinitionError, Refused, Runtime, task
from tests.documents.helpers import append, listed, transcript
from tests.submissions.puppet import fate, status
from tests.support.harness_fixtures import until_status

ALL = {"steering_mode": "all", "follow_up_mode": "all"}


async def test_an_input_is_queued_then_placed_then_done(chat, puppet):
    await chat.submit("first")
    submission = await chat.submit("second", request_id="r")
    queued = await submission.info()
    assert (queued.status, queued.entry_id, queued.run_id) == ("queued", None, None)
    assert [s.id for s in await chat.queued()] == [submission.id]

    await (await puppet.next_run()).complete("one")
    run, placed = await puppet.next_run(), await submission.info()
    assert (placed.status, placed.run_id, placed.answer) == ("placed", run.id, None)

    await run.complete("two")
    done = await submission.wait()
    *_, input, answer = await listed(chat.entries())
    assert (done.status, done.request_id, done.reason) == ("done", "r", None)
    assert (input.id, input.kind, input.data) == (done.entry_id, "input", "second")
    assert done.answer == answer
    assert (answer.kind, answer.data, answer.by_task_id) == ("answer", "two", run.id)


async def test_an_input_to_an_idle_conversation_makes_its_entry_and_run_at_once(client, unserved):
    info = await (await unserved.submit({"text": "hi"})).info()

    (run,) = await listed(client.tasks(conversation=unserved.id))
    assert (info.status, info.run_id, run.input) == ("placed", run.id, [{"text": "hi"}])
    assert await transcript(unserved) == [{"text": "hi"}]


async def test_with_no_responder_an_input_is_refused_with_the_way_to_set_one(client, tables):
    root = await client.root()
    before = tables.counts()
    for submitting in (root.submit("hi", request_id="r"), root.proceed()):
        with pytest.raises(Refused, match="responder="):
            await submitting
    assert tables.counts() == before

    await client.root(responder="test.absent")
    assert not (await root.submit("hi", request_id="r")).duplicate


async def test_a_responders_input_must_be_a_list(client):
    @task("test.scalar")
    async def scalar(rt: Runtime[str, str]): ...

    with pytest.raises(DefinitionError, match=r"Runtime\[list"):
        await client.root(responder=scalar)


async def test_a_rejection_leaves_the_request_id_unused(unserved):
    with pytest.raises(ConversationIdle, match="when_idle"):
        await unserved.submit("a", request_id="a", when_idle="reject")
    first = await unserved.submit("b", request_id="a", when_busy="reject")
    with pytest.raises(ConversationBusy, match="when_busy"):
        await unserved.submit("c", request_id="c", when_busy="reject")
    second = await unserved.submit("d", request_id="c", when_idle="reject")

    assert (first.duplicate, second.duplicate) == (False, False)
    assert [await status(first), await status(second)] == ["placed", "queued"]
    assert await transcript(unserved) == ["b"]


async def test_a_block_goes_on_after_a_rejection_that_it_catches(unserved):
    async with unserved.commit() as tx:
        await tx.submit("a")
        tx.append("note", "kept")
        with pytest.raises(ConversationBusy):
            await tx.submit("b", when_busy="reject")
        queued = await tx.submit("c")

    assert await transcript(unserved) == ["a", "kept"]
    assert [s.id for s in await unserved.queued()] == [queued]


async def test_a_write_to_an_idle_conversation_is_done_at_once_and_starts_no_run(client, unserved):
    info = await (await unserved.write("note", 1)).wait()

    (entry,) = await listed(unserved.entries())
    assert (info.status, info.entry_id, info.answer, entry.kind) == ("done", entry.id, None, "note")
    assert await listed(client.tasks()) == []


async def test_other_tasks_do_not_make_a_conversation_busy(unserved):
    await unserved.start("test.absent", ["not a run"])

    assert await status(await unserved.submit("hi", when_busy="reject")) == "placed"


async def arrive(chat, names):
    submissions = {}
    for name in names.split():
        if name.startswith("W"):
            submissions[name] = await chat.write("note", name)
        else:
            when_busy = "steer" if name.startswith("S") else "follow_up"
            submissions[name] = await chat.submit(name, when_busy=when_busy)
    return submissions


@pytest.mark.parametrize(
    ("settings", "expected", "answered"),
    [
        ({}, "U W1 W2 S1 A1 F1 S2 A2 F2 A3", [["U", "S1"], ["F1", "S2"], ["F2"]]),
        (ALL, "U W1 W2 S1 S2 A1 F1 F2 A2", [["U", "S1", "S2"], ["F1", "F2"]]),
    ],
    ids=["one_at_a_time", "all"],
)
async def test_the_committing_process_places_writes_steers_and_follow_ups_by_its_modes(
    open_chat, open_client, puppet, settings, expected, answered
):
    await open_chat(**settings)
    chat = await (await open_client(**({} if settings else ALL))).root()
    submissions = await arrive(chat, "U F1 S1 W1 S2 F2 W2")
    assert await transcript(chat) == ["U"]

    for number, inputs in enumerate(answered, start=1):
        run = await puppet.next_run()
        assert run.input + (await run.boundary() if number == 1 else []) == inputs
        await run.complete(f"A{number}")
        assert {await fate(submissions[name]) for name in inputs} == {f"A{number}"}

    assert await transcript(chat) == expected.split()
    assert await chat.queued() == []


async def test_a_runs_end_places_the_answer_the_writes_and_the_next_run_in_one_commit(chat, puppet):
    submissions = await arrive(chat, "U S1 F1 S2 W1 F2 W2")
    await (await puppet.next_run()).complete("A1")

    assert await transcript(chat) == ["U", "A1", "W1", "W2", "S1", "F1"]
    assert [s.id for s in await chat.queued()] == [submissions["S2"].id, submissions["F2"].id]
    assert (await puppet.next_run()).input == ["S1", "F1"]


async def test_a_boundary_whose_commit_is_abandoned_places_nothing(chat, puppet):
    async def change_its_mind(rt):
        with pytest.raises(ZeroDivisionError):  # noqa: PT012
            async with rt.commit() as tx:
                await tx.boundary()
                raise ZeroDivisionError

    await arrive(chat, "U S1 W1")
    run = await puppet.next_run()
    await run.do(change_its_mind)

    assert await transcript(chat) == ["U"]
    assert await run.boundary() == ["S1"]
    assert await run.boundary() == []


async def test_only_the_run_has_boundaries(chat, puppet):
    bystander = await chat.start(puppet.task, [])
    await (await puppet.next_run()).boundary()

    assert "Make it the conversation's responder" in (await bystander.wait()).message


async def test_a_run_lasts_until_its_children_have_ended(chat, client, puppet):
    async def leave_a_child(rt):
        async with rt.commit() as tx:
            tx.create_task(puppet.task, ["child"])
            tx.complete("A1")

    submissions = await arrive(chat, "U F1")
    run = await puppet.next_run()
    await run.do(leave_a_child, last=True)
    await until_status(await client.task(run.id), "completing")
    assert [await status(s) for s in submissions.values()] == ["placed", "queued"]

    await (await puppet.next_run()).complete("child's result")

    assert await fate(submissions["U"]) == "A1"
    assert await transcript(chat) == ["U", "A1", "F1"]


async def test_a_run_can_name_its_own_entry_as_the_answer(chat, puppet):
    async def answer(rt):
        async with rt.commit() as tx:
            tx.answer(tx.append("reply", "mine"))
            tx.complete("not appended")

    submissions = await arrive(chat, "U F1")
    await (await puppet.next_run()).do(answer, last=True)
    await (await puppet.next_run()).complete("A2")

    assert [await fate(s) for s in submissions.values()] == ["mine", "A2"]
    assert await transcript(chat) == ["U", "mine", "F1", "A2"]


async def crash(rt):
    raise ValueError("out of luck")


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (lambda rt: rt.fail("out of luck"), "failed"),
        (lambda rt: rt.fail("out of luck", reason="quota"), "quota"),
        (crash, "faulted"),
    ],
)
async def test_a_bad_outcome_leaves_all_of_the_runs_inputs_unanswered(chat, puppet, ending, reason):
    submissions = await arrive(chat, "U S1")
    run = await puppet.next_run()
    await run.boundary()
    await run.do(ending, last=True)

    for submission in submissions.values():
        info = await submission.wait()
        assert (info.status, info.reason, info.answer) == ("unanswered", reason, None)
        assert "out of luck" in info.detail
    assert await transcript(chat) == ["U", "S1"]


async def test_an_orphaned_run_leaves_its_input_unanswered(client, unserved):
    submission = await unserved.submit("U")
    await (await client.task((await submission.info()).run_id)).abort(orphan=True)

    assert await fate(submission) == "orphaned"


async def test_by_default_the_inbox_goes_on_after_a_failed_run(chat, puppet):
    await arrive(chat, "U F1 W1 S1")
    await (await puppet.next_run()).fail("no")

    assert (await puppet.next_run()).input == ["F1", "S1"]
    assert await transcript(chat) == ["U", "W1", "F1", "S1"]


async def test_withdraw_places_the_writes_and_settles_every_queued_input(open_chat, puppet):
    chat = await open_chat(after_failed_run="withdraw")
    submissions = await arrive(chat, "U F1 W1 S1 F2 S2")
    await (await puppet.next_run()).fail("no")
    await chat.wait_idle()

    assert await status(submissions.pop("W1")) == "done"
    assert [await fate(s) for s in submissions.values()] == ["failed"] + ["run_failed"] * 4
    assert await transcript(chat) == ["U", "W1"]
    assert await chat.queued() == []


async def test_content_that_the_responder_cannot_read_holds_nothing_up(open_worker):
    @task("test.adder")
    async def adder(rt: Runtime[list[int], int]):
        await rt.complete(sum(rt.input))

    root = await (await open_worker(adder)).root(responder=adder)
    misfit, fitting = await root.submit("seven"), await root.submit(7)

    assert [await fate(misfit), await fate(fitting)] == ["faulted", 7]


async def test_a_new_responder_answers_from_the_next_run_on(chat, client, puppet):
    submissions = await arrive(chat, "U F1")
    await client.conversation(id=chat.id, responder="test.successor")
    await (await puppet.next_run()).complete("A1")

    next_run = await client.task((await submissions["F1"].info()).run_id)
    assert (await next_run.info()).name == "test.successor"


async def test_a_reset_is_a_write_whose_head_is_itself(unserved):
    await unserved.write("note", "old")
    await unserved.reset()
    await unserved.reset("carry on")

    _, *resets = await listed(unserved.entries())
    assert [(e.kind, e.head) for e in resets] == [("reset", e.id) for e in resets]
    assert await transcript(unserved) == ["old", None, {"text": "carry on"}]


@pytest.mark.parametrize("after_failed_run", ["continue", "withdraw"])
async def test_a_boundary_that_places_a_reset_takes_no_steer_and_aborts_the_run(
    open_chat, client, puppet, after_failed_run
):
    chat = await open_chat(after_failed_run=after_failed_run)
    submissions = await arrive(chat, "U S1")
    await chat.reset()
    await arrive(chat, "W1 F1")
    run = await puppet.next_run()

    assert await run.boundary() == []
    assert await fate(submissions["U"]) == "reset"
    assert (await (await client.task(run.id)).wait()).status == "aborted"
    assert (await puppet.next_run()).input == ["S1", "F1"]
    assert await transcript(chat) == ["U", None, "W1", "S1", "F1"]


async def test_a_reset_wins_over_an_answer_in_the_commit_that_places_it(chat, puppet):
    async def place_and_answer(rt):
        async with rt.commit() as tx:
            await tx.boundary()
            tx.complete("too late")

    submission = await chat.submit("U")
    await chat.reset()
    await (await puppet.next_run()).do(place_and_answer, last=True)
    await chat.wait_idle(30)

    assert await fate(submission) == "reset"
    assert await transcript(chat) == ["U", None]


async def test_a_reset_that_meets_no_boundary_follows_the_answer(chat, puppet):
    submission = await chat.submit("U")
    await chat.reset()
    await (await puppet.next_run()).complete("A1")

    assert await fate(submission) == "A1"
    assert await transcript(chat) == ["U", "A1", None]


async def write_summary(client, conversation, head):
    async with conversation.commit() as tx:
        id = await tx.write("summary", "summary", head=head)
    return await client.submission(id)


async def test_a_write_whose_head_a_queued_reset_overtakes_is_stale(chat, client, puppet):
    first = await (await chat.submit("U")).info()
    await chat.reset()
    summary = await write_summary(client, chat, first.entry_id)
    await (await puppet.next_run()).complete("A1")

    assert await fate(summary) == "stale"
    assert (await summary.info()).entry_id is None
    assert await transcript(chat) == ["U", "A1", None]


async def test_a_head_is_stale_only_before_the_active_start_that_a_fork_sees(client, unserved):
    before, start = await append(unserved, "before", "start")
    summary = await (await write_summary(client, unserved, start)).info()
    early_fork, late_fork = await unserved.fork(start), await unserved.fork(summary.entry_id)

    assert await status(await write_summary(client, early_fork, before)) == "done"
    assert await fate(await write_summary(client, late_fork, before)) == "stale"
    assert await status(await write_summary(client, late_fork, start)) == "done"


async def test_proceed_starts_a_run_with_no_input_and_never_queues(chat, puppet):
    submission = await chat.proceed()
    run = await puppet.next_run()
    with pytest.raises(ConversationBusy):
        await chat.proceed()
    await run.complete("A1")

    assert run.input == []
    assert await fate(submission) == "A1"
    assert await transcript(chat) == ["A1"]
