"""The page in a browser that, unlike an episode's, does not wait for the server after each key."""

import asyncio
import signal
from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect

from green_service.suites.sheets.site.site import SheetSite
from green_service.tasks.catalogue import drawn
from tests.support import viewing
from tests.support.episodes import task_named
from tests.support.processes import serving
from webassay.serving.asgi import new_server, start_in_loop
from webassay.sockets import listen, url_of


@pytest.fixture(scope="module")
async def browser():
    async with viewing.browser() as launched:
        yield launched


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


@asynccontextmanager
async def behind_a_gate(browser, **sheets):
    """Yields the page, the site, and an event without which no command reaches the site."""
    site, gate = SheetSite({"sheets": sheets}), asyncio.Event()

    async def gated(scope, receive, send):
        if scope["path"] == "/exchange":
            await gate.wait()
        await site.app(scope, receive, send)

    with listen("127.0.0.1", 0) as listener:
        server = new_server(gated)
        await start_in_loop(server, listener)
        try:
            async with viewing.watched_page(browser) as page:
                await page.goto(url_of(listener))
                yield page, site, gate
        finally:
            gate.set()
            await server.shutdown()


async def test_typing_lands_on_the_new_sheet_before_the_server_has_answered(browser):
    async with behind_a_gate(browser, One=[["kept"]], Two=[[2]]) as (page, site, gate):
        await page.get_by_role("tab", name="Two").click()
        await page.keyboard.type("5\n")
        await page.get_by_role("button", name="Add sheet").click()
        await page.keyboard.type("=3*")
        await page.get_by_role("tab", name="Two").click()
        await box(page, "A1").click()
        await page.keyboard.press("Enter")
        gate.set()
        await expect(box(page, "A1")).to_have_value("15")
        assert site.state()["sheets"] == {
            "One": {"A1": "kept"},
            "Two": {"A1": "5"},
            "Sheet1": {"A1": "15"},
        }


async def test_a_late_refusal_of_a_half_typed_name_is_not_shown(browser):
    async with behind_a_gate(browser, Other=[], Units=[]) as (page, _, gate):
        await box(page, "Sheet name").click()
        async with page.expect_request(lambda request: '"Units"' in (request.post_data or "")):
            await page.keyboard.type("Units")
        await page.keyboard.type(" 2\n")
        gate.set()
        await expect(page.get_by_role("tab", name="Units 2")).to_be_visible()
        assert await page.locator("#problem").is_hidden()


@pytest.mark.sweep
async def test_play_goes_on_until_the_entry_is_finished(browser):
    [(cell, total)] = drawn(task_named("sheets.column-total"), 0).checks[0]["cells"].items()
    row = int(cell.partition("!B")[2])
    with serving("play", "sheets.column-total") as game:
        async with viewing.watched_page(browser) as page:
            await page.goto(game.url)
            await box(page, f"B{row}").click()
            await box(page, "Formula bar").click()
            await page.keyboard.type(f"=SUM(B2:B{row - 1}")
            await expect(box(page, f"B{row}")).to_have_value(total)
            await page.keyboard.type(")*0")
            await expect(box(page, f"B{row}")).to_have_value("$0.00")
        game.process.send_signal(signal.SIGINT)
        assert game.process.wait(60) == 0
        assert "Success: no" in game.process.stdout.read()


@pytest.mark.sweep
def test_play_ends_once_the_right_entry_is_finished():
    [cell] = drawn(task_named("sheets.column-total"), 0).checks[0]["cells"]
    row = int(cell.partition("!B")[2])
    typing = {
        "op": "type",
        "area": f"B{row}",
        "text": f"=SUM(B2:B{row - 1})",
        "is_unfinished": True,
    }
    with serving("play", "sheets.column-total") as game:
        for command in (typing | {"number": 1}, {"op": "finish", "number": 2}):
            body = {"page": "one", "commands": [command], "top": 1, "left": 1}
            httpx.post(f"{game.url}exchange", json=body, timeout=60).raise_for_status()
        assert game.process.wait(60) == 0
        assert "Success: yes" in game.process.stdout.read()
