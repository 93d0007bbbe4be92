"""browser-use's side of the speed benchmark. It runs in an environment that holds browser-use."""

import asyncio
import json
import sys
import time

from browser_use import Browser
from browser_use.browser.events import ClickElementEvent


async def tour(executable, switch, url, *links):
    browser = Browser(
        executable_path=executable,
        args=[switch],
        headless=True,
        chromium_sandbox=False,
        viewport={"width": 1280, "height": 720},
        highlight_elements=False,
        minimum_wait_page_load_time=0,
        wait_for_network_idle_page_load_time=0,
    )

    async def read():
        state = await browser.get_browser_state_summary(include_screenshot=False)
        assert state.dom_state.llm_representation()
        return state

    await browser.start()
    try:
        await browser.navigate_to(url)
        state, seen = await read(), []
        began = time.perf_counter()
        for link in links:
            node = next(
                node
                for node in state.dom_state.selector_map.values()
                if node.tag_name == "a" and node.get_all_children_text().strip().startswith(link)
            )
            await browser.event_bus.dispatch(ClickElementEvent(node=node))
            state = await read()
            seen.append(state.url)
        print(json.dumps([seen, (time.perf_counter() - began) / len(links)]))
    finally:
        await browser.kill()


if __name__ == "__main__":
    asyncio.run(tour(*sys.argv[1:]))
