"""One episode in one browser context. Each method blocks its own fiber only."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from playwright.sync_api import Error
from websockets.exceptions import ConnectionClosed

from green_service.actions.scripted_user import user_reply
from green_service.browser.act.clipboard import uses_clipboard
from green_service.browser.act.executor import ActionExecutor
from green_service.browser.compat import fibers
from green_service.browser.drivers import EvaluatorFailed, TaskStatus, driver_for
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.chromium import Chromium
from green_service.browser.engine.contexts import ContextLease, ContextPool
from green_service.browser.engine.load import LoadMeter
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tracing import Trace
from green_service.browser.read.capture import capture
from green_service.net.addresses import describe
from green_service.records.episode import StopReason
from green_service.records.policy import ScriptedUser, UserReply
from green_service.records.worker_messages import (
    Action,
    EnvironmentFault,
    EpisodeSpec,
    StepLoad,
    StepResult,
    View,
)
from webassay.actions import DIALOG_ACTIONS
from webassay.errors import ActionError, StopRun
from webassay.protocol import ChatMessage, Dialog
from webassay.text import clip, encodable

T = TypeVar("T")
logger = logging.getLogger(__name__)

BROWSER_ERRORS = (Error, CdpError, ConnectionClosed)
"""What a page or a browser that goes away makes a call raise."""

_READ_TRIES = 5
ENDING_ACTIONS = {"finish": StopReason.AGENT_FINISHED, "report_infeasible": StopReason.INFEASIBLE}


class DialogOpened(Exception):
    pass


class Session:
    def __init__(self, chromium: Chromium, stages: ContextPool, spec: EpisodeSpec) -> None:
        self._chromium = chromium
        self._stages = stages
        self._spec = spec
        self._driver = driver_for(spec)
        self._stage: ContextLease | None = None
        self._trace: Trace | None = None
        self._meter: LoadMeter | None = None
        self._goal: list[Json] = []
        self._chat: list[Json] = []
        self._view = View()
        self._steps = 0
        self._closed = False
        self._progress = TaskStatus()
        self._interrupted: list[asyncio.Future[Any]] = []

    def open(self) -> StepResult:
        driver = self._driver
        self._stage = self._stages.take(driver.viewport, driver.context_options)
        self._gateway, self._tabs = self._stage.gateway, self._stage.tabs
        self._gateway.reach, self._gateway.sites = self._spec.task.reach, driver.sites
        self._gateway.required_hosts = driver.required_hosts
        self._tabs.send_headers(driver.vault.headers, driver.vault.access.origins)
        if self._spec.trace:
            self._trace = Trace(self._stage.context, self._spec.task.name, driver.vault)
        self._tabs.hides_dialogs = self._spec.published and not self._spec.drive
        tab = self._tabs.active
        self._goal = self._set_up(tab)
        self._start_metering()
        self._tabs.unattended = None
        self._say("user", self._goal_text)
        with suppress(DialogOpened):
            self._unless_dialog(lambda: self._tabs.settle(tab, paints=0))
            self._progress = self._read(self._driver.first_progress)
            self._view = self._read(self._capture)
        if not self._spec.drive:  # A driver would see the spare page.
            self._stages.prepare(driver.viewport)
        return self._scene(StepResult())

    def _set_up(self, tab: Tab) -> list[Json]:
        """The browser reports only that its gateway failed, so the gateway's reason is added."""
        try:
            return self._driver.set_up(tab)
        except EnvironmentFault as fault:
            if not (down := self._gateway.unreachable.keys() & self._driver.required_hosts):
                raise
            reason = self._gateway.unreachable[min(down)]
            first_line = str(fault).partition("\n")[0]
            raise EnvironmentFault(f"{first_line} ({reason})") from None

    def step(self, action: Action | None) -> StepResult:
        """Carries the action out, if there is one, and looks again."""
        self._start_metering()
        with suppress(DialogOpened, Error, CdpError):  # the answer comes after any news of a crash
            self._unless_dialog(lambda: self._tabs.active.evaluate("() => 0"))
        if self._tabs.crashed:
            raise EnvironmentFault("The page's process died while the agent was thinking.")
        scene = StepResult(stop_reason=ENDING_ACTIONS.get(action.name) if action else None)
        self._steps += 1
        # Nobody could answer a dialog after the last step, and the page behind it must be graded.
        if scene.stop_reason or self._steps == self._spec.max_steps:
            self._tabs.unattended, self._driver.is_last_step = "dismiss", True
        try:
            with suppress(DialogOpened):
                self._act(action, scene)
                self._look(scene)
        except EnvironmentFault as fault:
            return self._cut_short(scene, StopReason.ENVIRONMENT_FAULT, str(fault))
        except (Error, CdpError):
            logger.debug("The page could not be read", exc_info=True)
            # A dead browser fails this call, and then the fault is not the page's.
            fibers.wait(self._chromium.cdp.send("Browser.getVersion"))
            detail = "The page crashed, or could no longer be read."
            return self._cut_short(scene, StopReason.PAGE_CRASHED, detail)
        if scene.stop_reason or self._driver.is_last_step:
            self._driver.wind_up()
        return self._scene(scene)

    def load(self) -> StepLoad:
        """Says where the time of the call under way has gone. A set-up gets no extra time."""
        if self._meter is None:
            return StepLoad(is_stalled=True)
        return self._meter.read()

    def _start_metering(self) -> None:
        self._meter = LoadMeter(self._tabs, self._chromium.cdp)

    def _cut_short(self, scene: StepResult, reason: StopReason, detail: str) -> StepResult:
        """What the action did to the site stays on record."""
        scene.stop_reason, scene.stop_detail = reason, detail
        with suppress(EnvironmentFault):  # The site itself may be what failed.
            scene.probes |= self._driver.since_last_step()
        return self._driver.vault.redactor.hide_in(scene)

    def frame(self) -> bytes:
        """Secrets are masked only in recorded screenshots, so a task with any gives no frame."""
        tab = self._stage and not self._driver.vault.hides_something and self._stage.tabs.shown
        return tab.screencast.frame() if tab else b""

    def trace(self) -> bytes:
        if not self._trace:
            raise EnvironmentFault("The episode ended before its trace began.")
        return self._trace.take()

    def close(self) -> None:
        """Also releases any call that is stuck in this context."""
        self._closed = True
        try:
            self._driver.close()
        except Exception:  # Green would end the worker, and with it the other episodes.
            logger.exception("The clean-up of %s failed", self._spec.task.name)
        if self._stage:
            self._stage.close()

    def _act(self, action: Action | None, scene: StepResult) -> None:
        self._gateway.refused.clear()
        self._gateway.unreachable.clear()
        is_answer = action is not None and action.name in DIALOG_ACTIONS
        if action and self._tabs.dialog and not is_answer and not scene.stop_reason:
            scene.error, action = "A dialog opened first, so the action was not carried out.", None
        if is_answer or self._tabs.unattended:
            self._answer_dialog(action)
        tab = self._read(lambda active: active)
        deed = ActionExecutor(self._tabs, tab, self._driver, self._say)
        try:
            if action and not is_answer:
                self._perform(action, deed)
        except (ActionError, Error, CdpError, LookupError, ValueError) as error:
            scene.error = clip(self._driver.vault.redactor.hide(_feedback(error)), 1000)
        finally:
            scene.target, scene.probes = deed.target, dict(deed.probes)
        if action and action.name == "send_msg_to_user" and not scene.error:
            scene.user_reply = self._user_answers(action.arguments["text"])
        scene.error = deed.advice or scene.error
        # A wheel event starts its scroll a frame later.
        paints = 3 if action and action.name.startswith("scroll") else 1
        if self._driver.keeps_stock_waits or self._spec.stock_waits:
            fibers.wait(asyncio.sleep(self._driver.stock_wait_seconds))
        self._unless_dialog(lambda: self._tabs.settle(deed.tab, paints))
        is_error_page = any(page.url.startswith("chrome-error:") for page in tab.page.context.pages)
        if is_error_page and (
            down := self._gateway.unreachable.keys() & self._driver.required_hosts
        ):
            raise EnvironmentFault("The site {}:{} went down.".format(*min(down)))
        if self._gateway.refused and (is_error_page or "ERR_SOCKS" in scene.error):
            reach = describe(self._spec.task.reach)
            scene.error = f"That led to an address that was refused. This task allows {reach}."

    def _answer_dialog(self, action: Action | None) -> None:
        accept = action is not None and action.name == "accept_dialog"
        with suppress(Error):  # its page has closed
            self._tabs.answer_dialog(
                accept=accept, text=action.arguments.get("text") if action else None
            )
        interrupted, self._interrupted = self._interrupted, []
        if interrupted:
            self._unless_dialog(lambda: fibers.wait(asyncio.wait(interrupted)))

    def _perform(self, action: Action, deed: ActionExecutor) -> None:
        if action.name != "finish":
            with (
                self._chromium.clipboard.held_by(self) if uses_clipboard(action) else nullcontext()
            ):
                self._unless_dialog(lambda: deed.perform(action))
        elif text := action.arguments.get("text"):
            self._say("assistant", text)

    def _user_answers(self, message: str) -> UserReply | None:
        task = self._spec.task
        if not (task.user or task.policies):
            return None
        reply = user_reply(task.user or ScriptedUser(), message)
        self._say("user", reply.text)
        return reply

    def _look(self, scene: StepResult) -> None:
        try:
            progress = self._read(lambda tab: self._driver.progress(tab, self._chat))
        except (DialogOpened, CdpError, EnvironmentFault):
            raise
        except StopRun as reason:
            scene.stop_reason, progress = StopReason.GRADER_FAILED, TaskStatus(detail=str(reason))
            scene.stops_run = True
        except EvaluatorFailed as failure:
            scene.stop_reason, progress = StopReason.GRADER_FAILED, TaskStatus(detail=str(failure))
        except Exception as error:
            if self._closed:  # The page hung, and closing its context ended the wait.
                raise
            logger.exception("The evaluator of %s failed", self._spec.task.name)
            scene.stop_reason = StopReason.GRADER_FAILED
            progress = TaskStatus(detail=f"The task's evaluator raised {type(error).__name__}.")
        self._note(progress, scene)
        self._view = self._read(self._capture)

    def _note(self, progress: TaskStatus, scene: StepResult) -> None:
        self._progress, scene.reward, scene.stop_detail = progress, progress.reward, progress.detail
        if progress.message:
            self._say("user", encodable(progress.message))
        if progress.done:
            scene.stop_reason = scene.stop_reason or StopReason.TASK_DONE

    def _capture(self, tab: Tab) -> View:
        return capture(tab, self._spec.channels, self._goal, self._driver.vault)

    def _read(self, reader: Callable[[Tab], T]) -> T:
        """Reads the active page, again if it navigates or closes meanwhile."""

        def read() -> T:
            for _ in range(_READ_TRIES - 1):
                with suppress(Error, CdpError, ValueError):
                    return reader(self._tabs.active)
                if self._tabs.crashed:
                    raise CdpError("The page crashed")
                fibers.wait(asyncio.sleep(0.05))
                with suppress(Error, CdpError):
                    self._tabs.active.settle()
            return reader(self._tabs.active)

        return self._unless_dialog(read)

    def _unless_dialog(self, work: Callable[[], T]) -> T:
        """An open dialog blocks all work on its page, so that work is left for later."""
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

    def _scene(self, scene: StepResult) -> StepResult:
        # While a dialog is open, these are the previous step's.
        scene.view, scene.metrics = self._view, self._progress.metrics
        scene.probes = self._progress.probes | scene.probes | self._driver.since_last_step()
        scene.blocked_requests = self._gateway.take_blocked()
        scene.downloads = self._tabs.take_downloads()
        if dialog := self._tabs.dialog:
            scene.dialog = Dialog(type=dialog.type, message=clip(dialog.message, 5000))
        scene = self._driver.vault.redactor.hide_in(scene)
        scene.goal, scene.goal_images = self._goal_text, self._driver.goal_images
        scene.chat_messages = [ChatMessage.model_validate(said) for said in self._chat]
        return scene


def _feedback(error: Exception) -> str:
    return str(error) if isinstance(error, ActionError) else f"{type(error).__name__}: {error}"
