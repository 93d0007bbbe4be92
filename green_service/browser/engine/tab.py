"""Talks to one page over DevTools, and waits for it to settle after an action."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, TypeVar

from playwright.sync_api import Frame, Page

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpConnection, CdpError, Json, Listener, result_of
from green_service.browser.engine.traffic import Traffic
from green_service.browser.read.screencast import Screencast
from green_service.browser.scripts import script
from green_service.records.task import Engine
from webassay.clock import running_timeout

T = TypeVar("T")

SETTLE_MS = 600
"""BrowserGym's own wait on MiniWoB: its fixed delay and its slow motion."""
REQUEST_MS = 3000
"""The longest wait for requests that an action started, and for a new page's resources."""
NAVIGATION_SECONDS = 30
WORLD_NAME = "webassay"
_MAX_NAVIGATIONS = 4
_LARGE_PAGE_NODES = 20_000
_SHOW_MS = 50
"""The time that a page gets to show what a request has brought."""
_POPUPS = ("newTab", "newWindow")
_SETTLED = "(times) => window[Symbol.for('webassay.activity')]?.settled(...times)"


class Tab:
    """A Playwright page, with a DevTools session that follows its navigations and crashes."""

    def __init__(self, page: Page, cdp: CdpConnection, engine: Engine) -> None:
        self.page = page
        self._engine = engine
        self.frames: dict[str, Frame] = {"": page.main_frame}
        """The frames as of the last reading, by the prefix of their elements' ids."""
        self.crashed = False
        self.is_being_read = False
        """Whether the page is building a tree or a snapshot for us."""
        self.node_count = 0
        """The page's size, as of the last `count_nodes`."""
        self.document_count = 0
        """How many documents the main frame has loaded."""
        self.asked_for_popup = False
        self.pointer = (0.0, 0.0)
        """Where the last action left the mouse, in screenshot pixels."""
        self.screencast = Screencast(self.send)
        self.listeners: list[Listener] = []
        """Each is given every DevTools event of the page."""
        self.traffic = Traffic()
        """It stays empty on the `browsergym` engine."""
        self.stopped_navigation = False
        """With the next two, which of `settle`'s waits have run out. Their reader resets them."""
        self.gave_up_on_load = False
        self.gave_up_on_request = False
        self._known_worlds: dict[str, str] = {}
        """Each frame's isolated world, by an id that no later document can have."""
        self._headers: dict[str, str] = {}
        self._cdp = cdp
        self.navigating = False
        self._navigation_began = 0.0
        self._loading_frames: set[str] = set()
        self._changed = asyncio.Event()
        # Detaching resets the viewport to 800x600 on Playwright 1.44, so the session stays open.
        about = page.context.new_cdp_session(page).send("Target.getTargetInfo")
        self.main_frame_id = about["targetInfo"]["targetId"]
        self._session = fibers.wait(cdp.attach(self.main_frame_id, self._on_event))
        self.send("Page.enable")
        if engine == "native":
            # No body is ever asked for, so Chromium need keep none.
            limits = {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}
            self.send("Network.enable", limits)
            self.send("Runtime.enable")  # This announces worlds, and lets bindings be added.
        # A page that has hung can no longer be asked to start counting.
        fibers.spawn(self.send, "Performance.enable", {"timeDomain": "threadTicks"})

    @property
    def awaits_its_site(self) -> bool:
        """Whether it is navigating, and the site has not yet run out of time to answer."""
        return self.navigating and monotonic() - self._navigation_began < NAVIGATION_SECONDS

    def send(self, method: str, params: Json | None = None) -> Json:
        """Sends a DevTools command to the page, and returns its result."""
        return fibers.wait(self._cdp.send(method, params, self._session))

    def send_each(self, method: str, each: Iterable[Json]) -> list[Json | None]:
        """Sends a command once for each set of parameters, without waiting in between.

        A command that fails gives None, as one about an element that has just gone does.
        """

        async def send_one(params: Json) -> Json | None:
            with suppress(CdpError):
                return await self._cdp.send(method, params, self._session)
            return None

        async def send_all() -> list[Json | None]:
            return await asyncio.gather(*map(send_one, each))

        return fibers.wait(send_all())

    @contextmanager
    def being_read(self) -> Iterator[None]:
        """Marks the block as our own reading, whose time is not charged to the page."""
        self.is_being_read = True
        try:
            yield
        finally:
            self.is_being_read = False

    def evaluate(self, function: str, argument: Any = None, frame: Frame | None = None) -> Any:
        """Calls a JavaScript function in the page, or in one of its frames, for its result."""
        if frame and frame is not self.page.main_frame:
            return frame.evaluate(function, argument)
        return fibers.wait(self._evaluate(function, argument))

    def frame_ids(self) -> list[str]:
        """Returns the DevTools id of each of the page's frames, starting with the main one."""
        trees = [self.send("Page.getFrameTree")["frameTree"]]
        for tree in trees:  # The loop also visits the trees that it adds.
            trees += tree.get("childFrames", [])
        return [tree["frame"]["id"] for tree in trees]

    def inner_frame_ids(self) -> list[str]:
        """Returns `frame_ids` less the main frame's. A page without frames is not asked."""
        return self.frame_ids()[1:] if len(self.page.frames) > 1 else []

    def isolated_world(self, frame_id: str) -> int:
        """Returns the id of our own JavaScript context in a frame's present document.

        It shares the DOM with the page, but no globals or prototypes. So the page cannot see what
        runs there, and cannot break it by redefining a built-in.
        """
        where = {"frameId": frame_id, "worldName": WORLD_NAME}
        return int(self.send("Page.createIsolatedWorld", where)["executionContextId"])

    def evaluate_isolated(self, function: str, argument: Any = None, frame_id: str = "") -> Any:
        """Calls a JavaScript function in a frame's isolated world, by default the main frame's."""
        frame_id = frame_id or self.main_frame_id
        world: Json
        if unique_id := self._known_worlds.get(frame_id):  # This saves a round trip.
            world = {"uniqueContextId": unique_id}
        else:
            world = {"contextId": self.isolated_world(frame_id)}
        return fibers.wait(self._evaluate(function, argument, world))

    def ping(self) -> None:
        """Waits until the page is free to run a script."""
        self.evaluate("() => 0")

    def count_nodes(self) -> None:
        """Updates `node_count`. The page answers only when no script is running."""
        self.node_count = self.send("Memory.getDOMCounters")["nodes"]

    def process(self, work: Callable[[], T]) -> T:
        """Returns the result of work whose time grows with the page. See `fibers.in_thread`.

        On a large page it takes seconds, which the worker's other episodes must not wait for.
        """
        return fibers.in_thread(work) if self.node_count > _LARGE_PAGE_NODES else work()

    def add_headers(self, headers: dict[str, str], origins: list[str]) -> None:
        """Adds the headers to each of the page's requests to these origins.

        Playwright's own extra headers would go to every origin, and follow redirects to others.
        """
        self._headers = headers
        self.send(
            "Fetch.enable", {"patterns": [{"urlPattern": f"{origin}/*"} for origin in origins]}
        )

    def settle(self, paints: int = 1) -> None:
        """Waits until the page has done what the last action set going.

        `paints` is how many frames the page must draw first.
        """
        if self._engine == "native":
            fibers.wait(self._settle(lambda: self._wait_for_quiet(paints)))
            return
        times = [SETTLE_MS, REQUEST_MS, paints]
        inner = [fibers.spawn(frame.evaluate, _SETTLED, times) for frame in self.page.frames[1:]]
        fibers.wait(self._settle(lambda: self._evaluate(_SETTLED, times)))
        fibers.wait_all(inner, REQUEST_MS / 1000)

    async def _evaluate(self, function: str, argument: Any, world: Json | None = None) -> Any:
        call: Json = {
            "expression": f"({function}\n)({json.dumps(argument)})",
            "awaitPromise": True,
            "returnByValue": True,
        }
        answer = await self._cdp.send("Runtime.evaluate", call | (world or {}), self._session)
        return result_of(answer).get("value")

    async def _settle(self, quiet: Callable[[], Awaitable[None]]) -> None:
        """Waits for the document to load and be `quiet`, and again if it navigates meanwhile."""
        for _ in range(_MAX_NAVIGATIONS):
            await self._wait_for_load()
            try:
                with suppress(TimeoutError):  # A page that stays busy is read as it is.
                    async with running_timeout(REQUEST_MS / 1000 + 1):
                        await quiet()
            except CdpError:  # A new document replaced the one that was asked.
                continue
            if not (self.navigating or self._loading_frames):
                return
        await self._wait_for_load()

    async def _wait_for_quiet(self, paints: int) -> None:
        """Waits for the frames' timers and movement, and for the requests that they start."""
        traffic = self.traffic
        traffic.await_requests(SETTLE_MS / 1000)
        began = monotonic()
        while (spent_ms := (monotonic() - began) * 1000) < REQUEST_MS:
            ends = traffic.awaited_ends
            limits = {
                "windowMs": max(SETTLE_MS - spent_ms, _SHOW_MS),
                "capMs": REQUEST_MS - spent_ms,
                "paints": paints,
            }
            await fibers.spawn(self._wait_in_frames, limits)
            if traffic.awaits_request:
                seconds_left = began + REQUEST_MS / 1000 - monotonic()
                await self._wait_until(lambda: not traffic.awaits_request, seconds_left)
            elif traffic.awaited_ends == ends:
                return
            paints = 1
        self.gave_up_on_request = traffic.awaits_request

    def _wait_in_frames(self, limits: Json) -> None:
        inner = [
            fibers.spawn(self.evaluate_isolated, script("quiet"), limits, frame_id)
            for frame_id in self.inner_frame_ids()
        ]
        self.evaluate_isolated(script("quiet"), limits)
        fibers.wait_all(inner, limits["capMs"] / 1000)

    async def _wait_for_load(self) -> None:
        """Waits for a navigation and its frames, and stops one that takes too long."""
        if not await self._wait_until(lambda: not self.navigating, NAVIGATION_SECONDS):
            await self._cdp.send("Page.stopLoading", None, self._session)
            self.stopped_navigation = True
        if not await self._wait_until(lambda: not self._loading_frames, REQUEST_MS / 1000):
            self.gave_up_on_load = True
        self.navigating = False
        self._loading_frames.clear()

    async def _wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Waits for the condition, or for the page to go. Returns False if time ran out."""
        with suppress(TimeoutError):
            async with running_timeout(seconds):
                while not (condition() or self.crashed or self.page.is_closed()):
                    self._changed.clear()
                    with suppress(TimeoutError):  # A closing page sends no event of its own.
                        # On Python 3.11, `wait_for` loses the outer timeout if an event comes too.
                        async with asyncio.timeout(0.1):
                            await self._changed.wait()
                return True
        return False

    def _follow_worlds(self, method: str, params: Json) -> None:
        match method:
            case "Runtime.executionContextCreated" if params["context"]["name"] == WORLD_NAME:
                world = params["context"]
                self._known_worlds[world["auxData"]["frameId"]] = world["uniqueId"]
            case "Runtime.executionContextDestroyed":
                gone = params["executionContextUniqueId"]
                known = self._known_worlds.items()
                self._known_worlds = {frame: world for frame, world in known if world != gone}
            case "Runtime.executionContextsCleared":
                self._known_worlds.clear()

    def _on_event(self, method: str, params: Json) -> None:
        for listener in self.listeners:
            listener(method, params)
        self.traffic.on_event(method, params)
        self._follow_worlds(method, params)
        frame = params.get("frameId") or params.get("frame", {}).get("id")
        is_main = frame == self.main_frame_id
        match method:
            case "Page.frameRequestedNavigation" if params["disposition"] in _POPUPS:
                self.asked_for_popup = True
            case "Page.windowOpen":
                self.asked_for_popup = True
            case "Page.frameStartedLoading":
                self._loading_frames.add(frame)
                if is_main:
                    self.navigating = True
                    self._navigation_began = monotonic()
            case "Page.frameNavigated" if is_main:
                self.navigating = False
                self.document_count += 1
                self.traffic.begin_document()
            case "Page.navigatedWithinDocument" if is_main:
                self.navigating = False
            case "Page.frameStoppedLoading" | "Page.frameDetached":
                self._loading_frames.discard(frame)
                if is_main:
                    self.navigating = False
            case "Fetch.requestPaused":
                headers = params["request"]["headers"] | self._headers
                listed = [{"name": name, "value": value} for name, value in headers.items()]
                resumed = {"requestId": params["requestId"], "headers": listed}
                fibers.spawn(self.send, "Fetch.continueRequest", resumed)
            case "Page.screencastFrame":
                self.screencast.on_frame(params)
            case "Inspector.targetCrashed":
                self.crashed = True
        self._changed.set()
