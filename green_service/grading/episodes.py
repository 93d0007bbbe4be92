"""An episode's outcome: who is to blame, and otherwise what its checks say."""

import logging
from datetime import UTC, datetime

from green_service.grading import rewards  # noqa: F401  (importing a check registers it)
from green_service.grading.checks import Check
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


def grade(episode: Episode) -> Grading:
    now = datetime.now(UTC)
    if blamed := _DECIDED_BY_BLAME.get(episode.end.stop_reason):
        return Grading(graded=now, outcome=blamed)
    verdicts = [_verdict(spec, episode) for spec in episode.task.checks]
    strict_verdicts = [_verdict(spec, episode) for spec in episode.task.strict_checks]
    outcome = _outcome(verdicts)
    passed = outcome is Outcome.PASSED
    return Grading(
        graded=now,
        outcome=outcome,
        strict_success=passed and all(verdict.passed for verdict in strict_verdicts),
        reward=min(verdict.score for verdict in verdicts) if passed else 0,
        verdicts=verdicts,
        strict_verdicts=strict_verdicts,
    )


def _outcome(verdicts: list[Verdict]) -> Outcome:
    if any(verdict.passed is False for verdict in verdicts):
        return Outcome.FAILED
    return Outcome.PASSED if verdicts and all(v.passed for v in verdicts) else Outcome.UNSCORED


def _verdict(spec: Spec, episode: Episode) -> Verdict:
    kind = str(spec.get("kind"))
    try:
        verdict = Check.kinds[kind].model_validate(spec).grade(episode)
    except Exception as error:
        logger.exception("The check %r failed on %s", kind, episode.task.name)
        verdict = Verdict.unknown(f"the check raised {type(error).__name__}")
    return verdict.model_copy(update={"kind": kind})
