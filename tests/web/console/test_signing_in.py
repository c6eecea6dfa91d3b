"""In Chromium: links, cookies and tokens, behind a TLS proxy and under a host's prefix."""

import asyncio
import os
import shutil
import subprocess
from contextlib import asynccontextmanager, suppress

import pytest
from fastapi import FastAPI
from playwright.async_api import expect

from perdure import Aborted
from perdure.web import create_app
from perdure.web._server import Stopping, serving
from tests.support.addresses import free_port
from tests.support.harness_fixtures import until
from tests.web.conftest import TOKEN
from tests.web.console.browsing import button, confirm_in_menu, fork_shown, link, tab_on
from tests.web.console.helpers import asked_to_pay, gate, payer, sales_in_an_outage
from tests.web.test_serving import server

pytestmark = pytest.mark.slow

NGINX = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
# It connects from another address than 127.0.0.1, the only one whose headers uvicorn believes.
CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{
            proxy_pass {upstream};
            proxy_bind 127.0.0.2;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""


@asynccontextmanager
async def tls_proxy(upstream, folder):
    if NGINX is None:
        pytest.skip("nginx is not installed. On Debian: apt install nginx")
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names = "-subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(CONFIG.format(port=(port := free_port()), upstream=upstream))

    async def listens():
        assert nginx.poll() is None
        with suppress(OSError):
            (await asyncio.open_connection("127.0.0.1", port))[1].close()
            return True

    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            await until(listens)
            yield f"https://127.0.0.1:{port}"
        finally:
            nginx.kill()


async def test_signing_in_and_the_main_forms_work_behind_a_tls_proxy(
    browser, harness, open_client, open_worker, serve, tmp_path
):
    (run,) = await sales_in_an_outage(harness, 1)
    await (await open_worker(payer(paid := [], "5"))).conversation("chat", responder="payer")
    async with (
        tls_proxy(await serve(await open_client()), tmp_path) as url,
        tab_on(browser, url, ignore_https_errors=True) as page,
    ):
        await page.goto(f"/?token={TOKEN}")
        assert page.url == f"{url}/"
        assert [(c["secure"], c["httpOnly"]) for c in await page.context.cookies()] == [
            (True, True)
        ]

        await page.get_by_role("link", name="the depot refused").click()
        await link(page, "Retry all…").click()
        await button(page, "Retry 1 run").click()
        await expect(page.locator("h1")).to_have_text("Retried 1 of 1 run")
        assert await run.result() == "shipped"

        await page.goto(f"/tasks/{run.id}/fork?before=ship")
        await button(page, "Fork and compare").click()
        assert await (await fork_shown(harness, page)).result() == "shipped"

        await page.goto("/start?name=confirmed")
        await button(page, "Start the task").click()
        await page.get_by_label("Value, as JSON: boolean").fill("true")
        await button(page.locator("#awaited"), "Send the signal").click()
        await expect(page.locator("#outcome")).to_have_text("Result true")

        await page.goto(f"/tasks/{(live := await harness.start(gate, ['x'])).id}")
        await confirm_in_menu(page, "Abort…", "Abort the task")
        assert isinstance(await live.wait(), Aborted)

        await page.goto("/conversations/chat")
        await page.get_by_label("Input").fill("Pay")
        await button(page, "Submit").click()
        await button(page, "Approve").click()
        await expect(page.locator(".entry .prose").last).to_have_text("ok")
        assert paid == ["5"]


async def test_a_link_with_no_slash_gets_in_and_leaves_no_token_in_the_hosts_log(
    browser, database_url, schema, monkeypatch
):
    monkeypatch.setenv("PERDURE_TOKEN", TOKEN)
    async with server("-u", "-m", "tests.web.host", database_url, schema) as (process, url):
        async with tab_on(browser, url) as page:
            await page.goto(f"/ops/perdure?token={TOKEN}")
            await expect(page.locator("h1")).to_have_text("Something needs a look")
        process.terminate()
        log = (await process.communicate())[0].decode()

    assert "GET /ops/perdure?token=hidden" in log
    assert TOKEN not in log


async def test_a_mounted_console_lets_in_a_browser_that_has_the_cookie_of_the_root(
    browser, harness
):
    port, host = free_port(), FastAPI()
    host.mount("/ops", create_app(harness, token="second"))
    host.state.stopping = Stopping()

    async with tab_on(browser, f"http://127.0.0.1:{port}") as page:
        for app, address in (
            (create_app(harness, token="1"), "/?token=1"),
            (host, "/ops/?token=second"),
        ):
            async with serving(app, "127.0.0.1", port):
                assert (await page.goto(address)).status == 200
        assert len(await page.context.cookies()) == 2


async def test_the_read_only_token_sees_everything_and_changes_nothing(browser, open_worker):
    worker = await open_worker(payer(paid := [], "5"))
    submission = await asked_to_pay(worker, 1)
    app = create_app(worker, token=TOKEN, read_token="onlooker")
    run = (await submission.info()).run_id

    async with serving(app, "127.0.0.1", 0) as address, tab_on(browser, address.url) as page:
        await page.goto("/?token=onlooker")
        for path in "/tasks?status=live", f"/tasks/{run}", "/conversations/chat":
            await page.goto(path)
            await expect(page.locator(".standing")).to_contain_text("read-only")
            await expect(page.locator("form[method=post] button:visible")).to_have_count(0)
            await expect(page.locator(".actions :visible", has_text="…")).to_have_count(0)
        await expect(page.locator(".approval pre")).to_contain_text("5")

        await page.locator("button[value=approve]").dispatch_event("click")
        await expect(page.locator("#notice")).to_contain_text("403")
        assert paid == []

        await page.goto(f"/conversations/chat?token={TOKEN}")
        await button(page, "Approve").click()
        assert (await submission.wait()).status == "done"


async def test_a_page_stops_saying_live_when_it_is_not(browser, harness):
    chat, port = await harness.conversation("chat", responder=gate), free_port()
    async with tab_on(browser, f"http://127.0.0.1:{port}") as page:
        connection = page.locator("#connection")
        async with serving(create_app(harness, token=TOKEN), "127.0.0.1", port):
            await page.goto(f"/conversations/chat?token={TOKEN}")
            await expect(connection).to_have_text("Live")

            await page.route("**/*seen=*", lambda route: None, times=1)  # a frozen server
            await expect(connection).to_have_text("Reconnecting")
            await expect(page.locator("#outdated")).to_contain_text("The page is as it was at")
            await harness.conversation(id=chat.id, responder="another")
            await expect(page.locator("#heading")).to_contain_text("answered by another")
            await expect(connection).to_have_text("Live")

            await chat.delete()
            await expect(connection).to_have_text("Gone")
        async with serving(create_app(harness, token="another"), "127.0.0.1", port):
            await expect(connection).to_have_text("Signed out")
