"""`webassay grade`, which grades a stored run again."""

from pathlib import Path

from green_service.cli import options as opt
from webassay.errors import WebassayError
from webassay.text import counted


def grade(
    run: opt.Run,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
    allow_code: opt.AllowCode = False,
) -> None:
    """Grade a run again from its record, with no browser. Earlier gradings are kept."""
    from green_service.analysis.regrade import lacks_evidence, regrade
    from green_service.cli import display
    from green_service.cli.results import show_result
    from green_service.store.folder import RunFolder

    folder = RunFolder.find(run, out)
    result, changed = regrade(folder, allow_code=allow_code)
    if not allow_code and any(task.code_files for task in folder.plan.tasks):
        display.note("Its python checks keep their verdicts. To run them again, give --allow-code.")
    display.note(f"Graded again. Outcomes that changed: {changed}.")
    show_result(result, folder, as_json)
    undecided = [v.reason for e in result.episodes for v in e.details.verdicts if v.passed is None]
    for reason in list(dict.fromkeys(undecided))[:3]:
        display.warn(f"A check gave no verdict: {reason}")
    if kept := sum(lacks_evidence(episode.damage) for episode in result.episodes):
        raise WebassayError(
            f"{counted(kept, 'episode')} could not be graded again, because the evidence is "
            "damaged. No stored grading of theirs was replaced."
        )
    if damaged := sum(episode.is_damaged for episode in result.episodes):
        raise WebassayError(f"The record of {counted(damaged, 'episode')} is still damaged.")
