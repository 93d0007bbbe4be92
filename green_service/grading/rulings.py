"""An episode's last word: its checks and its judge must both pass, and a person overrides both."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from green_service.grading.checks.logic import all_pass
from green_service.grading.outcome import DECIDED_BY_BLAME, OUTCOMES
from green_service.records.episode import End, StopReason
from green_service.records.judgement import Judgement, Opinions, Override
from green_service.records.task import Task
from green_service.records.verdict import Grading, Outcome


@dataclass
class Ruling:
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
    """On any other task, a judge gives a second opinion and changes no outcome."""
    return bool(task.judge or not (task.checks or task.drawn_by))


def can_be_judged(end: End) -> bool:
    """An agent's error is judged too, so that crashing cannot lift its rubric average."""
    return end.stop_reason is not StopReason.ENVIRONMENT_FAULT


def questions(task: Task) -> list[str | None]:
    """What a judge is asked about: each rubric's id, or None for the whole task."""
    return [rubric.id for rubric in task.rubrics if task.judge == "rubrics"] or [None]


def counting(judgements: list[Judgement]) -> dict[str | None, Judgement]:
    """For each question the latest judgement, except that none undecided replaces a verdict."""
    decided_last = sorted(judgements, key=lambda judgement: judgement.verdict.passed is not None)
    return {judgement.rubric: judgement for judgement in decided_last}


def in_force(overrides: list[Override]) -> dict[str | None, Override]:
    latest = {override.rubric: override for override in overrides}
    return {rubric: override for rubric, override in latest.items() if override.passed is not None}


def rule(
    task: Task,
    end: End,
    grading: Grading | None,
    judgements: list[Judgement],
    overrides: list[Override],
) -> Ruling:
    asked, judged, overridden = questions(task), counting(judgements), in_force(overrides)
    by_judge = {question: judgement.verdict.passed for question, judgement in judged.items()}
    by_person = {question: override.passed for question, override in overridden.items()}
    answers = [by_person.get(question, by_judge.get(question)) for question in asked]
    checks = grading.verdicts if grading else []
    # One failing rubric would settle the episode and one passing rubric would not, so counting
    # a partial review would sample only the failures.
    reviewed = _all(map(by_person.get, asked)) if by_person.keys() >= set(asked) else None
    ruling = Ruling(
        judgements=[judged[question] for question in asked if question in judged],
        overrides=list(overridden.values()),
        opinions=Opinions(
            checks=all_pass(checks) if checks else None,
            judge=_all(map(by_judge.get, asked)),
            override=by_person.get(None, reviewed),
        ),
    )
    if needs_judge(task) and can_be_judged(end):
        ruling.unjudged = answers.count(None)
    if None not in asked and None not in answers:
        ruling.rubric_score = round(answers.count(True) / len(answers), 4)
    if grading:
        ruling.outcome, ruling.strict_success = grading.outcome, grading.strict_success
        ruling.reward, ruling.completion = grading.reward, grading.completion

    if (passed := by_person.get(None)) is not None:
        ruling.reward = ruling.completion = float(passed)
    elif grading and needs_judge(task) and end.stop_reason not in DECIDED_BY_BLAME:
        if _all(answers) is None or (passed := _all([all_pass(checks), *answers])) is None:
            return ruling
        scores = [check.score for check in checks] + [float(bool(answer)) for answer in answers]
        ruling.completion = round(fmean(scores), 4)
        ruling.reward = ruling.completion if task.partial_credit else min(scores) * passed
    else:
        return ruling
    ruling.outcome = OUTCOMES[passed]
    ruling.strict_success = bool(passed and grading and all_pass(grading.strict_verdicts))
    return ruling


def _all(answers: Iterable[bool | None]) -> bool | None:
    given = set(answers)
    return False if False in given else None if None in given else True
