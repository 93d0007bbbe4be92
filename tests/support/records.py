"""Makes up the record of an episode that only finishes, for checks that need no browser."""

from datetime import UTC, datetime

from green_service.grading.outcome import grade
from green_service.records.episode import End, EpisodeRecord, Step, StopReason
from tests.support.episodes import task_from
from webassay.protocol import Usage


def record_of(checks, answer="", url="", goal="Do it.", probes=None, **fields):
    steps = [
        Step(index=0),
        Step(index=1, name="finish", arguments={"text": answer}, url=url, probes=probes or {}),
    ]
    end = End(
        attempt=1,
        stop_reason=StopReason.AGENT_FINISHED,
        ended=datetime.now(UTC),
        goal=goal,
        action_history=["finish()"],
        screenshots=[],
        cum_reward=0,
        usage=Usage(),
        agent_seconds=0,
        environment_seconds=0,
    )
    return EpisodeRecord(task_from(checks=checks, **fields), steps, end, read_blob=None)


def graded(*args, **fields):
    return grade(record_of(*args, **fields))
