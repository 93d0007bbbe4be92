"""`webassay explain`, which says why a run's episodes failed."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from green_service.cli import options as opt
from webassay.text import counted

if TYPE_CHECKING:
    from green_service.records.causes import CheckCount, ErrorCount, Example, Explanation


def explain(
    run: opt.Run,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN", help="Look for passing plays in this run too. Repeat it for more."
        ),
    ] = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Count why a run's episodes failed, with episodes to open. No model is asked."""
    from green_service.cli import display
    from green_service.store import explanation
    from green_service.store.folder import RunFolder
    from green_service.store.results import build_result

    folder = RunFolder.find(run, out)
    others = [build_result(RunFolder.find(name, out), with_causes=False) for name in against or []]
    found = explanation.explain(folder, build_result(folder), others)
    if as_json:
        print(found.model_dump_json(indent=1))
    elif found.causes:
        _show(found)
        display.say(f"To open them: webassay report {shlex.quote(str(folder.path))}")
    else:
        display.say("No episode has failed, or broken a rule.")
    for warning in found.warnings:
        display.warn(warning)


def _show(found: "Explanation") -> None:
    from green_service.cli.display import say

    say(f"Why {found.explained} of {counted(found.episodes, 'episode')} went wrong", "bold")
    for row in found.causes:
        say(f"{row.episodes:>5}  {row.cause}: {row.cause.meaning}")
        for example in row.examples:
            parting = f" {example.parting}" if example.parting else ""
            say(f"         {_name(example)}{parting}")
    lists: dict[str, list[tuple[ErrorCount | CheckCount, str]]] = {
        "The commonest errors": [(row, row.error) for row in found.errors],
        "The checks that fail most": [
            (row, f"{row.check}, for example: {row.reason}") for row in found.checks
        ],
    }
    for title, rows in lists.items():
        if rows:
            say(f"\n{title}", "bold")
        for count, text in rows:
            say(f"{count.episodes:>5}  {' '.join(text.split())}")
            say(f"         {', '.join(map(_name, count.examples[:3]))}")
    print()


def _name(example: "Example") -> str:
    repeat = f" repeat {example.repeat}" if example.repeat else ""
    return f"{example.task_name} seed {example.seed}{repeat}"
