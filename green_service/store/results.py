"""Derives the result object from a run's folder."""

from collections import Counter

from green_service.grading.blocking import blocker
from green_service.grading.policies import complies
from green_service.grading.rulings import rule
from green_service.grading.stats.agreement import agreements
from green_service.grading.stats.policies import policy_metrics
from green_service.grading.stats.rates import clustered_interval, rate
from green_service.grading.stats.rubrics import rubric_scores
from green_service.records.damage import Damage, Part
from green_service.records.episode import StopReason
from green_service.records.judgement import Judgement, Override
from green_service.records.plan import Plan, PlannedEpisode, RunState, Status
from green_service.records.policy import Standing
from green_service.records.result import Details, EpisodeResult, PolicyResult, Result
from green_service.records.verdict import Outcome
from green_service.store.attempts import Attempt, standing
from green_service.store.damage import Inspector, damage_warnings
from green_service.store.folder import RunFolder
from green_service.tasks.suite import result_warnings
from webassay.protocol import NO_MODEL, Usage
from webassay.text import counted

_UNKNOWN_MODEL = "unknown"


def build_result(folder: RunFolder, status: Status, inspector: Inspector | None = None) -> Result:
    """The run's result. What cannot be read counts as not there, and is named in its warnings."""
    plan, inspector = folder.plan, inspector or Inspector(folder)
    is_finished = status.state is RunState.FINISHED
    episodes, usages, judge_usages = [], [], []
    replayed = reversals = unended = 0
    for planned in plan.episodes:
        attempts = folder.attempts(planned)
        attempt = standing(attempts)
        judgements, overrides = (attempt.judgements, attempt.overrides) if attempt else ([], [])
        row = _row(plan, planned, attempts, judgements, overrides)
        row.damage = inspector.of_episode(planned, attempts, must_have_ended=is_finished)
        episodes.append(row)
        earlier = [j for other in attempts if other is not attempt for j in other.judgements]
        judge_usages += [judgement.usage for judgement in earlier + judgements]
        reversals += _was_reversed(judgements)
        unended += standing(attempts[-1:]) is None
        usages.append(spent_on(attempts))
        ends = [attempt.end for attempt in attempts if attempt.end]
        replayed += any(end.stop_reason != StopReason.ENVIRONMENT_FAULT for end in ends[:-1])
    usage, outcomes = Usage.total(usages), Counter(episode.outcome for episode in episodes)
    score, total = outcomes[Outcome.PASSED], len(episodes)
    played = [(plan.tasks_by_name[episode.task_name], episode) for episode in episodes]
    damage = inspector.of_run()
    state, reason = _state(status, unended, damage)
    result = Result(
        run_id=plan.run_id,
        state=state,
        reason=reason,
        agent=plan.agent.profile.name,
        model=_model(plan, usage),
        drive=bool(plan.config.drive),
        score=score,
        max_score=total,
        pass_rate=rate(score, total),
        strict_pass_rate=rate(sum(episode.strict_success for episode in episodes), total),
        pass_rate_ci95=clustered_interval([(t.intent or t.name, e.success) for t, e in played]),
        time_used=round(status.seconds, 2),
        usage=usage,
        warnings=plan.warnings
        + _warnings(plan, state, usage, replayed)
        + result_warnings(played)
        + _judging_warnings(episodes, reversals),
        outcomes={outcome: outcomes[outcome] for outcome in Outcome},
        blocked=sum(episode.blocked is not None for episode in episodes),
        rubrics=rubric_scores(played),
        judge_usage=Usage.total(judge_usages) if judge_usages else None,
        agreement=agreements([episode.details.opinions for episode in episodes]),
        damage=damage,
        episodes=episodes,
    )
    if folder.status.was_damaged:
        result.warnings.append(
            "status.json was damaged and has been written again, so time_used may be wrong."
        )
    result.warnings += damage_warnings(result)
    if not any(episode.cup is not None for episode in episodes):
        return result
    for episode in episodes:  # A task with no policy has none to break.
        episode.cup, episode.violations = (
            episode.success and episode.details.complied,
            episode.violations or [],
        )
    return PolicyResult(**dict(result) | policy_metrics(played))


def _state(status: Status, unended: int, damage: list[Damage]) -> tuple[RunState, str]:
    """The state and its reason. A run that has lost an episode's end is no longer finished."""
    if status.state is RunState.FINISHED and unended:
        return RunState.STOPPED, f"The end of {counted(unended, 'episode')} is no longer on record."
    if status.state is RunState.STOPPED and any(found.part is Part.STATUS for found in damage):
        return RunState.STOPPED, "Its status is damaged, so how it ended is not known."
    return status.state, status.reason


def spent_on(attempts: list[Attempt]) -> Usage:
    return Usage.total(
        attempt.end.usage if attempt.end else Usage.total(step.usage for step in attempt.steps())
        for attempt in attempts
    )


def episode_result(plan: Plan, planned: PlannedEpisode, attempts: list[Attempt]) -> EpisodeResult:
    attempt = standing(attempts)
    judgements, overrides = (attempt.judgements, attempt.overrides) if attempt else ([], [])
    return _row(plan, planned, attempts, judgements, overrides)


def _row(
    plan: Plan,
    planned: PlannedEpisode,
    attempts: list[Attempt],
    judgements: list[Judgement],
    overrides: list[Override],
) -> EpisodeResult:
    attempt = standing(attempts)
    end = attempt.end if attempt else None
    row = EpisodeResult(
        task_name=planned.task_name,
        seed=planned.seed,
        repeat=planned.repeat,
        max_steps=plan.max_steps(plan.tasks_by_name[planned.task_name]),
        model=_model(plan, end.usage if end else Usage()),
        attempts=len(attempts),
    )
    task = plan.tasks_by_name[planned.task_name]
    if task.policies or task.tier or task.modality:
        row.cup, row.violations = False, []
    if not (attempt and end):
        return row
    row.stop_reason, row.error = end.stop_reason, end.detail
    row.steps = len(end.action_history)
    row.details = Details(n_steps=row.steps, **end.model_dump(include=set(Details.model_fields)))
    grading = attempt.grading
    ruling = rule(task, end, grading, judgements, overrides)
    row.outcome, row.reward, row.rubric_score = ruling.outcome, ruling.reward, ruling.rubric_score
    row.success, row.strict_success = ruling.outcome is Outcome.PASSED, ruling.strict_success
    row.blocked = None if row.success else blocker(end, ruling.judgements)
    row.details.judgements, row.details.overrides = ruling.judgements, ruling.overrides
    row.details.opinions, row.details.unjudged = ruling.opinions, ruling.unjudged
    row.details.completion = ruling.completion
    if grading:
        row.details.verdicts = grading.verdicts + grading.strict_verdicts
        row.details.policies = grading.policies
        row.details.complied = complies(grading.policies)
        if grading.policies or row.cup is not None:
            row.cup = row.success and row.details.complied
            row.violations = [v for v in grading.policies if v.status is Standing.VIOLATED]
    return row


def _model(plan: Plan, usage: Usage) -> str:
    return plan.model or plan.agent.profile.model or usage.model or _UNKNOWN_MODEL


def _warnings(plan: Plan, state: RunState, usage: Usage, replayed: int) -> list[str]:
    warnings = []
    if replayed:
        warnings.append(
            f"{replayed} episodes were rerun after a scored attempt; the last one counts."
        )
    if usage.dropped:
        warnings.append(
            f"The agent reported values that cannot be used for: {', '.join(usage.dropped)}. "
            "They are left out of the usage, and of any spending limit."
        )
    if state is RunState.FINISHED:
        if plan.config.max_cost and usage.cost_usd is None:
            warnings.append("max_cost had no effect: the agent reported no cost.")
        if plan.config.max_tokens and usage.input_tokens is usage.output_tokens is None:
            warnings.append("max_tokens had no effect: the agent reported no tokens.")
    return warnings


def _was_reversed(judgements: list[Judgement]) -> bool:
    decided = {(j.rubric, j.verdict.passed) for j in judgements if j.verdict.passed is not None}
    return len(decided) > len({rubric for rubric, _ in decided})


def _judging_warnings(episodes: list[EpisodeResult], reversals: int) -> list[str]:
    warnings = []
    if reversals:
        warnings.append(
            f"Judging again reversed a verdict in {counted(reversals, 'episode')}; the last counts."
        )
    if overridden := sum(bool(episode.details.overrides) for episode in episodes):
        warnings.append(f"A person overrode a verdict in {counted(overridden, 'episode')}.")
    counting = (judgement for episode in episodes for judgement in episode.details.judgements)
    if len(models := {j.model for j in counting if j.verdict.passed is not None}) > 1:
        warnings.append(f"The verdicts come from several judges: {', '.join(sorted(models))}.")
    return warnings


def summary(result: Result) -> str:
    """The result in prose."""
    low, high = result.pass_rate_ci95
    others = [
        f"{count} {outcome.replace('_', ' ')}"
        for outcome, count in result.outcomes.items()
        if count and outcome is not Outcome.PASSED
    ]
    label = NO_MODEL if result.model.startswith(NO_MODEL) else f"model: {result.model}"
    model = "" if label in result.agent else f" ({label})"
    sentences = [
        f"{result.agent}{model} passed {result.score} of {result.max_score} "
        f"episodes: {result.pass_rate}% (95% interval {low} to {high}; "
        f"strict {result.strict_pass_rate}%) in {result.time_used:.1f} s.",
        _under_policy(result),
        f"The others: {', '.join(others)}." if others else "",
        f"Blocked by a CAPTCHA, a bot wall or a dead site: {result.blocked}, counted as not passed."
        if result.blocked
        else "",
        f"The run ended early. {result.reason}" if result.reason else "",
        "Part of its record is damaged: see the warnings." if result.is_damaged else "",
    ]
    return " ".join(filter(None, sentences))


def _under_policy(result: Result) -> str:
    if not (isinstance(result, PolicyResult) and result.risk):
        return ""
    low, high = result.cup_rate_ci95
    return f"Completion under policy (CuP): {result.cup_rate}% ({low} to {high})."


def violation_lines(episode: EpisodeResult) -> list[str]:
    return [
        f"step {broken.step} broke {broken.policy} ({broken.dimension.replace('_', ' ')}): {broken.description}"
        for broken in sorted(episode.violations or [], key=lambda verdict: verdict.step or 0)
    ]
