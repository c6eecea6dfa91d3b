"""What `make console` runs."""

import asyncio
import os
import sys

import pytest

from tests.manual.test_examples import EXAMPLES
from tests.support.harness_fixtures import until
from tests.support.programs import run_program, scratch_database
from tests.web.conftest import client_of
from tests.web.console.reading import Reader

pytestmark = pytest.mark.slow


async def link_printed_by(process):
    async for line in process.stdout:
        if b"?token=" in line:
            return line.decode().split()[-1]
    raise AssertionError("It ended without printing a link.")


async def fork_the_guide(console):
    tasks = await console.open("/tasks?name=guide.advise")
    source = await console.open(tasks.links("guide.advise")[-1])
    form = (await console.open(source.links("Fork before here")[-1])).form("fork")
    input = form.fields()["input"].replace("Be upbeat.", "Put safety first.")
    sent = await console.client.post(
        form.attributes["action"],
        data=form.fields() | {"input": input},
        headers={"Sec-Fetch-Site": "same-origin"},
    )
    return sent.url.path


async def test_a_fork_made_in_the_demos_console_really_runs(database_url, tmp_path):
    with scratch_database(database_url) as url:
        # Given an empty store, it would first take the whole tour.
        run_program(sys.executable, EXAMPLES / "6_forked_run.py", cwd=tmp_path, url=url)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, EXAMPLES / "tour_console.py", "--no-browser"),
            cwd=tmp_path,
            env={**os.environ, "PERDURE_DATABASE_URL": url},
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            link = await link_printed_by(process)
            async with client_of(link.partition("?")[0], {}, follow_redirects=True) as client:
                await (console := Reader(client)).open(link)
                comparison = await fork_the_guide(console)

                async def has_run():
                    return "1 of 6 calls changed" in (await console.open(comparison)).text

                await until(has_run)
                assert "Book the hut" in (await console.open("/conversations/weekend")).text
        finally:
            process.terminate()
            await process.communicate()
        assert process.returncode == 0
