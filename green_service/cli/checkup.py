"""The doctor's checks. Each yields what is well, and raises at the first thing that is not."""

import platform
from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from importlib.metadata import version
from time import monotonic
from uuid import uuid4

from green_service.actions.moves import read_move
from green_service.agents.keys import MODEL_KEY
from green_service.episode.observation import ObservationBuilder
from green_service.records.config import Config
from green_service.records.episode import Step
from green_service.records.plan import EPISODE_SECONDS
from green_service.records.task import Task
from green_service.records.worker_messages import EpisodeSpec, StepResult
from green_service.runs.preflight import preflight
from green_service.tasks.catalogue import Catalogue
from green_service.workers.browsers import find_browser, install_browser
from green_service.workers.environment import Environment
from green_service.workers.pool import Pool
from webassay.actions import names_in
from webassay.errors import InputError, WebassayError
from webassay.text import clip

_SAMPLE = Config(tasks=["miniwob.click-test"])


async def of_install(environ: Mapping[str, str], may_install: bool) -> AsyncIterator[str]:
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
    with closing(Pool(environ)) as pool:
        yield f"The browser starts: {browser} ({await pool.browser_version()})"
        spec = await _sample(environ)
        async with pool.environment(spec, _SAMPLE.browser_timeout) as env:
            await _first_scene(env)
    yield "A MiniWoB page opens and can be read"
    if MODEL_KEY.value(environ) or environ.get("OPENAI_BASE_URL"):
        yield "A model endpoint is configured (it was not called), so `run` uses the model agent"
    else:
        yield "No model is configured, so `run` uses the baseline. Set OPENAI_API_KEY for a model"


async def of_agent(url: str, token: str | None, environ: Mapping[str, str]) -> AsyncIterator[str]:
    from green_service.agents.remote import RemoteAgent
    from green_service.agents.transport import AgentAccess

    agent = await RemoteAgent.connect(url, AgentAccess(token))
    profile, interface = agent.record.profile, agent.card.supported_interfaces[0]
    yield f"The card names {profile.name!r}: A2A {interface.protocol_version} at {interface.url}"
    spec, observe = await _sample(environ), profile.observe or ["axtree", "html"]
    spec.channels.update(observe)
    actions = names_in(profile.actions or spec.task.actions)
    briefing = ObservationBuilder(uuid4().hex, spec.task, spec.task.max_steps, observe, actions)
    with closing(Pool(environ)) as pool:
        await pool.browser_version()
        async with (
            pool.environment(spec, _SAMPLE.browser_timeout) as env,
            agent.conversation(briefing.episode_id, _SAMPLE.step_timeout, spec.task) as act,
        ):
            message = briefing.message(await _first_scene(env), [Step(index=0)])
            asked = monotonic()
            move = read_move(await act(*message), actions, spec.task)
            yield f"It answered a step of {spec.task.name} in {monotonic() - asked:.2f} s"
            if move.action is None:
                raise WebassayError(
                    f"Its reply cannot be used. {move.error} It sent: {clip(move.reply, 300)!r}"
                )
            if error := (await env.step(move.action)).error:
                raise WebassayError(f"Its action {move.written} failed: {error}")
    yield f"Its action was carried out: {move.written}"
    yield (
        "It reports usage"
        if move.usage
        else "It reports no usage, so tokens and cost will be unknown"
    )


async def _sample(environ: Mapping[str, str]) -> EpisodeSpec:
    tasks: list[Task] = Catalogue(environ).choose(_SAMPLE)
    await preflight(tasks, environ)
    return EpisodeSpec(task=tasks[0], seed=0, channels={"axtree"}, episode_timeout=EPISODE_SECONDS)


async def _first_scene(env: Environment) -> StepResult:
    scene = await env.reset()
    if scene.stop_reason:
        raise WebassayError(scene.stop_detail)
    return scene
