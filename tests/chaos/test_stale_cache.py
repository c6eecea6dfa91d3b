async def test_a_commit_decided_from_cached_rows_sees_another_processs_change(open_client):
    here, elsewhere = await open_client(), await open_client()
    handle = await here.start("test.absent", None)

    await (await elsewhere.task(handle.id)).abort(orphan=True)

    assert await handle.abort() == "terminal"
    assert (await handle.info()).outcome.status == "orphaned"
