"""Drive mode: the agent is told the goal and a CDP address once, and green samples what it does."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from green_service.actions.answers import read_answer
from green_service.agents import Act, AgentFault
from green_service.episode.loop import begin
from green_service.episode.observation import ObservationBuilder
from green_service.records.episode import StopReason
from green_service.records.worker_messages import StepResult
from green_service.store.log import EpisodeLog
from green_service.workers.environment import Environment
from webassay.clock import Stopwatch, running_timeout
from webassay.redaction import Redactor

_SAMPLES_AT_FULL_RATE = 30
"""One a second. The pause then grows, so that half an hour gives some 300."""
_LAST_WORD_SECONDS = 15
"""For an answer that comes after the task itself has ended the episode."""


async def drive(
    env: Environment,
    act: Act,
    log: EpisodeLog,
    briefing: ObservationBuilder,
    cdp_url: str,
    seconds: float,
) -> tuple[StopReason, str]:
    """Returns why the episode stopped, and any detail."""
    scene = await begin(env, log)
    if scene.stop_reason:
        return scene.stop_reason, scene.stop_detail
    watch = Stopwatch()
    observation, text = briefing.drive_message(scene, cdp_url, seconds)

    async def ask() -> Sequence[str]:
        with watch:
            return await act(observation, text)

    answering = asyncio.ensure_future(ask())
    try:
        scene = await _sample_until(answering, env, log, scene)
        if scene.stop_reason and scene.stop_reason is not StopReason.TASK_DONE:
            return scene.stop_reason, scene.stop_detail
        async with running_timeout(_LAST_WORD_SECONDS):
            parts = await answering
    except (AgentFault, TimeoutError):
        if scene.stop_reason:
            return scene.stop_reason, scene.stop_detail
        log.append(await env.sample(thorough=True), 0)  # What it broke stays on record.
        raise
    finally:
        answering.cancel()
        await asyncio.gather(answering, return_exceptions=True)
    answered = monotonic()
    # Only the address's last part is secret. The rest is the server's, which an answer may name.
    redactor = Redactor({cdp_url: "[cdp_url]"}, public=cdp_url.rpartition("/")[0] + "/")
    move, failure = read_answer(redactor.hide_in(list(parts)))
    if scene.stop_reason:  # The reward has been given.
        last = scene.model_copy(update={"reward": 0, "navigations": []})
    else:
        last = await env.step(move.action)
    log.append(last, monotonic() - answered, move, redactor.hide(text), watch.seconds)
    unused = "" if env.was_driven else "The agent never connected to the browser."
    if failure and not scene.stop_reason:
        is_late = watch.seconds >= seconds * 0.8
        reason = StopReason.AGENT_TIMEOUT if is_late else StopReason.AGENT_FAILED
        return reason, f"{unused} {failure}".strip()
    return last.stop_reason or StopReason.AGENT_FINISHED, last.stop_detail or unused


async def _sample_until(
    answering: "asyncio.Future[Sequence[str]]", env: Environment, log: EpisodeLog, scene: StepResult
) -> StepResult:
    while not scene.stop_reason:
        await asyncio.wait([answering], timeout=max(1, len(log.steps) / _SAMPLES_AT_FULL_RATE))
        if answering.done():
            break
        before, scene = scene, await env.sample()
        if _has_changed(before, scene):
            log.append(scene, 0)
    return scene


def _has_changed(before: StepResult, now: StepResult) -> bool:
    """A blinking caret alone is no change."""
    return bool(now.navigations or now.downloads or now.reward or now.stop_reason) or (
        (before.view.url, before.view.axtree_txt, before.probes, before.dialog)
        != (now.view.url, now.view.axtree_txt, now.probes, now.dialog)
    )
