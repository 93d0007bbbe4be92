"""The episode loop. Every task, agent and front end goes through it."""

from time import monotonic

from green_service.actions.moves import read_move
from green_service.records.episode import StopReason
from green_service.runs.agents import Act
from green_service.runs.briefing import Briefing
from green_service.runs.log import EpisodeLog
from green_service.workers.environment import Environment

UNUSABLE_IN_A_ROW = 3


async def play(
    env: Environment, act: Act, log: EpisodeLog, briefing: Briefing
) -> tuple[StopReason, str]:
    """Returns why the episode stopped, and any detail."""
    began = monotonic()
    scene = await env.reset()
    log.append(scene, monotonic() - began)
    while not scene.stop_reason:
        recent = log.steps[1:][-UNUSABLE_IN_A_ROW:]
        if sum(not step.action for step in recent) == UNUSABLE_IN_A_ROW:
            return StopReason.UNUSABLE_REPLIES, recent[-1].error
        if len(log.steps) > briefing.max_steps:
            return StopReason.STEP_LIMIT, ""
        observation, text = briefing.message(scene, log.steps)
        asked = monotonic()
        move = read_move(await act(observation, text), observation.actions, briefing.task)
        answered = monotonic()
        scene = await env.step(move.action)
        log.append(scene, monotonic() - answered, move, text, answered - asked)
    return scene.stop_reason, scene.stop_detail
