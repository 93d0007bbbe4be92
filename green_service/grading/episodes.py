"""An episode's outcome: who is to blame, and otherwise what its checks say."""

import logging
from datetime import UTC, datetime
from statistics import fmean

from green_service.grading.checks import check_from
from green_service.grading.checks.logic import all_pass
from green_service.records.episode import Episode, StopReason
from green_service.records.task import Spec
from green_service.records.verdict import Grading, Outcome, Verdict

logger = logging.getLogger(__name__)

_DECIDED_BY_BLAME = {
    StopReason.PAGE_HUNG: Outcome.FAILED,
    StopReason.PAGE_CRASHED: Outcome.FAILED,
    StopReason.AGENT_TIMEOUT: Outcome.AGENT_ERROR,
    StopReason.AGENT_FAILED: Outcome.AGENT_ERROR,
    StopReason.UNUSABLE_REPLIES: Outcome.AGENT_ERROR,
    StopReason.EPISODE_TIMEOUT: Outcome.AGENT_ERROR,
    StopReason.ENVIRONMENT_FAULT: Outcome.ENVIRONMENT_ERROR,
    StopReason.GRADER_FAILED: Outcome.UNSCORED,
}
_OUTCOMES = {True: Outcome.PASSED, False: Outcome.FAILED, None: Outcome.UNSCORED}


def grade(episode: Episode) -> Grading:
    now = datetime.now(UTC)
    if blamed := _DECIDED_BY_BLAME.get(episode.end.stop_reason):
        return Grading(graded=now, outcome=blamed)
    if len(episode.steps) != len(episode.end.action_history) + 1:
        return Grading(
            graded=now,
            outcome=Outcome.UNSCORED,
            verdicts=[Verdict.unknown("its steps are not all on record")],
        )
    verdicts = [_verdict(spec, episode) for spec in episode.task.checks]
    strict_verdicts = [_verdict(spec, episode) for spec in episode.task.strict_checks]
    passed = all_pass(verdicts)
    if passed and (episode.task.judge or not verdicts):
        passed = None
    return Grading(
        graded=now,
        outcome=_OUTCOMES[passed],
        strict_success=bool(passed and all_pass(strict_verdicts)),
        reward=_reward(verdicts, passed, episode.task.partial_credit),
        verdicts=verdicts,
        strict_verdicts=strict_verdicts,
    )


def _reward(verdicts: list[Verdict], passed: bool | None, partial_credit: bool) -> float:
    scores = [verdict.score for verdict in verdicts]
    if passed is None:
        return 0
    return round(fmean(scores), 4) if partial_credit else min(scores) * passed


def _verdict(spec: Spec, episode: Episode) -> Verdict:
    try:
        return check_from(spec).verdict(episode)
    except Exception as error:
        kind = str(spec.get("kind"))
        logger.exception("The check %r failed on %s", kind, episode.task.name)
        return Verdict(passed=None, reason=f"the check raised {type(error).__name__}", kind=kind)
