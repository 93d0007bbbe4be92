"""The checks of `webassay doctor`. Each yields what is well, and raises at the first fault."""

import platform
import shlex
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from time import monotonic

from green_service.agents import AgentClient
from green_service.agents.functions import load_function_agent
from green_service.agents.keys import MODEL_KEY
from green_service.episode.episode import Episode
from green_service.records.agent_settings import names_a_function
from green_service.records.config import DEFAULT_TASKS, Config
from green_service.runs.preflight import preflight
from green_service.runs.scratch import scratch_episode
from green_service.tasks.catalogue import Catalogue
from green_service.workers.browsers import find_browser, install_browser
from green_service.workers.pool import Pool
from webassay.errors import InputError, WebassayError
from webassay.protocol import AgentProfile
from webassay.text import clip

_SAMPLE = Config(tasks=DEFAULT_TASKS[:1])


async def check_install(environ: Mapping[str, str], may_install: bool) -> AsyncIterator[str]:
    """Checks that a browser starts and can play a task."""
    yield (
        f"webassay {version('webassay')}, BrowserGym {version('browsergym-core')}, "
        f"Python {platform.python_version()}"
    )
    try:
        browser = find_browser(environ)
    except InputError:
        if not may_install or environ.get("WEBASSAY_BROWSER"):
            raise
        install_browser()
        browser = find_browser(environ)
    with Pool(environ) as pool:
        yield f"The browser starts: {browser} ({await pool.browser_version()})"
        async with _open_sample(pool, AgentProfile(), environ):
            yield "A MiniWoB page opens and can be read"
    if MODEL_KEY.value(environ) or environ.get("OPENAI_BASE_URL"):
        yield "A model endpoint is configured (it was not called), so `run` uses the model agent"
    else:
        yield "No model is configured, so `run` uses the baseline. Set OPENAI_API_KEY for a model"


async def check_agent(
    name: str, token: str | None, environ: Mapping[str, str]
) -> AsyncIterator[str]:
    """Reads the card of the agent at an address, or loads a function, and has it play one step."""
    from green_service.agents.remote import RemoteAgent
    from green_service.agents.transport import AgentAccess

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
