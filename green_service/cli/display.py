"""What the terminal shows. Text from tasks and agents is never read as markup."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from green_service.records.judgement import Judgement, JudgeSettings
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult, PolicyResult, Result
from green_service.records.verdict import Outcome
from green_service.store.drift import task_file_warnings
from green_service.store.folder import RunFolder
from green_service.store.results import summary, violation_lines
from webassay.protocol import Usage
from webassay.text import counted, printable

_out = Console(markup=False, highlight=False, emoji=False)
_err = Console(markup=False, highlight=False, emoji=False, stderr=True)
_ERRORS = (Outcome.AGENT_ERROR, Outcome.ENVIRONMENT_ERROR)


def note(text: str, style: str = "") -> None:
    _err.print(printable(text), style=style, soft_wrap=True)


def say(text: str, style: str = "") -> None:
    _out.print(printable(text), style=style, soft_wrap=True)


def columns(headings: list[str], rows: list[list[str]]) -> None:
    """A line for each row, without the empty columns. On a terminal, long lines are cut."""
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in [headings, *rows]]
    used = [n for n in range(len(headings)) if any(row[n] for row in cells[1:])]
    widths = {n: min(max(len(row[n]) for row in cells), 60) for n in used}
    width = _out.width if _out.is_terminal else None
    lines = ["  ".join(row[n].ljust(widths[n]) for n in used).rstrip()[:width] for row in cells]
    say(lines[0], "bold")
    print(*lines[1:], sep="\n")


def announce(folder: RunFolder, total: int) -> None:
    for warning in folder.plan.warnings + ([] if folder.is_new else _warnings_on_resuming(folder)):
        note(f"Warning: {warning}", "yellow")
    agent = folder.plan.agent.profile.name
    note(f"Playing {counted(total, 'episode')} with {agent}, into {folder.path}")


def _warnings_on_resuming(folder: RunFolder) -> list[str]:
    warnings = task_file_warnings(folder.plan)
    if folder.plan_is_altered:
        warnings.append("plan.json is not as it was written. The run goes on with it as it is now.")
    if folder.status.state is RunState.FINISHED and (lost := folder.unfinished()):
        warnings.append(
            f"The run had finished, but the record of {counted(len(lost), 'episode')} is damaged, "
            f"such as {folder.episode_path(lost[0]).name}. What was lost is played again."
        )
    return warnings


def _bar() -> Progress:
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}"),
        TimeRemainingColumn(),
    )
    return Progress(*columns, console=_err, transient=True, disable=not _err.is_terminal)


@contextmanager
def progress(
    total: int, *, quietly: bool = False
) -> Iterator[Callable[[EpisodeResult], Awaitable[None]]]:
    """A bar on a terminal, and a line for each episode elsewhere."""
    bar = _bar()
    line, outcomes = bar.add_task("", total=total), Counter[Outcome]()

    async def on_episode(episode: EpisodeResult) -> None:
        outcomes[episode.outcome] += 1
        bar.update(
            line, advance=1, description="" if quietly else f"{outcomes[Outcome.PASSED]} passed"
        )
        if not quietly and (bar.disable or episode.outcome in _ERRORS or episode.violations):
            name = f"{episode.task_name} seed {episode.seed}"
            note(f"{outcomes.total()}/{total} {name}: {episode.outcome} {episode.error}".strip())
            for violation in violation_lines(episode):
                note(f"    {violation}", "red")

    with bar:
        yield on_episode


@contextmanager
def judging_progress(total: int) -> Iterator[Callable[[PlannedEpisode, Judgement], None]]:
    bar = _bar()
    line = bar.add_task("judged", total=total)

    def on_judgement(planned: PlannedEpisode, judgement: Judgement) -> None:
        bar.advance(line)
        verdict = judgement.verdict
        if bar.disable or verdict.passed is None:
            name = f"{planned.task_name} seed {planned.seed} {judgement.rubric or ''}".rstrip()
            said = {True: "satisfied", False: "not satisfied", None: f"undecided. {verdict.reason}"}
            note(f"{bar.tasks[0].completed:.0f}/{total} {name}: {said[verdict.passed]}")

    with bar:
        yield on_judgement


def show_result(
    result: Result, path: Path, as_json: bool, judge: JudgeSettings | None = None
) -> None:
    """`judge` is the one that a `judge` command has just asked. The run has shown its answers."""
    if as_json:
        print(result.model_dump_json(indent=1))
    else:
        _show_tasks(result.episodes)
        if isinstance(result, PolicyResult):
            _show_policies(result)
        unjudged = [
            e for e in result.episodes if e.outcome is Outcome.UNSCORED and e.details.answer
        ]
        for episode in [] if judge else unjudged[:10]:
            say(f"{episode.task_name} answered: {episode.details.answer}")
        say(summary(result), "bold")
        _show_judging(result)
        _show_usage("Tokens", result.usage)
        _show_usage("The judge's tokens", result.judge_usage or Usage())
        say(f"The record is in {path}")
    _show_warnings(result, path)
    _suggest_judging(result.episodes, path, judge)
    if result.state is not RunState.FINISHED:
        note(f"Stopped early. {result.reason}", "yellow")
        note(f"Finish it with: webassay resume {shlex.quote(str(path))}")


def _show_warnings(result: Result, path: Path) -> None:
    """Shows the warnings that came after the plan's, which were shown when the run began."""
    announced = RunFolder.open(path).plan.warnings if result.warnings else []
    for warning in result.warnings:
        if warning not in announced:
            note(f"Warning: {warning}", "yellow")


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
    episodes: list[EpisodeResult], path: Path, judge: JudgeSettings | None
) -> None:
    if waiting := [episode for episode in episodes if episode.details.unjudged]:
        has_errors = any(j.verdict.passed is None for e in waiting for j in e.details.judgements)
        flags = _judge_flags(RunFolder.open(path), judge) + ["--rejudge-errors"] * has_errors
        command = shlex.join(["webassay", "judge", str(path), *flags])
        note(f"A judge has yet to decide {counted(len(waiting), 'episode')}. Run: {command}")
        if "--judge-model" in flags and not judge:
            note("If that model needs a --judge-base-url, give it again too.")


def _judge_flags(folder: RunFolder, judge: JudgeSettings | None) -> list[str]:
    """What `judge` must be told again, to go on with the same model at the same address."""
    usual, last = folder.plan.judge or JudgeSettings(), last_judge(folder)
    model = judge.model if judge else last or usual.model
    flags = ["--judge-model", model] * (model != usual.model or last not in (None, usual.model))
    if judge and judge.base_url and judge.base_url != usual.base_url:
        flags += ["--judge-base-url", judge.base_url]
    return flags


def last_judge(folder: RunFolder) -> str | None:
    attempts = (attempt for planned in folder.plan.episodes for attempt in folder.attempts(planned))
    judgements = [judgement for attempt in attempts for judgement in attempt.judgements]
    return max(judgements, key=lambda j: j.judged).model if judgements else None


def _rubric_score(plays: list[EpisodeResult]) -> str:
    scores = [play.rubric_score for play in plays if play.rubric_score is not None]
    return f"{sum(scores) / len(scores):.0%}" if scores else ""


def _show_tasks(episodes: list[EpisodeResult]) -> None:
    by_task: dict[str, list[EpisodeResult]] = defaultdict(list)
    for episode in episodes:
        by_task[episode.task_name].append(episode)
    rows = [
        [
            name,
            f"{sum(e.success for e in plays)}/{len(plays)}",
            f"{sum(e.strict_success for e in plays)}/{len(plays)}",
            f"{sum(bool(e.cup) for e in plays)}/{len(plays)}" * (plays[0].cup is not None),
            _rubric_score(plays),
            f"{sum(e.steps for e in plays) / len(plays):.1f}",
            ", ".join(
                f"{count} {outcome.replace('_', ' ')}"
                for outcome, count in Counter(e.outcome for e in plays).items()
                if outcome not in (Outcome.PASSED, Outcome.FAILED)
            ),
            ", ".join(
                f"{count} {blocker.replace('_', ' ')}"
                for blocker, count in Counter(e.blocked for e in plays).items()
                if blocker
            ),
        ]
        for name, plays in by_task.items()
    ]
    print()
    columns(
        ["Task", "Passed", "Strict", "CuP", "Rubrics", "Steps", "Other outcomes", "Blocked"], rows
    )
    print()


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
        columns(
            ["Dimension", "Kept", "Violated", "Dormant", "Unknown", "Risk ratio", "Active"],
            [
                [
                    r.dimension,
                    *map(
                        str,
                        (
                            r.kept,
                            r.violated,
                            r.dormant,
                            r.unknown,
                            r.risk_ratio,
                            r.active_risk_ratio,
                        ),
                    ),
                ]
                for r in result.risk
            ],
        )
        print()
