"""The comparison and the leaderboard, as pages and in the console."""

import pytest
from playwright.async_api import expect

from tests.analysis.conftest import HOSTILE
from tests.support.processes import serving, webassay
from tests.support.viewing import overflows


@pytest.mark.parametrize("width", [1280, 380])
async def test_the_pages_show_each_finding_as_text_at_any_width(rivals, page, tmp_path, width):
    await page.set_viewport_size({"width": width, "height": 800})
    webassay("leaderboard", *rivals.values(), "--output", tmp_path / "board.html")
    await page.goto((tmp_path / "board.html").as_uri())
    await expect(page.locator("h1")).to_have_text("The data cannot separate the first 3 runs")
    await expect(page.locator("#ranks tbody tr").last).to_contain_text(HOSTILE)
    await expect(page.locator("svg.dots circle")).to_have_count(4)
    await expect(page.locator(".heat tbody td")).to_have_text(["10/10"] * 3 + ["0/10"])
    assert not await overflows(page)

    webassay("compare", rivals["peeker"], rivals["wrong"], "--output", tmp_path / "compare.html")
    await page.goto((tmp_path / "compare.html").as_uri())
    for text in ("these very tasks", "tasks like these", "no-peeking", HOSTILE):
        await expect(page.locator("main")).to_contain_text(text)
    assert not await overflows(page)


async def test_the_console_ranks_and_compares_the_ticked_runs(rivals, page):
    with serving("console", "--out", rivals["right"].parent) as console:
        await page.goto(console.url)
        for name in ("right", "peeker"):
            await page.locator(f"#run-{rivals[name].name} input[type=checkbox]").check()
        await page.get_by_role("button", name="Leaderboard").click()
        await expect(page.locator("h1")).to_have_text("The data cannot separate the first 2 runs")
        await page.get_by_role("link", name="CuP").click()
        await expect(page.locator("h1")).to_have_text("right is best on these tasks")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Download").click()
        assert "right is best" in (await (await download.value).path()).read_text()

        await page.get_by_role("link", name="peeker").click()
        await expect(page.locator("[data-cause=broken_rule] b")).to_have_text("10")
        await page.locator("[data-cause=broken_rule] a").first.click()
        await expect(page.locator("main")).to_contain_text("Do not peek.")
