"""The chat example, with the protocols' own clients from npm. `make test-slow` installs those."""

import asyncio
import os
import subprocess

import pytest

from tests.manual.test_examples import EXAMPLES
from tests.support.processes import python_process, read_until
from tests.support.programs import scratch_database

pytestmark = pytest.mark.slow

CHAT = EXAMPLES / "chat"
BEGINNING = [
    "user: My teapot came broken.",
    "assistant: I am sorry to hear that. Let me refund it.",
]
END = "assistant: Your money is on its way."
EXPECTED = {
    "vercel.js": (
        ['tool-refund {"cents":900}: approval-requested'],
        ['tool-refund {"cents":900}: Refunded 900 cents.', END],
    ),
    "ag_ui.js": (
        ['calls refund {"cents":900}', 'asks: Approve refund({"cents":900})?'],
        ['calls refund {"cents":900}', "tool: Refunded 900 cents.", END],
    ),
}


def views_in(output):
    views = []
    for line in output.splitlines():
        if line.startswith(" "):
            views[-1].append(line.strip())
        else:
            views.append([])
    return views


@pytest.mark.parametrize("client", EXPECTED)
async def test_a_client_follows_an_answer_and_an_approval_across_reconnects(client, database_url):
    with scratch_database(database_url) as url:
        environment = {**os.environ, "PERDURE_DATABASE_URL": url}
        async with python_process(CHAT / "server.py", "0", env=environment) as server:
            address = (await read_until(server, "Serving at")).split()[-1]
            finished = await asyncio.to_thread(
                subprocess.run,
                ["node", client, address],
                cwd=CHAT,
                capture_output=True,
                text=True,
                timeout=120,
            )
            server.terminate()
            printed = (await server.communicate())[0].decode()
    assert (finished.returncode, finished.stderr) == (0, "")
    dropped, reloaded, approved, last = views_in(finished.stdout)
    waiting, done = EXPECTED[client]
    assert "\n".join(reloaded).startswith("\n".join(dropped))
    assert reloaded == BEGINNING + waiting
    assert approved == last == BEGINNING + done
    assert printed.count("The bank refunds") == 1
