"""Plays one episode in one browser context.

`Session.open` sets the task up. `Session.step` then acts, waits for the page to settle, asks the
task how it stands, and reads the page. Each method blocks only its own fiber (see compat/fibers.py).
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from playwright.sync_api import Error
from websockets.exceptions import ConnectionClosed

from green_service.actions.scripted_user import user_reply
from green_service.browser.act.clipboard import uses_clipboard
from green_service.browser.compat import fibers
from green_service.browser.connections import explain_connections, raise_if_site_is_down
from green_service.browser.downloads.reading import DownloadReader
from green_service.browser.drivers import EvaluatorFailed, TaskStatus, driver_for
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.chromium import Chromium
from green_service.browser.engine.contexts import ContextKind, ContextLease, ContextPool
from green_service.browser.engine.load import LoadMeter
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import ERROR_PAGE
from green_service.browser.engine.tracing import Trace
from green_service.browser.native import NativeEngine
from green_service.browser.read.capture import capture
from green_service.browser.stock import StockEngine
from green_service.browser.waiting.waiter import Waiter
from green_service.records.episode import StopReason
from green_service.records.policy import ScriptedUser, UserReply
from green_service.records.worker_messages import (
    Action,
    EnvironmentFault,
    EpisodeSpec,
    SiteDown,
    StepLoad,
    StepResult,
    View,
)
from webassay.actions import DIALOG_ACTIONS, LOOKING_ACTIONS, READ_DOWNLOAD
from webassay.errors import ActionError, StopRun
from webassay.protocol import ChatMessage, Dialog
from webassay.text import clip, encodable

T = TypeVar("T")
logger = logging.getLogger(__name__)

BROWSER_ERRORS = (Error, CdpError, ConnectionClosed)
"""What a page or a browser that goes away makes a call raise."""

_READ_TRIES = 5
_DOWNLOAD_SECONDS = 3
"""How long after a navigation has failed the news may come that it turned into a download."""
ENDING_ACTIONS = {"finish": StopReason.AGENT_FINISHED, "report_infeasible": StopReason.INFEASIBLE}
_HARMLESS_ACTIONS = (*ENDING_ACTIONS, "noop", "send_msg_to_user", READ_DOWNLOAD, *LOOKING_ACTIONS)
"""The actions that cannot set a write to the site going."""


class DialogOpened(Exception):
    """A dialog blocks the page, so the work in hand must wait until the agent has answered it."""


class Session:
    """One episode's side in the worker: its context, its task's driver, and its chat."""

    def __init__(self, chromium: Chromium, contexts: ContextPool, spec: EpisodeSpec) -> None:
        self._chromium = chromium
        self._contexts = contexts
        self._spec = spec
        self._driver = driver_for(spec)
        self._engine = NativeEngine() if spec.engine == "native" else StockEngine()
        self._lease: ContextLease | None = None
        self._trace: Trace | None = None
        self._meter: LoadMeter | None = None
        self._goal: list[Json] = []
        self._chat: list[Json] = []
        self._view = View()
        self._closed = False
        self._is_at_rest = False
        """Whether the last call was a set-up or a step, and has ended in the ordinary way."""
        self._is_reading_file = False
        self._status = TaskStatus()
        self._interrupted: list[asyncio.Future[Any]] = []
        """The work that a dialog has blocked. It goes on once the dialog is answered."""

    def open(self) -> StepResult:
        """Sets the task up in a context that holds nothing, and returns the first observation."""
        driver = self._driver
        self._lease = self._contexts.take(self._context_kind(), driver.context_options)
        self._tabs = self._lease.tabs
        self._gateway = self._lease.gateway
        self._gateway.reach = self._spec.task.reach
        self._gateway.sites = driver.sites
        self._gateway.required_hosts = driver.required_hosts
        self._tabs.send_headers(driver.vault.headers, driver.vault.access.origins)
        if self._spec.trace:
            self._trace = Trace(self._lease.context, self._spec.task.name, driver.vault)
        self._tabs.hides_dialogs = self._spec.published and not self._spec.drive
        self._waiter = Waiter(self._tabs, self._spec, driver.ready, self._start_metering)
        self._downloads = DownloadReader(self._tabs.downloaded, driver.vault.redactor)
        if self._spec.engine == "native":
            self._allow_copying(self._lease)
        self._tabs.prepare_each(driver.prepare)

        result = StepResult()
        tab = self._tabs.active
        self._goal = self._set_up(tab)
        self._start_metering()
        self._tabs.unattended = None
        self._say("user", self._goal_text)
        with suppress(DialogOpened):  # The agent is shown the dialog instead.
            self._wait_for_page(tab, result, paints=0)
            self._status = self._read(self._driver.first_progress)
            self._view = self._read(self._capture)
        if not self._spec.drive:  # A CDP client would see the spare page.
            self._contexts.prepare(self._lease.kind)
        return self._complete(result)

    def step(self, action: Action | None, is_last: bool = False) -> StepResult:
        """Carries the action out, if there is one, and returns the next observation.

        `is_last` says that the step limit allows no action after this one.
        """
        self._is_at_rest = False
        self._start_metering()
        # If the page has crashed since the last step, the news arrives before this answer does.
        with suppress(DialogOpened, Error, CdpError):
            self._unless_dialog(lambda: self._tabs.active.ping())
        if self._tabs.crashed:
            raise EnvironmentFault("The page's process died while the agent was thinking.")

        result = StepResult(stop_reason=ENDING_ACTIONS.get(action.name) if action else None)
        if result.stop_reason or is_last:
            self._begin_last_step()
        try:
            with suppress(DialogOpened):  # The agent is shown the dialog instead.
                self._act(action, result)
                if action and action.is_in_last_reply and result.cuts_reply_short:
                    self._begin_last_step()
                self._observe(result)
        except EnvironmentFault as fault:
            result.site_down = isinstance(fault, SiteDown)
            return self._cut_short(result, StopReason.ENVIRONMENT_FAULT, str(fault))
        except (Error, CdpError):
            logger.debug("The page could not be read", exc_info=True)
            # A dead browser fails this call, and then the fault is not the page's.
            self._chromium.ping()
            detail = "The page crashed, or could no longer be read."
            return self._cut_short(result, StopReason.PAGE_CRASHED, detail)
        if result.stop_reason or self._driver.is_last_step:
            self._driver.wind_up()
        return self._complete(result)

    def look_again(self) -> StepResult:
        """Returns the page as it is now, without taking a step.

        Only the view is filled in. All else that has happened goes on record with the next step.
        """
        self._is_at_rest = False
        self._start_metering()
        # The next step reports a dialog, or a page that can no longer be read.
        with suppress(DialogOpened, Error, CdpError):
            self._view = self._read(self._capture)
        return self._driver.vault.redactor.hide_in(StepResult(view=self._view))

    def load(self) -> StepLoad:
        """Returns where the time of the call under way has gone. A set-up gets no extra time."""
        if self._meter is None:
            return StepLoad(is_stalled=True)
        if self._is_reading_file:  # That has its own limit, and is no fault of the page's.
            return StepLoad()
        return self._meter.read()

    def picture(self) -> bytes:
        """Returns a live JPEG of the active page, or no bytes if there is none to show."""
        # Secrets are masked only in recorded screenshots.
        if self._lease is None or self._driver.vault.hides_something:
            return b""
        tab = self._lease.tabs.shown
        return tab.screencast.picture() if tab else b""

    def trace(self) -> bytes:
        """Ends the episode's Playwright trace, and returns its zip file."""
        if not self._trace:
            raise EnvironmentFault("The episode ended before its trace began.")
        return self._trace.take()

    def close(self) -> None:
        """Cleans the task up and gives up the context. Closing that releases any call stuck in it."""
        may_be_reused = self._is_at_rest and not self._closed
        self._closed = True
        try:
            self._driver.close()
        except Exception:  # Green would end the worker, and with it the other episodes.
            logger.exception("The clean-up of %s failed", self._spec.task.name)
        if self._lease and may_be_reused:
            self._contexts.give_back(self._lease)
        elif self._lease:
            self._lease.close()

    def _context_kind(self) -> ContextKind:
        spec = self._spec
        is_plain = spec.engine == "browsergym" and not (
            spec.drive or spec.trace or spec.stock_waits
        )
        pages = self._driver.bundled_pages if is_plain else None
        return ContextKind(self._driver.viewport, spec.engine, pages)

    def _begin_last_step(self) -> None:
        self._driver.is_last_step = True
        # Nobody could answer a dialog from now on, and the page behind it must be graded.
        self._tabs.unattended = "dismiss"

    def _set_up(self, tab: Tab) -> list[Json]:
        """Has the driver open the task, and returns its goal."""
        try:
            return self._driver.set_up(tab)
        except EnvironmentFault as fault:
            raise_if_site_is_down(self._gateway, fault)
            raise

    def _allow_copying(self, lease: ContextLease) -> None:
        """Makes the pages' Copy buttons work."""
        if self._spec.drive:  # The browser, and so its clipboard, is this episode's alone.
            lease.context.grant_permissions(["clipboard-write"])
        else:
            lease.tabs.prepare_each(partial(self._chromium.clipboard.take_copies, self))

    def _start_metering(self) -> None:
        self._meter = LoadMeter(self._tabs, self._chromium.cdp)

    def _act(self, action: Action | None, result: StepResult) -> None:
        """Carries the action out, notes in the result how that went, and lets the page settle."""
        self._gateway.refused.clear()
        self._gateway.unreachable.clear()
        self._waiter.before_action()
        self._tabs.download_began.clear()
        answers_dialog = action is not None and action.name in DIALOG_ACTIONS
        if action and self._tabs.dialog and not answers_dialog and not result.stop_reason:
            result.error = "A dialog opened first, so the action was not carried out."
            action = None
        if answers_dialog or self._tabs.unattended:
            self._answer_dialog(action)

        tab = self._read(lambda active: active)
        if action and not answers_dialog:
            self._perform(action, tab, result)
            if self._lease and self._lease.reusable:
                self._lease.reusable.note_action(action, has_failed=bool(result.error))
        if self._driver.keeps_stock_waits or self._spec.stock_waits:
            fibers.wait(asyncio.sleep(self._driver.stock_wait_seconds))
        # A wheel event starts its scroll a frame later.
        paints = 3 if action and action.name.startswith("scroll") else 1
        self._wait_for_page(tab, result, paints)
        if action and action.name == "goto" and result.error and self._led_to_download(tab):
            result.error = ""
        result.error = explain_connections(self._gateway, self._tabs, result.error)
        if self._spec.drive or (action and action.name not in _HARMLESS_ACTIONS):
            self._driver.last_action = monotonic()

    def _wait_for_page(self, tab: Tab, result: StepResult, paints: int) -> None:
        """Waits for the document and then for its application, and notes a wait that ran out."""
        self._unless_dialog(lambda: self._tabs.settle(tab, paints))
        with suppress(Error, CdpError):  # Reading the page shows whether that matters.
            result.unfinished = self._unless_dialog(self._waiter.wait)

    def _led_to_download(self, tab: Tab) -> bool:
        """Returns whether a navigation failed only in that its address is a file to download."""
        if self._spec.engine != "native" or tab.page.url.startswith(ERROR_PAGE):
            return False
        fibers.wait_for_event(self._tabs.download_began, _DOWNLOAD_SECONDS)
        return self._tabs.download_began.is_set()

    def _perform(self, action: Action, tab: Tab, result: StepResult) -> None:
        """Runs one action. If it fails, the reason becomes feedback for the agent."""
        if action.name == "finish":
            if text := action.arguments.get("text"):
                self._say("assistant", text)
            return
        if action.name in LOOKING_ACTIONS:
            return
        if action.name == READ_DOWNLOAD:
            self._read_download(action, result)
            return
        executor = self._engine.executor(self._tabs, tab, self._driver, self._say)
        clipboard = self._chromium.clipboard
        try:
            with clipboard.held_by(self) if uses_clipboard(action) else nullcontext():
                self._unless_dialog(lambda: executor.perform(action))
        except (ActionError, Error, CdpError, LookupError, ValueError) as error:
            result.error = clip(self._driver.vault.redactor.hide(_feedback(error)), 1000)
        finally:  # Even an action that a dialog interrupts has touched its target.
            result.target = executor.target
            result.refused = executor.is_refused
            result.probes = dict(executor.probes)
        if action.name == "send_msg_to_user" and not result.error:
            result.user_reply = self._ask_scripted_user(action)
        result.error = executor.advice or result.error

    def _read_download(self, action: Action, result: StepResult) -> None:
        try:
            with self._reading_a_file():
                result.download_text = self._downloads.read(**action.arguments)
        except ActionError as error:
            result.error = clip(str(error), 1000)

    @contextmanager
    def _reading_a_file(self) -> Iterator[None]:
        self._is_reading_file = True
        try:
            yield
        finally:
            self._is_reading_file = False
            self._start_metering()

    def _answer_dialog(self, action: Action | None) -> None:
        """Accepts the dialog if the action says so, or dismisses it. Blocked work then ends."""
        accept = action is not None and action.name == "accept_dialog"
        text = action.arguments.get("text") if action else None
        with suppress(Error):  # Its page has closed.
            self._tabs.answer_dialog(accept=accept, text=text)
        interrupted, self._interrupted = self._interrupted, []
        if interrupted:
            self._unless_dialog(lambda: fibers.wait_all(interrupted))

    def _ask_scripted_user(self, action: Action) -> UserReply | None:
        """Returns the reply of the task's scripted user, if it has one, and adds it to the chat."""
        task = self._spec.task
        if not (task.user or task.policies):
            return None
        reply = action.user_reply or user_reply(
            task.user or ScriptedUser(), action.arguments["text"]
        )
        self._say("user", reply.text)
        return reply

    def _observe(self, result: StepResult) -> None:
        """Asks the task how it stands, and then reads the page."""
        try:
            status = self._read(lambda tab: self._driver.progress(tab, self._chat))
        except (DialogOpened, CdpError, EnvironmentFault):
            raise
        except (StopRun, EvaluatorFailed) as failure:
            result.stop_reason = StopReason.GRADER_FAILED
            result.stops_run = isinstance(failure, StopRun)
            status = TaskStatus(detail=str(failure))
        except Exception as error:
            if self._closed:  # The page hung, and closing its context ended the wait.
                raise
            logger.exception("The evaluator of %s failed", self._spec.task.name)
            result.stop_reason = StopReason.GRADER_FAILED
            status = TaskStatus(detail=f"The task's evaluator raised {type(error).__name__}.")
        self._record_status(status, result)
        self._view = self._read(self._capture)

    def _record_status(self, status: TaskStatus, result: StepResult) -> None:
        self._status = status
        result.reward = status.reward
        result.stop_detail = status.detail
        if status.message:
            self._say("user", encodable(status.message))
        if status.done:
            result.stop_reason = result.stop_reason or StopReason.TASK_DONE

    def _capture(self, tab: Tab) -> View:
        return capture(self._engine, tab, self._spec.channels, self._goal, self._driver.vault)

    def _read(self, reader: Callable[[Tab], T]) -> T:
        """Calls the reader on the active page, and again if that navigates or closes meanwhile."""

        def read() -> T:
            for _ in range(_READ_TRIES - 1):
                with suppress(Error, CdpError, ValueError):
                    return reader(self._tabs.active)
                if self._tabs.crashed:
                    raise CdpError("The page crashed")
                fibers.wait(asyncio.sleep(0.05))
                with suppress(Error, CdpError):  # The next try shows whether that matters.
                    self._tabs.active.settle()
            return reader(self._tabs.active)

        return self._unless_dialog(read)

    def _unless_dialog(self, work: Callable[[], T]) -> T:
        """Returns the work's result, or raises DialogOpened as soon as a dialog blocks the page."""
        if self._tabs.dialog:
            raise DialogOpened
        doing = fibers.spawn(work)

        async def race() -> None:
            dialog = asyncio.ensure_future(self._tabs.dialog_opened.wait())
            either: list[asyncio.Future[Any]] = [doing, dialog]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            dialog.cancel()

        fibers.wait(race())
        if not doing.done():
            self._interrupted.append(doing)
            raise DialogOpened
        return doing.result()

    @property
    def _goal_text(self) -> str:
        return encodable("\n".join(part["text"] for part in self._goal if part["type"] == "text"))

    def _say(self, role: str, message: str) -> None:
        self._chat.append({"role": role, "message": message})

    def _cut_short(self, result: StepResult, reason: StopReason, detail: str) -> StepResult:
        """Ends the episode without reading the page. What happened to the site stays on record."""
        result.stop_reason = reason
        result.stop_detail = detail
        with suppress(EnvironmentFault):  # The site itself may be what failed.
            result.probes |= self._driver.since_last_step()
        return self._driver.vault.redactor.hide_in(result)

    def _complete(self, result: StepResult) -> StepResult:
        """Adds the page, the chat and all that happened since the last step to a result."""
        # While a dialog is open, these are the previous step's.
        result.view = self._view
        result.metrics = self._status.metrics
        result.probes = self._status.probes | result.probes | self._driver.since_last_step()
        result.blocked_requests = self._gateway.take_blocked()
        result.downloads = self._tabs.take_downloads()
        if self._driver.reads_downloads and result.downloads:
            with self._reading_a_file():
                texts = {name: self._downloads.evidence(name) for name in result.downloads}
            result.probes["download_texts"] = dict(texts)
        if dialog := self._tabs.dialog:
            result.dialog = Dialog(type=dialog.type, message=clip(dialog.message, 5000))
        result = self._driver.vault.redactor.hide_in(result)
        # These come after the hiding, since the agent must get the goal and the chat as they are.
        result.goal = self._goal_text
        result.goal_images = self._driver.goal_images
        result.chat_messages = [ChatMessage.model_validate(said) for said in self._chat]
        self._is_at_rest = True
        return result


def _feedback(error: Exception) -> str:
    return str(error) if isinstance(error, ActionError) else f"{type(error).__name__}: {error}"
