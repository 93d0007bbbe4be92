"""The commands that put verdicts on a stored run: `webassay judge` and `override`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from green_service.cli import options as opt
from green_service.runs.settings import JUDGE_SETTINGS, SETTINGS, ScoringSettings, read_settings
from webassay.errors import InputError
from webassay.flags import setting_flags

_NAMES = (*JUDGE_SETTINGS, "fail_under")


@setting_flags([SETTINGS[name] for name in _NAMES], aliases={"judge_concurrency": "--concurrency"})
def judge(
    flags: dict[str, Any],
    run: opt.Run,
    tasks: Annotated[
        opt.Names,
        typer.Argument(
            metavar="[TASK]...",
            show_default=False,
            help="Judge these ids or globs, even if they were judged before.",
        ),
    ] = None,
    task: opt.TasksByFlag = None,
    episode: opt.Episodes = None,
    rubrics: Annotated[
        opt.Names, opt.choosing("Judge these rubrics (a comma list), even if judged before.")
    ] = None,
    rejudge_errors: Annotated[
        bool, opt.choosing("Also what the judge left undecided.", "--rejudge-errors")
    ] = False,
    rejudge_all: Annotated[
        bool, opt.choosing("Also everything that was judged before.", "--rejudge-all")
    ] = False,
    all_tasks: Annotated[
        bool,
        opt.choosing("Also tasks that have only checks. Their outcomes stay.", "--all-tasks"),
    ] = False,
    calibrate: Annotated[
        bool,
        opt.choosing(
            "Measure the judge against the run's exact checks. No outcome changes.", "--calibrate"
        ),
    ] = False,
    config: Annotated[
        Path | None, typer.Option(help="A settings file. Its judge_* keys and fail_under are read.")
    ] = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Have a model judge a run's episodes: by default, those that still need it."""
    from green_service.cli import display
    from green_service.cli.results import show_result
    from green_service.cli.terminal import CliOptions, exit_if_unsatisfactory, host_in_terminal
    from green_service.records.result import Result
    from green_service.runs.judge_choice import chosen_judge
    from green_service.runs.judging import Selection, select
    from green_service.runs.run import Run
    from green_service.store.folder import RunFolder

    if rejudge_errors and rejudge_all:
        raise InputError("Give --rejudge-errors or --rejudge-all, not both.")
    again: Literal["errors", "all"] | None = None
    if rejudge_all:
        again = "all"
    elif rejudge_errors:
        again = "errors"
    selection = Selection(
        again,
        opt.split_commas(tasks, task),
        rubrics=opt.split_commas(rubrics),
        all_tasks=all_tasks,
        episodes=episode or [],
    )
    settings = read_settings(flags, config, _NAMES)
    fail_under = ScoringSettings.from_values(settings).fail_under
    folder = RunFolder.find(run, out)
    key_is_given = "judge_api_key" in flags
    if calibrate:
        from green_service.cli.calibration import calibrate_in_terminal

        if rubrics or "fail_under" in flags:
            raise InputError("--calibrate gives no score, so leave out --rubrics and --fail-under.")
        model = chosen_judge(folder, settings, os.environ, key_is_given=key_is_given)
        calibrate_in_terminal(folder, model, selection, as_json)
        return

    async def ask(opened: Run) -> Result:
        if jobs := select(folder, selection):
            model = chosen_judge(folder, settings, os.environ, key_is_given=key_is_given)
            return await opened.judge(model, jobs)
        display.note(
            "Nothing is left to judge. --rejudge-all judges again, and --all-tasks gives a "
            "second opinion on tasks that have only checks."
        )
        return opened.write_result()

    judged, result = host_in_terminal(partial(Run.open, folder), ask, CliOptions(as_json))
    show_result(result, folder, as_json, judged.judge_settings)
    exit_if_unsatisfactory(judged, result, fail_under)


def override(
    run: opt.Run,
    task: Annotated[str, typer.Argument(metavar="TASK", show_default=False, help="A task's id.")],
    passed: Annotated[bool, typer.Option("--pass", help="It passed.")] = False,
    failed: Annotated[bool, typer.Option("--fail", help="It failed.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Undo the override.")] = False,
    note: Annotated[str, typer.Option(help="Why. Up to 4,000 characters.")] = "",
    rubric: Annotated[str | None, typer.Option(help="Override only this rubric.")] = None,
    seed: Annotated[int | None, typer.Option(help="If the task was played with several.")] = None,
    repeat: Annotated[int | None, typer.Option(help="If it was repeated. From 0.")] = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Put your own verdict on an episode, with a note. The earlier verdicts are kept."""
    from green_service.analysis import overrides
    from green_service.cli import display
    from green_service.cli.results import show_result
    from green_service.store.folder import RunFolder

    if [passed, failed, withdraw].count(True) != 1:
        raise InputError("Give one of --pass, --fail and --withdraw.")
    folder = RunFolder.find(run, out)
    planned = overrides.find_episode(folder, task, seed, repeat)
    result = overrides.override(folder, planned, None if withdraw else passed, note, rubric)
    outcome = result.episodes[folder.plan.episodes.index(planned)].outcome
    display.note(f"{planned.task_name} seed {planned.seed} now counts as: {outcome}.")
    show_result(result, folder, as_json)
