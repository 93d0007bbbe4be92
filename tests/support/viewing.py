"""A browser that looks at our own pages, and resolves no name but localhost."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from green_service.workers.browsers import find_browser
from tests.support.processes import environment

expect.set_options(timeout=30_000)
_CLOSED = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"]


@asynccontextmanager
async def browser():
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(
            executable_path=find_browser(environment()), args=_CLOSED
        )
        yield launched
        await launched.close()


@asynccontextmanager
async def watched_page(launched):
    """Any error in its console fails the test. `asked` holds the addresses that it requested."""
    context = await launched.new_context(viewport={"width": 1280, "height": 800})
    page = await context.new_page()
    page.set_default_timeout(30_000)
    page.errors, page.asked = [], []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda said: said.type == "error" and page.errors.append(said.text))
    page.on("request", lambda request: page.asked.append(request.url))
    yield page
    errors = list(page.errors)
    await context.close()
    assert errors == []


async def overflows(page):
    return await page.evaluate("document.documentElement.scrollWidth > innerWidth")
