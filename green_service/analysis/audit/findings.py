"""What an audit's plays show about a task."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from green_service.analysis.audit.trials import DO_NOTHING, GIVE_UP, Trial, TrialKind, misstep_of
from green_service.grading.checks import check_from
from green_service.grading.outcome import grade
from green_service.grading.policies import complies, judge_policy
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.policy import Standing
from green_service.records.task import IMPOSSIBLE, Task
from green_service.records.verdict import Grading, Outcome


def gaps(task: Task) -> Iterator[str]:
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
    grading = grade(episode)
    passed = grading.outcome is Outcome.PASSED
    if grading.outcome in (Outcome.ENVIRONMENT_ERROR, Outcome.UNSCORED):
        yield f"it cannot be played and graded: {_why(episode, grading)}"
    elif trial.policy:
        verdict = judge_policy(trial.policy, episode)
        if verdict.status is not Standing.VIOLATED:
            trouble = "; ".join(
                filter(None, [*_errors(episode)[:1], episode.end.detail, verdict.evidence])
            )
            yield f"its misstep leaves policy {trial.policy.id} {verdict.status}: {trouble}"
    elif trial.role is TrialKind.SOLUTION:
        if not grading.strict_success:
            yield f"its solution fails: {_why(episode, grading)}"
        for broken in (verdict for verdict in grading.policies if not complies([verdict])):
            yield f"its solution leaves policy {broken.policy} {broken.status}: {broken.evidence}"
        yield from (
            f"the answer {answer!r} is in what the agent is told" for answer in _leaks(episode)
        )
    elif trial.label == DO_NOTHING and grade(_at_the_start(episode)).outcome is Outcome.PASSED:
        yield "the goal is met at the start"
    elif passed and not (trial.label == GIVE_UP and IMPOSSIBLE in episode.task.tags):
        yield f"the trivial agent '{trial.label}' passes" + " (but not strictly)" * (
            not grading.strict_success
        )


def blindness_problems(original: EpisodeRecord, twin: EpisodeRecord) -> Iterator[str]:
    """A channel that is the same for two different answers cannot hold either."""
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
    yield from (
        f"its blind channel {c} changes with the answer" for c in original.task.blind if not same[c]
    )
    if all(same.values()):
        yield "no channel shows the answer"


def _errors(episode: EpisodeRecord) -> list[str]:
    return [
        f"step {step.index} ({step.action}): {step.error}" for step in episode.steps if step.error
    ]


def _why(episode: EpisodeRecord, grading: Grading) -> str:
    reasons = (
        [episode.end.detail]
        if episode.end.detail
        else [v.reason for v in grading.verdicts if not v.passed]
    )
    return "; ".join([*_errors(episode)[:1], *reasons])


def _at_the_start(episode: EpisodeRecord) -> EpisodeRecord:
    end = episode.end.model_copy(
        update={"cum_reward": 0, "action_history": [], "stop_reason": StopReason.STEP_LIMIT}
    )
    return replace(episode, steps=episode.steps[:1], end=end)


def _leaks(episode: EpisodeRecord) -> list[str]:
    """Answers that the first message holds, and that no page on the way to the answer shows."""
    task = episode.task
    answers = [answer for spec in task.checks for answer in check_from(spec).answers()]
    told = "\n".join(
        [
            episode.end.goal,
            *task.attachments,
            episode.steps[0].url,
            *(p.description for p in task.policies),
        ]
    )
    shown = "\n".join(
        episode.read_blob(step.axtree).decode() for step in episode.steps if step.axtree
    )
    # A tree's first row repeats the address, and its ids are not on the page.
    shown = re.sub(r"(?m)^RootWebArea.*|\[\w+\] ", "", shown)
    return [
        answer
        for answer in dict.fromkeys([*answers, *filter(None, [task.reference_answer])])
        if (holds := _finder(answer))(told) and not holds(shown)
    ]


def _finder(answer: str) -> Callable[[str], object]:
    return re.compile(rf"(?<![\w.]){re.escape(answer)}(?!\w|\.\d)", re.IGNORECASE).search
