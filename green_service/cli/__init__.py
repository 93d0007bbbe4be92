"""The `webassay` command. Commands import what they need as they run, so `--help` is instant."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from green_service.cli import (
    audit,
    compare,
    console,
    doctor,
    explain,
    export,
    generate,
    grade,
    green,
    init,
    judge,
    leaderboard,
    login,
    play,
    report,
    run,
    tasks,
)
from webassay.command import new_app, run_command

app = new_app(
    "Find out how good a web agent really is. Start with: webassay run miniwob.click-test"
)
app.command()(init.init)
app.command()(run.run)
app.command()(tasks.tasks)
app.command()(run.resume)
app.command()(run.rerun)
app.command()(grade.grade)
app.command()(judge.judge)
app.command()(judge.override)
app.command()(report.report)
app.command()(explain.explain)
app.command()(compare.compare)
app.command()(leaderboard.leaderboard)
app.command()(export.export)
app.command()(console.console)
app.command()(audit.audit)
app.command()(generate.generate)
app.command()(play.play)
app.command()(login.login)
app.command()(green.green)


@app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def white(context: typer.Context) -> None:
    """Serve a bundled agent, or your own BrowserGym agent class, over A2A."""
    # Green never imports white. This process becomes it.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "white_service", *context.args])


app.command()(doctor.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"webassay {version('webassay')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command with these arguments, or else with this process's."""
    run_command(app, sys.argv[1:] if arguments is None else arguments, "webassay")
