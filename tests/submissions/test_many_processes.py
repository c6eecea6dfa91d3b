from contextlib import AsyncExitStack

import pytest

from tests.documents.helpers import Count, counter, listed
from tests.submissions import submitter
from tests.support.processes import python_process, read_until

pytestmark = pytest.mark.slow


async def test_eight_processes_lose_no_update_and_get_each_request_answered_once_in_order(
    client, database_url, schema, tables
):
    # Two processes share each quarter of the ids, so every request is sent twice.
    plans = [[f"r{n}" for n in range(process % 4, 100, 4)] for process in range(8)]
    arguments = ("-u", "-m", submitter.__name__, database_url, schema)
    async with AsyncExitStack() as stack:
        processes = [await stack.enter_async_context(python_process(*arguments, *p)) for p in plans]
        for process in processes:
            await read_until(process, "ready")
        for process in processes:
            process.stdin.write(b"go\n")
        reports = [
            (await read_until(process, "answered")).split()[1:]
            for process, plan in zip(processes, plans, strict=True)
            for _ in plan
        ]

    assert all(answer == [request_id] for request_id, _, _, *answer in reports)
    assert len({(request_id, id) for request_id, id, *_ in reports}) == 100
    assert [duplicate for _, _, duplicate, *_ in reports].count("False") == 100

    accepted = [
        id for (id,) in tables.rows("SELECT request_id FROM {schema}.submissions ORDER BY seq")
    ]
    one_run_at_a_time = [
        entry for id in accepted for entry in (("input", id), ("working", [id]), ("answer", [id]))
    ]
    assert [(e.kind, e.data) async for e in (await client.root()).entries()] == one_run_at_a_time
    assert all([id for id in accepted if id in plan] == plan for plan in plans)
    assert len(await listed(client.tasks())) == 100
    assert await (await client.root()).read(counter) == Count(8 * 3)
