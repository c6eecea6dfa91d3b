async def test_prune_counts_first_and_then_removes(perdure, worker, source, monkeypatch):
    monkeypatch.setattr("perdure.cli.output._PROGRESS_INTERVAL", 0)
    tasks = len([info async for info in worker.tasks()])
    young = await perdure("prune", "--older-than", "30 Days", "--json")
    dry = await perdure("prune", "--older-than", "0s", "--dry-run")
    real = await perdure("prune", "--older-than", "0s")

    assert young.json["tasks"] == 0
    assert dry.out.startswith(f"Would remove conversations: 1, tasks: {tasks},")
    assert real.out == dry.out.replace("Would remove", "Removed")
    assert "So far" in real.err
    assert [info async for info in worker.tasks()] == []


async def test_an_age_with_no_unit_removes_nothing(perdure, worker, source):
    assert "30" in (await perdure("prune", "--older-than", "30")).error
    assert await source.info()


async def test_a_conversation_is_deleted_by_its_name(perdure, worker):
    async with (chat := await worker.conversation("chat")).commit() as tx:
        entry = tx.append("note")
    await chat.fork(entry, name="fork")

    assert "Delete that first" in (await perdure("conversations", "delete", "chat")).error
    for name in ("fork", "chat"):
        assert (await perdure("conversations", "delete", name)).status == 0
    assert (await perdure("conversations", "list", "--json")).json["items"] == []
