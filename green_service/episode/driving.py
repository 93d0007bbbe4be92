"""Drive mode: the agent is told the goal and a CDP address once, and green samples what it does."""

import asyncio
from collections.abc import Sequence

from green_service.actions.answers import read_answer
from green_service.agents import Act, AgentFault
from green_service.episode.episode import Ending, Episode
from green_service.records.episode import StopReason
from green_service.store.log import Turn
from webassay.clock import Stopwatch, running_timeout
from webassay.redaction import Redactor

GRACE_SECONDS = 5
"""For so long past its deadline, a driving agent can still hand in its log."""
_SAMPLES_AT_FULL_RATE = 30
"""So many are taken one a second. The pause then grows, so that half an hour gives some 300."""
_LATE_ANSWER_SECONDS = 15
"""The wait for an answer after the task itself has ended the episode."""


async def play_by_driving(episode: Episode, act: Act) -> None:
    """Lets the agent drive until it answers or the task ends. Raises AgentFault."""
    observation, text = episode.drive_message()
    watch = Stopwatch()

    async def ask() -> Sequence[str]:
        with watch:
            return await act(observation, text)

    answering = asyncio.ensure_future(ask())
    try:
        await _sample_until_answered(episode, answering)
        if episode.ending and episode.ending.reason is not StopReason.TASK_DONE:
            return
        async with running_timeout(_LATE_ANSWER_SECONDS):
            parts = await answering
    except (AgentFault, TimeoutError):
        if episode.ending:
            return
        await episode.sample(thorough=True)  # A rule that it broke stays on record.
        raise
    finally:
        answering.cancel()
        await asyncio.gather(answering, return_exceptions=True)
    await _take_answer(episode, parts, text, watch.seconds)


def hiding_address(url: str, stand_in: str) -> Redactor:
    """Returns the redactor for an episode's secret address."""
    # Only the address's last part is secret. The rest is the server's, which an answer may name.
    return Redactor({url: stand_in}, public=url.rpartition("/")[0] + "/")


async def _sample_until_answered(
    episode: Episode, answering: "asyncio.Future[Sequence[str]]"
) -> None:
    while not episode.ending:
        pause = max(1, len(episode.log.steps) / _SAMPLES_AT_FULL_RATE)
        await asyncio.wait([answering], timeout=pause)
        if answering.done():
            return
        await episode.sample()


async def _take_answer(episode: Episode, parts: Sequence[str], sent: str, seconds: float) -> None:
    """Records the answer, and decides how the episode ended."""
    redactor = hiding_address(episode.cdp_url or "", "[cdp_url]")
    reply, move, failure = read_answer(redactor.hide_in(list(parts)))
    task_had_ended = episode.ending is not None
    await episode.perform(Turn(move, reply, redactor.hide(sent), seconds))
    remark = "" if episode.was_driven else "The agent never connected to the browser."
    if failure and not task_had_ended:
        is_late = seconds >= episode.spec.episode_timeout * 0.8
        reason = StopReason.AGENT_TIMEOUT if is_late else StopReason.AGENT_FAILED
        episode.ending = Ending(reason, f"{remark} {failure}".strip())
    else:
        reason = episode.latest.stop_reason or StopReason.AGENT_FINISHED
        episode.ending = Ending(reason, episode.latest.stop_detail or remark)
