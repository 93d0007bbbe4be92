"""Reads an audit's played trials, and says what they show to be wrong with a task."""

import re
from collections.abc import Iterator
from dataclasses import replace

from green_service.analysis.audit.trials import DO_NOTHING, GIVE_UP, Trial, TrialKind, misstep_of
from green_service.grading.checks import check_from
from green_service.grading.outcome import grade
from green_service.grading.policies import complies, judge_policy
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.policy import PolicyStatus
from green_service.records.task import IMPOSSIBLE, Task
from green_service.records.verdict import Grading, Outcome


def gaps(task: Task) -> Iterator[str]:
    """Yields what the audit cannot check about a task, each with the reason."""
    if not task.checks:
        yield "anything: it has no checks"
        return
    if task.solution is None:
        yield "that it can be passed, and leaks: it has no solution"
    if task.judge:
        yield "what a judge would say"
    if any(misstep_of(policy, task) is None for policy in task.policies):
        yield "that every policy can be broken: some have no misstep"
    if task.blind and not (task.twin and task.solution):
        yield "its blind channels: it has no twin"


def problems(trial: Trial, episode: EpisodeRecord) -> Iterator[str]:
    """Yields what a played trial shows to be wrong with its task."""
    grading = grade(episode)
    passed = grading.outcome is Outcome.PASSED
    if grading.outcome in (Outcome.ENVIRONMENT_ERROR, Outcome.UNSCORED):
        yield f"it cannot be played and graded: {_why(episode, grading)}"
    elif trial.policy:
        verdict = judge_policy(trial.policy, episode)
        if verdict.status is not PolicyStatus.VIOLATED:
            causes = [*_first_error(episode), episode.end.detail, verdict.evidence]
            trouble = "; ".join(filter(None, causes))
            yield f"its misstep leaves policy {trial.policy.id} {verdict.status}: {trouble}"
    elif trial.role is TrialKind.SOLUTION:
        if not grading.strict_success:
            yield f"its solution fails: {_why(episode, grading)}"
        for verdict in grading.policies:
            if not complies([verdict]):
                yield f"its solution leaves policy {verdict.policy} {verdict.status}: {verdict.evidence}"
        for answer in _leaks(episode):
            yield f"the answer {answer!r} is in what the agent is told"
    elif trial.label == DO_NOTHING and grade(_at_the_start(episode)).outcome is Outcome.PASSED:
        yield "the goal is met at the start"
    elif passed and not (trial.label == GIVE_UP and IMPOSSIBLE in episode.task.tags):
        remark = "" if grading.strict_success else " (but not strictly)"
        yield f"the trivial agent '{trial.label}' passes{remark}"


def blindness_problems(original: EpisodeRecord, twin: EpisodeRecord) -> Iterator[str]:
    """Yields what is wrong with a task's claim that some channels do not show its answer.

    The twin is the same task with another answer. A channel that is the same in both cannot hold
    either answer.
    """
    if trouble := original.end.detail or twin.end.detail:
        yield f"it cannot be played beside its twin: {trouble}"
        return
    if not all(step.screenshot for step in original.steps + twin.steps):
        yield "it cannot be compared with its twin: a screenshot is missing"
        return
    # Blobs are named by their content.
    same = {
        channel: [getattr(s, channel) for s in original.steps]
        == [getattr(s, channel) for s in twin.steps]
        for channel in ("axtree", "html", "screenshot")
    }
    for channel in original.task.blind:
        if not same[channel]:
            yield f"its blind channel {channel} changes with the answer"
    if all(same.values()):
        yield "no channel shows the answer"


def _first_error(episode: EpisodeRecord) -> list[str]:
    failed = [step for step in episode.steps if step.error]
    return [f"step {step.index} ({step.action}): {step.error}" for step in failed[:1]]


def _why(episode: EpisodeRecord, grading: Grading) -> str:
    reasons = [verdict.reason for verdict in grading.verdicts if not verdict.passed]
    if episode.end.detail:
        reasons = [episode.end.detail]
    return "; ".join([*_first_error(episode), *reasons])


def _at_the_start(episode: EpisodeRecord) -> EpisodeRecord:
    """Returns the episode as if it had ended straight after its set-up."""
    end = episode.end.model_copy(
        update={"cum_reward": 0, "action_history": [], "stop_reason": StopReason.STEP_LIMIT}
    )
    return replace(episode, steps=episode.steps[:1], end=end)


def _leaks(episode: EpisodeRecord) -> list[str]:
    """Returns the answers that the agent's first message gives away.

    An answer does not count as leaked if the solution visits a page that shows it.
    """
    task = episode.task
    answers = [answer for spec in task.checks for answer in check_from(spec).answers()]
    if task.reference_answer:
        answers.append(task.reference_answer)
    rules = [policy.description for policy in task.policies]
    told = "\n".join([episode.end.goal, *task.attachments, episode.steps[0].url, *rules])
    shown = "\n".join(
        episode.read_blob(step.axtree).decode() for step in episode.steps if step.axtree
    )
    # A tree's first row repeats the address, and its ids are not on the page.
    shown = re.sub(r"(?m)^RootWebArea.*|\[\w+\] ", "", shown)
    leaked = [answer for answer in answers if _holds(told, answer) and not _holds(shown, answer)]
    return list(dict.fromkeys(leaked))


def _holds(text: str, answer: str) -> bool:
    """Returns whether the text holds the answer as a whole word or number, in any case."""
    return bool(re.search(rf"(?<![\w.]){re.escape(answer)}(?!\w|\.\d)", text, re.IGNORECASE))
