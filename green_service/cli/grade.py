"""`webassay grade`."""

from pathlib import Path

from green_service.cli import options as opt


def grade(run: opt.Run, out: opt.Out = Path("results"), as_json: opt.Json = False) -> None:
    """Grade a run again from its record, with no browser. Earlier gradings are kept."""
    from green_service.cli import display
    from green_service.runs.regrading import regrade
    from green_service.runs.store import RunFolder

    folder = RunFolder.find(run, out)
    result, changed = regrade(folder)
    display.note(f"Graded again. Outcomes that changed: {changed}.")
    display.show_result(result, folder.path, as_json)
