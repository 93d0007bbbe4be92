"""Plays an episode in which the agent controls the browser itself, as a CDP client."""

from contextlib import suppress

from playwright.sync_api import Error, Frame, Page

from green_service.browser.compat import fibers
from green_service.browser.drive.relay import Relay
from green_service.browser.engine.cdp import CdpError
from green_service.browser.session import ENDING_ACTIONS, DialogOpened, Session
from green_service.browser.stock.reading import read_unmarked
from green_service.records.episode import StopReason
from green_service.records.worker_messages import Action, EnvironmentFault, StepResult
from webassay.text import clip

MAX_RELAYS = 16
_MAX_NAVIGATIONS = 1000
_DIALOG_SECONDS = 0.5


class DrivenSession(Session):
    """A Session that also relays a CDP client's messages, and samples the page meanwhile."""

    def open(self) -> StepResult:
        self.relays: list[Relay] = []
        self._navigations: list[str] = []
        self._last_used_target = ""
        result = super().open()
        context = self._tabs.active.page.context
        context.on("page", self._follow)
        for page in context.pages:
            self._follow(page)
        about = self._tabs.active.send("Target.getTargetInfo")["targetInfo"]
        self._context_id = about["browserContextId"]
        return result

    def connect(self) -> int:
        """Opens a new relay to the browser, and returns its index in `relays`."""
        if sum(relay.is_open for relay in self.relays) >= MAX_RELAYS:
            raise EnvironmentFault(f"At most {MAX_RELAYS} connections can be open.")
        relay = Relay(self._context_id, self._note_use)
        fibers.wait(relay.open(self._chromium.devtools_url))
        self.relays.append(relay)
        self._tabs.driven = True
        self._gateway.is_driven = True
        return len(self.relays) - 1

    def step(self, action: Action | None, is_last: bool = False) -> StepResult:
        """Takes a step as Session does, on whichever page the client has left in front."""
        self._start_metering()
        self._catch_up()
        is_ending = action is not None and action.name in ENDING_ACTIONS
        if is_ending:
            for relay in self.relays:  # A client can leave pages paused, or their requests held.
                fibers.wait(relay.close())
        if self._tabs.crashed:
            result = self._cut_short(StepResult(), StopReason.PAGE_CRASHED, "The page crashed.")
        elif action and is_ending and not self._tabs.pages:
            result = self._complete(StepResult(stop_reason=ENDING_ACTIONS[action.name]))
        else:
            result = super().step(action, is_last)
        if any(relay.asked_to_close for relay in self.relays) or not self._tabs.pages:
            said = "The agent closed the browser, which was graded as it last stood."
            result.stop_detail = result.stop_detail or said
        return result

    def sample(self, thorough: bool) -> StepResult:
        """Observes the page without changing it, while the client goes on using it.

        A thorough sample asks the task's evaluator, even if that opens pages or costs money.
        """
        result = StepResult()
        self._start_metering()
        self._catch_up()
        if self._tabs.crashed:
            return self._cut_short(result, StopReason.PAGE_CRASHED, "The page crashed.")
        # The page may go at any moment, and the last sample then stands.
        with suppress(Error, CdpError, ValueError, DialogOpened):
            if self._tabs.pages:
                ask = self._driver.progress if thorough else self._driver.glance
                self._record_status(self._read(lambda tab: ask(tab, self._chat)), result)
                self._view = self._read(
                    lambda tab: read_unmarked(tab, self._spec.channels, self._driver.vault)
                )
        return self._complete(result)

    def _complete(self, result: StepResult) -> StepResult:
        result.navigations, self._navigations = self._navigations, []
        return super()._complete(result)

    def _follow(self, page: Page) -> None:
        """Records each address that a new page goes to."""

        def note(frame: Frame) -> None:
            if not frame.parent_frame and len(self._navigations) < _MAX_NAVIGATIONS:
                self._navigations.append(clip(frame.url, 2000))

        page.on("framenavigated", note)
        self._note_use("")  # A new page comes to the front.

    def _note_use(self, target_id: str) -> None:
        self._last_used_target = target_id

    def _catch_up(self) -> None:
        """Takes note of what the client has done: answered a dialog, or moved to another page."""
        self._forget_answered_dialog()
        if self._last_used_target and len(self._tabs.pages) > 1:
            with suppress(Error, CdpError):  # The client may have closed a page meanwhile.
                self._tabs.focus(self._last_used_target)

    def _forget_answered_dialog(self) -> None:
        """Forgets the open dialog if its page runs scripts again.

        Playwright is not told when another client answers a dialog.
        """
        if dialog := self._tabs.dialog:
            running = fibers.spawn(lambda: dialog.page and dialog.page.evaluate("0"))
            fibers.wait_all([running], _DIALOG_SECONDS)
            if running.done() and self._tabs.dialog is dialog:
                self._tabs.forget_dialog()
