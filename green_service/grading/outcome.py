"""Grades an episode: by who is to blame if it broke off, and otherwise by its checks."""

from dataclasses import replace
from datetime import UTC, datetime
from statistics import fmean

from green_service.grading.checks import verdict_on
from green_service.grading.policies import broken_so_far, judge_policies
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.verdict import Grading, Outcome, Verdict, all_pass

DECIDED_BY_BLAME = {
    StopReason.PAGE_HUNG: Outcome.FAILED,
    StopReason.PAGE_CRASHED: Outcome.FAILED,
    StopReason.AGENT_TIMEOUT: Outcome.AGENT_ERROR,
    StopReason.AGENT_FAILED: Outcome.AGENT_ERROR,
    StopReason.UNUSABLE_REPLIES: Outcome.AGENT_ERROR,
    StopReason.EPISODE_TIMEOUT: Outcome.AGENT_ERROR,
    StopReason.ENVIRONMENT_FAULT: Outcome.ENVIRONMENT_ERROR,
    StopReason.GRADER_FAILED: Outcome.UNSCORED,
}
"""The endings that settle an episode's outcome, whatever its checks would say."""
OUTCOMES = {True: Outcome.PASSED, False: Outcome.FAILED, None: Outcome.UNSCORED}


def grade(episode: EpisodeRecord) -> Grading:
    """Returns the grading by the checks alone. `make_ruling` adds what judges and people said."""
    now = datetime.now(UTC)
    if blamed := DECIDED_BY_BLAME.get(episode.end.stop_reason):
        # What the agent broke stays broken, whoever fails afterwards.
        is_complete = episode.steps and blamed is not Outcome.ENVIRONMENT_ERROR
        policies = judge_policies(episode) if is_complete else broken_so_far(episode)
        return Grading(
            graded=now, outcome=blamed, policies=policies, code_verdicts=dict(episode.code_verdicts)
        )
    if len(episode.steps) != len(episode.end.action_history) + 1:
        return Grading(
            graded=now,
            outcome=Outcome.UNSCORED,
            verdicts=[Verdict.unknown("its steps are not all on record")],
        )
    verdicts = [verdict_on(spec, episode) for spec in episode.task.checks]
    strict_verdicts = [verdict_on(spec, episode) for spec in episode.task.strict_checks]
    strict_verdicts += _passed_wrongly(episode, verdicts)
    passed = all_pass(verdicts)
    if passed and (episode.task.judge or not verdicts):
        passed = None  # It cannot pass until a judge has agreed.
    scores = [verdict.score for verdict in verdicts]
    return Grading(
        graded=now,
        outcome=OUTCOMES[passed],
        strict_success=bool(passed and all_pass(strict_verdicts)),
        reward=reward_for(scores, passed, partial_credit=episode.task.partial_credit),
        verdicts=verdicts,
        strict_verdicts=strict_verdicts,
        completion=reward_for(scores, passed, partial_credit=True),
        policies=judge_policies(episode),
        code_verdicts=dict(episode.code_verdicts),
    )


def _passed_wrongly(episode: EpisodeRecord, verdicts: list[Verdict]) -> list[Verdict]:
    """Returns the failures, by webassay's own rules, of checks that an imported format has passed."""
    task = episode.task
    if not task.is_literal:
        return []
    strictly = replace(episode, task=task.model_copy(update={"literal": False}))
    passed = [spec for spec, verdict in zip(task.checks, verdicts, strict=True) if verdict.passed]
    again = [verdict_on(spec, strictly) for spec in passed]
    return [verdict for verdict in again if verdict.passed is False]


def reward_for(scores: list[float], passed: bool | None, *, partial_credit: bool) -> float:
    """Returns the mean score with partial credit, and otherwise the lowest score of a pass."""
    if passed is None:
        return 0
    if partial_credit:
        return round(fmean(scores), 4)
    return min(scores) if passed else 0.0
