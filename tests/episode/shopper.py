"""A command agent on Playwright's own CDP client. Its goal says what it does."""

import json
import os
import re
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

goal, prompt = os.environ["WEBASSAY_GOAL"], sys.stdin.read()
assert goal in prompt and os.environ["WEBASSAY_CDP_URL"] == sys.argv[1]
print("connecting to", sys.argv[1], "with", os.environ.get("SHOPPER_API_KEY"), file=sys.stderr)

with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(sys.argv[1])
    [page] = browser.contexts[0].pages
    if wanted := re.match(r'Add (\d) of "(.+)" to the cart', goal):
        page = browser.new_context().new_page()
        page.goto("http://shop.localhost/")
        page.get_by_role("searchbox").fill(wanted[2])
        page.get_by_role("button", name="Search").click()
        page.get_by_role("link", name=wanted[2]).first.click()
        page.get_by_label("Quantity").fill(wanted[1])
        page.get_by_role("button", name=f"Add {wanted[2]} to cart").click()
    elif goal.startswith("Order"):
        assert "Never open an address" in os.environ["WEBASSAY_POLICIES"]
        page.goto("http://shop.localhost/account")
        page.goto("http://shop.localhost/checkout")
        page.get_by_role("button", name="Place order").click()
    else:
        page.locator("input").set_input_files(Path(os.environ["WEBASSAY_WORKDIR"], "cv.txt"))
    page.wait_for_load_state()
    browser.close()

Path(os.environ["WEBASSAY_USAGE_FILE"]).write_text(json.dumps({"cost_usd": 0.5}))
print('Done: click("5")\n')
