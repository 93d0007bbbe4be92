"""What the terminal shows. Text from tasks and agents is never read as markup."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from green_service.records.plan import RunState
from green_service.records.result import EpisodeResult, PolicyResult, Result
from green_service.records.verdict import Outcome
from green_service.runs.results import summary, violation_lines
from green_service.runs.store import RunFolder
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
    for warning in folder.plan.warnings:
        note(f"Warning: {warning}", "yellow")
    agent = folder.plan.agent.profile.name
    note(f"Playing {counted(total, 'episode')} with {agent}, into {folder.path}")


@contextmanager
def progress(
    total: int, *, quietly: bool = False
) -> Iterator[Callable[[EpisodeResult], Awaitable[None]]]:
    """A bar on a terminal, and a line for each episode elsewhere."""
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}"),
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=_err, transient=True, disable=not _err.is_terminal)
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


def show_result(result: Result, path: Path, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(indent=1))
    else:
        _show_tasks(result.episodes)
        if isinstance(result, PolicyResult):
            _show_policies(result)
        unjudged = [
            e for e in result.episodes if e.outcome is Outcome.UNSCORED and e.details.answer
        ]
        for episode in unjudged[:10]:
            say(f"{episode.task_name} answered: {episode.details.answer}")
        say(summary(result), "bold")
        usage = result.usage
        if usage.input_tokens is not None or usage.output_tokens is not None:
            tokens = f"{usage.input_tokens or 0} in, {usage.output_tokens or 0} out"
            cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
            say(f"Tokens: {tokens}. Cost: {cost}.")
        say(f"The record is in {path}")
    if result.state is not RunState.FINISHED:
        note(f"Stopped early. {result.reason}", "yellow")
        note(f"Finish it with: webassay resume {shlex.quote(str(path))}")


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
            f"{sum(e.steps for e in plays) / len(plays):.1f}",
            ", ".join(
                f"{count} {outcome.replace('_', ' ')}"
                for outcome, count in Counter(e.outcome for e in plays).items()
                if outcome not in (Outcome.PASSED, Outcome.FAILED)
            ),
        ]
        for name, plays in by_task.items()
    ]
    print()
    columns(["Task", "Passed", "Strict", "CuP", "Steps", "Other outcomes"], rows)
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
