"""The episode loop. Every task, agent and front end goes through it, or through its three parts."""

from collections.abc import Sequence
from functools import partial
from time import monotonic

from green_service.actions.moves import read_move
from green_service.agents import Act
from green_service.episode.agent_time import AgentTime
from green_service.episode.observation import ObservationBuilder
from green_service.records.episode import StopReason
from green_service.records.worker_messages import StepResult
from green_service.store.log import EpisodeLog
from green_service.workers.environment import Environment
from webassay.protocol import Observation

UNUSABLE_IN_A_ROW = 3


async def play(
    env: Environment, act: Act, log: EpisodeLog, briefing: ObservationBuilder, time: AgentTime
) -> tuple[StopReason, str]:
    """Returns why the episode stopped, and any detail. Raises AgentFault."""
    scene = await begin(env, log)
    while not (ended := ending(scene, log, briefing)):
        message = briefing.message(scene, log.steps)
        reply, seconds = await time.spend_on(partial(act, *message))
        scene = await take(env, log, briefing, message, reply, seconds)
        time.charge_wait(log.steps[-1])
    return ended


async def begin(env: Environment, log: EpisodeLog) -> StepResult:
    began = monotonic()
    scene = await env.reset()
    log.append(scene, monotonic() - began)
    return scene


async def take(
    env: Environment,
    log: EpisodeLog,
    briefing: ObservationBuilder,
    message: tuple[Observation, str],
    reply: Sequence[str],
    agent_seconds: float,
) -> StepResult:
    (observation, text), began = message, monotonic()
    move = read_move(reply, observation.actions, briefing.task, may_leave=briefing.published)
    scene = await env.step(move.action)
    log.append(scene, monotonic() - began, move, text, agent_seconds)
    return scene


def ending(
    scene: StepResult, log: EpisodeLog, briefing: ObservationBuilder
) -> tuple[StopReason, str] | None:
    if scene.stop_reason:
        return scene.stop_reason, scene.stop_detail
    taken = [step for step in log.steps if step.sent]
    recent = taken[-UNUSABLE_IN_A_ROW:]
    is_stuck = sum(not step.action for step in recent) == UNUSABLE_IN_A_ROW
    if is_stuck and not briefing.published:  # BrowserGym plays on to the step limit.
        return StopReason.UNUSABLE_REPLIES, recent[-1].error
    return (StopReason.STEP_LIMIT, "") if len(taken) >= briefing.max_steps else None
