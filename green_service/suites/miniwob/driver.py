"""Plays BrowserGym's own MiniWoB task classes."""

from importlib.metadata import distribution
from pathlib import Path

from browsergym.miniwob import ALL_MINIWOB_TASKS

from green_service.browser.compat.direct_page import DirectPage
from green_service.browser.drivers import Driver, TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.contexts import BundledPages
from green_service.browser.engine.tab import Tab
from green_service.net.addresses import host_port, origin
from green_service.records.worker_messages import EpisodeSpec
from green_service.suites.miniwob import BUNDLED_URL
from green_service.tasks.file_site import FileSite

_CLASSES = {task.get_task_id(): task for task in ALL_MINIWOB_TASKS}
# Located without importing the package, which would import Selenium.
_PAGES = str(distribution("miniwob").locate_file("miniwob/html"))
_LONGEST_TIMER_MS = 2**31 - 1
_SEEDED = "Symbol.for('webassay.seeded')"
# The terminal page puts typed text into its markup, where it could end the episode with a reward.
# A policy outlives its element, which is removed so that element ids stay BrowserGym's.
_SEAL = f"""() => {{
  window[{_SEEDED}] = true;
  const policy = document.createElement("meta");
  Object.assign(policy, {{ httpEquiv: "Content-Security-Policy", content: "script-src 'none'" }});
  document.head.appendChild(policy).remove();
}}"""


class MiniwobDriver(Driver):
    """Opens one seeded MiniWoB page, and reads its reward after each step."""

    keeps_stock_waits = False
    stock_wait_seconds = 0.6
    screenshot_scale = 1.5

    def __init__(self, spec: EpisodeSpec) -> None:
        super().__init__(spec)
        setup = spec.task.setup
        self._task = _CLASSES[setup["task"]](
            seed=spec.seed,
            base_url=setup["base_url"],
            # The page's own timer would fail a slow agent before our deadline does.
            episode_max_time=_LONGEST_TIMER_MS,
        )
        self.viewport = self._task.viewport
        if setup["base_url"] == BUNDLED_URL:
            folder = str(setup["pages"] or _PAGES)
            self.sites[host_port(BUNDLED_URL)] = FileSite(Path(folder))
            self.bundled_pages = BundledPages(origin(BUNDLED_URL), folder)

    def set_up(self, tab: Tab) -> list[Json]:
        self._tab = tab
        goal, _ = self._task.setup(DirectPage(tab))
        tab.evaluate(_SEAL)
        return [{"type": "text", "text": goal}]

    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        # Only the seeded page counts, whichever tab is active. A reloaded one would offer a new,
        # unseeded problem.
        page = self._tab.page
        if page.is_closed() or not self._tab.evaluate(f"() => window[{_SEEDED}]"):
            return TaskStatus(
                done=True, detail="The task's page was left.", probes={"raw_reward": 0}
            )
        if not self.spec.published:
            # BrowserGym fails any change of address, even the `#` that search-engine's right
            # answer adds. The page is known by now to be the seeded one.
            self._task.url = page.url
        reward, done, _, info = self._task.validate(self._task.page, chat)
        probes = {"raw_reward": info.get("RAW_REWARD_GLOBAL", 0)}
        return TaskStatus(reward, done, info.get("error", ""), probes)
