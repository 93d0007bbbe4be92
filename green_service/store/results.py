"""Derives the result object from a run's folder."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from green_service.grading.blocking import blocker
from green_service.grading.causes import find_cause
from green_service.grading.policies import complies
from green_service.grading.rulings import make_ruling
from green_service.grading.stats.agreement import agreements
from green_service.grading.stats.groups import pass_rate_interval
from green_service.grading.stats.policies import policy_metrics
from green_service.grading.stats.rates import rate
from green_service.grading.stats.rubrics import rubric_scores
from green_service.records.causes import Cause
from green_service.records.damage import Damage, Part
from green_service.records.episode import StopReason
from green_service.records.plan import Plan, PlannedEpisode, RunState, Status
from green_service.records.policy import PolicyStatus
from green_service.records.result import Details, EpisodeResult, PolicyResult, Result
from green_service.records.verdict import Outcome
from green_service.store.attempts import Attempt, final_attempt, is_finished
from green_service.store.damage import DamageFinder, damage_warnings
from green_service.store.folder import RunFolder
from green_service.tasks.suite import result_warnings
from webassay.protocol import NO_MODEL, Usage
from webassay.text import counted

_UNKNOWN_MODEL = "unknown"


def build_result(
    folder: RunFolder,
    status: Status | None = None,
    finder: DamageFinder | None = None,
    *,
    with_causes: bool = True,
) -> Result:
    """Returns the run's result. A file that cannot be read is left out, and named in a warning.

    A caller that holds the folder's lock gives the `status` that it read before taking it.
    Finding the causes means reading the steps of each episode that failed.
    """
    plan = folder.plan
    status = status or folder.current_status()
    finder = finder or DamageFinder(folder)
    episodes, usages, judge_usages = [], [], []
    replayed = reversals = unended = 0
    for episode, attempts in read_episodes(folder, status, finder):
        if with_causes:
            episode.details.cause = cause_of(plan, episode, attempts)
        episodes.append(episode)
        usages.append(spent_on(attempts))
        judge_usages += [found.usage for attempt in attempts for found in attempt.judgements]
        replayed += _was_replayed(attempts)
        reversals += _was_reversed(attempts)
        unended += not is_finished(attempts)
    usage = Usage.total(usages)
    outcomes = Counter(episode.outcome for episode in episodes)
    score = outcomes[Outcome.PASSED]
    total = len(episodes)
    played = [(plan.tasks_by_name[episode.task_name], episode) for episode in episodes]
    damage = finder.of_run()
    state, reason = state_of(status, unended, damage)
    result = Result(
        run_id=plan.run_id,
        state=state,
        reason=reason,
        agent=plan.agent.profile.name,
        model=model_of(plan, usage.model),
        drive=bool(plan.config.drive),
        score=score,
        max_score=total,
        pass_rate=rate(score, total),
        strict_pass_rate=rate(sum(episode.strict_success for episode in episodes), total),
        pass_rate_ci95=pass_rate_interval(played),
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
    if all(episode.cup is None for episode in episodes):
        return result
    for episode in episodes:  # A task with no policy has none to break.
        episode.cup = episode.success and episode.details.complied
        episode.violations = episode.violations or []
    return PolicyResult(**dict(result) | policy_metrics(played))


def read_episodes(
    folder: RunFolder, status: Status, finder: DamageFinder
) -> Iterator[tuple[EpisodeResult, list[Attempt]]]:
    """Yields each planned episode's result, which names its damage, with its attempts."""
    must_have_ended = status.state is RunState.FINISHED
    for planned in folder.plan.episodes:
        attempts = folder.attempts(planned)
        episode = episode_result(folder.plan, planned, attempts)
        episode.damage = finder.of_episode(planned, attempts, must_have_ended=must_have_ended)
        yield episode, attempts


def state_of(status: Status, unended: int, damage: list[Damage]) -> tuple[RunState, str]:
    """Returns the state and its reason. A run that has lost an episode's end is not finished."""
    if status.state is RunState.FINISHED and unended:
        return RunState.STOPPED, f"The end of {counted(unended, 'episode')} is no longer on record."
    if status.state is RunState.STOPPED and any(found.part is Part.STATUS for found in damage):
        return RunState.STOPPED, "Its status is damaged, so how it ended is not known."
    return status.state, status.reason


def spent_on(attempts: list[Attempt]) -> Usage:
    """Returns what the agent used in all of these attempts, finished or not."""
    return Usage.total(
        attempt.end.usage if attempt.end else Usage.total(step.usage for step in attempt.steps())
        for attempt in attempts
    )


def episode_result(plan: Plan, planned: PlannedEpisode, attempts: list[Attempt]) -> EpisodeResult:
    """Returns an episode's result, from its final attempt. It does not look for damage."""
    task = plan.tasks_by_name[planned.task_name]
    attempt = final_attempt(attempts)
    end = attempt.end if attempt else None
    result = EpisodeResult(
        task_name=planned.task_name,
        seed=planned.seed,
        repeat=planned.repeat,
        max_steps=plan.max_steps(task),
        model=model_of(plan, end.usage.model if end else None),
        attempts=len(attempts),
    )
    if task.policies or task.tier or task.modality:
        result.cup = False
        result.violations = []
    if not (attempt and end):
        return result

    grading = attempt.grading
    ruling = make_ruling(task, end, grading, attempt.judgements, attempt.overrides)
    result.stop_reason = end.stop_reason
    result.error = end.detail
    result.steps = len(end.action_history) - end.continued
    result.outcome = ruling.outcome
    result.reward = ruling.reward
    result.rubric_score = ruling.rubric_score
    result.success = ruling.outcome is Outcome.PASSED
    result.strict_success = ruling.strict_success
    result.blocked = None if result.success else blocker(end, ruling.judgements)
    result.details = Details(
        **end.model_dump(include=set(Details.model_fields)),
        n_steps=result.steps,
        n_actions=sum(bool(action) for action in end.action_history),
        judgements=ruling.judgements,
        overrides=ruling.overrides,
        opinions=ruling.opinions,
        unjudged=ruling.unjudged,
        completion=ruling.completion,
    )
    if grading:
        result.details.verdicts = grading.verdicts + grading.strict_verdicts
        result.details.policies = grading.policies
        result.details.complied = complies(grading.policies)
        if grading.policies or result.cup is not None:
            result.cup = result.success and result.details.complied
            result.violations = [v for v in grading.policies if v.status is PolicyStatus.VIOLATED]
    return result


def cause_of(plan: Plan, episode: EpisodeResult, attempts: list[Attempt]) -> Cause | None:
    """Returns why an episode with these attempts went wrong, if it did."""
    attempt = final_attempt(attempts)
    if attempt is None:
        return None
    listed = plan.tasks_by_name[episode.task_name]
    return find_cause(episode, lambda: attempt.drawn_task() or listed, attempt.steps)


def model_of(plan: Plan, reported: str | None) -> str:
    """Returns the model's name for a result, given the one that the agent reported at its steps."""
    return plan.model or plan.agent.profile.model or reported or _UNKNOWN_MODEL


def _warnings(plan: Plan, state: RunState, usage: Usage, replayed: int) -> list[str]:
    warnings = []
    if replayed:
        warnings.append(
            f"A rerun replaced a scored attempt in {counted(replayed, 'episode')}; the last counts."
        )
    if usage.dropped:
        warnings.append(
            f"The agent reported values that cannot be used for: {', '.join(usage.dropped)}. "
            "They are left out of the usage, and of any spending limit."
        )
    if state is RunState.FINISHED:
        if plan.config.max_cost and usage.cost_usd is None:
            warnings.append("max_cost had no effect: the agent reported no cost.")
        if plan.config.max_tokens and usage.input_tokens is None and usage.output_tokens is None:
            warnings.append("max_tokens had no effect: the agent reported no tokens.")
    return warnings


def _was_replayed(attempts: list[Attempt]) -> bool:
    """Returns whether the episode was played again after an attempt that had been scored."""
    ends = [attempt.end for attempt in attempts if attempt.end]
    return any(end.stop_reason is not StopReason.ENVIRONMENT_FAULT for end in ends[:-1])


def _was_reversed(attempts: list[Attempt]) -> bool:
    """Returns whether the final attempt was judged both to pass and to fail one question."""
    attempt = final_attempt(attempts)
    judgements = attempt.judgements if attempt else []
    passed = {judgement.rubric for judgement in judgements if judgement.verdict.passed}
    return any(j.rubric in passed for j in judgements if j.verdict.passed is False)


def _judging_warnings(episodes: list[EpisodeResult], reversals: int) -> list[str]:
    warnings = []
    if reversals:
        warnings.append(
            f"Judging again reversed a verdict in {counted(reversals, 'episode')}; the last counts."
        )
    if overridden := sum(bool(episode.details.overrides) for episode in episodes):
        warnings.append(f"A person overrode a verdict in {counted(overridden, 'episode')}.")
    judgements = [judgement for episode in episodes for judgement in episode.details.judgements]
    models = {judgement.model for judgement in judgements if judgement.verdict.passed is not None}
    if len(models) > 1:
        warnings.append(f"The verdicts come from several judges: {', '.join(sorted(models))}.")
    return warnings


class JudgeUsed(NamedTuple):
    """The settings behind one judgement."""

    model: str
    mode: str
    prompt_version: str


def judges_of(*episodes: EpisodeResult) -> set[JudgeUsed]:
    """Returns the settings behind the judgements that count in these episodes."""
    return {
        JudgeUsed(judgement.model, judgement.mode, judgement.prompt_version)
        for episode in episodes
        for judgement in episode.details.judgements
    }


def judge_settings(judges: set[JudgeUsed]) -> dict[str, list[str]]:
    """Returns the judges' models, modes and prompts, or nothing if there was no judge."""
    if not judges:
        return {}
    return {
        "judge_model": sorted({judge.model for judge in judges}),
        "judge_mode": sorted({judge.mode for judge in judges}),
        "judge_prompt": sorted({judge.prompt_version for judge in judges}),
    }


def summary(result: Result) -> str:
    """Returns the result in a few sentences."""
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
    ]
    if isinstance(result, PolicyResult) and result.risk:
        low, high = result.cup_rate_ci95
        sentences.append(f"Completion under policy (CuP): {result.cup_rate}% ({low} to {high}).")
    if others:
        sentences.append(f"The others: {', '.join(others)}.")
    if result.blocked:
        sentences.append(
            f"Blocked by a CAPTCHA, a bot wall or a dead site: {result.blocked}, counted as not passed."
        )
    if result.reason:
        sentences.append(f"The run ended early. {result.reason}")
    if result.is_damaged:
        sentences.append("Part of its record is damaged: see the warnings.")
    return " ".join(sentences)


def violation_lines(episode: EpisodeResult) -> list[str]:
    """Returns a line for each policy that the episode broke, in the order of the steps."""
    return [
        f"step {broken.step} broke {broken.policy} ({broken.dimension.replace('_', ' ')}): {broken.description}"
        for broken in sorted(episode.violations or [], key=lambda verdict: verdict.step or 0)
    ]
