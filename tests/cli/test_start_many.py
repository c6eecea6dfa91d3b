"""`perdure tasks start-many`, and `start --debounce`."""

import pytest

from tests.schedules.helpers import tasks_of

ORDERS = '{"id": 1, "shop": "café"}\r\n\r\n {"id": 2, "shop": "gym"}\r\n'
COMMAND = "tasks", "start-many", "echo", "orders", "--request-id", "order-{id}"


@pytest.fixture
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "orders"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_each_line_starts_one_task_once(perdure, open_client, orders, encoding):
    orders.write_bytes(ORDERS.encode(encoding))
    assert (await perdure(*COMMAND, "--label", "tenant={shop}")).out.startswith("Started 2 of 2.")
    orders.write_text('{"id": 3}\n' + ORDERS)
    assert (await perdure(*COMMAND, "--json")).json == {"started": 1, "duplicates": 2}

    assert {task.request_id: task.labels for task in await tasks_of(await open_client())} == {
        "order-1": {"tenant": "café"},
        "order-2": {"tenant": "gym"},
        "order-3": {},
    }


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"id": 1}\n\n{"id": 2,', "Line 3: "),
        (b'{"ID": 1}', "Line 1: Cannot fill in {id}: the input has no key 'id'"),
        (b"caf\xe9", "not UTF-8"),
        (None, "cannot be read"),
    ],
)
async def test_a_bad_file_is_refused_with_the_line(perdure, orders, content, complaint):
    if content is not None:
        orders.write_bytes(content)
    assert complaint in (await perdure(*COMMAND)).error


async def test_one_request_id_for_all_is_refused(perdure):
    assert "same for every input" in (await perdure(*COMMAND[:-1], "orders")).error


async def test_starts_with_one_key_make_one_task(perdure):
    burst = "--debounce", "catalogue", "--delay", "1h", "--at-most", "1d", "--json"
    first, last = [(await perdure("tasks", "start", "echo", n, *burst)).json for n in (1, 2)]
    assert (last["id"], last["input"], last["duplicate"]) == (first["id"], 2, True)
    assert "--delay" in (await perdure("tasks", "start", "echo", "--debounce", "k")).error
