"""The checks of `webassay doctor`. Each yields what it finds, and raises at the first fault."""

import platform
import shlex
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from time import monotonic

from green_service.agents import AgentClient
from green_service.agents.functions import load_function_agent
from green_service.agents.keys import MODEL_KEY
from green_service.episode.episode import Episode
from green_service.records.agent_settings import names_a_function
from green_service.records.config import DEFAULT_TASKS, Config
from green_service.requirements import require_browsergym
from green_service.runs.preflight import preflight
from green_service.runs.scratch import scratch_episode
from green_service.tasks.catalogue import Catalogue
from green_service.workers.browser_install import install_browser
from green_service.workers.browsers import find_browser, is_old
from green_service.workers.pool import Pool
from webassay.errors import InputError, WebassayError
from webassay.protocol import AgentProfile
from webassay.text import clip

_SAMPLE = Config(tasks=DEFAULT_TASKS[:1])
_NO_SANDBOX = (
    "Chromium's sandbox is off, since it cannot run as root or without user namespaces. Before an "
    "agent visits live sites, use a container or see docs/guides/install.md#the-sandbox"
)


@dataclass(frozen=True)
class Caution:
    """A finding that stops nothing, but that the user should act on."""

    text: str


async def check_install(
    environ: Mapping[str, str], may_install: bool
) -> AsyncIterator[str | Caution]:
    """Checks that a browser starts and can play a task."""
    require_browsergym()
    yield (
        f"webassay {version('webassay')}, BrowserGym {version('browsergym-core')}, "
        f"Playwright {version('playwright')}, Python {platform.python_version()}"
    )
    is_chosen = bool(environ.get("WEBASSAY_BROWSER"))
    if may_install and not is_chosen:
        await _install_unless_current(environ)
    browser = find_browser(environ)
    with Pool(environ) as pool:
        browser_version = await pool.browser_version()
        yield f"The browser starts: {browser} ({browser_version})"
        if is_old(browser_version):
            cure = "run: webassay doctor --install-browser"
            if is_chosen or may_install:  # That would be passed over, or has just been tried.
                cure = "set WEBASSAY_BROWSER to a current one"
            yield Caution(
                f"Chromium {browser_version} is over a year old, and lacks security fixes. "
                f"Update it, or {cure}"
            )
        if await pool.warm_up().call("is_sandboxed"):
            yield "Chromium's sandbox is on"
        else:
            yield Caution(_NO_SANDBOX)
        async with _open_sample(pool, AgentProfile(), environ):
            yield "A MiniWoB page opens and can be read"
    if MODEL_KEY.value(environ) or environ.get("OPENAI_BASE_URL"):
        yield "A model endpoint is configured (it was not called), so `run` uses the model agent"
    else:
        yield "No model is configured, so `run` uses the baseline. Set OPENAI_API_KEY for a model"


async def _install_unless_current(environ: Mapping[str, str]) -> None:
    """Installs a browser if there is none, or if the one that is found is old or does not start."""
    try:
        with Pool(environ) as pool:
            browser_version = await pool.browser_version()
    except InputError:
        install_browser(environ)
        return
    if is_old(browser_version):
        with suppress(InputError):  # The old one still works, and the check goes on to warn of it.
            install_browser(environ)


async def check_agent(
    name: str, token: str | None, environ: Mapping[str, str]
) -> AsyncIterator[str]:
    """Reads the card of the agent at an address, or loads a function, and has it play one step."""
    from green_service.agents.remote import RemoteAgent
    from green_service.agents.transport import AgentAccess

    require_browsergym()
    agent: AgentClient
    if names_a_function(name):
        agent = load_function_agent(name)
        yield f"{name} loads"
    else:
        agent = await RemoteAgent.connect(name, AgentAccess(token))
        interface = agent.card.supported_interfaces[0]
        yield (
            f"The card names {agent.record.profile.name!r}: "
            f"A2A {interface.protocol_version} at {interface.url}"
        )
    profile = agent.record.profile
    if profile.mcp or profile.drive:
        yield (
            "It plays whole episodes by itself, so it was sent no step. Try one: "
            f"webassay run {DEFAULT_TASKS[0]} --agent {shlex.quote(name)}"
        )
        return
    with Pool(environ) as pool:
        await pool.browser_version()  # It names the cure if no browser starts.
        async with (
            _open_sample(pool, profile, environ) as episode,
            agent.conversation(episode.id, _SAMPLE.step_timeout, episode.task) as act,
        ):
            asked = monotonic()
            reply = await act(*episode.message)
            yield f"It answered a step of {episode.task.name} in {monotonic() - asked:.2f} s"
            await episode.step(reply)
    step = episode.log.steps[-1]
    if not step.name:
        raise WebassayError(
            f"Its reply cannot be used. {step.error} It sent: {clip(step.reply, 300)!r}"
        )
    if step.error:
        raise WebassayError(f"Its action {step.action} failed: {step.error}")
    yield f"Its action was carried out: {step.action}"
    if step.usage:
        yield "It reports usage"
    else:
        yield "It reports no usage, so tokens and cost will be unknown"


@asynccontextmanager
async def _open_sample(
    pool: Pool, profile: AgentProfile, environ: Mapping[str, str]
) -> AsyncIterator[Episode]:
    [task] = Catalogue(environ).choose(_SAMPLE)
    await preflight([task], environ)
    async with scratch_episode(task, 0, profile) as episode:
        await episode.open(pool)
        if episode.ending:
            raise WebassayError(episode.ending.detail)
        yield episode
