async def test_a_commit_decided_from_cached_rows_sees_another_processs_change(open_client):
    here, elsewhere = await open_client(), await open_client()
    conversation = await here.root(responder="test.absent")
    await conversation.submit("starts a run")
    queued = await conversation.submit("waits its turn")

    assert await (await elsewhere.submission(queued.id)).abort() == "aborted"

    assert await queued.abort() == "settled"
