"""An episode whose browser an outside driver may use too. It is looked at without being touched."""

import asyncio
from contextlib import suppress

from playwright.sync_api import Error, Frame, Page

from green_service.browser.compat import fibers
from green_service.browser.drive.relay import Link
from green_service.browser.engine.cdp import CdpError
from green_service.browser.read.capture import glimpse
from green_service.browser.session import ENDING_ACTIONS, DialogOpened, Session
from green_service.records.episode import StopReason
from green_service.records.worker_messages import Action, EnvironmentFault, StepResult
from webassay.text import clip

MAX_LINKS = 16
_MAX_NAVIGATIONS = 1000
_DIALOG_SECONDS = 0.5


class DrivenSession(Session):
    def open(self) -> StepResult:
        self.links: list[Link] = []
        self._navigations: list[str] = []
        self._last_used = ""
        scene = super().open()
        context = self._tabs.active.page.context
        context.on("page", self._follow)
        for page in context.pages:
            self._follow(page)
        about = self._tabs.active.send("Target.getTargetInfo")["targetInfo"]
        self._context_id = about["browserContextId"]
        return scene

    def connect(self) -> int:
        if sum(link.is_open for link in self.links) >= MAX_LINKS:
            raise EnvironmentFault(f"At most {MAX_LINKS} connections can be open.")
        link = Link(self._context_id, self._use)
        fibers.wait(link.open(self._chromium.devtools_url))
        self.links.append(link)
        self._tabs.driven = True
        return len(self.links) - 1

    def step(self, action: Action | None) -> StepResult:
        self._start_metering()
        self._catch_up()
        is_ending = action is not None and action.name in ENDING_ACTIONS
        if is_ending:
            for link in self.links:  # A driver can leave pages paused, or their requests held.
                fibers.wait(link.close())
        if self._tabs.crashed:
            scene = self._cut_short(StepResult(), StopReason.PAGE_CRASHED, "The page crashed.")
        elif action and is_ending and not self._tabs.pages:
            scene = self._scene(StepResult(stop_reason=ENDING_ACTIONS[action.name]))
        else:
            scene = super().step(action)
        if any(link.asked_to_close for link in self.links) or not self._tabs.pages:
            said = "The agent closed the browser, which was graded as it last stood."
            scene.stop_detail = scene.stop_detail or said
        return scene

    def sample(self, thorough: bool) -> StepResult:
        """A thorough one asks the task's evaluator, even if that opens pages or costs money."""
        scene = StepResult()
        self._start_metering()
        self._catch_up()
        if self._tabs.crashed:
            return self._cut_short(scene, StopReason.PAGE_CRASHED, "The page crashed.")
        # The page may go at any moment, and the last sample then stands.
        with suppress(Error, CdpError, ValueError, DialogOpened):
            if self._tabs.pages:
                ask = self._driver.progress if thorough else self._driver.glance
                self._note(self._read(lambda tab: ask(tab, self._chat)), scene)
                self._view = self._read(
                    lambda tab: glimpse(tab, self._spec.channels, self._driver.vault)
                )
        return self._scene(scene)

    def _scene(self, scene: StepResult) -> StepResult:
        scene.navigations, self._navigations = self._navigations, []
        return super()._scene(scene)

    def _follow(self, page: Page) -> None:
        def note(frame: Frame) -> None:
            if not frame.parent_frame and len(self._navigations) < _MAX_NAVIGATIONS:
                self._navigations.append(clip(frame.url, 2000))

        page.on("framenavigated", note)
        self._use("")  # A new page comes to the front.

    def _use(self, target_id: str) -> None:
        self._last_used = target_id

    def _catch_up(self) -> None:
        self._forget_answered_dialog()
        if self._last_used and len(self._tabs.pages) > 1:
            with suppress(Error, CdpError):
                self._tabs.focus(self._last_used)

    def _forget_answered_dialog(self) -> None:
        """Playwright is not told when another client answers one. The page then runs again."""
        if dialog := self._tabs.dialog:
            running = fibers.spawn(lambda: dialog.page and dialog.page.evaluate("0"))
            done, _ = fibers.wait(asyncio.wait([running], timeout=_DIALOG_SECONDS))
            if done and self._tabs.dialog is dialog:
                self._tabs.forget_dialog()
