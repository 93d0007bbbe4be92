"""Measures a judge in the terminal, for `webassay judge --calibrate`."""

from functools import partial

import typer

from green_service.cli import display
from green_service.cli.terminal import CliOptions, host_in_terminal
from green_service.grading.judges.model import JudgeModel
from green_service.records.calibration import Calibration
from green_service.runs.calibration import calibration_jobs
from green_service.runs.judging import Selection
from green_service.runs.run import Run
from green_service.store.folder import RunFolder
from webassay.errors import WebassayError
from webassay.text import clip, counted

_MISTAKES_SHOWN = 10


def calibrate_in_terminal(
    folder: RunFolder, judge: JudgeModel, selection: Selection, as_json: bool
) -> None:
    """Asks the judge, and shows how often it was right. Exits with 1 if it had to stop."""
    jobs = calibration_jobs(folder, list(selection.tasks))
    run, _ = host_in_terminal(
        partial(Run.open, folder),
        lambda opened: opened.calibrate(judge, jobs, afresh=selection.again == "all"),
        CliOptions(as_json),
    )
    status, calibration = run.judging, folder.calibration()
    assert status
    if calibration is None or (status.total and status.done == status.errors):
        raise WebassayError(f"The judge decided nothing. {status.stop_message or ''}".strip())
    if as_json:
        print(calibration.model_dump_json(indent=1))
    else:
        _show(calibration)
    for warning in calibration.warnings:
        display.warn(warning)
    if status.stop_message:
        raise typer.Exit(1)


def _show(found: Calibration) -> None:
    def row(
        name: str, rate: float | None, interval: tuple[float, float], meaning: str
    ) -> list[str]:
        figure = "unknown" if rate is None else f"{rate:g}% ({interval[0]:g} to {interval[1]:g})"
        return [name, figure, meaning]

    passes, failures = (
        found.true_passes + found.false_failures,
        found.false_passes + found.true_failures,
    )
    given = found.true_passes + found.false_passes
    display.say(
        f"{found.model}, against the checks of {counted(found.episodes, 'episode')}", "bold"
    )
    display.columns(
        ["", "Rate (95% interval)", ""],
        [
            row(
                "Precision",
                found.precision,
                found.precision_ci95,
                f"{found.true_passes} of the {given} that it passed are right",
            ),
            row(
                "Recall",
                found.recall,
                found.recall_ci95,
                f"it found {found.true_passes} of the {passes} real passes",
            ),
            row(
                "False passes",
                found.false_pass_rate,
                found.false_pass_rate_ci95,
                f"it passed {found.false_passes} of the {failures} failures",
            ),
        ],
    )
    for trial in found.mistakes[:_MISTAKES_SHOWN]:
        kind = "False pass" if trial.judge else "False failure"
        reason = clip(" ".join(trial.reason.split()), 160)
        display.say(f"{kind}: {trial.task_name} seed {trial.seed}. {reason}")
    if found.usage.cost_usd is not None:
        display.say(f"Cost: ${found.usage.cost_usd:.4f}.")
