"""Shows a run's result in the terminal, with what the user might do next."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable

from green_service.cli.display import columns, note, say, warn
from green_service.records.judgement import JudgeSettings
from green_service.records.plan import RunState
from green_service.records.result import EpisodeResult, PolicyResult, Result
from green_service.records.verdict import Outcome
from green_service.runs.judge_choice import last_judgement
from green_service.store.folder import RunFolder
from green_service.store.results import summary
from webassay.protocol import Usage
from webassay.text import counted

_ANSWERS_SHOWN = 10


def show_result(
    result: Result, folder: RunFolder, as_json: bool, judge: JudgeSettings | None = None
) -> None:
    """Prints the result. `judge` is the one that a `judge` command has just asked."""
    if as_json:
        print(result.model_dump_json(indent=1))
    else:
        _show_tasks(result.episodes)
        if isinstance(result, PolicyResult):
            _show_policies(result)
        if not judge:  # Before a judging, the run itself has shown them.
            _show_unscored_answers(result.episodes)
        say(summary(result), "bold")
        _show_causes(result, folder)
        _show_judging(result)
        _show_usage("Tokens", result.usage)
        _show_usage("The judge's tokens", result.judge_usage or Usage())
        say(f"The record is in {folder.path}")
    for warning in result.warnings:
        if warning not in folder.plan.warnings:  # Those were shown when the run began.
            warn(warning)
    resuming_will_judge = folder.plan.judge and result.state is not RunState.FINISHED
    if judge or not resuming_will_judge:
        _suggest_judging(result.episodes, folder, judge)
    if result.state is not RunState.FINISHED:
        note(f"Stopped early. {result.reason}", "yellow")
        command = ["webassay", "resume", str(folder.path)]
        if function := folder.plan.agent.function:
            command += ["--agent", function]
        note(f"Finish it with: {shlex.join(command)}")


def _show_unscored_answers(episodes: list[EpisodeResult]) -> None:
    unscored = [e for e in episodes if e.outcome is Outcome.UNSCORED and e.details.answer]
    for episode in unscored[:_ANSWERS_SHOWN]:
        say(f"{episode.task_name} answered: {episode.details.answer}")


def _show_causes(result: Result, folder: RunFolder) -> None:
    causes = Counter(e.details.cause for e in result.episodes if e.details.cause)
    if causes:
        counts = ", ".join(f"{n} {cause.replace('_', ' ')}" for cause, n in causes.most_common())
        say(
            f"What went wrong: {counts}. For more: webassay explain {shlex.quote(str(folder.path))}"
        )


def _show_usage(label: str, usage: Usage) -> None:
    has_tokens = usage.input_tokens is not None or usage.output_tokens is not None
    if has_tokens or usage.cost_usd is not None:
        tokens = f"{usage.input_tokens or 0} in, {usage.output_tokens or 0} out"
        tokens = tokens if has_tokens else "unknown"
        cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
        say(f"{label}: {tokens}. Cost: {cost}.")


def _show_judging(result: Result) -> None:
    if rubrics := result.rubrics:
        say(
            f"Rubrics, over {counted(rubrics.episodes, 'episode')}: {rubrics.rubric_rate:g}% "
            f"satisfied, mean score {rubrics.mean_score_rate:g}%, {rubrics.perfect_rate:g}% "
            f"perfect, efficiency {rubrics.efficiency:g}."
        )
    for agreement in result.agreement:
        kappa = "undefined" if agreement.kappa is None else f"{agreement.kappa:.2f}"
        say(
            f"Agreement of {' and '.join(agreement.between)}: {agreement.agreement_rate:g}% of "
            f"{counted(agreement.episodes, 'episode')} (Cohen's kappa {kappa})."
        )


def _suggest_judging(
    episodes: list[EpisodeResult], folder: RunFolder, judge: JudgeSettings | None
) -> None:
    """Prints the command that goes on judging, with the same model at the same address."""
    waiting = [episode for episode in episodes if episode.details.unjudged]
    if not waiting:
        return
    usual = folder.plan.judge or JudgeSettings()
    last = last_judgement(folder)
    last_model = last.model if last else usual.model
    model = judge.model if judge else last_model
    command = ["webassay", "judge", str(folder.path)]
    must_name_model = model != usual.model or last_model != usual.model
    if must_name_model:
        command += ["--judge-model", model]
    if judge and judge.base_url and judge.base_url != usual.base_url:
        command += ["--judge-base-url", judge.base_url]
    if any(j.verdict.passed is None for e in waiting for j in e.details.judgements):
        command.append("--rejudge-errors")
    note(
        f"A judge has yet to decide {counted(len(waiting), 'episode')}. Run: {shlex.join(command)}"
    )
    if must_name_model and not judge:
        note("If that model needs a --judge-base-url, give it again too.")


def _rubric_score(plays: list[EpisodeResult]) -> str:
    scores = [play.rubric_score for play in plays if play.rubric_score is not None]
    return f"{sum(scores) / len(scores):.0%}" if scores else ""


def _show_tasks(episodes: list[EpisodeResult]) -> None:
    by_task: dict[str, list[EpisodeResult]] = defaultdict(list)
    for episode in episodes:
        by_task[episode.task_name].append(episode)
    rows = [[name, *_task_cells(plays)] for name, plays in by_task.items()]
    print()
    columns(
        ["Task", "Passed", "Strict", "CuP", "Rubrics", "Steps", "Other outcomes", "Blocked"], rows
    )
    print()


def _task_cells(plays: list[EpisodeResult]) -> list[str]:
    total = len(plays)
    has_policies = plays[0].cup is not None
    return [
        f"{sum(e.success for e in plays)}/{total}",
        f"{sum(e.strict_success for e in plays)}/{total}",
        f"{sum(bool(e.cup) for e in plays)}/{total}" if has_policies else "",
        _rubric_score(plays),
        f"{sum(e.steps for e in plays) / total:.1f}",
        _counts(e.outcome for e in plays if e.outcome not in (Outcome.PASSED, Outcome.FAILED)),
        _counts(e.blocked for e in plays if e.blocked),
    ]


def _counts(labels: Iterable[str]) -> str:
    return ", ".join(f"{n} {label.replace('_', ' ')}" for label, n in Counter(labels).items())


def _show_policies(result: PolicyResult) -> None:
    def shown(value: float, interval: tuple[float, float]) -> str:
        return f"{value:g} ({interval[0]:g} to {interval[1]:g})"

    groups = [
        ("all", result),
        *((group.name, group) for group in result.by_tier + result.by_modality),
    ]
    columns(
        ["Tasks", "CR %", "CuP %", "Partial CR %", "Partial CuP %"],
        [
            [
                name,
                shown(g.cr_rate, g.cr_rate_ci95),
                shown(g.cup_rate, g.cup_rate_ci95),
                f"{g.partial_cr_rate:g}",
                f"{g.partial_cup_rate:g}",
            ]
            for name, g in groups
        ],
    )
    print()
    if result.risk:
        fields = ["dimension", "kept", "violated", "dormant", "unknown"]
        fields += ["risk_ratio", "active_risk_ratio"]
        columns(
            ["Dimension", "Kept", "Violated", "Dormant", "Unknown", "Risk ratio", "Active"],
            [[str(getattr(risk, field)) for field in fields] for risk in result.risk],
        )
        print()
