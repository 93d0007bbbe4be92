"""`webassay report`, which writes a run's HTML report."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from green_service.cli import options as opt
from webassay.text import counted


def report(
    run: opt.Run,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Default: report.html in the run's folder."),
    ] = None,
    locale: Annotated[Literal["en", "zh"], typer.Option(help="English or Chinese.")] = "en",
    layout: Annotated[
        Literal["auto", "file", "folder"],
        typer.Option(help="One file, or a page with a folder beside it. auto: by the run's size."),
    ] = "auto",
    export_sessions: Annotated[
        bool,
        typer.Option("--export-sessions", help="Also write each episode as a page of its own."),
    ] = False,
    out: opt.Out = Path("results"),
) -> None:
    """Write a run's HTML report, with a step viewer for each episode."""
    from green_service.cli import display
    from green_service.reports.writing import write_episode_pages, write_report
    from green_service.store.damage import damage_warnings
    from green_service.store.folder import RunFolder
    from green_service.store.results import build_result

    folder = RunFolder.find(run, out)
    output = output or folder.path / "report.html"
    result = build_result(folder)
    files, missing = write_report(folder, output, locale, layout, result)
    if result.reason:
        display.note(f"The run is unfinished. {result.reason}", "yellow")
    for warning in damage_warnings(result):
        display.warn(warning)
    for what, episodes in missing.items():
        where = f"{counted(len(episodes), 'episode')}, such as {episodes[0].task_name}"
        display.note(f"Missing or damaged: {what}, in {where}.", "yellow")
    if files:
        display.note(f"Its episodes are in {files}. Keep the two together.")
    if export_sessions:
        display.note(f"Each episode has a page in {write_episode_pages(folder, output, locale)}")
    display.say(str(output))
