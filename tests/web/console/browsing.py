"""Using the console in Chromium, where its script runs."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

expect.set_options(timeout=30_000)


@asynccontextmanager
async def tab_on(browser, url, **options):
    """The test fails on a script error, a breach of the CSP, a 500 or an outside request."""
    faults = []
    async with await browser.new_context(base_url=url, **options) as context:
        page = await context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.on("response", lambda reply: reply.status == 500 and faults.append(reply.url))
        yield page
    assert faults == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


async def confirm_in_menu(page, menu, words):
    await page.locator("summary", has_text=menu).click()
    await button(page, words).click()


async def fork_shown(harness, page):
    """The fork of the comparison that the page goes to, once it has ended."""
    await page.wait_for_url("**/compare/*/*")
    fork = await harness.task(page.url.rpartition("/")[2])
    await fork.wait()
    return fork
