"""Finds out where a slow step's time goes, so that a page is charged for its own scripts only."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from time import monotonic
from typing import Any

import psutil

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpConnection, CdpError, Json
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.records.worker_messages import StepLoad

_ANSWER_SECONDS = 0.5
_SECONDS_PER_NODE = 0.0002
"""What parsing, painting and our own scripts may take, which the metrics do not tell apart."""
_LAYOUT_METRICS = ("LayoutDuration", "RecalcStyleDuration")


class LoadMeter:
    """Measures how much of one step's time the page's scripts have used.

    Green asks for a reading every so often, for as long as the step lasts.
    """

    def __init__(self, tabs: Tabs, cdp: CdpConnection) -> None:
        self._tabs = tabs
        self._cdp = cdp
        self._meters: dict[Tab, _TabMeter] = {}
        self._processes: _Processes | None = None
        self._silent_seconds = 0.0

    def read(self) -> StepLoad:
        """Takes a new sample of the tabs and processes, and returns the step's total so far."""
        meters = [self._meters.setdefault(tab, _TabMeter(tab)) for tab in self._tabs.attached]
        browser_answer = fibers.spawn(fibers.wait, self._cdp.send("Browser.getVersion"))
        answers = [answer for meter in meters for answer in meter.ask()]
        fibers.wait_all([browser_answer, *answers], _ANSWER_SECONDS)

        silent = [meter.tab for meter in meters if not meter.take_answer()]
        earlier = self._processes
        # All the slow episodes of a worker share one look in each quarter of a second.
        self._processes = _look_at_processes(quarter_second=int(monotonic() * 4))
        is_stalled = self._processes.any_stopped or not browser_answer.done()
        # A page is also silent while it serves our reading, or waits for its next document.
        is_blocked = self._tabs.is_attaching or any(
            not (tab.is_being_read or tab.awaits_its_site) for tab in silent
        )
        if not is_blocked:
            self._silent_seconds = 0
        elif earlier and not is_stalled:
            self._silent_seconds += self._processes.usable_seconds_since(earlier)

        script_seconds = max((meter.script_seconds for meter in meters), default=0)
        allowance = _SECONDS_PER_NODE * max((meter.nodes for meter in meters), default=0)
        page_seconds = script_seconds + self._silent_seconds - allowance
        return StepLoad(page_seconds=max(page_seconds, 0), is_stalled=is_stalled)


class _TabMeter:
    """Adds up the CPU time of a tab's scripts, by asking the tab two questions again and again.

    Chromium interrupts a running script to give its metrics, but counts nodes only between scripts.
    So a tab that answers the first question alone is in the middle of a script. One that answers
    neither is silent: it is doing Chromium's own work, or waiting for a synchronous request.
    """

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.script_seconds = 0.0
        self.nodes = 0.0
        """The size of the page, for which it is allowed extra time."""
        self._metrics_answer: asyncio.Future[Json] | None = None
        self._count_answer: asyncio.Future[None] | None = None
        self._last_metrics: dict[str, float] = {}

    def ask(self) -> "list[asyncio.Future[Any]]":
        """Asks each question that is not still open, and returns the answers to wait for."""
        if self._metrics_answer is None:
            if self._count_answer is None or self._count_answer.done():
                self._count_answer = fibers.spawn(self.tab.count_nodes)
            self._metrics_answer = fibers.spawn(self.tab.send, "Performance.getMetrics")
        return [answer for answer in (self._count_answer, self._metrics_answer) if answer]

    def take_answer(self) -> bool:
        """Counts the metrics, if they have come, and returns whether they have."""
        if self._metrics_answer is None or not self._metrics_answer.done():
            # Chromium may be laying out what a script has just added.
            self.nodes = max(self.tab.node_count, self._last_metrics.get("Nodes", 0))
            return False
        answer, self._metrics_answer = self._metrics_answer, None
        # Nodes count only once their script has ended, or an endless one would buy time with them.
        self.nodes = self.tab.node_count
        with suppress(CdpError):  # The page is gone.
            self._add({entry["name"]: entry["value"] for entry in answer.result()["metrics"]})
        return True

    def _add(self, metrics: dict[str, float]) -> None:
        if not metrics:  # It has not started counting yet.
            return
        last, self._last_metrics = self._last_metrics, metrics
        if not last or metrics["TaskDuration"] < last["TaskDuration"]:
            return  # A new document starts its counts again.
        spent = {name: value - last.get(name, 0) for name, value in metrics.items()}
        # `ScriptDuration` would miss whatever runs after an `await` or in a promise's callback.
        self.script_seconds += spent["TaskDuration"] - spent.get("DevToolsCommandDuration", 0)
        # Layout in the middle of a script was forced by that script, and is charged to it.
        if self._count_answer and self._count_answer.done():
            self.script_seconds -= sum(spent.get(name, 0) for name in _LAYOUT_METRICS)


@dataclass(frozen=True)
class _Processes:
    """The state of this worker's Playwright and browser processes at one moment."""

    time: float
    cpu_seconds: dict[int, float]
    any_stopped: bool
    any_runnable: bool

    def usable_seconds_since(self, earlier: "_Processes") -> float:
        """Returns how much of the time since then a page could have used, had it wanted to."""
        elapsed = self.time - earlier.time
        if not self.any_runnable:
            return elapsed
        # On a busy machine, no process gets much more than the busiest one did.
        used = [cpu - earlier.cpu_seconds.get(pid, cpu) for pid, cpu in self.cpu_seconds.items()]
        return min(elapsed, max(used))


@lru_cache(maxsize=1)
def _look_at_processes(quarter_second: int) -> _Processes:
    cpu_seconds = {}
    statuses = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # The process has ended.
            times = process.cpu_times()
            cpu_seconds[process.pid] = times.user + times.system
            statuses.add(process.status())
    return _Processes(
        time=monotonic(),
        cpu_seconds=cpu_seconds,
        any_stopped=psutil.STATUS_STOPPED in statuses,
        any_runnable=not statuses.isdisjoint([psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP]),
    )
