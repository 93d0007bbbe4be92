"""`webassay leaderboard`, which ranks several runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from green_service.cli import options as opt
from webassay.text import counted

if TYPE_CHECKING:
    from green_service.records.leaderboard import Leaderboard, Row

_MAX_TASKS = 30
_MAX_RUNS_IN_THE_GRID = 12


def leaderboard(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="The runs: their folders or ids.")
    ],
    metric: opt.Metric = "success",
    output: opt.Page = None,
    locale: opt.Locale = "en",
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Rank runs on the episodes that all of them played."""
    from green_service.analysis.leaderboard import rank_runs
    from green_service.cli import display
    from green_service.reports.output import check_output
    from green_service.store.folder import RunFolder

    folders = [RunFolder.find(run, out) for run in runs]
    if output:
        check_output(output)
    board = rank_runs(folders, metric)
    if output:
        from green_service.reports.writing import write_leaderboard

        write_leaderboard(board, output, locale)
    show_leaderboard(board, as_json)
    if output:
        display.note(f"The leaderboard is in {output}")


def show_leaderboard(board: "Leaderboard", as_json: bool) -> None:
    """Prints the leaderboard, and its warnings."""
    from green_service.cli import display

    if as_json:
        print(board.model_dump_json(indent=1))
    else:
        print()
        headings = [
            "",
            "Rank",
            "Agent",
            "Passed %",
            "Strict %",
            "CuP %",
            "Cost",
            "Time",
            "Steps",
            "Run",
        ]
        rows = [[f"#{n}", *_cells(row, board)] for n, row in enumerate(board.rows, start=1)]
        display.columns(headings, rows)
        _show_grid(board)
        print()
        display.say(
            f"Ranked by {board.metric} on {counted(board.episodes, 'common episode')}. Cost, time "
            "and steps are for one episode. A rank is one more than the number of runs that are "
            "shown to be better."
        )
    for warning in board.warnings:
        display.warn(warning)


def _cells(row: "Row", board: "Leaderboard") -> list[str]:
    def with_interval(rate: float | None, interval: tuple[float, float] | None) -> str:
        return f"{rate:g} ({interval[0]:g} to {interval[1]:g})" if interval else ""

    is_tied = sum(other.rank == row.rank for other in board.rows) > 1
    return [
        f"{row.rank}=" if is_tied else str(row.rank),
        row.label,
        with_interval(row.pass_rate, row.pass_rate_ci95),
        with_interval(row.strict_pass_rate, row.strict_pass_rate_ci95)
        if board.metric == "strict"
        else f"{row.strict_pass_rate:g}",
        with_interval(row.cup_rate, row.cup_rate_ci95),
        "" if row.cost_usd is None else f"${row.cost_usd / board.episodes:.4f}",
        f"{row.seconds / board.episodes:.1f} s",
        f"{row.steps / board.episodes:.1f}",
        row.run_id,
    ]


def _show_grid(board: "Leaderboard") -> None:
    """Prints the tasks on which the runs differ."""
    from green_service.cli import display

    differing = [task for task in board.tasks if len(set(task.passed)) > 1]
    if not differing:
        return
    shown = min(len(board.rows), _MAX_RUNS_IN_THE_GRID)
    print()
    display.columns(
        ["Tasks where they differ", *(f"#{n + 1}" for n in range(shown))],
        [
            [task.task_name, *(f"{count}/{task.episodes}" for count in task.passed[:shown])]
            for task in differing[:_MAX_TASKS]
        ],
    )
    if len(differing) > _MAX_TASKS or len(board.rows) > shown:
        display.say("... --json and --output have them all.")
