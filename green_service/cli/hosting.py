"""Serves a task's site with no browser of ours, and grades it from the site's state."""

import asyncio
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

import uvicorn
from starlette.types import Message, Receive, Scope, Send

from green_service.cli import display
from green_service.grading.checks import check_from
from green_service.grading.outcome import grade
from green_service.records.episode import End, EpisodeRecord, Step, StopReason
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.records.verdict import Grading, Outcome
from green_service.sites import Site, site_class, site_url
from webassay.errors import InputError
from webassay.protocol import Usage
from webassay.sockets import listen, url_of
from webassay.text import clip

_INFEASIBLE = "infeasible"
_LINGER_SECONDS = 1
"""Lets a browser load the page that follows the last form."""


class Game:
    """A site, watched. It ends once, and is graded as it stood then."""

    def __init__(self, task: Task, name: str, site: Site) -> None:
        self._task, self._name, self._site = task, name, site
        self._url = ""
        self.ended = asyncio.Event()
        self.grading: Grading | None = None
        self.metrics: dict[str, Any] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        query = scope["query_string"].decode(errors="replace")
        address = scope["path"] + f"?{query}" * bool(query)

        async def logging_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                now, status = datetime.now(), message["status"]
                display.note(f"{now:%H:%M:%S} {scope['method']} {clip(address, 300)} {status}")
                if b"text/html" in dict(message.get("headers", [])).get(b"content-type", b""):
                    self._url = site_url(self._name) + address
            await send(message)

        await self._site.app(scope, receive, logging_send)
        if self._graded("").outcome is Outcome.PASSED:
            self.end()

    def end(self, answer: str = "") -> None:
        if not self.grading:
            state: Any = self._site.state()
            self.metrics = state.get("metrics", {}) if isinstance(state, dict) else {}
            self.grading = self._graded(answer)
            self.ended.set()

    def _graded(self, answer: str) -> Grading:
        gave_up = answer.casefold() == _INFEASIBLE
        step = Step(
            index=0,
            name="finish",
            arguments={"text": answer},
            url=self._url,
            probes={f"site:{self._name}": self._site.state()},
        )
        end = End(
            attempt=1,
            stop_reason=StopReason.INFEASIBLE if gave_up else StopReason.AGENT_FINISHED,
            ended=datetime.now(UTC),
            goal=self._task.goal or "",
            action_history=[],
            screenshots=[],
            cum_reward=0,
            usage=Usage(),
            agent_seconds=0,
            environment_seconds=0,
        )
        return grade(EpisodeRecord(self._task, [step], end, read_blob=lambda blob: b""))


def host_task(task: Task, host: str, port: int) -> None:
    """The first line of standard output ends with the address."""
    setup = PageSetup.model_validate(task.setup if task.driver == "page" else {})
    if len(setup.sites) != 1:
        raise InputError(
            f"{task.name} is not a task on one bundled site, so it cannot be served. "
            "Try: webassay play shop.add-1"
        )
    [(name, params)] = setup.sites.items()
    site_class(name).preflight(params)
    _warn_of_gaps(task, setup, name)
    home = site_url(name)
    opened = [s.url for s in setup.steps if isinstance(s, Goto) and s.url.startswith(f"{home}/")]
    path = opened[-1].removeprefix(home) if opened else "/"
    with listen(host, port) as listener, closing(site_class(name)(params)) as site:
        game = Game(task, name, site)
        greeting = (
            f"{task.name} is ready at {url_of(listener)}{path}\n"
            f"Goal: {task.goal}\n"
            f"This ends when the goal is met, or on Ctrl+C. To give an answer, type it here and "
            f"press Enter. If the task cannot be done, type: {_INFEASIBLE}"
        )
        asyncio.run(_serve(game, listener, greeting))
    assert game.grading
    _report(game.grading, game.metrics)


def _warn_of_gaps(task: Task, setup: PageSetup, name: str) -> None:
    checks = [check_from(spec) for spec in task.checks]
    probes = {probe for check in checks for probe in check.probes()}
    probes |= {probe.name for check in checks for probe in check.own_probes()}
    if probes - {f"site:{name}"} or task.judge or not task.checks:
        display.note("Warning: the site's state alone cannot show that this goal is met.", "yellow")
    if skipped := [step.kind for step in setup.steps if not isinstance(step, Goto)]:
        display.note(f"Warning: these set-up steps are left out: {', '.join(skipped)}.", "yellow")


async def _serve(game: Game, listener: socket.socket, greeting: str) -> None:
    loop = asyncio.get_running_loop()
    config = uvicorn.Config(
        game,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=1,
    )
    config.load()
    # `Server.serve` would take the signals for itself, so its parts are run here instead.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, game.end)
    # Reading the terminal would otherwise suspend a job that was started in the background.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(
        target=_read_answer,
        args=[lambda text: loop.call_soon_threadsafe(game.end, text)],
        daemon=True,
    ).start()
    display.say(greeting)
    await game.ended.wait()
    if game.grading and game.grading.outcome is Outcome.PASSED:
        await asyncio.sleep(_LINGER_SECONDS)
    await server.shutdown()


def _read_answer(give: Callable[[str], object]) -> None:
    # Unbuffered, because a thread that waits inside `sys.stdin` aborts the interpreter's exit.
    with suppress(OSError, RuntimeError), open(0, "rb", buffering=0, closefd=False) as terminal:
        lines = (line.decode(errors="replace").strip() for line in terminal)
        if answer := next(filter(None, lines), None):
            give(answer)


def _report(grading: Grading, metrics: dict[str, Any]) -> None:
    words = {Outcome.PASSED: "yes", Outcome.FAILED: "no"}
    display.say(f"Success: {words.get(grading.outcome, 'unknown')}", "bold")
    for name, value in metrics.items():
        display.say(f"{name.capitalize()}: {value}")
    for verdict in grading.verdicts:
        if not verdict.passed:
            display.say(f"Not met: {verdict.kind}: {verdict.reason}")
