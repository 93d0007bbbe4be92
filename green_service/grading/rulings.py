"""Combines an episode's checks, judgements and overrides into its final outcome.

The checks and the judge must both pass, and a person's override wins over both.
"""

from dataclasses import dataclass

from green_service.grading.outcome import DECIDED_BY_BLAME, OUTCOMES, reward_for
from green_service.records.episode import End, StopReason
from green_service.records.judgement import Judgement, Opinions, Override
from green_service.records.task import Task
from green_service.records.verdict import Grading, Outcome, all_pass, all_true


@dataclass
class Ruling:
    """An episode's final outcome and scores, with the judgements and overrides that count."""

    judgements: list[Judgement]
    overrides: list[Override]
    opinions: Opinions
    outcome: Outcome = Outcome.UNSCORED
    strict_success: bool = False
    reward: float = 0
    completion: float = 0
    rubric_score: float | None = None
    unjudged: int = 0


def needs_judge(task: Task) -> bool:
    """Returns whether the task's outcome depends on a judge. If not, a judge is only an opinion."""
    return bool(task.judge or not (task.checks or task.drawn_by))


def can_be_judged(end: End) -> bool:
    """Returns whether a judge may be asked about an attempt that ended like this.

    An agent's error is judged too, so that crashing cannot lift its rubric average.
    """
    return end.stop_reason is not StopReason.ENVIRONMENT_FAULT


def questions(task: Task) -> list[str | None]:
    """Returns what a judge is asked about: each rubric's id, or None for the whole task."""
    return [rubric.id for rubric in task.rubrics if task.judge == "rubrics"] or [None]


def judgements_in_force(judgements: list[Judgement]) -> dict[str | None, Judgement]:
    """Returns the latest judgement on each question. An undecided one never replaces a verdict."""
    # The sort is stable, so the decided and the undecided each stay oldest first.
    decided_last = sorted(judgements, key=lambda judgement: judgement.verdict.passed is not None)
    return {judgement.rubric: judgement for judgement in decided_last}


def overrides_in_force(overrides: list[Override]) -> dict[str | None, Override]:
    """Returns the latest override on each question, unless it has been withdrawn."""
    latest = {override.rubric: override for override in overrides}
    return {rubric: override for rubric, override in latest.items() if override.passed is not None}


def make_ruling(
    task: Task,
    end: End,
    grading: Grading | None,
    judgements: list[Judgement],
    overrides: list[Override],
) -> Ruling:
    """Returns the final outcome of an attempt, from all that its graders have said."""
    asked = questions(task)
    judged = judgements_in_force(judgements)
    overridden = overrides_in_force(overrides)
    by_judge = {question: judgement.verdict.passed for question, judgement in judged.items()}
    by_person = {question: override.passed for question, override in overridden.items()}
    answers = [by_person.get(question, by_judge.get(question)) for question in asked]
    checks = grading.verdicts if grading else []
    # One failing rubric would settle the episode and one passing rubric would not, so counting
    # a partial review would sample only the failures.
    reviewed = all_true(map(by_person.get, asked)) if by_person.keys() >= set(asked) else None
    ruling = Ruling(
        judgements=[judged[question] for question in asked if question in judged],
        overrides=list(overridden.values()),
        opinions=Opinions(
            checks=all_pass(checks) if checks else None,
            judge=all_true(map(by_judge.get, asked)),
            override=by_person.get(None, reviewed),
        ),
    )
    if needs_judge(task) and can_be_judged(end):
        ruling.unjudged = answers.count(None)
    if None not in asked and None not in answers:
        ruling.rubric_score = round(answers.count(True) / len(answers), 4)
    if grading:
        ruling.outcome = grading.outcome
        ruling.strict_success = grading.strict_success
        ruling.reward = grading.reward
        ruling.completion = grading.completion

    passed = by_person.get(None)
    if passed is not None:  # A person's verdict on the whole episode settles it.
        ruling.reward = ruling.completion = float(passed)
    elif grading and needs_judge(task) and end.stop_reason not in DECIDED_BY_BLAME:
        passed = all_true([all_pass(checks), *answers])
        if passed is None or all_true(answers) is None:
            return ruling
        scores = [check.score for check in checks] + [float(bool(answer)) for answer in answers]
        ruling.completion = reward_for(scores, passed, partial_credit=True)
        ruling.reward = reward_for(scores, passed, partial_credit=task.partial_credit)
    else:
        return ruling
    ruling.outcome = OUTCOMES[passed]
    ruling.strict_success = bool(passed and grading and all_pass(grading.strict_verdicts))
    return ruling
