"""Serves a task's site with no browser of ours, and grades it from the site's state."""

import asyncio
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from typing import Any

from starlette.types import Message, Receive, Scope, Send

from green_service.actions.answers import read_answer
from green_service.cli import display
from green_service.episode.episode import Episode
from green_service.grading.checks import check_from
from green_service.grading.outcome import grade
from green_service.records.episode import StopReason
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.records.verdict import Grading, Outcome
from green_service.records.worker_messages import Action, StepResult, View
from green_service.runs.scratch import scratch_episode
from green_service.sites import Site, site_class, site_url
from green_service.store.log import Turn
from green_service.tasks.catalogue import drawn
from webassay.calls import Call
from webassay.errors import InputError
from webassay.protocol import AgentProfile
from webassay.serving.asgi import new_server, start_in_loop
from webassay.sockets import listen, url_of
from webassay.text import clip

_INFEASIBLE = "infeasible"
_LINGER_SECONDS = 1
"""Lets a browser load the page that follows the last form."""


class _HostedSite:
    """A site that someone else's browser opens. It is an ASGI app, and an episode's environment."""

    def __init__(self, name: str, site: Site) -> None:
        self._name = name
        self._site = site
        self._url = ""
        self.was_asked = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = scope["path"]
        if query := scope["query_string"].decode(errors="replace"):
            address += f"?{query}"

        async def logging_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                line = f"{scope['method']} {clip(address, 300)} {message['status']}"
                display.note(f"{datetime.now():%H:%M:%S} {line}")
                if b"text/html" in dict(message.get("headers", [])).get(b"content-type", b""):
                    self._url = site_url(self._name) + address
            await send(message)

        await self._site.app(scope, receive, logging_send)
        self.was_asked.set()

    def is_mid_entry(self) -> bool:
        return self._site.is_mid_entry()

    async def reset(self) -> StepResult:
        return await self.sample()

    async def step(self, action: Action | None, *, is_last: bool = False) -> StepResult:
        """The only action is the answer, which ends the episode."""
        result = await self.sample()
        gave_up = action and action.name == "report_infeasible"
        result.stop_reason = StopReason.INFEASIBLE if gave_up else StopReason.AGENT_FINISHED
        return result

    async def sample(self, *, thorough: bool = False) -> StepResult:
        return StepResult(
            view=View(url=self._url), probes={f"site:{self._name}": self._site.state()}
        )


def host_task(listed: Task, seed: int, host: str, port: int) -> None:
    """Serves the task until it ends, and prints its grading. The first line ends with the address."""
    task = drawn(listed, seed)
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
        greeting = (
            f"{task.name} is ready at {url_of(listener)}{path}\n"
            f"Goal: {task.goal}\n"
            f"This ends when the goal is met, or on Ctrl+C. To give an answer, type it here and "
            f"press Enter. If the task cannot be done, type: {_INFEASIBLE}"
        )
        grading, state = asyncio.run(
            _play(listed, seed, _HostedSite(name, site), listener, greeting)
        )
        _report(grading, state)


def _warn_of_gaps(task: Task, setup: PageSetup, name: str) -> None:
    checks = [check_from(spec) for spec in task.checks]
    probes = {probe for check in checks for probe in check.probes()}
    probes |= {probe.name for check in checks for probe in check.own_probes()}
    if probes - {f"site:{name}"} or task.judge or not task.checks:
        display.warn("the site's state alone cannot show that this goal is met.")
    if skipped := [step.kind for step in setup.steps if not isinstance(step, Goto)]:
        display.warn(f"these set-up steps are left out: {', '.join(skipped)}.")


async def _play(
    task: Task, seed: int, site: _HostedSite, listener: socket.socket, greeting: str
) -> tuple[Grading, Any]:
    """Returns the grading, and the site's state when the episode ended."""
    server = new_server(site)
    await start_in_loop(server, listener)
    answer = _expect_answer()
    async with scratch_episode(task, seed, AgentProfile()) as episode:
        await episode.open_on(site)
        display.say(greeting)
        watching = asyncio.create_task(_until_the_goal_is_met(episode, site))
        either: list[asyncio.Future[Any]] = [answer, watching]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        watching.cancel()
        if answer.done():
            gave_up = answer.result().casefold() == _INFEASIBLE
            call = Call("report_infeasible" if gave_up else "finish", [answer.result()])
            reply, move, _ = read_answer([str(call)])
            await episode.perform(Turn(move, reply))
        else:
            watching.result()  # It raises if the site's state could not be read.
        await episode.finish()
    assert episode.grading
    if episode.grading.outcome is Outcome.PASSED:
        await asyncio.sleep(_LINGER_SECONDS)
    await server.shutdown()
    [state] = episode.latest.probes.values()
    return episode.grading, state


async def _until_the_goal_is_met(episode: Episode, site: _HostedSite) -> None:
    while True:
        await site.was_asked.wait()
        site.was_asked.clear()
        if site.is_mid_entry():
            continue
        await episode.sample()
        if grade(episode.record()).outcome is Outcome.PASSED:
            return


def _expect_answer() -> "asyncio.Future[str]":
    """Returns a future for the first line that is typed. Ctrl+C gives an empty answer."""
    loop = asyncio.get_running_loop()
    answer = loop.create_future()

    def give(text: str) -> None:
        if not answer.done():
            answer.set_result(text)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, give, "")
    # Reading the terminal would otherwise suspend a job that was started in the background.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(
        target=_read_line, args=[lambda text: loop.call_soon_threadsafe(give, text)], daemon=True
    ).start()
    return answer


def _read_line(give: Callable[[str], object]) -> None:
    # Unbuffered, because a thread that waits inside `sys.stdin` aborts the interpreter's exit.
    with suppress(OSError, RuntimeError), open(0, "rb", buffering=0, closefd=False) as terminal:
        lines = (line.decode(errors="replace").strip() for line in terminal)
        if answer := next(filter(None, lines), None):
            give(answer)


def _report(grading: Grading, state: Any) -> None:
    metrics = state.get("metrics", {}) if isinstance(state, dict) else {}
    words = {Outcome.PASSED: "yes", Outcome.FAILED: "no"}
    display.say(f"Success: {words.get(grading.outcome, 'unknown')}", "bold")
    for name, value in metrics.items():
        display.say(f"{name.capitalize()}: {value}")
    for verdict in grading.verdicts:
        if not verdict.passed:
            display.say(f"Not met: {verdict.kind}: {verdict.reason}")
